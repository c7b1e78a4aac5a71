"""Whether a playbook takes a goal: only if it accounts for every word."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property

import bracex
from pydantic import JsonValue

from thinking.agents import PlaybookMatch
from thinking.language.filler import COURTESIES, FILLER
from thinking.language.spelling import corrected, slips_in
from thinking.language.technologies import mentions
from thinking.language.words import Declined, Phrases, Words, quoted, words_of
from thinking.playbooks.format import GoalSpec, Slot
from thinking.playbooks.slots import cut_out, cut_out_list
from xyglue_core.project.declared import dependencies_in
from xyglue_core.project.folder import Folder

_SINGLE = ("word", "version", "file")


def _table(phrases: Iterable[str]) -> Phrases[None]:
    return Phrases((phrase, None) for phrase in phrases)


def _places(table: Phrases[None], words: Words, first: int = 0) -> set[int]:
    """Every place that some phrase covers. Phrases may overlap."""
    found = ((start, table.at(words, start)) for start in range(first, len(words)))
    return {place for start, hit in found if hit for place in range(start, hit[0])}


def says(goal: str, phrases: Iterable[str]) -> bool:
    return any(_table(phrases).find(words_of(goal)))


def clauses_of(goal: str) -> list[str]:
    parts = re.split(r"(?i)\b(?:and|then)\b|[,;&!?\n]|\.(?!\S)", goal)
    return [part.strip() for part in parts if part.strip()]


class Matcher:
    def __init__(self, name: str, goal: GoalSpec) -> None:
        self._name, self._goal = name, goal
        self._needs = [_table(phrases) for phrases in goal.needs]
        self._needed = [phrase for phrases in goal.needs for phrase in phrases]
        # Where any word may name an entity, none is filler or a slip.
        self._is_open = any(slot.kind == "entities" for slot in goal.slots.values())
        self._harmless = [*COURTESIES, *(() if self._is_open else FILLER), *goal.allows]

    @cached_property
    def _allowed(self) -> Phrases[None]:
        return _table(self._harmless)

    @cached_property
    def _allowed_after(self) -> Phrases[None]:
        return _table([*self._goal.allows_after, *self._needed])

    def match(self, goal: str, folder: Folder) -> PlaybookMatch | None:
        """None for a goal about something else. Declined if it asks for more."""
        slips = self._slips(goal)
        # Names may stand for what the other lists need, and looking for those reads the folder.
        if not any(self._needs[0].find(words_of(corrected(goal, slips)))):
            return None
        slips = self._unless_names(slips, goal, folder)
        reading = corrected(goal, slips)
        slots: dict[str, JsonValue] = {}
        for name, slot in self._goal.slots.items():
            if slot.kind in ("paths", "packages"):
                slots[name], reading = cut_out_list(
                    slot, reading, folder, {*self._harmless, *self._needed}
                )
        if not self._accounts_for(reading, folder, slots):
            return None
        read = None if reading == goal else reading
        return PlaybookMatch(name=self._name, slots=slots, reading=read, slips=slips)

    def _slips(self, goal: str) -> dict[str, str]:
        if self._is_open:
            return {}
        phrases = [*self._needed, *self._harmless, *self._goal.allows_after]
        phrases += (p for slot in self._goal.slots.values() for p in (*slot.after, *slot.one_of))
        return slips_in(goal, _vocabulary(phrases), _vocabulary(self._needed))

    def _unless_names(self, slips: dict[str, str], goal: str, folder: Folder) -> dict[str, str]:
        """What looks like a slip may be the name of a file, of a package or of something new."""
        if not slips:
            return slips
        singles = (slot for slot in self._goal.slots.values() if slot.kind in _SINGLE)
        names = _vocabulary([*folder.files, *(cut_out(s, goal, folder)[0] or "" for s in singles)])
        names |= dependencies_in(folder).keys()
        return {slip: word for slip, word in slips.items() if slip not in names}

    def _accounts_for(self, goal: str, folder: Folder, slots: dict[str, JsonValue]) -> bool:
        """Fills in the other slots. False for a goal about something else."""
        for name, slot in self._goal.slots.items():
            if slot.kind in _SINGLE:
                slots[name], goal = cut_out(slot, goal, folder)
        words = words_of(goal)
        if not (spans := self._spans(words)):
            return False

        claimed = {place for span in spans for place in span} | self._demanded(words)
        harmless = _places(self._allowed, words)
        harmless |= _places(self._allowed_after, words, min(span.start for span in spans))
        for name, slot in self._goal.slots.items():
            if slot.kind == "entities":
                slots[name], read = _entities(goal, words, spans[0], claimed, harmless)
                claimed |= read
            elif slot.kind == "phrase":
                read = _places(_expanded(slot), words)
                slots[name] = " ".join(words[place] for place in sorted(read)) or None
                claimed |= read
        accounted = claimed | harmless
        if left := [i for i, word in enumerate(words) if i not in accounted and _counts(word)]:
            rest = quoted(words[left[0] : left[-1] + 1])
            raise self._misread(f"it cannot account for {rest}, and will not do part of a goal")
        for name, slot in self._goal.slots.items():
            if slot.required and not slots[name]:
                raise self._misread(f"the goal names no {name}")
        return True

    def _misread(self, reason: str) -> Declined:
        example = self._goal.example
        return Declined(f'{reason}. It takes goals such as "{example}"' if example else reason)

    def _spans(self, words: Words) -> list[range]:
        firsts = [next(table.find(words), None) for table in self._needs]
        return [range(found[0], found[1]) for found in firsts if found] if all(firsts) else []

    def _demanded(self, words: Words) -> set[int]:
        places: set[int] = set()
        for start, end, demand in mentions(words):
            can = self._goal.can_use if demand and demand.wanted else self._goal.can_avoid
            if demand and demand.name not in can:
                raise Declined(f'not all of its paths can meet the demand "{demand.sentence}"')
            places.update(range(start, end))
        return places


def _entities(
    goal: str, words: Words, anchor: range, claimed: set[int], harmless: set[int]
) -> tuple[JsonValue, set[int]]:
    from thinking.language.entities.reader import EntityReader  # only some goals pay for this

    reader = EntityReader(goal, words, claimed, harmless)
    return [entity.as_data() for entity in reader.read(anchor)], reader.read_places


def _expanded(slot: Slot) -> Phrases[None]:
    return _table(form for phrase in slot.one_of for form in bracex.expand(phrase))


def _vocabulary(phrases: Iterable[str]) -> set[str]:
    return set(re.findall(r"[a-z']+", " ".join(phrases).lower()))


def _counts(word: str) -> bool:
    """Line ends and emoji ask for nothing."""
    return word != "\n" and unicodedata.category(word[0]) not in ("So", "Sk", "Mn", "Cf")
