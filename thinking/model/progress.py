"""Turns a streaming answer into something to watch: prose as it is, JSON as its headlines."""

import json
import re
from collections.abc import Callable, Iterator

import jiter

_HEADLINES = {"summary", "name", "label", "recommendation"}


class AnswerProgress:
    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._at_line_start = True
        # The object that is still coming, and how many of its headlines were shown.
        self._json = ""
        self._headlines_shown = 0

    def take(self, text: str) -> None:
        shown = ""
        while text:
            more, text = self._take_json(text) if self._json else self._take_prose(text)
            shown += more
        if shown:
            self._show(shown)

    def line(self, text: str) -> None:
        self._show(("" if self._at_line_start else "\n") + text + "\n")
        self._at_line_start = True

    def _take_prose(self, text: str) -> tuple[str, str]:
        """What to show, and the part of the text that is left."""
        if opening := re.search(r"(?m)^\{" if self._at_line_start else r"(?<=\n)\{", text):
            self._json, self._headlines_shown, self._at_line_start = "{", 0, True
            return text[: opening.start()], text[opening.end() :]
        self._at_line_start = text.endswith("\n")
        return text, ""

    def _take_json(self, text: str) -> tuple[str, str]:
        self._json += text
        if '"' not in text and "}" not in text:
            return "", ""
        try:
            so_far = jiter.from_json(self._json.encode(errors="replace"), partial_mode=True)
        except ValueError:
            # It only began like JSON.
            prose, self._json = self._json, ""
            self._at_line_start = prose.endswith("\n")
            return prose, ""
        headlines = list(_headlines(so_far))[self._headlines_shown :]
        self._headlines_shown += len(headlines)
        left = ""
        if "}" in text and (end := _end_of(self._json)):
            left, self._json = self._json[end:], ""
        return "".join(f"{headline}\n" for headline in headlines), left


def _headlines(data: object) -> Iterator[str]:
    if isinstance(data, list):
        for item in data:
            yield from _headlines(item)
    elif isinstance(data, dict):
        for key, value in data.items():
            if key in _HEADLINES and isinstance(value, str):
                yield value
            else:
                yield from _headlines(value)


def _end_of(text: str) -> int | None:
    try:
        return json.JSONDecoder().raw_decode(text)[1]
    except ValueError:
        return None
