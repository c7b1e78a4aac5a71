"""Edits of a shell command. One that cannot be parsed keeps its programs and its variables."""

import re
import shlex
from collections.abc import Iterable

from xyglue_core.shell import Word, commands_in

_PLAIN_VALUE = r"[\w.@-]*"


def with_program(command: str, old: str, new: str) -> str:
    """Replace `old` where it is the program, and not where it is an argument or a word of text."""
    every = (words for _, words in commands_in(command) if words)
    programs = (words[1] if words[0].text == "xargs" and words[1:] else words[0] for words in every)
    return _replaced(command, (word for word in programs if word.text == old), new)


def with_variable(command: str, name: str, value: str) -> str:
    """Replace what the command itself assigns to `name`, unless it computes that."""
    assignments = []
    for before, words in commands_in(command):
        assignments += before
        if words and words[0].text == "export":
            assignments += words[1:]
    plain = (word for word in assignments if re.fullmatch(f"{name}={_PLAIN_VALUE}", word.text))
    return _replaced(command, plain, f"{name}={shlex.quote(value)}")


def with_words(command: str, old: str, new: str) -> str:
    """Replace `old` wherever it is not part of a longer word or path, also inside quotes."""
    return re.sub(rf"(?<![\w./-]){re.escape(old)}(?![\w.-])", lambda _: new, command)


def _replaced(command: str, words: Iterable[Word], new: str) -> str:
    for word in sorted(words, key=lambda word: word.start, reverse=True):
        command = command[: word.start] + new + command[word.end :]
    return command
