"""Turns anyone's change into a capture of the old code and a checkpoint of the new.

The user's folder and repository are only read.
"""

import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from xyglue_core import limits
from xyglue_core.errors import InputError
from xyglue_core.secret_files import holds_private_key, is_secret_file
from xyglue_core.workspace import ignore_rules, store
from xyglue_core.workspace.capture import capture_listed
from xyglue_core.workspace.files import explaining, is_within, name_some, parents, printable
from xyglue_core.workspace.git import GitError
from xyglue_core.workspace.listing import list_project
from xyglue_core.workspace.newly_named import newly_named
from xyglue_core.workspace.origin import Layout, Origin
from xyglue_core.workspace.patching import Patching
from xyglue_core.workspace.repository import Repository
from xyglue_core.workspace.saved_diff import read_diff
from xyglue_core.workspace.scan import Found, Listing, classify_folder, list_folder
from xyglue_core.workspace.sides import WORKING, ChangeSides, RepositoryDiff
from xyglue_core.workspace.snapshot import LastCheckpoint, git_mode, read_state, snapshot
from xyglue_core.workspace.spares import Spares
from xyglue_core.workspace.workspace import Workspace


class ProposedChange(BaseModel):
    kind: Literal["uncommitted", "ref", "diff"]
    title: str
    # The old code's commit. None before the first commit, and for a diff against the folder.
    base: str | None = None
    head: str | None = None


def find_change(
    folder: Path,
    *,
    ref: str | None = None,
    base: str | None = None,
    diff: bytes | None = None,
    diff_name: str = "",
) -> ProposedChange:
    """Settles what is meant, or raises InputError. Whether a diff applies shows at its capture."""
    if not folder.is_dir():
        list_project(folder)  # This says what is wrong with it.
    if diff is not None:
        if ref:
            raise InputError(
                "Give a branch or a diff, not both. --base says what a diff is against."
            )
        commit = _repository(folder).required_commit(base) if base else None
        title = printable(diff_name) if diff_name not in ("", "-") else "The diff"
        around = _repository_if_any(folder)
        read_diff(diff, title, folder, around.prefix if around else "")
        return ProposedChange(kind="diff", title=title, base=commit)
    repository = _repository(folder)
    if ref:
        title, fork, head = repository.branch(ref, base)
        change = ProposedChange(kind="ref", title=title, base=fork, head=head)
    elif base:
        title, fork, _ = repository.branch("HEAD", base)
        change = ProposedChange(
            kind="uncommitted", title=f"{title}, with uncommitted work", base=fork
        )
    else:
        commit = repository.commit("HEAD")
        change = ProposedChange(kind="uncommitted", title="Uncommitted work", base=commit)
    with _reading() as scratch:
        if RepositoryDiff(repository, change.base, change.head or WORKING, scratch).is_empty():
            raise _nothing_in(change, folder)
    return change


def capture_change(
    workspace: Workspace,
    folder: Path,
    change: ProposedChange,
    diff: bytes | None = None,
    *,
    package: str = "",
    narrow: Callable[[Listing], Listing] = list,
    spares: Spares | None = None,
) -> str:
    """Captures the old code, and returns the checkpoint of the new. Bad input raises InputError.

    An ignored file that only the new code names, or a new oversized one, is in that checkpoint
    alone: `touched` has it and `changes` does not. `narrow` chooses what is captured.
    """
    layout = Layout(workspace.root)
    with explaining("capture the change"), _reading() as scratch:
        listing, own_data = list_project(folder, layout.root)
        outside = {path for found, path, _ in listing if found not in (Found.FILE, Found.FOLDER)}
        outside.update(own_data)
        sides = ChangeSides()
        if change.kind != "diff" or change.base:
            new = change.base if change.kind == "diff" else change.head or WORKING
            RepositoryDiff(_repository(folder), change.base, new, scratch, outside).add_to(sides)
        listing = narrow(_with_old_files(listing, sides.old, outside))
        if change.kind == "diff":
            sides.new = _patched(folder, package, change, diff or b"", listing, outside, scratch)
        origin = capture_listed(
            folder, listing, own_data, layout, sides.commits, package, spares=spares
        )
        new_files, notices = _without_private(sides.new, origin, outside)
        origin.warnings += sides.warnings + notices
        tracked = [path for path, file in sides.old.items() if file]
        ignore_rules.add_tracked(layout, [*tracked, *new_files])
        tree = _checkpoint(layout, origin, new_files)
        if tree == origin.start_tree:
            raise _nothing_in(change, folder, *notices)
        _take_out_newly_named(layout, origin, listing, new_files)
        layout.save_origin(origin)
    return tree


