"""The ignore rules and attributes that hold in a folder from outside it, as its copy needs them."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from xyglue_core.workspace.ignore_rules import read_rules
from xyglue_core.workspace.repository import Repository

_IGNORE_LINE = re.compile(rb"(!?)(.*?)(\s*)")
_ATTRIBUTES_LINE = re.compile(rb'\s*("?)((?<=")[^"]*|\S*)(.*)')


def excludes(repository: Repository) -> bytes:
    return _inherited(repository, repository.exclude_files(), ".gitignore", _IGNORE_LINE)


def attributes(repository: Repository) -> bytes:
    """Those that the folder's own `.gitattributes` override."""
    users = repository.users_file("core.attributesfile", "attributes")
    return _inherited(repository, [users], ".gitattributes", _ATTRIBUTES_LINE)


def overriding_attributes(repository: Repository) -> bytes:
    return _inherited(repository, [repository.common / "info/attributes"], None, _ATTRIBUTES_LINE)


def _inherited(
    repository: Repository, files: list[Path], name: str | None, syntax: re.Pattern[bytes]
) -> bytes:
    """The rules of `files`, then of each file called `name` above the folder."""
    rules, above = read_rules(files), repository.top
    for part in repository.folder.relative_to(repository.top).parts:
        if name:
            rules += read_rules([above / name])
        parsed = filter(None, map(syntax.fullmatch, rules.splitlines()))
        rules = b"".join(
            rule[1] + pattern + rule[3] + b"\n"
            for rule in parsed
            for pattern in _seen_from(bytes(Path(part)), rule[2])
        )
        above /= part
    return rules


def _seen_from(folder: bytes, pattern: bytes) -> Iterator[bytes]:
    """The patterns that match within a subfolder what `pattern` matches from above it."""
    first, _, rest = pattern.removeprefix(b"/").partition(b"/")
    if b"/" not in pattern.removesuffix(b"/"):
        yield pattern
    elif first == b"**":
        yield pattern
        if rest:
            yield from _seen_from(folder, b"/" + rest)
    elif rest and fnmatchcase(folder, re.sub(rb"\\(.)", rb"[\1]", first)):
        yield b"/" + rest
