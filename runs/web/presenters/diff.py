"""A patch as files and numbered lines, cut to what a page can hold."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from runs.web.presenters.highlighting import highlighted
from xyglue_core.diffs import PatchLine, files_in, numbered
from xyglue_core.proof.model import Hunk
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
        return [_shown(line) for line in numbered(self.rows)]

    @cached_property
    def table(self) -> SafeString:
        return self._table(is_reviewed=False)

    @cached_property
    def table_to_review(self) -> SafeString:
        return self._table(is_reviewed=True)

    def _table(self, *, is_reviewed: bool) -> SafeString:
        read = numbered(self.rows)
        lines = [_shown(line) for line in read]
        texts = highlighted(self.name, [(line.kind, line.text) for line in lines])
        cells = []
        for line, (kind, _, old, new), text in zip(read, lines, texts, strict=True):
            hunk = line.hunk
            if hunk and any(map(hunk.covers, self.unneeded)):
                kind, text = "hunk unneeded", format_html("{}<strong>{}</strong>", text, _UNNEEDED)
            if hunk and is_reviewed:
                text = format_html("{}{}", self._controls(hunk.first_line), text)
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
        hunks: dict[str, list[bytes]] = {}
        modes, room = {}, OPEN_LINES
        # A file that became a link has two sections, so they are matched by name, not by order.
        for section in files_in(patch):
            hunks.setdefault(section.path, []).extend(section.rows)
            # A change of the run bit has no lines, and would otherwise be applied unseen.
            if mode := section.new_mode:
                modes[section.path] = (
                    "now executable" if mode == "100755" else "no longer executable"
                )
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


def _shown(line: PatchLine) -> DiffLine:
    text = line.text.removesuffix("\r")
    if len(text) > MOST_CHARACTERS_A_LINE:
        text = f"{text[:MOST_CHARACTERS_A_LINE]} … (the patch has the rest)"
    if kind := _KINDS.get(text[:1]):
        return DiffLine(kind, text[1:], line.old or "", line.new or "")
    return DiffLine("hunk", text)
