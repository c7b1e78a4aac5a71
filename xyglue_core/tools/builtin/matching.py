"""Finds a pattern in a text, and shows each match."""

import re
import string
import threading
from collections.abc import Iterator
from contextlib import suppress
from heapq import merge
from itertools import chain, groupby, islice, pairwise
from typing import Any

from xyglue_core.environment.output import head_of, tail_of
from xyglue_core.errors import ToolError
from xyglue_core.text import decode
from xyglue_core.tools.lookalikes import composed, difference, plain

MOST_CONTEXT_LINES = 50
_LONGEST_LINE = 400
_AROUND_A_MATCH = 150
_MOST_PIECES = 5
_OF_A_TOKEN = string.ascii_letters + string.digits + "_-+/=."
# With these, a match would be the whole line.
_PADDING = re.compile(r"^\^?\.[*+]\??(?=.)|(?<=[^\\])\.[*+]\??\$?$")


class SearchPattern:
    def __init__(self, written: str, ignore_case: bool) -> None:
        self._written = written
        try:
            self._regex = _compile(written, ignore_case)
        except ValueError as error:
            raise ToolError(
                f"The pattern is not a valid RE2 regular expression: {error}. To find this very "
                f"text, use: {_escaped(written)}"
            ) from None
        self._composed = self._core = self._regex
        with suppress(ValueError):
            self._composed = _compile(composed(written), ignore_case)
            self._core = _compile(_PADDING.sub("", written), ignore_case)
        self._looser = list(_looser(written))

    def results(
        self, name: str, text: str, around: int, stop: threading.Event
    ) -> Iterator[list[str]]:
        """Each matching line, with those around it that no other result shows."""
        numbers = self._numbers(text, stop)
        if not (first := next(numbers, 0)):
            return
        lines, last = text.removesuffix("\n").split("\n"), 0
        for match, following in pairwise(chain([first], numbers, [len(lines) + 1])):
            start, last = max(match - around, last + 1), min(match + around, following - 1)
            yield [
                f"{name}:{n}:{self._excerpts(lines[n - 1])}"
                if n == match
                else f"{name}-{n}-{_shortened(lines[n - 1])}"
                for n in range(start, last + 1)
            ]

    def is_in(self, data: bytes) -> bool:
        return bool(self._regex.search(data))

    def near_match(self, name: str, text: str, stop: threading.Event) -> str:
        """A sentence on the first line that would match if the pattern were read otherwise."""
        data = plain(text).encode()
        for regex, how in self._looser:
            for number in _matching_lines(regex, data, stop):
                line = text.split("\n", number)[number - 1]
                said = f"Line {number} of {name} matches {how}.{difference(line, self._written)}"
                return f"{said} It reads: {_shortened(line.strip())}"
        return ""

    def advice(self) -> Iterator[str]:
        if re.search(r"\n|(?<!\\)\\n", self._written):
            yield "A pattern matches within one line. Use `context` to see the lines around it."

    def _numbers(self, text: str, stop: threading.Event) -> Iterator[int]:
        found = [_matching_lines(self._regex, text.encode(), stop)]
        if (same := composed(text)) != text or composed(self._written) != self._written:
            found.append(_matching_lines(self._composed, same.encode(), stop))
        return (number for number, _ in groupby(merge(*found)))

    def _excerpts(self, line: str) -> str:
        """A long line's matches, each with a column from which `read_file` can go on."""
        if len(line) <= _LONGEST_LINE:
            return line
        regex = self._core
        if not regex.search(line.encode()):
            line, regex = composed(line), self._composed
        data, shown, place = line.encode(), 0, 0
        pieces: list[str] = []
        while len(pieces) < _MOST_PIECES and shown < len(line) and (m := regex.search(data, place)):
            start, end = (len(data[:at].decode(errors="ignore")) for at in m.span())
            spans = [(start, end)] if end - start <= _LONGEST_LINE else [(start, start), (end, end)]
            for first, last in spans:
                before = _tail(line[shown:first], _AROUND_A_MATCH)
                is_apart = first - len(before) > shown
                gap = f"[cut to column {first - len(before) + 1}]" if is_apart else ""
                after = head_within(line[last : last + _AROUND_A_MATCH + 1], _AROUND_A_MATCH)
                pieces.append(gap + before + line[first:last] + after)
                shown = last + len(after)
            # A match that the piece's end cuts through is shown whole.
            place = len(line[:shown].encode())
            for later in islice(regex.finditer(data, m.end()), _AROUND_A_MATCH):
                if later.end() > place:
                    place = min(place, later.start())
                    keep = len(data[:place].decode(errors="ignore"))
                    pieces[-1], shown = pieces[-1][: len(pieces[-1]) - (shown - keep)], keep
                    break
        if shown >= len(line):
            return "".join(pieces)
        more = "; it has more matches" if regex.search(data, place) else ""
        return f"{''.join(pieces)}[cut at column {shown + 1}{more}]"


def head_within(text: str, most: int) -> str:
    """As `head_of`, but text with no blank is cut at a sign, and text with none anywhere."""
    return head_of(text, most) or text[:most].rstrip(_OF_A_TOKEN) or text[:most]


def _tail(text: str, most: int) -> str:
    return tail_of(text, most) or text[-most:].lstrip(_OF_A_TOKEN) or text[-most:]


def _shortened(line: str) -> str:
    shown = head_within(line, _LONGEST_LINE)
    return line if shown == line else f"{shown}[cut at column {len(shown) + 1}]"


def _escaped(text: str) -> str:
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


def _looser(written: str) -> Iterator[tuple[Any, str]]:
    pattern = plain(written)
    readings = {pattern: "but for case or look-alike characters"}
    readings.setdefault(_escaped(pattern), f"as plain text, whose pattern is {_escaped(written)}")
    readings.setdefault(pattern.replace("\\|", "|"), "if alternatives are written a|b, not a\\|b")
    for reading, how in readings.items():
        with suppress(ValueError):
            yield _compile(reading, ignore_case=True), how


def _compile(pattern: str, ignore_case: bool) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_nl = True
    options.case_sensitive = not ignore_case
    try:
        return re2.compile(f"(?m){pattern}".encode(), options)
    except re2.error as error:
        raise ValueError(decode(error.args[0]).replace("(?m)", "")) from None


def _matching_lines(regex: Any, data: bytes, stop: threading.Event) -> Iterator[int]:
    place, number = 0, 1
    while place < len(data) and not stop.is_set() and (match := regex.search(data, place)):
        start = max(data.rfind(b"\n", place, match.start()) + 1, place)
        if start == len(data):
            return
        end = data.find(b"\n", start)
        end = len(data) if end < 0 else end
        number += data.count(b"\n", place, start)
        yield number
        place, number = end + 1, number + 1
