"""A goal as a list of words, and phrases looked up in it. Everything here takes linear time."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

T = TypeVar("T")
Words = tuple[str, ...]

_TYPOGRAPHY = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "–": " - ", "—": " - "})
_QUOTE = re.compile(r"[\"`«»]|(?<!\w)'|'(?!\w)")
_WORD = re.compile(r"\w+(?:'\w+)?(?:\+\+|#)?|\n|\S")
_ENDINGS = (
    (re.compile(r"'s$|(?<=\w[^s])s$"), ""),
    (re.compile(r"(?<=\w{3})(?:ing|(?<!e)ed)$"), ""),
    (re.compile(r"(?<=\w\w)(?:ie|y)$"), "i"),
    (re.compile(r"(?<=\w{3})e$|(?<=([bgmnpt]))\1$"), ""),
)


def normalise(goal: str) -> str:
    """Lower case, with plain punctuation, no quotation marks and single spaces."""
    text = unicodedata.normalize("NFKC", goal).translate(_TYPOGRAPHY)
    lines = (" ".join(line.split()) for line in _QUOTE.sub("", text).lower().splitlines())
    return "\n".join(filter(None, lines))


@lru_cache(maxsize=8)
def words_of(goal: str) -> Words:
    """Words, line ends and punctuation marks. A hyphen inside a word counts as a space.

    That of "-like" stays, since "with Rails-like routes" is not "with Rails like before".
    """
    return tuple(_WORD.findall(re.sub(r"(?<=\w)-(?!like\b)(?=\w)", " ", normalise(goal))))


@lru_cache(maxsize=4096)
def stem_of(word: str) -> str:
    """What "cache", "caches", "cached" and "caching" share. It is for comparing, never showing."""
    stem = word
    for ending, replacement in _ENDINGS:
        stem = ending.sub(replacement, stem)
    return stem


def stems_of(words: Words) -> Words:
    return tuple(map(stem_of, words))


class Phrases(Generic[T]):
    """A table from phrases to what they mean. The longest phrase at a place wins."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._meanings = {words_of.__wrapped__(phrase): meaning for phrase, meaning in entries}
        self._first_words = {phrase[0] for phrase in self._meanings if phrase}
        self._longest = max(map(len, self._meanings), default=0)

    def at(self, words: Sequence[str], start: int) -> tuple[int, T] | None:
        """Where the phrase that starts here ends, and its meaning."""
        if start < len(words) and words[start] in self._first_words:
            for end in range(min(len(words), start + self._longest), start, -1):
                if (phrase := tuple(words[start:end])) in self._meanings:
                    return end, self._meanings[phrase]
        return None

    def find(self, words: Sequence[str]) -> Iterator[tuple[int, int, T]]:
        """The start, end and meaning of each phrase, left to right, without overlaps."""
        start = 0
        while start < len(words):
            if found := self.at(words, start):
                yield start, *found
            start = found[0] if found else start + 1


class Declined(Exception):
    """A playbook will not take a goal. The message completes "it declined because ..."."""


def quoted(words: Sequence[str], most: int = 8) -> str:
    """Some words of the goal, short enough for a message."""
    text = " ".join(words[:most]).replace("\n", " ")
    more = "…" if len(words) > most or len(text) > 80 else ""
    return f'"{text[:80]}{more}"'
