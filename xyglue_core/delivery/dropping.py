"""A diff without some of its files or hunks, and the lines that a comment points at."""

import re
from collections import defaultdict
from collections.abc import Sequence

from xyglue_core.delivery.lineage import own_changes
from xyglue_core.diffs import files_in, numbered
from xyglue_core.errors import InputError, did_you_mean
from xyglue_core.text import decode
from xyglue_core.workspace.changes import Changes, Difference, FileChange
from xyglue_core.workspace.files import parents, printable
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.store import blob_id
from xyglue_core.workspace.workspace import Workspace

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")


class ResultDiff:
    """A place in it is `FILE`, or `FILE:LINE` for the hunk that holds that line of the new file."""

    def __init__(self, workspace: Workspace, tree: str) -> None:
        self._workspace, self._tree = workspace, tree
        self._store = Layout(workspace.root).store
        self._changes = own_changes(workspace, tree)
        self._files = {printable(change.path): change for change in workspace.changes(tree)}

    def without(self, places: Sequence[str]) -> Changes:
        changes = dict(self._changes)
        lines: dict[str, list[int]] = defaultdict(list)
        whole = set()
        for place in places:
            name, colon, number = place.rpartition(":")
            if place in self._files or not (colon and number.isdecimal() and len(number) < 10):
                whole.add(printable(self._file(place).path))
            else:
                lines[printable(self._file(name).path)].append(int(number))
        for name, numbers in lines.items():
            change = self._files[name]
            if change.binary or change.status in ("added", "deleted"):
                whole.add(name)
            else:
                changes[change.path] = self._without_hunks(change, numbers)
        for name in whole:
            change = self._files[name]
            changes.pop(change.path)
            changes.pop(change.old_path or "", None)
        return self._tidied(changes)

    def line(self, file: str, number: int, *, old: bool = False) -> str:
        change = self._file(file)
        tree, path = self._tree, change.path
        if old:
            tree, path = self._workspace.start_tree, change.old_path or path
        lines = _LINE.findall(self._workspace.read(tree, path) or b"")
        if not 1 <= number <= len(lines):
            side = "old" if old else "new"
            raise InputError(f"The {side} {file} has {len(lines):,} lines, so no line {number}.")
        return str(decode(lines[number - 1]).rstrip("\r\n"))

    def name_of(self, file: str) -> str:
        return printable(self._file(file).path)

    def _file(self, name: str) -> FileChange:
        if change := self._files.get(name) or self._files.get(name.strip().removeprefix("./")):
            return change
        hint = did_you_mean(name, list(self._files))
        raise InputError(f"{name!r:.200} is not a file of this diff.{hint}")

    def _without_hunks(self, change: FileChange, numbers: list[int]) -> Difference:
        before = self._changes[change.old_path or change.path].before
        sides = self._changes[change.path]
        assert before and sides.after
        # git's own hunks, so that they are the ones that the user saw.
        files = files_in(self._store.git("diff", before.blob, sides.after.blob))
        hunks = [line.hunk for file in files for line in numbered(file.rows) if line.hunk]
        for number in numbers:
            if not any(hunk.covers(number) for hunk in hunks):
                raise InputError(f"No hunk of {printable(change.path)} holds line {number}.")
        with self._store.reader() as read:
            old, new = (_LINE.findall(read(entry.blob)) for entry in (before, sides.after))
        for hunk in reversed(hunks):
            if any(hunk.covers(number) for number in numbers):
                new[hunk.new] = old[hunk.old]
        self._store.keep([content := b"".join(new)])
        is_retyped = before.kind != sides.after.kind
        after = before if is_retyped else sides.after._replace(blob=blob_id(content))
        return Difference(sides.before, after)

    def _tidied(self, changes: Changes) -> Changes:
        """A folder is made only for a file that stays, and is kept for one that comes back."""
        changes = {path: sides for path, sides in changes.items() if sides.before != sides.after}
        dropped = self._changes.keys() - changes.keys()
        emptied = {folder for path in dropped for folder in parents(path)}
        restored = {p for path in dropped if self._changes[path].before for p in parents(path)}
        files = (path for path, (_, after) in changes.items() if after and after.blob)
        filled = {folder for path in files for folder in parents(path)}
        for folder in emptied & changes.keys():
            before, after = changes[folder]
            if folder in restored or (before is None and folder not in filled):
                del changes[folder]
            elif after and after.kind == "folder" and folder not in filled:
                changes[folder] = Difference(before, None)
        return changes
