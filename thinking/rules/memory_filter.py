"""Leaves out a playbook's paths that break what is remembered. They cannot be rewritten."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from thinking.language.technologies import Demand, kind_of
from thinking.language.words import Declined
from thinking.playbooks.format import GoalSpec
from thinking.recalling import Recalled, technologies_of
from xyglue_core.brief.model import Path

if TYPE_CHECKING:
    from thinking.playbooks.rendering import PlaybookRenderer


@dataclass
class FilteredPaths:
    # The entries that every path left is known to keep to.
    kept_to: list[Recalled] = field(default_factory=list)
    left_out: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def applied_to(self, path: Path) -> Path:
        """What memory has decided is no longer a habit for a path to break."""
        breaks = [name for name in path.breaks if not any(e.settles(name) for e in self.kept_to)]
        return path.model_copy(update={"breaks": breaks})


def demands_for(goal: GoalSpec, recalled: Sequence[Recalled]) -> list[Demand]:
    """Those that the playbook meets by itself. To a chore, a language would narrow the job."""
    return [
        demand
        for each in recalled
        for demand in each.demands
        if demand.name in (goal.can_use if demand.wanted else goal.can_avoid)
        and demand.kind != "language"
    ]


def filter_by_memory(renderer: "PlaybookRenderer", recalled: Sequence[Recalled]) -> FilteredPaths:
    """Declined if no path would be left."""
    filtered, unproven = FilteredPaths(), []
    paths = renderer.paths()[0] if recalled else []
    for each in recalled:
        keeping, is_sure = _keeping(each, paths, renderer)
        said = f'memory {each.entry.id}, "{each.entry.text}"'
        if not keeping:
            raise Declined(f"none of its paths keeps to {said}")
        for path in paths:
            if path not in keeping:
                filtered.left_out.add(path.id)
                filtered.notes.append(
                    f"Path {path.id} ({path.label}) is left out: it breaks {said}"
                )
        paths = keeping
        if is_sure or all(path.needs_model for path in paths):
            filtered.kept_to.append(each)
        else:
            unproven.append(said)
    filtered.notes += (
        f"The playbook's steps are fixed, and the rules cannot tell whether they keep to {said}"
        for said in unproven
    )
    return filtered


def _keeping(
    recalled: Recalled, paths: list[Path], renderer: "PlaybookRenderer"
) -> tuple[list[Path], bool]:
    """The paths that may stay, and whether they are known to keep to all of the entry."""
    goal = renderer.spec.goal
    met = demands_for(goal, [recalled])
    unmet = recalled.model_copy(update={"demands": [d for d in recalled.demands if d not in met]})
    paths = [path for path in paths if not unmet.is_broken_by(path)]
    is_sure = recalled.understood or (
        bool(recalled.habit) and any(recalled.settles(c.name) for c in renderer.constraints())
    )
    writes_code = any(step.tool == "write_file" for path in paths for step in path.steps)
    for demand in unmet.demands:
        if not demand.wanted or demand.name in goal.can_use:
            continue
        if writes_code and demand.kind in map(kind_of, goal.can_use):
            return [], True
        using = [path for path in paths if demand.name in technologies_of(path)]
        paths, is_sure = using or paths, is_sure and bool(using)
    return paths, is_sure
