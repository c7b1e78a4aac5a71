"""Puts one word in place of another throughout a recipe, in each of the forms it takes there."""

import re
import shlex
from collections.abc import Collection, Mapping
from typing import Any

import inflection

# After one of these, the next word is a program to run.
_BEFORE_A_PROGRAM = {
    *("then", "do", "else", "elif", "if", "while", "until", "!", "{", "time", "-exec"),
}
# These run their arguments, so no argument of theirs is mere data.
_RUNNERS = {
    *("sh", "bash", "zsh", "dash", "eval", "exec", "env", "xargs", "sudo", "nohup", "timeout"),
    *("command", "source", "npx", "uvx", "pipx", "install", "add"),
}
# In a Brief these keys hold the format's own words: `source: user` is not about "users".
_FORMAT_WORDS = {"tool", "source", "kind", "role", "form", "risk"}
_FREE_FORM = {"params", "files"}


def forms_of(value: str) -> list[str]:
    """Such as books, Books, BOOKS, book, Book, BOOK. A name with capitals has only itself."""
    if not value.islower():
        return [value] * 6
    words = (value, inflection.singularize(value) or value)
    return [form for word in words for form in (word, word.capitalize(), word.upper())]


def swapped(data: Any, swaps: Mapping[str, str]) -> Any:
    """JSON data in which each form of an old value is the same form of the new one."""
    table: dict[str, str] = {}
    for old, new in swaps.items():
        for before, after in zip(forms_of(old), forms_of(new), strict=True):
            table.setdefault(before, after)
    return _replaced(data, table)


def masked(data: Any, values: Mapping[int, str]) -> Any:
    """JSON data that is the same whichever values stand in the numbered slots."""
    table: dict[str, str] = {}
    for slot, value in values.items():
        for number, form in enumerate(forms_of(value)):
            table.setdefault(form, f"\0{slot}.{number}\0")
    return _replaced(data, table)


def mentions(data: Any, value: str) -> bool:
    return bool(masked(data, {0: value}) != data)


def is_only_data(command: str, value: str) -> bool:
    """Whether the value, wherever the command has it, is an argument and never what runs."""
    if not mentions(command, value):
        return True
    if "`" in command or "$(" in command:
        return False
    lexer = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        return False
    starts_a_command = True
    for word in words:
        if word.rpartition("/")[2] in _RUNNERS or (starts_a_command and mentions(word, value)):
            return False
        is_assignment = starts_a_command and re.match(r"\w+=", word)
        is_separator = word and not word.strip(";&|()")
        starts_a_command = bool(is_assignment or is_separator or word in _BEFORE_A_PROGRAM)
    return True


def _replaced(data: Any, table: Mapping[str, str]) -> Any:
    if not table:
        return data
    # `_` parts words, and so does a capital: test_books, BookStore, myBooks.
    pattern = re.compile(
        "|".join(
            ("(?<![A-Za-z])" if form[0].islower() else "(?<![A-Z])")
            + re.escape(form)
            + ("(?![A-Za-z])" if form.isupper() else "(?![a-z])")
            for form in sorted(table, key=len, reverse=True)
        )
    )

    def walk(item: Any, kept: Collection[str] = _FORMAT_WORDS) -> Any:
        if isinstance(item, str):
            return pattern.sub(lambda found: table[found.group()], item)
        if isinstance(item, dict):
            return {
                key: value if key in kept else walk(value, () if key in _FREE_FORM else kept)
                for key, value in item.items()
            }
        return [walk(value, kept) for value in item] if isinstance(item, list) else item

    return walk(data)
