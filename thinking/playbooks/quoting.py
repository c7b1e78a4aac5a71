"""Putting values into a shell command so that they stay data."""

import shlex
from collections.abc import Iterator
from itertools import accumulate

from xyglue_core.shell import nodes_in, parse

# A rendered value travels between NULs, which no command can hold, until its place is known.
_MARK = "\0"
_PLACEHOLDER = "'v'"
# Inside what one of these opens, at any depth, a value's quotes would not hold.
_UNSAFE_INSIDE = {"`", "$`", "${", "((", "$["}
# Shells disagree on where these end, so no value may come after one.
_UNSAFE_AFTER = {"<<", "<<-", "<<<", "$(("}


class UnsafeCommand(ValueError):
    pass


def mark(value: object) -> str:
    """A value as quoted words: one for each item of a list, and none for nothing."""
    if isinstance(value, Iterator):  # what `map` and `select` give
        value = list(value)
    items = value if isinstance(value, list | tuple) else [] if value is None else [value]
    words = shlex.join(map(str, items))
    if _MARK in words:
        raise UnsafeCommand("a value in a command holds a NUL, or was already quoted")
    return f"{_MARK}{words}{_MARK}"


def unmark(rendered: str) -> str:
    """The command, provided that each value stands where its quotes work as quotes."""
    pieces = rendered.split(_MARK)
    # An empty value leaves nothing between its neighbours, which may then mean something else.
    without_empty = "".join(
        f"{_MARK}{p}{_MARK}" if n % 2 and p else p for n, p in enumerate(pieces)
    )
    if not all(map(_is_safe, {rendered, without_empty})):
        raise UnsafeCommand(
            "a value in a command is quoted for you, so it cannot stand inside quotes, "
            "backticks, ${...} or a comment, after <<, $((, >&, $ or a backslash, "
            "or in a command that cannot be parsed"
        )
    return "".join(pieces)


def _is_safe(marked: str) -> bool:
    """Whether the shell will take each value for a text in single quotes, and for no more."""
    texts = marked.split(_MARK)[::2]
    ends = accumulate(len(text) + len(_PLACEHOLDER) for text in texts[:-1])
    unseen, unsafe_until = {end - len(_PLACEHOLDER) for end in ends}, 0
    root = parse(_PLACEHOLDER.join(texts)) if unseen else None
    for node in nodes_in(root) if root else ():
        if node.type in _UNSAFE_AFTER:
            break
        if node.children and node.children[0].type in _UNSAFE_INSIDE:
            unsafe_until = max(unsafe_until, node.end_byte)
        elif node.type == ">&" and node.next_sibling:
            # Bash expands the word after it twice.
            unsafe_until = max(unsafe_until, node.next_sibling.end_byte)
        elif node.type == "raw_string" and node.start_byte >= unsafe_until:
            unseen.discard(node.start_byte)
    return not unseen
