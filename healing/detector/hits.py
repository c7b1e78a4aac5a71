"""Finds the phrase that speaks for a line."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice, product

from inflection import underscore

from healing.detector.diagnosis import TRANSIENT, Category
from healing.detector.phrases import NEAR, Phrase, Strength, expression, fold, index

Span = tuple[int, int]

PATH = re.compile(rb"[/\\]|\.(py|[cm]?[jt]sx?|go|rs|rb|java|json|ya?ml|toml|txt|log|sh|md|c|h)\b")
NAME = re.compile(rb"[\w./\\-]*")
SETTING = re.compile(rb"""=|:(default|true|false|none)\b|\\?["']: ?(true|false|null|none|\d)""")
STATUS = re.compile(rb"\b[45]\d\d ?$")
THINGS = re.compile(rb" ?(?!status|access|seconds|secs|minutes|tokens)[a-z]{3,20}s\b")
MOST_PLACES = 4

# What may stand between a subject and what is said of it.
MOST_WORDS_BETWEEN = 4
MOST_CHARACTERS_BETWEEN = 160
CLAUSE_END = re.compile(rb"""[.;!] |["'], ?["']| \w+=|: .*\w""")

# Names that state an error, unlike those of settings and functions: a class, a constant with ERR
# in it, or whatever is given as an error's code.
ERROR_NAME = re.compile(
    r"""\b(?P<name>[A-Z]\w{2,60}(?:Error|Exception)|(?:[A-Z]{1,12}_)?ERR(?:OR)?_[A-Z_]{3,60})\b
      | (?i:code|type|reason|status|kind|\berror|\berr|value|occurred)[\\"':=(\[ ]{1,8}
        (?:\w{1,30}(?:\.|::)){0,2}(?P<code>[A-Za-z]\w{5,60})\b(?![ ][a-z]|[./=])""",
    re.VERBOSE,
)
MOST_ERROR_NAMES = 8


@dataclass(frozen=True)
class PhraseHit:
    phrase: Phrase
    start: int
    end: int


def _is_a_name(line: bytes, start: int, end: int) -> bool:
    """Whether a lone word is part of a path, an option or a setting, as in `timeout=5`."""
    if b" " in line[start:end] or b":" in line[start:end]:
        return False
    before = NAME.findall(line[max(0, start - 80) : start][::-1])[0][::-1]
    after = NAME.findall(line[end : end + 80])[0]
    return (
        before.endswith(b"-")
        or bool(SETTING.match(line, end))
        or bool(PATH.search(before + b" " + after.split(b"\\")[0]) and not before.endswith(b"\\n"))
    )


def _is_a_count(line: bytes, start: int, end: int) -> bool:
    """Whether what looks like an HTTP status counts things, as in `got 503 rows`."""
    return bool(STATUS.search(line, max(start, end - 4), end) and THINGS.match(line, end))


def _places(line: bytes, part: str) -> list[Span]:
    spans = (match.span() for match in islice(expression(part).finditer(line), MOST_PLACES))
    return [span for span in spans if not (_is_a_name(line, *span) or _is_a_count(line, *span))]


def _in_one_clause(line: bytes, first: Span, second: Span) -> bool:
    if not 0 <= second[0] - first[1] <= MOST_CHARACTERS_BETWEEN:
        return False
    between = line[first[1] : second[0]]
    return len(between.split()) <= MOST_WORDS_BETWEEN and not CLAUSE_END.search(between)


def _locate(phrase: Phrase, line: bytes, places: Callable[[str], list[Span]]) -> Span | None:
    if not all(map(places, phrase.parts)):
        return None
    if NEAR not in phrase.words:
        return places(phrase.parts[0])[0]
    pairs = map(sorted, product(*map(places, phrase.parts[:2])))
    return next(((a[0], b[1]) for a, b in pairs if _in_one_clause(line, a, b)), None)


def _hits(line: bytes) -> Iterator[PhraseHit]:
    """Strongest first, stopping where weaker phrases could no longer win."""
    places = cache(partial(_places, line))
    floor = Strength.HINT
    for phrase in sorted(index().candidates(line), key=lambda phrase: -phrase.strength):
        if phrase.strength < floor:
            return
        if span := _locate(phrase, line, places):
            floor = min(phrase.strength, Strength.CLEAR)
            yield PhraseHit(phrase, *span)


def _hits_in_names(text: str) -> Iterator[PhraseHit]:
    """Reads `AccessTokenExpiredError` as its words. A message may still explain it better."""
    for match in islice(ERROR_NAME.finditer(text), MOST_ERROR_NAMES):
        group = "name" if match["name"] else "code"
        words = underscore(match[group]).replace("_", " ").replace("exception", "error")
        hit = max(_hits(fold(words)), key=_rank, default=None) if " " in words else None
        # A hint is no ground for a retry: `invalid_request_error` is not a "request error".
        if hit and (hit.phrase.strength > Strength.HINT or hit.phrase.category not in TRANSIENT):
            strength = min(hit.phrase.strength, Strength.GENERAL)
            yield PhraseHit(
                replace(hit.phrase, strength=strength, quoting=False), *match.span(group)
            )


def _rank(hit: PhraseHit) -> tuple[int, bool, int, int]:
    """Of equals the last, since wrappers precede their cause. A guess leans to lasting."""
    guess = hit.phrase.strength is Strength.LOOSE
    return hit.phrase.strength, guess and hit.phrase.category not in TRANSIENT, hit.end, -hit.start


def _explains(cause: PhraseHit, error: PhraseHit, text: str) -> bool:
    """Whether words after an error that quotes values are its cause, and not such a value."""
    category = cause.phrase.category
    if cause.phrase.strength < Strength.SPECIFIC or category in {*TRANSIENT, Category.UNKNOWN}:
        return False
    before = text[error.start : cause.start]
    quoted = before.count("'") % 2 or before.count('"') % 2
    return not (quoted and error.phrase.category is Category.CHECK_FAILED)


def best_hit(text: str) -> PhraseHit | None:
    hits = list(_hits(fold(text)))
    if quoting := [hit for hit in hits if hit.phrase.quoting]:
        error = min(quoting, key=lambda hit: (hit.start, -hit.end))
        hits = [hit for hit in hits if _explains(hit, error, text)] or [error]
    elif all(hit.phrase.strength < Strength.GENERAL for hit in hits):
        hits += _hits_in_names(text)
    return max(hits, key=_rank, default=None)
