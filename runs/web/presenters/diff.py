"""A patch as files and numbered lines, cut to what a page can hold."""

import codecs
import os
import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from runs.web.presenters.highlighting import highlighted
from xyglue_core.proof.model import Hunk
from xyglue_core.proof.outline import holds
from xyglue_core.text import decode
from xyglue_core.workspace.changes import FileChange
from xyglue_core.workspace.files import printable

MOST_FILES = 300
MOST_LINES_A_FILE = 1_500
MOST_CHARACTERS_A_LINE = 2_000
MOST_CHARACTERS_A_FILE = 100_000
# Files open by themselves until they come to this many lines. The rest load when opened.
OPEN_LINES = 300

_UNNEEDED = "Unneeded: nothing fails without this hunk"
_COMMENT = (
    '<button type="button" data-comments aria-label="Comment on the hunk at line {}">'
    "Comment</button>"
)
_DROP_HUNK = (
    '<label><input type="checkbox" form="amend" name="drop" value="{}:{}">Drop this hunk</label>'
)
_DEEPEST_FOLDER = 12
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_MODE_CHANGE = re.compile(
    rb"^diff --git (.+)\nold mode \d+\nnew mode (\d+)\n"
    rb"(?:similarity .+\nrename .+\nrename to (.+))?",
    re.MULTILINE,
)
_KINDS = {"+": "added", "-": "removed", " ": "kept"}


class DiffLine(NamedTuple):
    kind: str
    text: str
    old: int | str = ""
    new: int | str = ""


@dataclass
class FileDiff:
    number: int
    change: FileChange
    name: str
    old_name: str
    rows: list[bytes]
    unshown_lines: int
    is_open: bool
    mode: str = ""
    # A line of each hunk whose absence nothing noticed.
    unneeded: Sequence[int] = ()

    @property
    def lines(self) -> list[DiffLine]:
        return _numbered(self.rows)

    @cached_property
    def table(self) -> SafeString:
        return self._table(is_reviewed=False)

    @cached_property
    def table_to_review(self) -> SafeString:
        return self._table(is_reviewed=True)

    def _table(self, *, is_reviewed: bool) -> SafeString:
        lines = self.lines
        texts = highlighted(self.name, [(line.kind, line.text) for line in lines])
        cells = []
        for (kind, plain, old, new), text in zip(lines, texts, strict=True):
            if kind == "hunk" and holds(plain, self.unneeded):
                kind, text = "hunk unneeded", format_html("{}<strong>{}</strong>", text, _UNNEEDED)
            if is_reviewed and kind.startswith("hunk") and (hunk := _HUNK.match(plain)):
                text = format_html("{}{}", self._controls(max(int(hunk[2]), 1)), text)
            cells.append((kind, old, new, text))
        return format_html_join("", '<tr class="{}"><td>{}</td><td>{}</td><td>{}</td></tr>', cells)

    def _controls(self, line: int) -> SafeString:
        """A new or a deleted file is one hunk, and is dropped as a file."""
        is_whole = self.change.status in ("added", "deleted")
        drop = "" if is_whole else format_html(_DROP_HUNK, self.name, line)
        return format_html('<span class="controls">{}{}</span>', format_html(_COMMENT, line), drop)


@dataclass
class DiffFolder:
    name: str = ""
    folders: dict[str, "DiffFolder"] = field(default_factory=dict)
    files: list[tuple[str, FileDiff]] = field(default_factory=list)

    @property
    def inside(self) -> list["DiffFolder"]:
        """A folder that holds only another shares its line."""
        shown = []
        for folder in self.folders.values():
            while len(folder.folders) == 1 and not folder.files:
                [only] = folder.folders.values()
                folder = replace(only, name=f"{folder.name}/{only.name}")
            shown.append(folder)
        return shown


