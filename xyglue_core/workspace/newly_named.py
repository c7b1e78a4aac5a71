"""Finds the ignored files that a change seems to have brought with it.

Nothing records when an ignored file came. One that only the new code names is taken to be new.
"""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from xyglue_core.text import decode
from xyglue_core.workspace.ignore_rules import ignored
from xyglue_core.workspace.origin import Layout, Origin

# Code names these by their folder.
_ENTRY_POINTS = ("__init__", "index", "mod")
# Naming a file in these does not use it.
_NOT_CODE = (".gitignore", ".dockerignore", ".md", ".rst")


def newly_named(
    layout: Layout, origin: Origin, old: Collection[str], new: dict[str, Path | None]
) -> list[str]:
    """Of the `old` files, which are in the capture, the ignored ones that only `new` ones name."""
    # A word that is new to the project is on an added line.
    words = _words(file for path, file in new.items() if file and _is_code(path))
    words -= _words(layout.files / path for path in new if path in old and _is_code(path))
    named = [path for path in old if path not in new and _stem(path) in words]
    if not (suspects := ignored(layout, origin, named)):
        return []
    tracked = set(filter(_is_code, old)) - ignored(layout, origin, list(old))
    known = _words(layout.files / path for path in tracked.difference(origin.oversized))
    return sorted(path for path in suspects if _stem(path) not in known)


def _is_code(path: str) -> bool:
    return not path.endswith(_NOT_CODE)


def _stem(path: str) -> str:
    *folders, name = path.split("/")
    if folders and name.partition(".")[0] in _ENTRY_POINTS:
        name = folders[-1]
    first = re.search(r"[\w-]+", name)
    return first[0] if first else name


def _words(files: Iterable[Path]) -> set[str]:
    words: set[str] = set()
    for file in files:
        text = str(file.readlink()) if file.is_symlink() else decode(file.read_bytes())
        if "\0" not in text:
            words.update(re.findall(r"[\w-]+", text))
    return words | {part for word in words for part in word.split("-")}
