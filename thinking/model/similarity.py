"""Tells different approaches from one approach reworded.

Paths must break different sets of habits, and their steps must not share nearly all their words.
A thorough paraphrase that claims other habits gets past both; the person reading the Brief is the
last judge.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from thinking.model.forms import PathForm

_MOST_SHARED = 0.75
# Comparing only the start of each word lets "parse", "parses" and "parser" count as one.
_STEM_LETTERS = 5
_FILLER = "the and for with that this then from into use using each all its are not but"


def sameness(paths: Sequence[PathForm], goal: str, habits: int) -> Iterator[str]:
    *bolder, standard = (len({one.habit.strip().lower() for one in p.breaks}) for p in paths)
    if standard:
        yield "Path C is the standard way, so it breaks no habit."
    if habits > 1 and not all(more > fewer for more, fewer in pairwise([*bolder, 0])):
        yield "Path A must break every habit, and path B fewer, but at least one."
    given = _stems(f"{goal} {_FILLER}")
    for one, other in combinations(paths, 2):
        ours, theirs = _work(one) - given, _work(other) - given
        if len(ours & theirs) >= _MOST_SHARED * len(ours | theirs):
            yield (
                f"Paths {one.id} and {other.id} are one approach reworded: they must differ in "
                "what their steps do and in what they produce."
            )


def _work(path: PathForm) -> set[str]:
    return _stems(" ".join(f"{s.tool} {p.value}" for s in path.steps for p in s.params))


def _stems(text: str) -> set[str]:
    # Scripts written without spaces are compared by their characters.
    words = re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff_]{3,}", text.lower())
    return {word[:_STEM_LETTERS] for word in words}
