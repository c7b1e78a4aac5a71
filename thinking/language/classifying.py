"""Placing a goal in a domain, by the words of knowledge/signs.yaml."""

import re
from dataclasses import dataclass
from functools import cache

from thinking.knowledge import KNOWLEDGE
from thinking.language.technologies import demands_in
from thinking.language.words import Phrases, Words, stems_of, words_of
from xyglue_core.yaml_files import read_shipped

_WEIGHTS = {"tasks": 5, "topics": 3, "hints": 1}
_ENOUGH = 3
# What is asked for comes before the first of these; what follows is its setting.
_ENDS_THE_REQUEST = {
    *("for", "to", "in", "on", "of", "from", "with", "using", "into", "that", "which", "so", "and"),
    *("when", "whenever", "if", "because", "by", "after", "before", "at", ",", ";", "\n"),
}
# After these comes a circumstance, not a task: "email me when the build fails".
_CONDITIONS = {"when", "whenever", "if", "unless", "before", "after", "that", "which", "with"}
_ILLS = ("performance", "testing")
_ENDS_A_CLAUSE = {",", ";", ".", "?", "!", "\n", "please"}
_NEGATIONS = {"no", "without", "don't", "dont", "never"}
_CODE = re.compile(r"\w\.[a-z]{1,4}\b|\w_\w|[a-z][A-Z]|\w\(\)|`|(?<!\w)(?:--|/)[a-z]")


@dataclass(frozen=True)
class _Sign:
    weight: int
    everyday: bool


@dataclass(frozen=True)
class _Signs:
    domains: dict[str, list[Phrases[_Sign]]]
    misleading: Phrases[None]
    software: Phrases[None]
    shapes: dict[str, str]


def _entries(listed: str) -> list[str]:
    return [entry.strip(' "') for entry in listed.split(",") if entry.strip()]


def _stemmed(phrase: str) -> str:
    return " ".join(stems_of(words_of.__wrapped__(phrase.removeprefix("~"))))


@cache
def _signs() -> _Signs:
    data = read_shipped(KNOWLEDGE / "signs.yaml")
    return _Signs(
        {
            name: [
                Phrases((_stemmed(e), _Sign(_WEIGHTS[kind], e[0] == "~")) for e in _entries(listed))
                for kind, listed in kinds.items()
            ]
            for name, kinds in data["domains"].items()
        },
        misleading=Phrases((_stemmed(entry), None) for entry in _entries(data["misleading"])),
        software=Phrases((_stemmed(entry), None) for entry in _entries(data["software"])),
        shapes=data["shapes"],
    )


def domain_of(goal: str, has_code: bool = False) -> str | None:
    """The domain with the weightiest signs; of equals, the one that the goal mentions first."""
    spelled_out = goal
    for sign, shape in _signs().shapes.items():
        spelled_out = re.sub(shape, rf" {sign} \g<0>", spelled_out)
    words = words_of(spelled_out)
    stems = list(stems_of(words))
    for start, end, _ in list(_signs().misleading.find(stems)):
        stems[start:end] = ["software"] + [""] * (end - start - 1)
    # "Fix" says nothing of its own beside "slow" or "flaky".
    if stems[:1] == ["fix"] and _names_another_task(stems[1:4]):
        stems[0] = "software"
    found = {
        name: [hit for table in tables for hit in table.find(stems) if not _negated(words, hit[0])]
        for name, tables in _signs().domains.items()
    }
    _drop_the_overshadowed(found)
    technical = {start for start, _, _ in _signs().software.find(stems)}
    technical |= {hit[0] for hits in found.values() for hit in hits if not hit[2].everyday}
    surely = has_code or "software" in stems or _CODE.search(goal) or demands_in(words)
    request_end = next((i for i, w in enumerate(words) if i and w in _ENDS_THE_REQUEST), len(words))
    circumstances = _circumstances(words)

    def rank(name: str) -> tuple[float, int]:
        weights: dict[tuple[str, ...], float] = {}
        company = technical | {hit[0] for hit in found[name]}
        for start, end, sign in found[name]:
            if sign.everyday and not (surely or any(not start <= at < end for at in company)):
                continue
            weight = min(sign.weight, _ENOUGH) if start in circumstances else sign.weight
            phrase = tuple(stems[start:end])
            an_order = sign.weight > _ENOUGH and words[start - 1] in _ENDS_A_CLAUSE
            leading = an_order or (start < request_end and sign.weight >= _ENOUGH)
            weights[phrase] = max(weights.get(phrase, 0), weight * (1.5 if leading else 1))
        best, *others = sorted(weights.values(), reverse=True) or [0]
        # Many words of one topic must not outweigh the one that says what to do with it.
        support = sum(min(other, 1) for other in others[:2])
        return best + support, -min((hit[0] for hit in found[name]), default=0)

    (score, _), name = max((rank(name), name) for name in found)
    return name if score >= _ENOUGH else None


def _circumstances(words: Words) -> set[int]:
    places, inside = set(), False
    for place, word in enumerate(words):
        inside = word in _CONDITIONS or (inside and word not in _ENDS_A_CLAUSE)
        if inside:
            places.add(place)
    return places


def _names_another_task(stems: list[str]) -> bool:
    tables = (t for name, ts in _signs().domains.items() if name in _ILLS for t in ts)
    return any(sign.weight > _ENOUGH for table in tables for _, _, sign in table.find(stems))


def _drop_the_overshadowed(found: dict[str, list[tuple[int, int, _Sign]]]) -> None:
    """The "API" of "API key" says nothing of its own."""
    longest: dict[int, int] = {}
    for start, end, sign in (hit for hits in found.values() for hit in hits):
        for place in range(start, end) if sign.weight >= _ENOUGH else ():
            longest[place] = max(longest.get(place, 0), end - start)
    for hits in found.values():
        hits[:] = [h for h in hits if h[2].weight != _ENOUGH or h[1] - h[0] >= longest[h[0]]]


def _negated(words: Words, start: int) -> bool:
    before = [word for word in words[max(0, start - 2) : start] if word not in ("a", "an", "any")]
    return bool(before) and before[-1] in _NEGATIONS
