"""Makes what runners print fit to compare and to show."""

import re

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_LONGEST_LINE = 2_000
_LONGEST_ERROR = 4_000


def without_colour(text: str) -> str:
    return _ESCAPE.sub("", text)


def lines_of(output: str) -> list[str]:
    return [line[:_LONGEST_LINE].rstrip() for line in without_colour(output).splitlines()]


def shortened(error: str) -> str:
    """Keeps both ends: Python puts the cause last, and most other languages put it first."""
    error = without_colour(error).strip("\n").rstrip()
    if len(error) <= _LONGEST_ERROR:
        return error
    half = _LONGEST_ERROR // 2
    return f"{error[:half]}\n[…]\n{error[-half:]}"
