"""Makes what programs print fit to compare and to show. Only this strips escape codes."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;:]*m")
# No part reads past the next escape, so the time is linear.
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\([A-Z0-9])")
_LONGEST_LINE = 2_000
_LONGEST_ERROR = 4_000


def without_colour(text: str) -> str:
    """Other escapes stay, for a caller that follows the cursor or shows them."""
    return _COLOUR.sub("", text)


def without_escapes(text: str) -> str:
    """Without colours, moves of the cursor, titles and links."""
    return _ESCAPE.sub("", text)


def lines_of(output: str) -> list[str]:
    return [line[:_LONGEST_LINE].rstrip() for line in without_escapes(output).splitlines()]


def shortened(error: str) -> str:
    """Keeps both ends: Python puts the cause last, and most other languages put it first."""
    error = without_escapes(error).strip("\n").rstrip()
    if len(error) <= _LONGEST_ERROR:
        return error
    half = _LONGEST_ERROR // 2
    return f"{error[:half]}\n[…]\n{error[-half:]}"
