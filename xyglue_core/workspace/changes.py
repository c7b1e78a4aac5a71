"""What a checkpoint changed: as a list, a patch or an archive."""

import io
import os
import stat
import time
import zipfile
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pydantic import BaseModel

from xyglue_core.workspace import store
from xyglue_core.workspace.files import is_within, parents, printable
from xyglue_core.workspace.git import GitError, split_paths
from xyglue_core.workspace.ignore_rules import ignored
from xyglue_core.workspace.origin import FilePath, Layout
from xyglue_core.workspace.store import Entry, Notes

Status = Literal["added", "modified", "deleted", "renamed"]
_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}


class FileChange(BaseModel):
    path: FilePath
    status: Status
    old_path: FilePath | None = None
    additions: int = 0
    deletions: int = 0
    binary: bool = False


class Difference(NamedTuple):
    before: Entry | None
    after: Entry | None


Changes = dict[str, Difference]


def opposite(changes: Changes) -> Changes:
    return {path: Difference(after, before) for path, (before, after) in changes.items()}


def compose(first: Changes, second: Changes) -> Changes:
    """One after the other, as one."""
    both = first | {
        path: Difference(first.get(path, sides).before, sides.after)
        for path, sides in second.items()
    }
    return {p: sides for p, sides in both.items() if len({*map(_as_git_sees, sides)}) > 1}


class CheckpointDiff:
    """Two checkpoints of one workspace. Without a base, the first is the untouched folder."""

    def __init__(self, layout: Layout, checkpoint: str, base: str | None = None) -> None:
        self._layout, self._store, self._origin = layout, layout.store, layout.origin()
        self._old, self._new = base or self._origin.start_tree, checkpoint
        self._old_tree, self._old_notes = self._store.describe(self._old)
        self._new_tree, self._new_notes = self._store.describe(self._new)

    def changes(self) -> list[FileChange]:
        return self._list("--find-renames", *self._shown_trees())

    def patch(self) -> bytes:
        options = ("-r", "--patch", "--binary", "--find-renames")
        return self._store.git("diff-tree", *options, *self._shown_trees())

    def touched(self) -> list[FileChange]:
        listed = self._list("--no-renames", self._old_tree, self._new_tree)
        changes = {change.path: change for change in listed}
        old, new = self._old_notes.oversized, self._new_notes.oversized
        for path in old.keys() | new.keys():
            if old.get(path) != new.get(path):
                # A file that crossed the size limit looks added or deleted in the trees.
                stayed = path in changes or (path in old and path in new)
                status: Status = "modified" if stayed else "added" if path in new else "deleted"
                changes[path] = FileChange(path=path, status=status, binary=True)
        return [changes[path] for path in sorted(changes)]

    def differences(self) -> dict[str, Difference]:
        """What apply must do: the patch's files, and folders that went or are new and empty."""
        old, new = self._store.differing(self._old, self._new)
        empty, found = set(self._new_notes.empty_folders), {}
        for path in old.keys() | new.keys():
            before, after = old.get(path), new.get(path)
            implied = before is None and after and after.kind == "folder" and path not in empty
            if _as_git_sees(before) != _as_git_sees(after) and not implied:
                found[path] = Difference(before, after)
        names = {
            path: f"{path}/" if all(entry.kind == "folder" for entry in sides if entry) else path
            for path, sides in found.items()
        }
        hidden = self._hidden(list(names.values()))
        shown = {path: sides for path, sides in found.items() if names[path] not in hidden}
        # A new folder with nothing but ignored files in it is not worth making.
        for folder in {parent for path in shown for parent in parents(path)} - old.keys():
            shown[folder] = Difference(None, Entry("folder", new[folder].mode | 0o700))
        return shown

    def archive(self) -> bytes:
        """A zip of everything that differs from the base, which is all of it from an empty one."""
        buffer, now = io.BytesIO(), time.localtime()[:6]
        empty_folders = set(self._new_notes.empty_folders)
        with zipfile.ZipFile(buffer, "w") as archive, self._store.reader() as read:
            for path, (_, entry) in sorted(self.differences().items()):
                if entry is None or not (entry.blob or path in empty_folders):
                    continue
                name = path if path == printable(path) else printable(path).replace("\\x", "%")
                member = zipfile.ZipInfo(f"{name}/" if entry.kind == "folder" else name, now)
                kind = {"folder": stat.S_IFDIR, "link": stat.S_IFLNK | 0o777}.get(entry.kind)
                member.external_attr = ((kind or stat.S_IFREG) | entry.mode) << 16
                content = read(entry.blob) if entry.blob else b""
                archive.writestr(member, content, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()

    def _hidden(self, paths: list[str]) -> set[str]:
        untouchable = self._origin.untouchable()
        untouchable.update(self._old_notes.oversized, self._new_notes.oversized)
        hidden = {path for path in paths if is_within(path, untouchable)}
        return hidden | ignored(self._layout, self._origin, paths)

    def _shown_trees(self) -> tuple[str, str]:
        """The old tree and the new one, without the changes that the diff leaves out."""
        fields = self._compare("--name-status", "--no-renames", self._old_tree, self._new_tree)
        statuses = {path: status for status, path in zip(fields, fields, strict=True)}
        hidden = self._hidden(list(statuses))

        def without_hidden(tree: str, absent_if: str) -> str:
            edits = [store.drop(path) for path in hidden if statuses[path] != absent_if]
            return self._store.write(tree, edits, Notes()).tree if edits else tree

        return without_hidden(self._old_tree, "A"), without_hidden(self._new_tree, "D")

    def _compare(self, *arguments: str) -> Iterator[str]:
        return iter(split_paths(self._store.git("diff-tree", "-r", "-z", *arguments)))

    def _list(self, renames: str, old_tree: str, new_tree: str) -> list[FileChange]:
        changes: dict[str, FileChange] = {}
        fields = self._compare("--raw", "--numstat", renames, old_tree, new_tree)
        for line in fields:
            if line.startswith(":"):
                status = _STATUSES.get(line.split()[4][0], "modified")
                old_path = next(fields) if status == "renamed" else None
                path = next(fields)
                changes[path] = FileChange(path=path, status=status, old_path=old_path)
                continue
            additions, deletions, path = line.split("\t", 2)
            if not path:  # A rename: the old name and the new one follow.
                _, path = next(fields), next(fields)
            if additions == "-":
                changes[path].binary = True
            else:
                changes[path].additions, changes[path].deletions = int(additions), int(deletions)
        return [changes[path] for path in sorted(changes)]


def read_file(layout: Layout, checkpoint: str, path: str) -> bytes | None:
    tree, _ = layout.store.describe(checkpoint)
    if "\0" in path:
        return None
    try:
        return layout.store.git("cat-file", "blob", f"{tree}:{os.path.normpath(path)}")
    except GitError:
        return None


def _as_git_sees(entry: Entry | None) -> tuple[str, str, bool] | None:
    return entry and (entry.kind, entry.blob, entry.kind == "file" and bool(entry.mode & 0o100))
