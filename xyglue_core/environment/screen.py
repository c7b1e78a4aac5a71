"""What a terminal would show of a stream: only the last frame of whatever is redrawn."""

import re

from xyglue_core.project.outcomes.text import without_colour

# As far up as a program can redraw. What scrolls past this is settled.
_ROWS = 200
_COLUMNS = 1_000
_LONGEST_ROW = 8_192
_LONGEST_UNFINISHED = 2_100

_RETURNS = re.compile(r"\r{2,}")
_CONTROL = re.compile(
    r"(\r(?!\n)|[\x07\x08]"
    r"|\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[ -/]*+[0-Z^-~]))"
)
_UNFINISHED = re.compile(
    r"(?:\r{1,8}|\r?\x1b(?:\[[0-?]{0,64}|\][^\x07\x1b\n]{0,2000}\x1b?|[ -/]?))\Z"
)
_MOVE = re.compile(r"\x1b\[([0-9]{0,6})(?:;[0-9]*)?([A-HJK])")
_WORD = re.compile(r"\S*")


class Screen:
    """Text that moves no cursor passes through as it is, CRLF included, but for its colours."""

    def __init__(self) -> None:
        self._rows = [""]
        self._row = self._column = 0
        self._held = ""

    def feed(self, text: str, *, final: bool = False) -> str:
        """Gives the text that can no longer change."""
        text, self._held = self._held + text, ""
        if not final and (cut := _UNFINISHED.search(text, max(len(text) - _LONGEST_UNFINISHED, 0))):
            text, self._held = text[: cut.start()], cut[0]
        if any(mark in text for mark in "\r\x07\x08\x1b"):
            parts = _CONTROL.split(_RETURNS.sub("\r", without_colour(text)))
        else:
            parts = [text]
        for place, part in enumerate(parts):
            if place % 2:
                self._obey(part)
            elif part:
                self._write(part)
        if final or len(self._rows[self._row]) > _LONGEST_ROW:
            settled, self._rows = "\n".join(self._rows), [""]
            self._row = self._column = 0
            return settled
        count = min(max(len(self._rows) - _ROWS, 0), self._row)
        settled = "".join(f"{row}\n" for row in self._rows[:count])
        del self._rows[:count]
        self._row -= count
        return settled

    def _write(self, text: str) -> None:
        while True:
            piece, newline, text = text.partition("\n")
            self._put(piece)
            if not newline:
                return
            self._row, self._column = self._row + 1, 0
            if self._row == len(self._rows):
                # Nothing is left to overwrite. The first of these may be many lines, out of reach.
                self._rows += text.rsplit("\n", _ROWS)
                self._row, self._column = len(self._rows) - 1, len(self._rows[-1])
                return

    def _put(self, piece: str) -> None:
        row = self._rows[self._row]
        if self._column < len(row):
            piece = piece.removesuffix("\r")
        if not piece:
            return
        end = self._column + len(piece)
        rest = row[end:]
        if rest and not row[end - 1].isspace():
            # The rest of a word goes with its start: half of a secret would not be redacted.
            rest = _WORD.sub(lambda word: " " * len(word[0]), rest, count=1).rstrip(" ")
        self._rows[self._row] = row[: self._column].ljust(self._column) + piece + rest
        self._column = end

    def _obey(self, control: str) -> None:
        if control == "\r":
            self._column = 0
        elif control == "\b":
            self._column = max(self._column - 1, 0)
        elif move := _MOVE.fullmatch(control):
            self._move(move[2], int(move[1] or 0))

    def _move(self, code: str, number: int) -> None:
        row, steps, last = self._rows[self._row], number or 1, len(self._rows) - 1
        if code in "AF":
            self._row = max(self._row - steps, last - _ROWS + 1, 0)
        elif code in "BE":
            self._row = min(self._row + steps, last)
        elif code in "CDG":
            column = {"C": self._column + steps, "D": self._column - steps, "G": steps - 1}[code]
            self._column = max(min(column, max(len(row), _COLUMNS)), 0)
        elif code == "K":
            kept = {0: row[: self._column], 1: " " * (self._column + 1) + row[self._column + 1 :]}
            self._rows[self._row] = kept.get(number, "").rstrip(" ") if number else kept[0]
        elif code == "J" and not number:
            self._rows[self._row :] = [row[: self._column]]
        else:
            # What a cleared screen showed is kept, as if it had scrolled away.
            self._rows += [""] if self._rows[-1] else []
            self._row = len(self._rows) - 1
        if code in "EFH":
            self._column = 0
