"""Sentences that hold beyond one goal, such as "we never use an ORM"."""

import re

from thinking.language.technologies import Demand, spellings
from thinking.language.words import Words, words_of

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")
_GENERAL_RULE = re.compile(
    r"(?:remember(?: that|[:,]) |from now on,? )?(?:in this \w+,? |here,? )?"
    r"(?:we|i|our team) (?:never|always|only use|don['’]t use|do not use|prefer)\b"
    r"|remember(?: that|[:,]) |from now on\b|(?:never|always) use\b",
    re.IGNORECASE,
)
_REMEMBER = re.compile(r"^remember(?: that|[:,]) ", re.IGNORECASE)

_AGAINST = {
    *("no", "not", "never", "don't", "dont", "doesn't", "won't", "mustn't", "shouldn't", "cannot"),
    *("can't", "avoid", "neither", "stop", "stopped", "hate", "dislike"),
}
_IN_PLACE_OF = {"without", "instead", "rather", "over"}
_FORBIDDEN = {
    *((word,) for word in ("banned", "forbidden", "prohibited")),
    *((no, word) for no in ("not", "never") for word in ("allowed", "permitted", "used")),
}
_FOR = {"use", "uses", "using", "prefer", "want", "write", "written", "stick"}
_STRESS = {"always", "only"}
_TURNS = {",", "but", "and", ":", "-"}
_JOINING = {",", "and", "or", "nor", "/", "&", "a", "an"}
_REASONS = {"because", "since"}
_FILLER = {
    *("we", "i", "our", "my", "team", "a", "an", "the", "any", "all", "do", "does", "to", "of"),
    *("in", "with", "or", "nor", "than", "is", "are", "be", "must", "should", "please", "ever"),
    *("here", "this", "project", "projects", "repo", "code", "everything", "everywhere", "at"),
    *("add", "longer", "anymore", "from", "now", "on", "new", "plain", "service", "services"),
    *("and", *".,:!;/&-"),
}


def sentences_of(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


def general_rules_in(text: str) -> list[str]:
    """The sentences of a goal or remark that speak of how work is always done."""
    sentences = (sentence.lstrip("-*• ").rstrip(";") for sentence in sentences_of(text))
    rules = (_REMEMBER.sub("", sentence) for sentence in sentences if _GENERAL_RULE.match(sentence))
    return [rule[0].upper() + rule[1:] for rule in rules if rule]


def demands_of_rule(sentence: str) -> list[Demand]:
    """Nothing unless every word is accounted for: a misread rule would demand what it forbids."""
    words = words_of(sentence)
    demands: list[Demand] = []
    wanted: bool | None = None
    place = 0
    for start, end, (name, kind, _) in spellings().find(words):
        lead = words[place:start]
        if demands and not _REASONS.isdisjoint(lead):
            break
        if not demands or not _JOINING.issuperset(lead):
            wanted = _verdict(lead, wanted if demands else True, is_first=not demands)
        if wanted is None:
            return []
        demands.append(Demand(name=name, kind=kind, wanted=wanted))
        place = end
    rest = tuple(word for word in words[place:] if word not in _FILLER)
    if rest in _FORBIDDEN:
        is_a_plain_list = _STRESS.isdisjoint(words) and {"we", "i", "use"}.isdisjoint(words)
        if not (is_a_plain_list and all(demand.wanted for demand in demands)):
            return []
        return [demand.model_copy(update={"wanted": False}) for demand in demands]
    return demands if _is_only_an_aside(rest) else []


def _verdict(lead: Words, before: bool | None, *, is_first: bool) -> bool | None:
    """Whether the words that lead up to a technology ask for it. None where that is unclear."""
    said = [word for word in lead if word not in _FILLER]
    against = [word for word in said if word in _AGAINST or word in _IN_PLACE_OF]
    if len(against) > 1 or any(word not in (*against, *_FOR, *_STRESS, "but") for word in said):
        return None
    begins_anew = is_first or not _TURNS.isdisjoint(lead)
    if against:
        # "Not always X" and "never X without Y" forbid neither.
        return False if _STRESS.isdisjoint(said) and (before or begins_anew) else None
    if before or (begins_anew and not _FOR.isdisjoint(said)):
        return True if said != ["but"] else None
    return None


def _is_only_an_aside(rest: Words) -> bool:
    """A reason or a purpose changes neither the thing nor the verdict."""
    if not rest or rest[0] in _REASONS or _STRESS.issuperset(rest):
        return True
    turning = {"but", "except", "unless", *_AGAINST, *(phrase[-1] for phrase in _FORBIDDEN)}
    return rest[0] in ("for", "as") and turning.isdisjoint(rest)
