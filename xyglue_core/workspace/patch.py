"""Exactly what apply would bring from a checkpoint, to be read or laid on a copy."""

import os
import posixpath
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from xyglue_core.limits import MAX_CHECKPOINT_FILE_BYTES
from xyglue_core.workspace.changes import CheckpointDiff
from xyglue_core.workspace.files import explaining, parents, remove
from xyglue_core.workspace.git import join_paths, run_git, split_paths
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.scan import CACHE_FOLDERS
from xyglue_core.workspace.store import Entry, blob_id
from xyglue_core.workspace.workspace import Workspace

# What stands at each path in place of the capture's own. None deletes it.
Edits = Mapping[str, Entry | None]

_LONGEST_TEXT = 2 * 1024 * 1024
_LITTER_ENDINGS = (".pyc", ".pyo", ".coverage", ".eslintcache", ".DS_Store")


class Patch:
    """Texts are UTF-8 with surrogate escapes, so one that is cut and joined keeps its bytes."""

    def __init__(self, workspace: Workspace, tree: str) -> None:
        self.workspace, self.tree = workspace, tree
        self._layout = Layout(workspace.root)
        self.package = workspace.origin().package
        is_empty = tree == workspace.start_tree
        self._differences = {} if is_empty else CheckpointDiff(self._layout, tree).differences()
        self.edits: Edits = {path: after for path, (_, after) in self._differences.items()}
        self.files = sorted(
            path
            for path, sides in self._differences.items()
            if any(side and side.blob for side in sides)
        )

    def is_new(self, path: str) -> bool:
        return path in self._differences and self._differences[path].before is None

    def before(self, path: str) -> str | None:
        """The captured text of any file. None for one that is missing, binary or very long."""
        if path in self._differences:
            return self._text(self._differences[path].before)
        return _as_text(self._captured(path, _LONGEST_TEXT + 1))

    def after(self, path: str) -> str | None:
        return self._text(self.edits[path]) if path in self.edits else self.before(path)

    def content(self, path: str, *, old: bool = False) -> bytes | None:
        """Any file's bytes, in the result or in the capture."""
        if old or path not in self.edits:
            return self._captured(path, MAX_CHECKPOINT_FILE_BYTES)
        return self.workspace.read(self.tree, path)

    @cached_property
    def project_files(self) -> list[str]:
        """Every file of the result, and those that the project ignores."""
        return self.workspace.files(self.tree)

    def files_with(self, words: Iterable[str]) -> dict[str, set[str]]:
        """For each word, the text files of the result that hold it as a whole word."""
        found: dict[str, set[str]] = {word: set() for word in words}
        if patterns := "".join(f"{word}\n" for word in found if "\n" not in word):
            search = ("--git-dir=.", "grep", "-IFwoz", "-f", "-", self.tree)
            feed = os.fsencode(patterns)
            matches = run_git(self._layout.store.path, *search, feed=feed, fine=(0, 1))
            for line in os.fsdecode(matches).split("\n"):
                place, _, word = line.partition("\0")
                found.get(word, set()).add(place.partition(":")[2])
        return found

    def stored(self, texts: Iterable[tuple[str, str]]) -> list[Entry]:
        """An entry for each pair of a changed file and another text for it."""
        contents = [(path, text.encode(errors="surrogateescape")) for path, text in texts]
        if contents:
            self._layout.store.keep(content for _, content in contents)
        entries = []
        for path, content in contents:
            before, after = self._differences[path]
            like = after or before
            entries.append(Entry("file", like.mode if like else 0o644, blob_id(content)))
        return entries

    @cached_property
    def touched(self) -> dict[str, str]:
        """How each file was changed, ignored and oversized ones too. Caches do not count."""
        if self.tree == self.workspace.start_tree:
            return {}
        changes = self.workspace.touched(self.tree)
        return {change.path: change.status for change in changes if not _is_litter(change.path)}

    @property
    def left_out(self) -> list[str]:
        """The files that were written, and that apply leaves behind."""
        written = (path for path, status in self.touched.items() if status != "deleted")
        return [path for path in written if path not in self.edits]

    def with_what_is_left_out(self) -> Edits:
        """Short of oversized files, of which no checkpoint has the content."""
        entries = self._layout.store.entries(self.tree)
        return {**self.edits, **{path: entries[path] for path in self.left_out if path in entries}}

    def ignore_rule(self, path: str) -> str | None:
        """The pattern by which the project ignores a file."""
        answer = run_git(
            self._layout.rules / "tree",
            *(f"--git-dir={self._layout.store.path}", "--work-tree=."),
            *("check-ignore", "--no-index", "--verbose", "--stdin", "-z"),
            feed=join_paths([f"./{self.workspace.origin().prefix}{path}"]),
            fine=(0, 1),
        )
        return split_paths(answer)[2] if answer else None

    def dependency_folders(self) -> set[str]:
        """The virtualenvs and node_modules of the capture, and those that the checkpoint noted."""
        captured = (folder.path for folder in self.workspace.origin().dependency_folders)
        return {*captured, *self._layout.store.describe(self.tree)[1].opaque}

    def moved_out_of_the_diff(self) -> tuple[str, str] | None:
        """A file that applying would delete, and one left behind that seems to hold it."""
        gone = [path for path in self.files if self.edits[path] is None]
        left = [path for path in self.left_out if self.touched[path] == "added"] if gone else []
        if not left:
            return None
        by_name = {posixpath.basename(path): path for path in gone}
        by_content = {side.blob: path for path in gone if (side := self._differences[path].before)}
        by_content.pop(blob_id(b""), None)
        entries = self._layout.store.entries(self.tree)
        for new in left:
            name = posixpath.basename(new)
            # The same name, or that of a backup or a compressed file.
            old = by_name.get(name) or by_name.get(name.rpartition(".")[0])
            # An oversized file has no content to compare.
            if old := old or (by_content.get(entries[new].blob) if new in entries else gone[0]):
                return old, new
        return None

    def _captured(self, path: str, most: int) -> bytes | None:
        root = self.workspace.origin_path.resolve()
        with suppress(OSError, ValueError):
            file = Path(os.path.realpath(root / path))
            if file.is_relative_to(root) and file.is_file():
                with file.open("rb") as content:
                    return content.read(most)
        return None

    def _text(self, entry: Entry | None) -> str | None:
        return self._texts.get(entry.blob) if entry and entry.kind == "file" else None

    @cached_property
    def _texts(self) -> dict[str, str | None]:
        entries = (side for sides in self._differences.values() for side in sides if side)
        with self._layout.store.reader() as read:
            return {e.blob: _as_text(read(e.blob)) for e in entries if e.kind == "file"}


