"""Replacing one passage of a file, and no other byte of it."""

import codecs
import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches

from xyglue_core.environment.output import head_of
from xyglue_core.errors import ToolError
from xyglue_core.tools.lookalikes import difference, plain

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_BLANKS = re.compile(r"\s+", re.ASCII)
_MOST_PLACES = 5
_MOST_LINES_COMPARED = 20_000
_TAB_WIDTH = 4


@dataclass(frozen=True)
class TextEdit:
    content: bytes
    line: int
    exact: bool


def split_lines(text: str) -> list[str]:
    """Lines with their ends, numbered as editors and grep do; `splitlines` knows more breaks."""
    return _LINE.findall(text)


def apply_edit(content: bytes, old_text: str, new_text: str) -> TextEdit:
    """ToolError unless `old_text` names exactly one place that can be changed safely."""
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    old, new = (part.removeprefix("\ufeff").replace("\r\n", "\n") for part in (old_text, new_text))
    if not old:
        raise ToolError("old_text is empty. To replace a whole file, use write_file.")
    if old == new:
        raise ToolError("old_text and new_text are the same, so there is nothing to change.")
    try:
        encoding, text = "utf-8", content[len(mark) :].decode()
    except UnicodeDecodeError:
        # Other bytes are carried through unread, and only ASCII is written among them.
        encoding, text = "ascii", content[len(mark) :].decode("ascii", "surrogateescape")
        if not (old + new).isascii():
            raise ToolError(
                "The file is not UTF-8, so old_text and new_text must be plain ASCII. "
                "Choose a passage without other characters."
            ) from None

    span = _find_exactly(text, old)
    if span:
        start, end = span
        old_lines, new_lines = split_lines(old), split_lines(new)
        written = new_lines
    else:
        start, end, old_lines, new_lines = _find_loosely(text, old, new)
        written = _reindented(split_lines(text[start:end]), old_lines, new_lines)
    if encoding != "utf-8" and not text[max(start - 1, 0) : start].isascii():
        # In Shift-JIS, GBK and Big5 the second byte of a character can look like ASCII.
        raise ToolError(
            "The file is not UTF-8, and old_text may begin in the middle of a character. "
            "Start it at another place."
        )

    found = split_lines(text[start:end])
    passage = _merge(found, old_lines, new_lines, written, _line_end_near(text, start))
    edited = (text[:start] + passage + text[end:]).encode(encoding, "surrogateescape")
    return TextEdit(mark + edited, text.count("\n", 0, start) + 1, span is not None)


def _find_exactly(text: str, old: str) -> tuple[int, int] | None:
    plain = text.replace("\r\n", "\n")
    places = _places(plain, old)
    if not places:
        return None
    _refuse_several([plain.count("\n", 0, place) + 1 for place in places])
    dropped = [match.start() - n for n, match in enumerate(re.finditer("\r\n", text))]
    start, end = places[0], places[0] + len(old)
    return start + bisect_left(dropped, start), end + bisect_left(dropped, end)


def _find_loosely(text: str, old: str, new: str) -> tuple[int, int, list[str], list[str]]:
    """Whole lines that equal `old` but for whitespace, and both texts fitted to those lines."""
    old_lines, new_lines = split_lines(old), split_lines(new)
    for edge in (0, -1):
        while old_lines and old_lines[edge].isspace():
            del old_lines[edge]
            if new_lines and new_lines[edge].isspace():
                del new_lines[edge]
    lines = split_lines(text)
    keys, wanted = [_key(line) for line in lines], [_key(line) for line in old_lines]
    joined = "\n".join(["", *keys, ""])
    places = _places(joined, "\n".join(["", *wanted, ""])) if wanted else []
    if not places:
        raise ToolError(f"old_text was not found in the file.{_hint(lines, keys, wanted)}")
    firsts = [joined.count("\n", 0, place) for place in places]
    _refuse_several([first + 1 for first in firsts])

    start = sum(map(len, lines[: firsts[0]]))
    found = "".join(lines[firsts[0] : firsts[0] + len(wanted)])
    if not old_lines[-1].endswith("\n"):
        found = found.removesuffix(_line_end(found))
    elif not found.endswith("\n"):
        for side in filter(None, (old_lines, new_lines)):
            side[-1] = side[-1].removesuffix("\n")
    return start, start + len(found), old_lines, new_lines


def _key(line: str) -> str:
    """Other spaces, such as the one that does not break, are content."""
    return _BLANKS.sub(" ", line).strip(" ")


