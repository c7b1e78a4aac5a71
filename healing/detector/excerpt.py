"""Strips colours, and cuts long output down to the passages that could decide."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from operator import invert
from typing import Any

from healing.detector.phrases import compile_set, fold, index
from xyglue_core.project.outcomes.text import without_escapes

OMISSION = "[…]"
WHOLE_UP_TO = 32_000
BLOCK = 1_000
OVERLAP = 150
HEAD_BLOCKS = 2
TAIL_BLOCKS = 16
MOST_BLOCKS = 64
# Output is searched from its end. Blocks that are crowded with ever new mixes of phrases are a
# list of errors, not an account of one, and they cost the most, so the search ends after some.
CROWD = 20
MOST_CROWDS = 300
# They set a real error apart from a thousand warnings in the same words.
LANDMARKS = (
    r"(?m)^traceback",
    r"(?m)^e {2,}",
    r"(?m)^\S*(error|exception)\b",
    r"(?m)^(fatal|panic|curl|npm)",
    r"(?m)^(--- )?fail",
    r"\berror\b",
    r"\b(fatal|critical)\b",
    r"\b(succeeded|recovered|connected)\b",
)


@cache
def _landmarks() -> Any:
    return compile_set(LANDMARKS)


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    """Spans that end at line breaks. Within a huge line they overlap, so no phrase is cut."""
    start = 0
    while start + BLOCK < len(text):
        if cut := text.rfind("\n", start + BLOCK // 2, start + BLOCK) + 1:
            yield start, cut
            start = cut
        else:
            yield start, start + BLOCK
            start += BLOCK - OVERLAP
    yield start, len(text)


def _telling_blocks(text: str, spans: list[tuple[int, int]]) -> list[int]:
    """Both ends, then the surroundings of the rarest phrases: what repeats is seldom the cause."""
    folded = fold(text)
    counts: Counter[int] = Counter()
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    crowds: set[frozenset[int]] = set()
    for number, (start, end) in reversed(list(enumerate(spans))):
        block = folded[start:end]
        signs = [*index().cues_in(block), *map(invert, _landmarks().Match(block) or ())]
        counts.update(signs)
        first.update(dict.fromkeys(signs, number))
        if len(first) > len(last):
            last.update(dict.fromkeys(first.keys() - last.keys(), number))
        if len(signs) > CROWD:
            crowds.add(frozenset(signs))
        if len(crowds) > MOST_CROWDS:
            break

    kept = {*range(HEAD_BLOCKS), *range(len(spans) - TAIL_BLOCKS, len(spans))}
    for sign in sorted(counts, key=lambda sign: (counts[sign], -last[sign], sign)):
        if len(kept) >= MOST_BLOCKS:
            break
        for number in (first[sign], last[sign]):
            kept.update(range(max(0, number - 1), min(len(spans), number + 2)))
    return sorted(kept)


def excerpt(text: str) -> str:
    """Text of bounded length, without colours, with an OMISSION line for each part left out."""
    text = without_escapes(text).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if len(text) <= WHOLE_UP_TO:
        return text
    spans = list(_blocks(text))
    passages: list[tuple[int, int]] = []
    for start, end in (spans[number] for number in _telling_blocks(text, spans)):
        if passages and start <= passages[-1][1]:
            start = passages.pop()[0]
        passages.append((start, end))
    return f"\n{OMISSION}\n".join(text[start:end] for start, end in passages)
