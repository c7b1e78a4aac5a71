"""Finding the entities in a goal. Words that it cannot place are left for the caller to refuse."""

import re
from collections.abc import Set

import inflection

from thinking.language.entities import names
from thinking.language.entities.fields import FLAGS, is_familiar, read_field
from thinking.language.entities.lead_ins import lead_in_end, phrases
from thinking.language.entities.model import MOST_ENTITIES, Entity, Field
from thinking.language.entities.relations import complete, find
from thinking.language.entities.vocabulary import singular_of, vocabulary
from thinking.language.words import Declined, Phrases, Words, quoted

_END = ""
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_SEPARATORS = {",", "and", "&", "+", "/", "plus"}
_LINE_MARKS = {";", "\n", "-", "*", "•", ":"}
_DETERMINERS = {"a", "an", "the", "my", "our", "some", "each", "every", "also"}
_LONGEST_FIELD = 12

_FIELD_LEAD_INS = phrases(
    "fields,with fields,with the fields,with the following fields,with these fields,"
    "with attributes,with columns,with properties,having fields,has fields,has the fields"
)
_WITH = phrases("with,each with,having,that have,that has,which have,which has,each having")
_HAS = phrases("has,have,should have,must have,needs,need,contains,contain,can have")
_HEAPS = phrases("a list of,a collection of,a catalog of,a catalogue of,an inventory of")
_BELONGS = phrases("belongs to,belong to,belonging to,that belong to,which belong to")