def lay(edits: Edits, workspace: Workspace, folder: Path) -> None:
    """Makes the edits in a fresh copy. They may be any part of a patch, and follow no link."""
    if not edits:
        return
    with explaining("prepare a copy for the proof"), Layout(workspace.root).store.reader() as read:
        for path in sorted((path for path, entry in edits.items() if not entry), reverse=True):
            if any((folder / parent).is_symlink() for parent in parents(path)):
                continue
            if (folder / path).is_symlink() or not (folder / path).is_dir():
                remove(folder / path)
            else:
                with suppress(OSError):  # Another part of the patch would have emptied it.
                    (folder / path).rmdir()
        for path, entry in sorted((path, entry) for path, entry in edits.items() if entry):
            for parent in reversed([*parents(path)]):
                _make_folder(folder / parent)
            if entry.kind == "folder":
                _make_folder(folder / path)
                continue
            remove(folder / path)
            if entry.kind == "link":
                (folder / path).symlink_to(os.fsdecode(read(entry.blob)))
            else:
                (folder / path).write_bytes(read(entry.blob))
                (folder / path).chmod(entry.mode)


def _make_folder(folder: Path) -> None:
    if folder.is_symlink() or not folder.is_dir():
        remove(folder)
        folder.mkdir()
    elif not os.access(folder, os.W_OK):
        folder.chmod(0o755)


def _as_text(content: bytes | None) -> str | None:
    if content is None or len(content) > _LONGEST_TEXT or b"\0" in content:
        return None
    return content.decode(errors="surrogateescape")


def _is_litter(path: str) -> bool:
    folders = path.split("/")[:-1]
    return path.endswith(_LITTER_ENDINGS) or any(
        name in CACHE_FOLDERS or name.endswith(".egg-info") for name in folders
    )