def _repository(folder: Path) -> Repository:
    repository = Repository.required(folder)
    if repository.disowns_folder():
        raise InputError(
            f"{printable(str(folder))} is not in a git repository: the one above it ignores it."
        )
    return repository


def _repository_if_any(folder: Path) -> Repository | None:
    with suppress(InputError):
        return _repository(folder)
    return None


@contextmanager
def _reading() -> Iterator[Path]:
    """A scratch folder. git fails where a filter does, or a partial clone lacks a file."""
    try:
        with tempfile.TemporaryDirectory(prefix="xyglue-") as scratch:
            yield Path(scratch).resolve()
    except GitError as error:
        said = " ".join(error.complaint.splitlines()[-3:])
        raise InputError(f"git cannot give the files of this change: {said}") from None


def _nothing_in(change: ProposedChange, folder: Path, *notices: str) -> InputError:
    advice = {
        "uncommitted": "To prove committed work, name its branch or give --base.",
        "ref": "Name an earlier commit with --base.",
        "diff": "It leaves every file as it is.",
    }
    return InputError(
        f"{change.title}: there is no change to prove in {printable(str(folder))}. "
        + " ".join(notices or [advice[change.kind]])
    )


def _is_outside(path: str, outside: set[str]) -> bool:
    """True in dependency folders, caches and the like, whether or not the folder has them."""
    above = path.split("/")[:-1]
    return is_within(path, outside) or any(
        classify_folder(n, ()) is not Found.FOLDER for n in above
    )


def _with_old_files(listing: Listing, old: dict[str, Path | None], outside: set[str]) -> Listing:
    """The folder's listing as it would be after a checkout of the old code."""
    old = {path: file for path, file in old.items() if not _is_outside(path, outside)}
    files = {path: file for path, file in old.items() if file}
    needed = {parent for path in files for parent in parents(path)}
    kept = {}
    for found, path, entry in listing:
        if found is Found.FILE and (path in old or path in needed):
            continue
        if not (files and is_within(path, files)):
            kept[path] = (found, path, entry)
    # git removes the folders that it empties.
    emptied = {parent for path in old for parent in parents(path)} - needed - files.keys()
    for path, (found, _, _) in kept.items():
        if emptied and path not in emptied and found is not Found.CACHE:
            emptied.difference_update(parents(path))
    listings: dict[Path, dict[str, os.DirEntry[str]]] = {}
    for path, file in files.items():
        for name, place in zip((path, *parents(path)), (file, *file.parents), strict=False):
            if name not in kept:
                if place.parent not in listings:
                    listings[place.parent] = list_folder(place.parent)
                found = Found.FILE if name == path else Found.FOLDER
                kept[name] = (found, name, listings[place.parent][place.name])
    return [kept[path] for path in sorted(kept) if path not in emptied]


def _patched(
    folder: Path,
    package: str,
    change: ProposedChange,
    diff: bytes,
    listing: Listing,
    outside: set[str],
    scratch: Path,
) -> dict[str, Path | None]:
    repository = _repository_if_any(folder)
    patches = read_diff(diff, change.title, folder, repository.prefix if repository else "")
    named = {path for patch in patches for path in patch.paths}
    lead = f"{package}/" if package and _is_from_within(folder, package, named) else ""
    needed = named | {parent for path in named for parent in parents(path)}
    old = {
        path.removeprefix(lead): Path(entry.path)
        for _, path, entry in listing
        if path.startswith(lead)
        and path.removeprefix(lead) in needed
        and (entry.is_symlink() or entry.is_file())
    }
    left_out = {path for path in named if is_secret_file(path) or _is_outside(lead + path, outside)}
    against = change.base[:12] if change.base else "the folder"
    new = Patching(patches, old, left_out, scratch).new_files(change.title, against, repository)
    return {lead + path: file for path, file in (new | dict.fromkeys(left_out)).items()}


