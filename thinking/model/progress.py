"""Turns a streaming answer into something to watch: prose as it is, JSON as its headlines."""

import json
import re
from collections.abc import Callable
from contextlib import suppress

_STRING = r'"(?:[^"\\]|\\.)*"'
_HEADLINE = re.compile(rf'"(?:summary|name|label|recommendation)"\s*:\s*({_STRING})')


class AnswerProgress:
    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._at_line_start = True
        self._depth = 0
        self._in_string = False
        self._escaped = False
        self._member: list[str] = []

    def take(self, text: str) -> None:
        shown = []
        for character in text:
            if self._depth or (character == "{" and self._at_line_start):
                shown.append(self._take_json(character))
            else:
                shown.append(character)
                self._at_line_start = character == "\n"
        if any(shown):
            self._show("".join(shown))

    def line(self, text: str) -> None:
        self._show(("" if self._at_line_start else "\n") + text + "\n")
        self._at_line_start = True

    def _take_json(self, character: str) -> str:
        if not self._in_string and character in "{},":
            self._depth += {"{": 1, "}": -1, ",": 0}[character]
            member, self._member = "".join(self._member).strip(), []
            if headline := _HEADLINE.fullmatch(member):
                with suppress(ValueError):
                    return str(json.loads(headline[1])).encode(errors="replace").decode() + "\n"
            return ""
        self._member.append(character)
        if character == '"' and not self._escaped:
            self._in_string = not self._in_string
        self._escaped = character == "\\" and not self._escaped
        return ""
