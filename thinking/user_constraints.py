"""What a person has declared to be physics or habit. No agent may overrule it."""

from collections.abc import Sequence

from thinking.agents import Analysis, Design
from xyglue_core.brief.model import Constraint
from xyglue_core.errors import XyglueError


def analysis_with(declared: Sequence[Constraint], analysis: Analysis) -> Analysis:
    constraints = {c.name.casefold(): c for c in [*analysis.constraints, *declared]}
    return analysis.model_copy(update={"constraints": list(constraints.values())})


def design_with(declared: Sequence[Constraint], design: Design) -> Design:
    """A playbook's paths are fixed, so one that breaks new physics can only be left out."""
    physics = {c.name.casefold() for c in declared if c.kind == "physics"}
    kept, notes = [], list(design.notes)
    for path in design.paths:
        if broken := [name for name in path.breaks if name.casefold() in physics]:
            notes.append(f"Path {path.id} is left out: it breaks '{broken[0]}', which is physics.")
        else:
            kept.append(path)
    if not kept:
        raise XyglueError(f"No path keeps to what you marked as physics. {notes[-1]}")
    broken_somewhere = {name.casefold() for path in kept for name in path.breaks}
    notes += [
        f"You marked '{c.name}' as a habit, but no path breaks it, and a check may still need it."
        for c in declared
        if c.kind == "habit" and c.name.casefold() not in broken_somewhere
    ]
    advice = {}
    if all(path.id != design.recommended_path for path in kept):
        reason = "It is the boldest path that keeps to what you marked as physics."
        advice = {"recommended_path": kept[0].id, "recommendation": reason}
    return design.model_copy(update={"paths": kept, "notes": notes, **advice})