def _places(text: str, part: str) -> list[int]:
    """Where `part` starts, overlapping matches included."""
    places: list[int] = []
    place = text.find(part)
    while place >= 0 and len(places) <= _MOST_PLACES:
        places.append(place)
        place = text.find(part, place + 1)
    return places


def _refuse_several(line_numbers: list[int]) -> None:
    if len(line_numbers) > 1:
        listed = ", ".join(map(str, line_numbers[:_MOST_PLACES]))
        more = " and more" if len(line_numbers) > _MOST_PLACES else ""
        raise ToolError(
            f"old_text matches more than one place (lines {listed}{more}). "
            "Include more of the lines around the one to change."
        )


def _hint(lines: list[str], keys: list[str], wanted: list[str]) -> str:
    present = set(keys)
    absent = next((key for key in wanted if key not in present), "")
    candidates = [key for key in keys[:_MOST_LINES_COMPARED] if len(key) <= 200]
    looks = plain(absent)
    # First a line that only looks as if it held the text.
    close = [key for key in keys if looks in plain(key) and absent not in key][:1]
    if absent and (close := close or get_close_matches(absent[:200], candidates, n=1)):
        number = keys.index(close[0])
        line = lines[number].strip()
        shown = head_of(line, 400).encode(errors="surrogateescape").decode(errors="replace")
        nearest = f" The nearest to {absent!r:.200} is line {number + 1}: {shown}"
        return f"{nearest}\n{difference(shown, absent).strip()}".rstrip()
    return " Read the file again and copy the passage from it."


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _reindented(found: list[str], old_lines: list[str], new_lines: list[str]) -> list[str]:
    """`new_lines`, moved the way that the file's lines differ from `old_lines`."""
    pairs = [
        (_indent(old), _indent(real))
        for old, real in zip(old_lines, found, strict=True)
        if not old.isspace()
    ]
    if len(pairs) > 1 and all(old == real for old, real in pairs[1:]):
        # Only the first line is off, as when a passage is quoted from its first word.
        old, real = pairs[0]
        return [
            real + line[len(old) :] if n == 0 and _indent(line) == old and line.strip() else line
            for n, line in enumerate(new_lines)
        ]
    convert = _indent_converter(pairs)
    return [
        convert(_indent(line)) + line.lstrip(" \t") if line.strip() else line for line in new_lines
    ]


def _indent_converter(pairs: list[tuple[str, str]]) -> Callable[[str], str]:
    known = dict(pairs)
    unclear = ToolError(
        "old_text matches only with different indentation, and it is unclear how new_text should "
        "be indented. Read the file again and copy its indentation."
    )
    if any(known[old] != real for old, real in pairs):
        raise unclear

    def width(indent: str) -> int:
        return len(indent.expandtabs(_TAB_WIDTH))

    levels = sorted((width(old), width(real)) for old, real in known.items())
    (old_low, real_low), (old_high, real_high) = levels[0], levels[-1]
    scale = (real_high - real_low) / (old_high - old_low) if old_high > old_low else 1.0
    tabs = any("\t" in real for real in known.values())

    def convert(indent: str) -> str:
        if indent in known:
            return known[indent]
        if all(old == real for old, real in pairs):
            return indent
        columns = round(real_low + (width(indent) - old_low) * scale)
        if columns < 0 or scale <= 0:
            raise unclear
        whole, rest = divmod(columns, _TAB_WIDTH)
        return "\t" * whole + " " * rest if tabs else " " * columns

    return convert


def _merge(
    found: list[str], old_lines: list[str], new_lines: list[str], written: list[str], line_end: str
) -> str:
    """Lines that the edit leaves alone keep their bytes; others end as their neighbours do."""
    merged: list[str] = []
    matcher = SequenceMatcher(None, old_lines, new_lines)
    for change, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if change == "equal":
            merged += found[old_from:old_to]
            continue
        for offset, line in enumerate(written[new_from:new_to]):
            neighbour = found[max(min(old_from + offset, old_to - 1), 0)]
            merged.append(line.replace("\n", _line_end(neighbour) or line_end))
    return "".join(merged)


def _line_end(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else "\n" if line.endswith("\n") else ""


def _line_end_near(text: str, place: int) -> str:
    newline = text.find("\n", place)
    newline = text.rfind("\n") if newline < 0 else newline
    return "\r\n" if newline > 0 and text[newline - 1] == "\r" else "\n"
