"""Puts one word in place of another throughout a spec, in each of the forms it takes there."""

import re
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import Any

import inflection

from xyglue_core.shell import commands_in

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
    commands = commands_in(command)
    if not commands or any(sign in command for sign in ("`", "$(", "<<")):
        return False
    for before, words in commands:
        texts = [word.text for word in words]
        started = [after for word, after in pairwise(texts) if word == "-exec"]
        if mentions([*(word.text for word in before), *texts[:1], *started], value):
            return False
        if any(word.text.rpartition("/")[2] in _RUNNERS for word in (*before, *words)):
            return False
    return True


def _replaced(data: Any, table: Mapping[str, str]) -> Any:
    if not table:
        return data
    # `_` parts words, and so does a capital: test_books, BookStore, myBooks.
    # Each branch looks behind only after its word, which lets `re` skip to a first letter.
    pattern = re.compile(
        "|".join(
            re.escape(form)
            + f"(?<!{'[A-Za-z]' if form[0].islower() else '[A-Z]'}{re.escape(form)})"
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