class Diff:
    def __init__(
        self, changes: Sequence[FileChange], patch: bytes, unneeded: Sequence[Hunk] = ()
    ) -> None:
        self.count = len(changes)
        self.additions = sum(change.additions for change in changes)
        self.deletions = sum(change.deletions for change in changes)
        self.unshown_files = max(self.count - MOST_FILES, 0)
        self.files: list[FileDiff] = []
        self.tree = DiffFolder()
        hunks, modes, room = _hunks_by_file(patch), _modes_by_file(patch), OPEN_LINES
        for number, change in enumerate(sorted(changes[:MOST_FILES], key=_as_in_the_tree)):
            rows = hunks.get(change.path, [])
            shown = _what_fits(rows)
            is_open = bool(shown) and (len(shown) <= room or self.count == 1)
            if is_open:
                room -= len(shown)
            names = printable(change.path), printable(change.old_path or "")
            file = FileDiff(number, change, *names, shown, len(rows) - len(shown), is_open)
            file.mode = modes.get(change.path, "")
            file.unneeded = [hunk.line for hunk in unneeded if hunk.file in names]
            self.files.append(file)
            self._hang(file)

    def _hang(self, file: FileDiff) -> None:
        *folders, name = file.name.split("/", _DEEPEST_FOLDER)
        place = self.tree
        for folder in folders:
            place = place.folders.setdefault(folder, DiffFolder(folder))
        place.files.append((name, file))


def _as_in_the_tree(change: FileChange) -> list[tuple[bool, str]]:
    *folders, name = change.path.casefold().split("/")
    return [*((False, folder) for folder in folders), (True, name)]


def _what_fits(rows: list[bytes]) -> list[bytes]:
    # A character takes at most four bytes, so a line that is too long still is after this.
    rows = [row[: 4 * MOST_CHARACTERS_A_LINE + 4] for row in rows[:MOST_LINES_A_FILE]]
    return rows[: bisect(list(accumulate(map(len, rows))), MOST_CHARACTERS_A_FILE)]


def _hunks_by_file(patch: bytes) -> dict[str, list[bytes]]:
    """A file that became a link has two sections, so they are matched by name, not by order."""
    hunks: dict[str, list[bytes]] = {}
    for section in re.split(rb"^diff --git ", patch, flags=re.MULTILINE):
        if found := re.search(rb"^--- (.+)\n\+\+\+ (.+)\n", section, re.MULTILINE):
            name = found[1] if found[2] == b"/dev/null" else found[2]
            rows = section[found.end() :].removesuffix(b"\n").split(b"\n")
            hunks.setdefault(_unquoted(name), []).extend(rows)
    return hunks


def _modes_by_file(patch: bytes) -> dict[str, str]:
    """A change of the run bit has no lines, and would otherwise be applied unseen."""
    modes = {}
    for names, mode, renamed in _MODE_CHANGE.findall(patch):
        # Unless it was renamed, the header holds the same name twice.
        name = _unquoted(renamed, prefix="") if renamed else _unquoted(names[: len(names) // 2])
        modes[name] = "now executable" if mode == b"100755" else "no longer executable"
    return modes


def _unquoted(name: bytes, prefix: str = "a/") -> str:
    name = name.removesuffix(b"\t")
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name[len(prefix) :])


def _numbered(rows: list[bytes]) -> list[DiffLine]:
    lines, old, new = [], 0, 0
    for row in rows:
        text = decode(row).removesuffix("\r")
        if len(text) > MOST_CHARACTERS_A_LINE:
            text = f"{text[:MOST_CHARACTERS_A_LINE]} … (the patch has the rest)"
        if hunk := _HUNK.match(text):
            old, new = int(hunk[1]), int(hunk[2])
        if kind := _KINDS.get(text[:1]):
            in_old, in_new = kind != "added", kind != "removed"
            lines.append(DiffLine(kind, text[1:], old if in_old else "", new if in_new else ""))
            if in_old:
                old += 1
            if in_new:
                new += 1
        else:
            lines.append(DiffLine("hunk", text))
    return lines
