"""Which remembered entries apply to a goal, and the physics that they become."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from thinking.language.general_rules import demands_of_rule, sentences_of
from thinking.language.technologies import Demand, technologies_in
from xyglue_core.brief.model import Constraint, Path, RecalledMemory

MOST_RECALLED = 30
# An entry that begins so names a habit, which then counts as physics.
KEEP_TO = "Keep to: "
# A project has one of each, so to ask for one is to ask for no other.
_EXCLUSIVE_KINDS = {"language", "framework", "database"}


class Recalled(BaseModel):
    model_config = ConfigDict(frozen=True)

    entry: RecalledMemory
    demands: list[Demand] = []
    # The demands are all that it says.
    understood: bool = False

    @property
    def habit(self) -> str:
        text = _plain(self.entry.text)
        return text.removeprefix(KEEP_TO.lower()) if text.startswith(KEEP_TO.lower()) else ""

    def constraint(self) -> Constraint:
        return Constraint(name=self.entry.text, kind="physics", reason=self.entry.origin)

    def is_broken_by(self, path: Path) -> bool:
        """Whether the path breaks its habit, or names a technology that it rules out."""
        avoided = {demand.name for demand in self.demands if not demand.wanted}
        if avoided and avoided & technologies_of(path):
            return True
        return self.habit in map(_plain, path.breaks)

    def settles(self, habit: str) -> bool:
        if _plain(habit) in (self.habit, _plain(self.entry.text)):
            return True
        return not technologies_in(habit).isdisjoint(demand.name for demand in self.demands)


def recall(
    entries: Sequence[RecalledMemory], asked: Sequence[Demand]
) -> tuple[list[Recalled], list[str]]:
    """Those that apply, and notes on the others. The goal comes first, then earlier entries."""
    recalled: list[Recalled] = []
    notes = []
    for entry in entries[:MOST_RECALLED]:
        read = [demands_of_rule(sentence) for sentence in sentences_of(entry.text)]
        demands = [demand for found in read for demand in found]
        earlier = [demand for other in recalled for demand in other.demands]
        by_goal = [d for d in demands if any(_gives_way(d, other) for other in asked)]
        kept = [d for d in demands if d not in by_goal and _opposite(d) not in earlier]
        if kept != demands:
            why = "The goal" if by_goal else "A narrower or newer entry"
            notes.append(f'{why} overrides memory {entry.id}: "{entry.text}"')
            rest = [s for s, found in zip(sentences_of(entry.text), read, strict=True) if not found]
            text = " ".join([*(f"{demand.sentence}." for demand in kept), *rest])
            if not text:
                continue
            entry = entry.model_copy(update={"text": text})
        if all(_plain(other.entry.text) != _plain(entry.text) for other in recalled):
            recalled.append(Recalled(entry=entry, demands=kept, understood=all(read)))
    if left_out := len(entries[MOST_RECALLED:]):
        notes.append(
            f"A run recalls {MOST_RECALLED} entries at most, so {left_out} more are left out: the "
            "oldest of the widest scope."
        )
    return recalled, notes


def with_physics(recalled: Sequence[Recalled], others: Sequence[Constraint]) -> list[Constraint]:
    """The entries as physics, then the others, less the habits that an entry has decided."""
    names = {_plain(each.entry.text) for each in recalled}
    return [each.constraint() for each in recalled] + [
        other
        for other in others
        if _plain(other.name) not in names
        and not (other.kind == "habit" and any(each.settles(other.name) for each in recalled))
    ]


def technologies_of(path: Path) -> set[str]:
    """Those in its commands and files. An instruction may name a thing in order to forbid it."""
    texts = (
        str(value)
        for step in path.steps
        for name, value in step.params.items()
        if name != "instruction"
    )
    return {name for text in texts for name in technologies_in(text)}


def _gives_way(remembered: Demand, asked: Demand) -> bool:
    if remembered.name == asked.name:
        return remembered.wanted != asked.wanted
    if {remembered.kind, asked.kind} == {"framework", "dependencies"}:
        return _needs_a_package(remembered) is not _needs_a_package(asked) and all(
            demand.wanted for demand in (remembered, asked) if demand.kind == "framework"
        )
    rivals = remembered.kind == asked.kind and asked.kind in _EXCLUSIVE_KINDS
    return rivals and remembered.wanted and asked.wanted


def _needs_a_package(demand: Demand) -> bool:
    return demand.wanted != (demand.name == "the standard library only")


def _opposite(demand: Demand) -> Demand:
    return demand.model_copy(update={"wanted": not demand.wanted})


def _plain(text: str) -> str:
    return text.casefold().rstrip(".")
