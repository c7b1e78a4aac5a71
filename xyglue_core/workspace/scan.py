"""Walks a folder, and tells the project's own files from dependencies, caches and history."""

import os
from collections.abc import Callable, Collection, Container, Iterator
from enum import Enum, auto
from pathlib import Path

CACHE_FOLDERS = frozenset(
    {
        "__pycache__",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
        ".hypothesis",
        ".tox",
        ".nox",
        ".parcel-cache",
        ".turbo",
        ".gradle",
    }
)


class Found(Enum):
    FILE = auto()  # or a link, a socket, a pipe
    FOLDER = auto()
    DEPENDENCIES = auto()
    CACHE = auto()
    HISTORY = auto()
    UNREADABLE = auto()


Listing = list[tuple[Found, str, os.DirEntry[str]]]


def classify_folder(name: str, contents: Collection[str]) -> Found:
    if name == "node_modules" or "conda-meta" in contents:
        return Found.DEPENDENCIES
    if "pyvenv.cfg" in contents and ("bin" in contents or "Scripts" in contents):
        return Found.DEPENDENCIES
    if name in CACHE_FOLDERS or "CACHEDIR.TAG" in contents:
        return Found.CACHE
    return Found.FOLDER


def is_history(name: str) -> bool:
    return name.lower() == ".git"


def list_folder(folder: str | Path) -> dict[str, os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return {entry.name: entry for entry in entries}


def walk(
    root: Path,
    *,
    skip: Container[str] = (),
    overrule: Callable[[str, Found], Found] = lambda path, found: found,
) -> Iterator[tuple[Found, str, os.DirEntry[str]]]:
    """Everything under `root`, each folder before its contents. Only FOLDERs are entered."""
    pending = [("", list_folder(root))]
    while pending:
        prefix, entries = pending.pop()
        for name, entry in entries.items():
            path = prefix + name
            if path in skip:
                continue
            if name[0] == "." and is_history(name):
                yield Found.HISTORY, path, entry
            elif not entry.is_dir(follow_symlinks=False):
                yield Found.FILE, path, entry
            else:
                try:
                    contents = list_folder(entry.path)
                except (FileNotFoundError, NotADirectoryError):
                    continue
                except PermissionError:
                    yield Found.UNREADABLE, path, entry
                    continue
                found = overrule(path, classify_folder(name, contents))
                yield found, path, entry
                if found is Found.FOLDER:
                    pending.append((path + "/", contents))
