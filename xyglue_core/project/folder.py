"""A read-only view of a folder that never leaves it and never reads much."""

import os
import re
from collections import deque
from collections.abc import Iterator
from fnmatch import translate
from functools import cached_property
from itertools import chain, compress, count, islice
from pathlib import Path

from xyglue_core.secret_files import is_secret_file
from xyglue_core.text import decode

# A survey must stay quick in a huge folder, and what tells a project's kind lies near its top.
MOST_FILES = 4_000
MOST_BYTES = 256 * 1024
_LONGEST_CHARACTER = 4
_NOT_THE_PROJECTS = {"node_modules", "venv", "__pycache__", "target", "vendor", "site-packages"}


def plain_text(content: bytes) -> str:
    """The same text however it was saved. PowerShell's `pip freeze >` writes UTF-16 and CRLF."""
    return decode(content).replace("\r\n", "\n")


def whole_text(file: Path) -> str:
    """Nothing for a missing file."""
    return plain_text(file.read_bytes()) if file.is_file() else ""


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    @property
    def path(self) -> Path:
        return self._root

    @cached_property
    def entries(self) -> list[str]:
        """The names at the top."""
        return [entry.name for entry in self._scan("")]

    @cached_property
    def files(self) -> list[str]:
        """Relative paths, shallowest first, leaving out hidden and dependency folders."""
        return list(islice(self._walk(), MOST_FILES))

    def folders_in(self, place: str) -> list[str]:
        """The names of those that `files` would enter."""
        entries = (entry for entry in self._scan(place) if entry.is_dir(follow_symlinks=False))
        return [e.name for e in entries if e.name[0] != "." and e.name not in _NOT_THE_PROJECTS]

    def within(self, name: str) -> "Folder":
        """A subfolder that `files` has reached."""
        return Folder(self._root / name)

    def has(self, *names: str) -> bool:
        """Whether any of these is at the top, in any case: some file systems ignore case."""
        return not {name.lower() for name in names}.isdisjoint(map(str.lower, self.entries))

    def unused(self, name: str) -> str:
        """This name, or the first of `name-2`, `name-3`... that is not at the top."""
        numbered = (f"{name}-{number}" for number in count(2))
        return next(free for free in chain([name], numbered) if not self.has(free))

    def find(self, *patterns: str) -> list[str]:
        """The files whose own name fits one of these wildcard patterns."""
        fits = re.compile("|".join(map(translate, patterns)) or "$^").match
        return list(compress(self.files, map(fits, self._names)))

    @cached_property
    def _names(self) -> list[str]:
        return [path.rpartition("/")[2] for path in self.files]

    def read(self, name: str) -> str:
        """The start of a file, or nothing if it is missing, secret or outside the folder."""
        path = Path(os.path.realpath(self._root / name))
        if not path.is_relative_to(self._root) or not path.is_file():
            return ""
        if is_secret_file(path.name):
            return ""
        try:
            with path.open("rb") as file:
                return plain_text(file.read(_LONGEST_CHARACTER * MOST_BYTES))[:MOST_BYTES]
        except OSError:
            return ""

    def _scan(self, relative: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(self._root / relative) as entries:
                return sorted(entries, key=lambda entry: entry.name)
        except OSError:
            return []

    def _walk(self) -> Iterator[str]:
        waiting = deque([""])
        while waiting:
            prefix = waiting.popleft()
            for entry in self._scan(prefix):
                if not entry.is_dir(follow_symlinks=False):
                    yield prefix + entry.name
                elif not entry.name.startswith(".") and entry.name not in _NOT_THE_PROJECTS:
                    waiting.append(f"{prefix}{entry.name}/")
