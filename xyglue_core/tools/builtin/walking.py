"""Which files a search looks at."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from xyglue_core.errors import ToolError, XyglueError
from xyglue_core.proof.protection import gitignore_spec
from xyglue_core.tools.builtin.disk import read_text
from xyglue_core.tools.builtin.globs import Glob
from xyglue_core.tools.context import tool_context
from xyglue_core.workspace.files import name_some, parents, printable
from xyglue_core.workspace.git import run_git, split_paths

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NOT_WORTH_NAMING = re.compile(r"\.git|__pycache__|\.\w+_cache")
_NEVER_SEARCHED = {".git", ".venv", "node_modules", "__pycache__", ".mypy_cache", ".pytest_cache"}
_MOST_NAMED = 5

# Each .gitignore in force, with the length of its folder's part of a relative path.
_Ignores = tuple[tuple[int, "GitIgnoreSpec"], ...]


class Walk:
    """The files and links under `start`, named from the project's folder. No link is followed."""

    def __init__(self, start: Path, glob: str | None, stop: threading.Event) -> None:
        if not start.is_dir():
            start.stat()
            raise ToolError(f"'{start.name}' is not a folder.")
        shell = tool_context().shell
        self._root, self._folder, self._stop = shell.root, shell.folder, stop
        self._captured = shell.start or self._root
        self._prefix = "" if start == self._root else f"{start.relative_to(self._root)}/"
        self._glob = Glob(glob, self._folder) if glob else None
        self._unmatched: list[str] = []
        self._skipped: list[str] = []
        self._skipped_files: list[str] = []
        self.is_empty = True

    def __iter__(self) -> Iterator[tuple[str, os.DirEntry[str]]]:
        for path, entry, is_skipped in self._entries():
            name = printable(self._from_the_folder(path))
            is_wanted = not self._glob or self._glob.matches(name, path[len(self._prefix) :])
            if entry.is_dir(follow_symlinks=False):
                if not _NOT_WORTH_NAMING.fullmatch(entry.name):
                    self._skipped.append(f"{name}/")
            elif not is_wanted:
                self._unmatched.append(name)
            elif is_skipped:
                self._skipped_files.append(name)
            else:
                self.is_empty = False
                yield name, entry

    def why_nothing(self) -> Iterator[str]:
        """After a search that found nothing: what it did not look at."""
        if self._glob and self.is_empty:
            yield from self._glob.advice(self._unmatched)
        # A file that the glob names is the likeliest to be wanted.
        lists = [self._skipped_files, self._skipped]
        if skipped := [name for names in (lists if self._glob else lists[::-1]) for name in names]:
            yield (
                f"Skipped as ignored or as dependencies: {name_some(skipped, _MOST_NAMED)}. "
                "To search one, give it as `path`."
            )

    def _from_the_folder(self, path: str) -> str:
        if self._folder == self._root:
            return path
        return os.path.relpath(self._root / path, self._folder)

    def _entries(self) -> Iterator[tuple[str, os.DirEntry[str], bool]]:
        """Each file and whether it is skipped, and each folder that is."""
        root, prefix = self._root, self._prefix
        ignores: _Ignores = ()
        for above in reversed(Path(prefix).parents):
            ignores += _ignore_file(root, f"{above}/".removeprefix("./"))
        # Such a folder often ignores all of itself, as a virtualenv does.
        asked_for = _is_ignored(prefix, ignores) or any(
            _is_dependency(root / folder)
            for folder in (Path(prefix), *Path(prefix).parents)
            if folder.name
        )
        pending = [(prefix, () if asked_for else ignores, False)]
        while pending and not self._stop.is_set():
            folder, ignores, is_in_ignored = pending.pop()
            ignores += () if asked_for else _ignore_file(root, folder)
            entries = []
            with suppress(OSError), os.scandir(root / folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
            below = []
            for entry in entries:
                path, is_folder = folder + entry.name, entry.is_dir(follow_symlinks=False)
                if entry.name == ".git":
                    continue
                is_ignored = (
                    is_in_ignored
                    or (is_folder and _is_dependency(entry))
                    or _is_ignored(printable(f"{path}/" if is_folder else path), ignores)
                )
                is_skipped = is_ignored and path not in self._tracked
                if is_folder and not is_skipped:
                    below.append((f"{path}/", ignores, is_ignored))
                else:
                    yield path, entry, is_skipped
            pending += reversed(below)

    @cached_property
    def _tracked(self) -> set[str]:
        """And the folders above them. No rule hides these from git, or from the diff."""
        try:
            # A repository's settings could name a program by which to fetch what it lacks.
            listed = run_git(
                self._captured,
                *("ls-files", "-z", "--recurse-submodules"),
                as_user=True,
                variables={"GIT_ALLOW_PROTOCOL": ""},
            )
        except XyglueError:
            return set()
        files = set(split_paths(listed))
        folders = {path.rpartition("/")[0] for path in files}
        return files | folders | {above for folder in folders for above in parents(folder)}


def _is_dependency(folder: os.DirEntry[str] | Path) -> bool:
    return folder.name in _NEVER_SEARCHED or os.access(f"{os.fspath(folder)}/pyvenv.cfg", os.F_OK)


def _ignore_file(root: Path, folder: str) -> _Ignores:
    try:
        text = read_text(root / folder / ".gitignore")
        return ((len(folder), gitignore_spec(text.splitlines())),)
    except (OSError, ToolError, ValueError):
        return ()


def _is_ignored(name: str, ignores: _Ignores) -> bool:
    for skip, spec in reversed(ignores):
        verdict = spec.check_file(name[skip:]).include
        if verdict is not None:
            return verdict
    return False
