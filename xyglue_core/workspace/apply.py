"""Applies a result and undoes it, all or nothing.

Each change to a folder is written to a journal first, with both sides of every file in the store.
One that does not reach its end is taken back, at once or by the next call.
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from xyglue_core.errors import ConflictError, InputError, StateError
from xyglue_core.workspace.changes import Changes, CheckpointDiff, Difference, compose, opposite
from xyglue_core.workspace.files import name_some, printable, remove, replace_file
from xyglue_core.workspace.merge import Merge
from xyglue_core.workspace.metadata import Metadata
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.store import EMPTY, Entry
from xyglue_core.workspace.target import Target, is_rewrite, metadata_key


@dataclass
class Transaction:
    target: str
    edits: dict[str, Difference]
    created: list[str]  # The target and those above it, if they were missing; innermost first.
    # Of what it removes, and for what it brings back or renames.
    metadata: dict[str, Metadata] = field(default_factory=dict)
    # While it is taken back, the edits that merge with what the user has written since.
    merges: dict[str, Difference] = field(default_factory=dict)

    @classmethod
    def decode(cls, data: dict[str, Any]) -> Self:
        edits, merges = (
            {
                path: Difference(*(side and Entry(*side) for side in sides))
                for path, sides in data.get(name, {}).items()
            }
            for name in ("edits", "merges")
        )
        metadata = {key: Metadata(**fields) for key, fields in data.get("metadata", {}).items()}
        return cls(data["target"], edits, data["created"], metadata, merges)

    def files(self) -> list[str]:
        edits = self.edits.items()
        return sorted(path for path, sides in edits if any(side and side.blob for side in sides))

    def remove_created(self) -> None:
        with suppress(OSError):  # The user has put something there.
            for folder in map(Path, self.created):
                if folder.exists():
                    folder.rmdir()


class Journal:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._file = layout.root / "applied.json"
        self._links = layout.root / "hard-links"

    def apply(self, checkpoint: str, target: Path, first: Changes) -> list[str]:
        origin, target = self._layout.origin(), Path(os.path.realpath(target))
        shown = printable(str(target))
        if target.is_relative_to(self._layout.root.resolve()):
            raise InputError(f"{shown} is part of the run's own data. Choose another folder.")
        with self._turn() as applied:
            if any(transaction.target == str(target) for transaction in applied):
                raise StateError(f"A result of this run is already applied to {shown}.")
            missing = [place for place in (target, *target.parents) if not place.exists()]
            if not (existing := missing[-1].parent if missing else target).is_dir():
                raise InputError(f"{printable(str(existing))} is a file, not a folder.")
            is_empty = not Target(target).names_in("") - {".git", ".DS_Store"}
            whole = bool(missing) or (is_empty and str(target) != origin.folder)
            comparison = CheckpointDiff(self._layout, checkpoint, EMPTY if whole else None)
            wanted = compose({} if whole else first, comparison.differences())
            edits = self._plan(wanted, target, f"The result cannot be applied to {shown}")
            metadata = Target(target).metadata_of_removed(edits)
            if metadata:
                metadata |= _of_renamed(comparison, edits, metadata)
            transaction = Transaction(str(target), edits, list(map(str, missing)), metadata)
            self._commit(transaction, applied, [*applied, transaction])
        return transaction.files()

    def undo(self) -> list[str]:
        self._layout.origin()
        with self._turn() as applied:
            if not applied:
                raise StateError("There is nothing to undo: no result of this run is applied.")
            last = applied[-1]
            refusal = f"The result cannot be undone in {printable(last.target)}"
            target = Path(os.path.realpath(last.target))
            edits = self._plan(opposite(last.edits), target, refusal)
            metadata = last.metadata | Target(target).metadata_of_removed(edits)
            transaction = Transaction(str(target), edits, [], metadata)
            self._commit(transaction, applied, applied[:-1])
            last.remove_created()
        return transaction.files()

    def applied_to(self) -> Path | None:
        self.recover()
        applied, _ = self._load()
        return Path(applied[-1].target) if applied else None

    def recover(self) -> bool:
        if self._load()[1] is None:
            return False
        with self._lock():
            return self._take_back()

    def _plan(
        self, wanted: dict[str, Difference], target: Path, refusal: str
    ) -> dict[str, Difference]:
        merge = Merge(wanted, Target(target), self._layout.store)
        parted = [
            path
            for paths in Target(target).hard_links(merge.edits)
            if len({merge.edits[path].after for path in paths}) > 1
            for path in paths
        ]
        for paths, reason in (
            (sorted(merge.conflicts), "it conflicts with what is now at"),
            (merge.unwritable(), "a read-only folder holds"),
            (parted, "hard links to one file would have to differ:"),
        ):
            if paths:
                message = f"{refusal}: {reason} {name_some(paths)}. Nothing was changed."
                raise ConflictError(message, paths)
        merge.keep_contents()
        return merge.edits

    def _commit(
        self, transaction: Transaction, before: list[Transaction], after: list[Transaction]
    ) -> None:
        self._save(before, pending=transaction)
        try:
            if transaction.created:
                Path(transaction.target).mkdir(parents=True, exist_ok=True)
            self._carry_out(transaction.edits, transaction)
            self._save(after)
        except BaseException:
            self._take_back()
            raise

    def _carry_out(self, edits: dict[str, Difference], transaction: Transaction) -> None:
        target = Target(Path(transaction.target), transaction.metadata, self._links)
        with self._layout.store.reader() as read:
            target.carry_out(edits, read)

    def _take_back(self) -> bool:
        applied, pending = self._load()
        if pending is None:
            return False
        target = Target(Path(pending.target))
        if target.path.is_dir():
            with self._layout.store.reader() as read:
                target.tidy(pending.merges, read)
                target.tidy(
                    {p: e for p, e in pending.edits.items() if p not in pending.merges}, read
                )
            wanted = opposite(pending.edits)
            for path, (after, before) in wanted.items():
                swapped = before and after and "folder" in (before.kind, after.kind)
                if swapped and target.look(path) is None:  # Stopped between the two halves.
                    wanted[path] = Difference(None, before)
            # A conflict here is a file that the user has rewritten since. It stays theirs.
            merge = Merge(wanted, target, self._layout.store)
            merge.keep_contents()
            pending.merges = {
                path: edit
                for path, edit in merge.edits.items()
                if is_rewrite(edit) and edit != wanted.get(path)
            }
            if pending.merges:
                self._save(applied, pending)
            self._carry_out(merge.edits, pending)
        pending.remove_created()
        self._save(applied)
        return True

    @contextmanager
    def _turn(self) -> Iterator[list[Transaction]]:
        with self._lock():
            self._take_back()
            yield self._load()[0]

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """Holds this workspace, and the folder of all workspaces: two runs can share a target."""
        with (self._layout.root / "apply.lock").open("wb") as own:
            fcntl.flock(own, fcntl.LOCK_EX)
            shared = os.open(self._layout.root.parent, os.O_RDONLY)
            try:
                with suppress(OSError):  # Some network file systems cannot lock a folder.
                    fcntl.flock(shared, fcntl.LOCK_EX)
                yield
            finally:
                os.close(shared)

    def _load(self) -> tuple[list[Transaction], Transaction | None]:
        try:
            data = json.loads(self._file.read_bytes())
        except FileNotFoundError:
            return [], None
        pending = data["pending"] and Transaction.decode(data["pending"])
        return list(map(Transaction.decode, data["applied"])), pending

    def _save(self, applied: list[Transaction], pending: Transaction | None = None) -> None:
        text = json.dumps({"applied": applied, "pending": pending}, default=vars)
        replace_file(self._file, text.encode(), durable=True)
        if not applied and not pending:
            remove(self._links)


def _of_renamed(
    comparison: CheckpointDiff, edits: dict[str, Difference], removed: dict[str, Metadata]
) -> dict[str, Metadata]:
    found = {}
    for change in comparison.changes():
        entry = edits[change.path].after if change.path in edits else None
        if entry and change.old_path and (key := metadata_key(change.old_path, entry)) in removed:
            found[metadata_key(change.path, entry)] = removed[key]
    return found
