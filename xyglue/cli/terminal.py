"""Writes to the terminal. Goals, names and output stay text: none can move the cursor."""

import os
import re
import sys
from typing import Any

import click

from xyglue_core.project.outcomes.text import without_colour

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    text = without_colour(text).replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def styled(text: str, **style: Any) -> str:
    if os.environ.get("NO_COLOR"):
        style.pop("fg", None)
    return click.style(plain(text), **style) if style else plain(text)


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    click.echo(styled(text, **style), err=err)


def has_a_person() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
