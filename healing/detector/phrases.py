"""The vocabulary: phrases that point to a category.

The files in `vocabulary/` list phrases by category and by strength, separated by line breaks or
by ` | `. A phrase is an RE2 expression in lower case that matches whole words, with these aids:

- a space also stands for `_`, `-` or nothing, and a final `Error` or `Exception` is understood, so
  `rate limited` finds `RATE_LIMITED` and `RateLimitedError`;
- ` … ` skips any text;
- ` ~ ` joins a subject and what is said of it: in either order, a few words apart, in one clause;
- ` & ` joins parts that may stand anywhere in the line;
- `'` is any quotation mark, and `<name>` is any of the words that `terms.toml` lists.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from importlib.resources import files
from typing import Any

import re2

from healing.detector.diagnosis import Category


class Strength(IntEnum):
    HINT = 1
    """A lone word, or a wrapper that says only that something failed."""
    LOOSE = 2
    """A subject and a word for failure in one line, for messages that no phrase foresees."""
    GENERAL = 3
    """A symptom or a bare code, which a message can explain better."""
    CLEAR = 4
    """Names a cause."""
    SPECIFIC = 5
    """Names the cause behind another category's words, as a spent quota is behind a 429."""
    CERTAIN = 6
    """An exception to a specific phrase."""


# A clear phrase whose line goes on to quote the user's own names and values.
QUOTING = "quoting"
GAP = " … "
NEAR = " ~ "
JOINS = re.compile(" [~&] ")
TERMS = "terms.toml"
TERM = re.compile(r"<([a-z]+)>")
# Any character outside ASCII, such as a curly quote, is folded to a question mark.
QUOTE = "[\\x27\\x22`?]"
STARTS_WORD = re.compile(r"\(*([a-z0-9]|\\[dw])")
ENDS_WORD = re.compile(r"(?<!\\)[a-z0-9)][?]?$|\\d(\+|\{\d\})?$")


@dataclass(frozen=True)
class Phrase:
    words: str
    category: Category
    strength: Strength
    quoting: bool

    @property
    def parts(self) -> list[str]:
        return JOINS.split(self.words)


def fold(text: str) -> bytes:
    """The form in which text is searched: lower case, one byte to a character."""
    return text.encode("ascii", "replace").lower()


def compile_set(patterns: Iterable[str]) -> Any:
    """Expressions that are all searched for in one pass."""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.max_mem = 128 << 20
    expressions = re2.Set.SearchSet(options)
    for pattern in patterns:
        expressions.Add(pattern.encode())
    expressions.Compile()
    return expressions


def _files() -> dict[str, Any]:
    return {file.name: file for file in (files("healing.detector") / "vocabulary").iterdir()}


def _entries(listing: str) -> list[str]:
    return listing.strip().replace(" | ", "\n").splitlines()


@cache
def _terms() -> dict[str, str]:
    terms: dict[str, str] = {}
    for name, listing in tomllib.loads(_files()[TERMS].read_text("utf-8")).items():
        terms[name] = TERM.sub(lambda term: terms[term[1]], f"({'|'.join(_entries(listing))})")
    return terms


def _expand(words: str) -> str:
    pattern = TERM.sub(lambda term: _terms()[term[1]], words)
    if STARTS_WORD.match(pattern):
        pattern = r"\b" + pattern
    if ENDS_WORD.search(pattern):
        pattern += r"(error|exception)?\b"
    return pattern.replace(" ", "[ _-]?").replace("'", QUOTE)


@cache
def expression(part: str) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    return re2.compile(".*?".join(map(_expand, part.split(GAP))).encode(), options)


def _read_vocabulary() -> Iterator[Phrase]:
    for name, file in sorted(_files().items()):
        if name == TERMS:
            continue
        for category, groups in tomllib.loads(file.read_text("utf-8")).items():
            for group, listing in groups.items():
                strength = Strength.CLEAR if group == QUOTING else Strength[group.upper()]
                for words in _entries(listing):
                    yield Phrase(words, Category(category), strength, group == QUOTING)


@cache
def vocabulary() -> tuple[Phrase, ...]:
    return tuple(_read_vocabulary())


class PhraseIndex:
    """Tells in one pass which phrases a text could hold, by a cue for each of their parts."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        numbers: dict[str, int] = {}
        self._by_first_cue: dict[int, list[tuple[int, Phrase, set[int]]]] = {}
        for place, phrase in enumerate(phrases):
            # Gaps in a set would multiply its automaton's states.
            cues = [max(part.split(GAP), key=lambda p: len(_expand(p))) for part in phrase.parts]
            first, *others = (numbers.setdefault(cue, len(numbers)) for cue in cues)
            self._by_first_cue.setdefault(first, []).append((place, phrase, set(others)))
        self._cues = compile_set(map(_expand, numbers))

    def cues_in(self, folded: bytes) -> list[int]:
        return self._cues.Match(folded) or []

    def candidates(self, folded: bytes) -> list[Phrase]:
        """In the vocabulary's order."""
        cues = set(self.cues_in(folded))
        found = {
            place: phrase
            for cue in cues
            for place, phrase, others in self._by_first_cue.get(cue, ())
            if others <= cues
        }
        return [found[place] for place in sorted(found)]


@cache
def index() -> PhraseIndex:
    return PhraseIndex(vocabulary())
