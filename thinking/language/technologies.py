"""The technologies that a goal demands or rules out."""

from collections.abc import Iterator
from functools import cache

from pydantic import BaseModel, ConfigDict

from thinking.knowledge import KNOWLEDGE
from thinking.language.comparisons import is_a_comparison
from thinking.language.words import Phrases, Words, words_of
from xyglue_core.yaml_files import read_shipped

_FOR = {"in", "with", "using", "use", "uses", "on", "via", "to"}
_AGAINST = {"no", "not", "don't", "dont", "never", "without", "avoid", "avoiding", "except"}
_AGAINST_PAIRS = {("instead", "of"), ("rather", "than"), ("anything", "but"), ("away", "from")}
_LEAVING = {"replace", "drop", "remove"}
_FORGETTING = {("forget",), ("forget", "about"), ("scratch",), ("never", "mind")}
_ENDS_A_CLAUSE = {"", "\n", ".", ",", ";", "!", "and", "instead"}
_MOVING = {"migrate", "move", "port", "switch", "convert", "rewrite"}
_BETWEEN = {"a", "an", "the", "any", "plain", "pure", "only"}
_IN_CODE = {"import", "install"}
_JOINING = {"and", "or", "nor", "/", "+", "&"}


class Demand(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    kind: str
    # False when the goal rules it out.
    wanted: bool = True

    @property
    def sentence(self) -> str:
        return f"Use {self.name}" if self.wanted else f"Do without {self.name}"


@cache
def spellings() -> Phrases[tuple[str, str, bool]]:
    return Phrases(
        (spelling.removeprefix("~"), (name, kind, spelling.startswith("~")))
        for kind, named in read_shipped(KNOWLEDGE / "technologies.yaml").items()
        for name, spellings in named.items()
        for spelling in spellings
    )


@cache
def technology_names() -> frozenset[str]:
    kinds = read_shipped(KNOWLEDGE / "technologies.yaml").values()
    return frozenset(name for named in kinds for name in named)


def kind_of(name: str) -> str:
    kinds = read_shipped(KNOWLEDGE / "technologies.yaml").items()
    return str(next(kind for kind, named in kinds if name in named))


def technologies_in(text: str) -> set[str]:
    """Those that code, a command or a habit's name refers to."""
    words = words_of(text)
    return {
        name
        for start, end, (name, _, everyday) in spellings().find(words)
        if not everyday or end - start > 1 or (start and words[start - 1] in _IN_CODE)
    }


def demands_in(words: Words) -> list[Demand]:
    return list(dict.fromkeys(demand for _, _, demand in mentions(words) if demand))


def mentions(words: Words) -> list[tuple[int, int, Demand | None]]:
    """Each demand with its span, which takes in a "using" or a "without" that leads to it.

    It is None where later words take it back: "forget X", "use Y instead", or a flat "no X".
    """
    found: list[tuple[int, int, Demand | None]] = []
    forgotten: set[str] = set()
    decided: dict[str, bool] = {}
    replaced: set[str] = set()
    for start, end, demand in reversed(list(_as_written(words))):
        following = words[end] if end < len(words) else ""
        is_flat = following in _ENDS_A_CLAUSE
        if is_flat and (lead := _forgetting(words, start)):
            forgotten.add(demand.name)
            start -= lead
        stands = (
            demand.name not in forgotten
            and decided.get(demand.name, demand.wanted) == demand.wanted
            and not (demand.wanted and demand.kind in replaced and demand.name not in decided)
        )
        # A bare name, as in "the Flask app", decides nothing.
        if stands and is_flat and (not demand.wanted or words[start] in ("use", "using")):
            decided[demand.name] = demand.wanted
            if demand.wanted and following == "instead" and words[end + 1 : end + 2] != ("of",):
                replaced.add(demand.kind)
                end += 1
        found.append((start, end, demand if stands else None))
    return found[::-1]


def _forgetting(words: Words, start: int) -> int:
    """How many words before `start` say to forget what is there. "Don't forget" does not."""
    for length in (2, 1):
        if start >= length and words[start - length : start] in _FORGETTING:
            return (
                length
                if _AGAINST.isdisjoint(words[max(start - length - 1, 0) : start - length])
                else 0
            )
    return 0


def _as_written(words: Words) -> Iterator[tuple[int, int, Demand]]:
    moving = not _MOVING.isdisjoint(words)
    last_end, last_wanted, compared_end = -2, True, -2
    for start, end, (name, kind, everyday) in spellings().find(words):
        listed = start == compared_end + 1 and words[compared_end] in _JOINING
        if listed or is_a_comparison(words, start, end, kind == "language"):
            compared_end = end
            continue
        lead, wanted = _lead_in(words, start, moving)
        led = lead < start
        if start == last_end + 1 and words[last_end] in _JOINING:
            lead, wanted, led = last_end, last_wanted, True
        if everyday and (not led or (words[lead] == "to" and not moving)):
            continue
        yield max(lead, last_end), end, Demand(name=name, kind=kind, wanted=wanted)
        last_end, last_wanted = end, wanted


def _lead_in(words: Words, start: int, moving: bool) -> tuple[int, bool]:
    def before(place: int) -> str:
        return words[place - 1] if place > 0 else ""

    place = start
    while before(place) in _BETWEEN and start - place < 2:
        place -= 1
    if before(place) in _LEAVING or (moving and before(place) == "from"):
        return place - 1, False
    introduced = before(place) in _FOR
    place -= introduced
    if (before(place - 1), before(place)) in _AGAINST_PAIRS:
        return place - 2, False
    if before(place) in _AGAINST:
        return place - 1, False
    return (place if introduced else start), True
