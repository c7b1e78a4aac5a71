"""A terminal's output as pieces of text, each with the CSS classes of its colours."""

import colorsys
import re
from typing import NamedTuple

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-Z^-~])")
_STYLE = re.compile(r"\x1b\[([0-9;:]{0,64})m")
_UNFINISHED = re.compile(r"(?:\x1b(?:\[[0-?]{0,64}|\][^\x07\x1b\n]{0,2000}\x1b?|[ -/]?)|\r)\Z")
_LONGEST_UNFINISHED = 2004
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")

# Black and white would each vanish in one theme, so they are grey and the page's own ink.
_COLOURS = ["grey", "red", "green", "yellow", "blue", "magenta", "cyan", "ink"]
_BY_HUE = ["red", "yellow", "green", "cyan", "blue", "magenta"]
_SETS = {1: ("weight", "bold"), 2: ("weight", "dim"), 3: ("slant", "italic"), 4: ("line", "under")}
_CLEARS = {22: "weight", 23: "slant", 24: "line", 39: "fg", 49: "bg"}


class Piece(NamedTuple):
    classes: str
    text: str


class Terminal:
    """Reads a stream in chunks. Where the chunks end makes no difference."""

    def __init__(self) -> None:
        self._held = ""
        self._style: dict[str, str] = {}

    def feed(self, text: str) -> list[Piece]:
        text, self._held = self._held + text, ""
        # A chunk can end inside an escape sequence, or between CR and LF.
        if unfinished := _UNFINISHED.search(text, max(len(text) - _LONGEST_UNFINISHED, 0)):
            text, self._held = text[: unfinished.start()], unfinished[0]
        pieces = []
        for place, part in enumerate(_STYLE.split(text)):
            if place % 2:
                self._restyle(part)
            elif shown := _plain(part):
                pieces.append(Piece(" ".join(sorted(self._style.values())), shown))
        return pieces

    def _restyle(self, written: str) -> None:
        codes = (int(code or 0) for code in re.split("[;:]+", written))
        for code in codes:
            layer = "fg" if code // 10 in (3, 9) else "bg"
            if code == 0:
                self._style.clear()
            elif code in _SETS:
                aspect, name = _SETS[code]
                self._style[aspect] = name
            elif code in _CLEARS:
                self._style.pop(_CLEARS[code], None)
            elif code in (38, 48):
                is_indexed = next(codes, 0) == 5
                given = [next(codes, 0) for _ in range(1 if is_indexed else 3)]
                colour = _indexed(*given) if is_indexed else _nearest(*given)
                self._style[layer] = f"{layer}-{colour}"
            elif code // 10 in (3, 4, 9, 10) and code % 10 < 8:
                self._style[layer] = f"{layer}-{_COLOURS[code % 10]}"


def _plain(text: str) -> str:
    return _CONTROL.sub("", _ESCAPE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def _indexed(number: int) -> str:
    if number < 16:
        return _COLOURS[number % 8]
    cube = number - 16
    return _nearest(cube // 36, cube // 6 % 6, cube % 6) if cube < 216 else "grey"


def _nearest(red: int, green: int, blue: int) -> str:
    """Only the theme's own colours are sure to be readable on it."""
    hue, saturation, _ = colorsys.rgb_to_hsv(red, green, blue)
    return _BY_HUE[round(hue * 6) % 6] if saturation > 0.2 else "grey"
