"""Reads the diffs that git writes. A diff that a person saved is for `git apply` to read."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from xyglue_core.text import decode
from xyglue_core.workspace.git import unquote

if TYPE_CHECKING:
    from unidiff.patch import Hunk, PatchedFile


class HunkRange(NamedTuple):
    """The lines of the old and the new file that a hunk stands for, counted from 0."""

    old: slice
    new: slice

    @property
    def first_line(self) -> int:
        return int(self.new.start) + 1

    def covers(self, line: int) -> bool:
        """A line of the new file, counted from 1."""
        return bool(self.first_line <= line <= max(self.new.stop, self.first_line))


class PatchLine(NamedTuple):
    """`text` starts with its sign. Only a hunk's header has a `hunk`."""

    text: str
    old: int | None = None
    new: int | None = None
    hunk: HunkRange | None = None


class FilePatch(NamedTuple):
    path: str
    header: list[bytes]
    # The lines of its hunks.
    rows: list[bytes]

    @property
    def new_mode(self) -> str:
        """Empty unless the mode changed."""
        return decode(_value(self.header, b"new mode "))


def files_in(patch: bytes) -> Iterator[FilePatch]:
    """Names are read here, since unidiff leaves them quoted, and refuses one that holds " b/"."""
    for section in re.split(rb"^(?=diff --git )", patch, flags=re.MULTILINE)[1:]:
        head, *rows = re.split(rb"\n(?=@@ )", section.removesuffix(b"\n"), maxsplit=1)
        header = head.split(b"\n")
        # Unless it was renamed, the first line holds the same name twice.
        names = _value(header, b"diff --git ")
        path = unquote(_value(header, b"rename to ")) or unquote(names[: len(names) // 2])[2:]
        yield FilePatch(os.fsdecode(path), header, rows[0].split(b"\n") if rows else [])


def numbered(rows: Sequence[bytes]) -> list[PatchLine]:
    """One for each row. They may stop anywhere, so that a huge hunk need not be read whole."""
    if not rows:
        return []
    from unidiff.constants import RE_HUNK_HEADER  # 2 ms, and most runs read no diff

    texts = [decode(row) for row in rows]
    # unidiff refuses a hunk that is cut short, so the last is given the lengths that it has here.
    last = max(place for place, text in enumerate(texts) if text.startswith("@@ "))
    written = RE_HUNK_HEADER.match(texts[last])
    assert written
    old, new = (sum(t[:1] not in (sign, "\\") for t in texts[last + 1 :]) for sign in "+-")
    header = f"@@ -{written[1]},{old} +{written[3]},{new} @@"
    hunks = _parse([*texts[:last], header, *texts[last + 1 :]])
    hunks[-1].source_length, hunks[-1].target_length = int(written[2] or 1), int(written[4] or 1)

    lines: list[PatchLine] = []
    for hunk in hunks:
        lines.append(PatchLine(texts[len(lines)], hunk=_range(hunk)))
        for line in hunk:
            lines.append(PatchLine(texts[len(lines)], line.source_line_no, line.target_line_no))
    return lines


def _parse(texts: list[str]) -> "PatchedFile":
    from unidiff.patch import PatchSet

    return PatchSet(f"{text}\n" for text in ["--- a", "+++ b", *texts])[0]


def _range(hunk: "Hunk") -> HunkRange:
    old = _span(hunk.source_start, hunk.source_length)
    return HunkRange(old, _span(hunk.target_start, hunk.target_length))


def _span(start: int, length: int) -> slice:
    # An empty side names the line before it.
    first = start - 1 if length else start
    return slice(first, first + length)


def _value(header: list[bytes], key: bytes) -> bytes:
    return next((line.removeprefix(key) for line in header if line.startswith(key)), b"")