def _is_from_within(root: Path, package: str, named: set[str]) -> bool:
    """Whether a diff names files from the package's folder, and not from its monorepo's root."""
    return not any(
        path.startswith(f"{package}/")
        or (os.path.lexists(root / path) and not os.path.lexists(root / package / path))
        for path in named
    )


def _without_private(
    new: dict[str, Path | None], origin: Origin, outside: set[str]
) -> tuple[dict[str, Path | None], list[str]]:
    """The new files that a checkpoint may hold, and a warning for each kind of the rest."""
    outside = outside | {*origin.skipped, *(folder.path for folder in origin.dependency_folders)}
    secret = {
        path
        for path, file in new.items()
        if is_secret_file(path) or path in origin.secrets or (file and holds_private_key(file))
    }
    foreign = {path for path in new if _is_outside(path, outside)} - secret
    kinds = {"Secret files": secret, "Dependencies, caches and unreadable files": foreign}
    notices = [
        f"{kind} are left out of the change: {name_some(sorted(paths))}."
        for kind, paths in kinds.items()
        if paths
    ]
    return {p: file for p, file in new.items() if p not in secret and p not in foreign}, notices


def _checkpoint(layout: Layout, origin: Origin, new: dict[str, Path | None]) -> str:
    """The start with these files in place of its own."""
    tree, notes = layout.store.describe(origin.start_tree)
    before, stored = notes.encode(), {}
    for path, file in new.items():
        notes.oversized.pop(path, None)
        notes.unusual_modes.pop(path, None)
        if file is None:
            continue
        info = file.lstat()
        if info.st_size > limits.MAX_CHECKPOINT_FILE_BYTES:
            notes.oversized[path] = [info.st_size, info.st_mtime_ns]
            continue
        stored[path] = (git_mode(info.st_mode), file)
        usual = notes.usual_modes.setdefault(git_mode(info.st_mode), info.st_mode & 0o777)
        with suppress(OSError):
            mode = (layout.files / path).lstat().st_mode
            if git_mode(mode) == git_mode(info.st_mode) and mode & 0o777 != usual:
                notes.unusual_modes[path] = stat.S_IMODE(mode) & 0o777
    filled = {parent for path in stored for parent in parents(path)}
    notes.empty_folders = [
        path for path in notes.empty_folders if path not in filled and not is_within(path, stored)
    ]

    def edits() -> Iterator[bytes]:
        # A path that is a folder on both sides has no file on either.
        yield from (store.drop(path) for path in new if not _is_folder(layout.files / path))
        for path, (mode, file) in stored.items():
            is_link = mode == store.LINK
            content = os.fsencode(os.readlink(file)) if is_link else file.read_bytes()  # noqa: PTH115
            yield store.put(path, mode, content)

    checkpoint = layout.store.write(tree, edits(), notes)
    is_same = checkpoint.tree == tree and notes.encode() == before
    return origin.start_tree if is_same else checkpoint.id


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _take_out_newly_named(
    layout: Layout, origin: Origin, listing: Listing, new: dict[str, Path | None]
) -> None:
    absent = origin.untouchable().difference(origin.oversized)
    old = {path for found, path, _ in listing if found is Found.FILE and path not in absent}
    largest = limits.MAX_CHECKPOINT_FILE_BYTES
    readable = {
        path: file
        for path, file in new.items()
        if path not in origin.oversized and not (file and file.lstat().st_size > largest)
    }
    named = set(newly_named(layout, origin, old, readable)).difference(new)
    if not named:
        return
    for path in named:
        (layout.files / path).unlink()
        with suppress(OSError):  # An empty folder would still be a package to Python.
            for parent in parents(path):
                (layout.files / parent).rmdir()
    origin.oversized = [path for path in origin.oversized if path not in named]
    origin.file_count -= len(named)
    now = read_state(layout.files, layout, origin)
    origin.start_tree = snapshot(layout.files, now, LastCheckpoint(), layout, origin).id
