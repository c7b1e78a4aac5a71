"""Finds runs by their words. Whatever is typed is words, never query syntax."""

import re
import unicodedata
from dataclasses import dataclass

from runs.models import Run, SearchEntry
from runs.search.backends import CLOSE, OPEN, PARTS, SearchTerms, backend

_MOST_WORDS = 32
_LONGEST_WORD = 200
_SHORTEST_PREFIX = 3


@dataclass(frozen=True)
class SearchHit:
    run: Run
    # Which of PARTS the excerpt is from; nothing if the goal alone matched.
    part: str = ""
    # Text that did not match and text that did, in turns.
    excerpt: tuple[str, ...] = ()


def search(text: str, limit: int = 50) -> list[Run]:
    """The runs that hold every word: those whose goal does first, and then the newest."""
    return list(_find(text, limit)[1].values())


def search_with_excerpts(text: str, limit: int = 50) -> list[SearchHit]:
    terms, runs = _find(text, limit)
    excerpts = backend().excerpts(terms, list(runs)) if runs else {}
    return [_hit(run, excerpts.get(entry, [])) for entry, run in runs.items()]


def _find(text: str, limit: int) -> tuple[SearchTerms, dict[int, Run]]:
    """Only where whole words find nothing is the last one taken for the start of a word."""
    terms = SearchTerms(_words(text))
    runs = _runs(terms, limit)
    if not runs and terms.words and len(terms.words[-1]) >= _SHORTEST_PREFIX:
        terms = SearchTerms(terms.words, last_is_cut_short=True)
        runs = _runs(terms, limit)
    return terms, runs


def _words(text: str) -> list[str]:
    # Combining marks are part of a word in many scripts, though they are not letters.
    kept = (
        character if unicodedata.category(character)[0] in "LNM" else " "
        for character in unicodedata.normalize("NFC", text[: _MOST_WORDS * _LONGEST_WORD])
    )
    words = [word[:_LONGEST_WORD] for word in "".join(kept).split() if any(map(str.isalnum, word))]
    return words[:_MOST_WORDS]


def _runs(terms: SearchTerms, limit: int) -> dict[int, Run]:
    if not terms.words or limit < 1:
        return {}
    found = backend().find(terms, in_goal=True, limit=limit)
    if len(found) < limit:
        found += backend().find(terms, in_goal=False, limit=limit)
    found = list(dict.fromkeys(found))[:limit]
    entries = SearchEntry.objects.select_related("run").defer("goal", *PARTS).in_bulk(found)
    return {entry: entries[entry].run for entry in found if entry in entries}


def _hit(run: Run, excerpts: list[str]) -> SearchHit:
    for part, excerpt in zip(PARTS, excerpts, strict=False):
        if OPEN in excerpt:
            return SearchHit(run, part, tuple(re.split(f"[{OPEN}{CLOSE}]", excerpt)))
    return SearchHit(run)