class EntityReader:
    """One pass from left to right, with a bounded look ahead."""

    def __init__(self, goal: str, words: Words, claimed: Set[int], harmless: Set[int]) -> None:
        """`claimed` places already mean something else; `harmless` ones may be left unread."""
        self._words = [_END if place in claimed else word for place, word in enumerate(words)]
        self._harmless = harmless
        self._spellings = {
            word.lower(): word
            for word in re.findall(r"\w+", goal)
            if re.search(r"[a-z][A-Z]", word)
        }
        self._entities: list[Entity] = []
        self._latest: Entity | None = None
        # What a place such as "a blog" keeps, in case the goal does not go on to say.
        self._usual: list[str] = []
        self.read_places: set[int] = set()

    def read(self, anchor: range) -> list[Entity]:
        """The entities around the phrase at `anchor`: "a todo API", "an API for books"."""
        opening = (i for i in range(anchor.start) if i not in self._harmless and self._at(i))
        start = next(opening, anchor.start)
        if self._opens_with_a_noun(start):
            self.read_places.update(range(start, self._list(start)))
        place = anchor.stop
        while place < len(self._words):
            end = self._clause(place)
            self.read_places.update(range(place, end))
            place = max(end, place + 1)
        for name in [] if self._entities else self._usual:
            self._add([name])
        return complete(self._entities)

    def _opens_with_a_noun(self, start: int) -> bool:
        """A goal's first word is usually its verb: "fix books API", "document API"."""
        words = names.without_keeping(self._name(start)[0])
        if not {"a", "an"}.isdisjoint(self._words[:start]):
            # "A Jira tickets API" would be about somebody else's.
            return all(map(names.is_a_familiar_modifier, words[:-1]))
        return len(words) == 1 and words[0] not in vocabulary().not_modifiers

    def _at(self, place: int) -> str:
        return self._words[place] if place < len(self._words) else _END

    def _skip(self, place: int, words: Set[str]) -> int:
        most = place + 6
        while place < most and self._at(place) in words:
            place += 1
        return place

    def _after(self, table: Phrases[None], place: int) -> int | None:
        found = table.at(self._words, place)
        return found[0] if found else None

    # Each method below returns where it stopped reading, which is `start` if it read nothing.

    def _clause(self, start: int) -> int:
        if self._latest and (end := self._details(start, self._latest)) > start:
            return end
        if (end := self._statement(start)) > start:
            return end
        lead = lead_in_end(self._words, start)
        if lead is None and not self._entities and self._at(start) in ("with", "\n"):
            lead = start + 1
        if self._at(start) == "delete" and start in self._harmless:
            lead = start + 1  # "... to create, read, update and delete books"
        if lead is not None:
            first = self._skip(lead, _LINE_MARKS)
            # Once the list is over, "for students" says who uses the service, not what it keeps.
            end = self._list(first, described_only=bool(self._entities))
            if end > first:
                return end
        return start

    def _list(self, start: int, described_only: bool = False) -> int:
        end = place = start
        while (stop := self._entity(place, described_only)) > place:
            end = stop
            place = self._skip(end, _SEPARATORS | _LINE_MARKS)
            if place == end or self._is_a_statement(place):
                break
        return end

    def _name(self, start: int) -> tuple[list[str], int]:
        first = end = self._skip(start, _DETERMINERS)
        words: list[str] = []
        if self._at(first) == "to" and self._at(first + 1) in ("do", "dos"):
            words, end = ["to" + self._at(first + 1)], first + 2
        while (word := self._at(end))[:1].isalnum() and end - first < names.MOST_WORDS + 3:
            ends_here = end in self._harmless or self._after(_HAS, end) or word == "fields"
            if word in vocabulary().grammar or self._after(_BELONGS, end) or (words and ends_here):
                break
            written = (
                word if word in vocabulary().not_modifiers else self._spellings.get(word, word)
            )
            words += filter(None, inflection.underscore(written).split("_"))
            end += 1
        return words, end

    def _entity(self, start: int, described_only: bool = False) -> int:
        owner = self._latest if self._at(start) in ("their", "its") else None
        written, end = self._name(self._after(_HEAPS, start) or (start + 1 if owner else start))
        words = names.without_keeping(written)
        if not names.can_be_a_name(words):
            return start
        first = not self._entities
        if first and words[-1] in vocabulary().settings and self._at(end) not in _BRACKETS:
            *kind, setting = words
            if kind not in ([], ["online"]) and not names.is_known(kind):
                return start
            # A pet store keeps pets.
            known = kind and names.is_known(kind)
            self._usual = kind[-1:] if known else vocabulary().settings[setting].split()
            return end
        fields, stop = self._stated_fields(end, "_".join(words))
        if not fields and (
            described_only
            # After "and", these are more often another request: "a client", "run benchmarks".
            or (not first and not owner and self._may_be_a_request(start, words))
            or end - 1 in self._harmless
            or not names.is_plainly_a_thing(words, kept=words != written)
        ):
            return start
        entity = self._add(words)
        entity.fields += fields
        if owner and owner is not entity:
            entity.parents.append(owner.plural)
        return self._details(stop, entity)

    def _may_be_a_request(self, start: int, words: list[str]) -> bool:
        named = [entity.head for entity in self._entities]
        return self._at(start) in ("a", "an") or names.may_be_an_order(words, named)

    def _add(self, words: list[str]) -> Entity:
        new = Entity.named(words)
        same = (e for e in self._entities if new.plural == e.plural or new.singular == e.singular)
        self._latest = next(same, new)
        if self._latest is new:
            self._entities.append(new)
        if len(self._entities) > MOST_ENTITIES:
            raise Declined(f"the goal names more than {MOST_ENTITIES} entities")
        return self._latest

    def _details(self, start: int, entity: Entity) -> int:
        """What may follow a name: its fields, its parent, or things that belong to it."""
        fields, end = self._stated_fields(start, entity.plural)
        if fields and self._at(start) != ":":
            entity.fields += fields
            return end
        if (lead := self._after(_BELONGS, start)) and (end := self._parent(lead, entity)) > lead:
            return end
        if (lead := self._after(_WITH, start)) and (end := self._parts(lead, entity, True)) > lead:
            return end
        return start

    def _is_a_statement(self, start: int) -> bool:
        words, end = self._name(start)
        verb = self._after(_HAS, end) or self._after(_BELONGS, end)
        return bool(words and verb and find("_".join(words), self._entities))

    def _statement(self, start: int) -> int:
        """Such as "each book has a title", or "reviews belong to books"."""
        first = start + 1 if self._at(start) == "where" else start
        if not self._entities or not self._is_a_statement(first):
            return start
        words, verb = self._name(first)
        entity = find("_".join(words), self._entities)
        assert entity
        if lead := self._after(_BELONGS, verb):
            end = self._parent(lead, entity)
        else:
            lead = self._after(_HAS, verb) or verb
            end = self._parts(lead, entity, familiar_only=False)
        return end if end > lead else start

    def _parent(self, start: int, child: Entity) -> int:
        words, end = self._name(start + 1 if self._at(start) == "one" else start)
        parent = find("_".join(words), self._entities) if words else None
        if parent is None:
            return start
        child.parents.append(parent.plural)
        return end

    def _parts(self, start: int, entity: Entity, familiar_only: bool) -> int:
        """After "with" or "has" come fields, or things that belong to the entity."""
        fields, end = self._loose_fields(start, familiar_only, plurals=False)
        if fields:
            entity.fields += fields
            place = self._skip(end, _SEPARATORS)
            # "Books with a title and reviews" goes on with the list of entities.
            return end if familiar_only else max(end, self._child(place, entity) or end)
        return self._child(start, entity) or start

    def _child(self, start: int, parent: Entity) -> int | None:
        words, end = self._name(self._skip(start, {"many", "multiple", "their", "its"}))
        if not names.can_be_a_name(words) or singular_of(words[-1]) == words[-1]:
            return None
        fields, end = self._stated_fields(end, "_".join(words))
        named = find("_".join(words), self._entities)
        if not (fields or named or names.is_known(words)):
            return None
        child = named or self._add(words)
        child.fields += fields
        child.parents.append(parent.plural)
        return end

    def _stated_fields(self, start: int, owner: str) -> tuple[list[Field], int]:
        """Fields that the goal marks as such: in brackets, after a colon, or after "fields"."""
        lead = self._after(_FIELD_LEAD_INS, start) or start
        if self._at(lead) in _BRACKETS:
            fields, end = self._bracketed_fields(lead, owner)
        elif lead > start or self._at(lead) == ":":
            fields, end = self._loose_fields(self._skip(lead, {":"}), familiar_only=False)
        else:
            return [], start
        return (fields, end) if fields else ([], start)

    def _bracketed_fields(self, start: int, owner: str) -> tuple[list[Field], int]:
        closing = _BRACKETS[self._at(start)]
        items: list[list[str]] = [[]]
        depth, aside = 0, True
        for place in range(start + 1, len(self._words)):
            word = self._words[place]
            if word == closing and depth == 0:
                break
            aside &= word == _END or place in self._harmless
            depth += {"(": 1, ")": -1}.get(word, 0)
            if depth == 0 and word in _SEPARATORS | {";", "\n"}:
                items.append([])
            elif word != _END:
                items[-1].append(word)
        else:
            raise Declined(f"the bracket after {owner} is never closed")
        fields = []
        for item in [] if aside else filter(None, items):
            if not (field := read_field(item, self._spellings)):
                raise Declined(f"it cannot read {quoted(item)} as a field of {owner}")
            fields.append(field)
        return fields, place + 1

    def _loose_fields(
        self, start: int, familiar_only: bool, plurals: bool = True
    ) -> tuple[list[Field], int]:
        fields: list[Field] = []
        end = place = start
        while (stop := self._field_end(place)) > place:
            field = read_field(self._words[place:stop], self._spellings)
            if field is None or self._at(stop) in (":", *_BRACKETS) or self._is_a_statement(place):
                break
            familiar = is_familiar(field)
            plural = singular_of(self._at(stop - 1)) != self._at(stop - 1)
            if not familiar and (familiar_only or (plural and not plurals)):
                break
            if not familiar and stop - 1 in self._harmless:
                break
            fields.append(field)
            end = stop
            place = self._skip(end, _SEPARATORS)
            if place == end:
                break
        return fields, end

    def _field_end(self, start: int) -> int:
        end = self._skip(start, {"a", "an", "the"})
        first, known = end, vocabulary()
        ending = known.grammar - known.grammar_in_fields
        while end - start < _LONGEST_FIELD and (word := self._at(end)):
            if not (word[0].isalnum() or word == "?") or word in ending:
                break
            if end > first and end in self._harmless and word != "?":
                break
            end += 1
        typing = known.type_names.keys() | FLAGS
        if self._at(end) in (":", "as") and self._at(end + 1) in typing:
            return self._skip(end + 1, typing)
        if self._at(end) == "(" and self._at(stop := self._skip(end + 1, typing | {","})) == ")":
            return stop + 1
        return end
