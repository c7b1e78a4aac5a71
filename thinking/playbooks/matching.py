"""Whether a playbook takes a goal: only if it accounts for every word."""

import re
from collections.abc import Iterable, Sequence

from pydantic import JsonValue

from thinking.language.technologies import mentions
from thinking.language.words import Declined, Phrases, Words, normalise, quoted, words_of
from thinking.playbooks.format import Goal, Slot
from xyglue_core.project.folder import Folder

# These change the meaning of no goal.
_COURTESIES = (
    *("please", "thanks", "thank you", "can you", "could you", "would you", "for me", "help me"),
    *("i want", "i need", "we want", "we need", "i'd like", "i would like", "let's", "hi", "hello"),
    *("i want to", "i need to", "i'd like to", "i would like to", "i want you to", "i need you to"),
    *("a", "an", "and", *".,;:!?()-*•#&+/"),
)
_CHUNK = re.compile(r"""`[^`\n]{1,200}`|"[^"\n]{1,200}"|'[^'\n]{1,200}'|\S+""")


def _table(phrases: Iterable[str]) -> Phrases[None]:
    return Phrases((phrase, None) for phrase in phrases)


def _places(table: Phrases[None], words: Words, first: int = 0) -> set[int]:
    """Every place that some phrase covers. Phrases may overlap."""
    found = ((start, table.at(words, start)) for start in range(first, len(words)))
    return {place for start, hit in found if hit for place in range(start, hit[0])}


def says(goal: str, phrases: Iterable[str]) -> bool:
    return any(_table(phrases).find(words_of(goal)))


class Matcher:
    def __init__(self, goal: Goal) -> None:
        self._goal = goal
        self._needs = [_table(phrases) for phrases in goal.needs]
        needed = [phrase for phrases in goal.needs for phrase in phrases]
        self._allowed = _table([*_COURTESIES, *goal.allows])
        self._allowed_after = _table([*goal.allows_after, *needed])

    def match(self, goal: str, folder: Folder) -> dict[str, JsonValue] | None:
        """The slots, or None for a goal about something else. Declined if it asks for more."""
        if not self._spans(words_of(goal)):
            return None
        slots: dict[str, JsonValue] = {}
        for name, slot in self._goal.slots.items():
            if slot.kind != "entities":
                slots[name], goal = _cut_out(slot, goal, folder)
        words = words_of(goal)
        if not (spans := self._spans(words)):
            return None

        claimed = {place for span in spans for place in span} | self._demanded(words)
        harmless = _places(self._allowed, words)
        harmless |= _places(self._allowed_after, words, min(span.start for span in spans))
        for name, slot in self._goal.slots.items():
            if slot.kind == "entities":
                slots[name], read = _entities(goal, words, spans[0], claimed, harmless)
                claimed |= read
        accounted = claimed | harmless
        if left := [i for i, word in enumerate(words) if i not in accounted and word != "\n"]:
            rest = quoted(words[left[0] : left[-1] + 1])
            raise self._misread(f"it cannot account for {rest}, and will not do part of a goal")
        for name, slot in self._goal.slots.items():
            if slot.required and not slots[name]:
                raise self._misread(f"the goal names no {name}")
        return slots

    def _misread(self, reason: str) -> Declined:
        example = self._goal.example
        return Declined(f'{reason}. It takes goals such as "{example}"' if example else reason)

    def _spans(self, words: Words) -> list[range]:
        firsts = [next(table.find(words), None) for table in self._needs]
        return [range(found[0], found[1]) for found in firsts if found] if all(firsts) else []

    def _demanded(self, words: Words) -> set[int]:
        places: set[int] = set()
        for start, end, demand in mentions(words):
            if demand.name not in (self._goal.can_use if demand.wanted else self._goal.can_avoid):
                raise Declined(f'not all of its paths can meet the demand "{demand.sentence}"')
            places.update(range(start, end))
        return places


def _entities(
    goal: str, words: Words, anchor: range, claimed: set[int], harmless: set[int]
) -> tuple[JsonValue, set[int]]:
    from thinking.language.entities.reader import EntityReader  # only some goals pay for this

    reader = EntityReader(goal, words, claimed, harmless)
    return [entity.as_data() for entity in reader.read(anchor)], reader.read_places


def _cut_out(slot: Slot, goal: str, folder: Folder) -> tuple[str | None, str]:
    """A word or file name exactly as it was written, and the goal without it."""
    chunks = list(_CHUNK.finditer(goal))
    leads = sorted((normalise(phrase).split() for phrase in slot.after), key=len, reverse=True)
    plain = [normalise(chunk[0]) for chunk in chunks]
    files = set(folder.files) if slot.kind == "file" else set()
    for place, chunk in enumerate(chunks):
        lead = _lead_before(plain, place, leads)
        if lead is None or _lead_before(plain, place + 1, leads) not in (None, 0):
            continue
        value = chunk[0].rstrip(".,;:!?").strip("`\"'")
        if slot.kind == "file":
            value = value.removeprefix("./")
        # A leading dash would be read as an option, however well it is quoted.
        if value and not value.startswith("-") and (slot.kind == "word" or value in files):
            return value, f"{goal[: chunks[place - lead].start()]} {goal[chunk.end() :]}"
    return None, goal


def _lead_before(plain: Sequence[str], place: int, leads: Sequence[list[str]]) -> int | None:
    """How many words before this place lead to it: 0 if none are asked for, None if missing."""
    if not leads:
        return 0
    fitting = (len(lead) for lead in leads if plain[max(0, place - len(lead)) : place] == lead)
    return next(fitting, None)
