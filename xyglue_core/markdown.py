"""Markdown for a pull request. Text stays text: no image, link, HTML or mention comes alive."""

import re

_CODE = re.compile(r"((?<!`)`[^`]+`(?!`))")
_PUNCTUATION = re.compile(r"[\\`*_\[\]<>|~&$!#+=-]")
# GitHub links these even when they are escaped.
_LINKED = re.compile(r"(@|#(?=\d)|:(?=//)|\bwww(?=\.)|\bGH(?=-\d))", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def prose(text: str) -> str:
    """One line. What stands in backticks stays code."""
    pieces = _CODE.split(" ".join(text.split()))
    for place in range(0, len(pieces), 2):
        pieces[place] = _PUNCTUATION.sub(r"\\\g<0>", unlinked(pieces[place]))
    return "".join(pieces)


def unlinked(text: str) -> str:
    """It reads the same, but mentions nobody and names no issue."""
    return _LINKED.sub(rf"\1{_WORD_JOINER}", text)


def code(text: str) -> str:
    text = " ".join(text.splitlines())
    marks = _backticks(text, 1)
    return f"{marks} {text} {marks}" if "`" in text or not text else f"`{text}`"


def block(text: str) -> str:
    fence = _backticks(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _backticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])
