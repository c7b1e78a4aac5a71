"""A Brief's outline, with what only a run's page knows: who would work on each path."""

from collections.abc import Mapping, Set
from typing import Literal, NamedTuple

from thinking.warnings import is_about_a_model
from xyglue_core.brief.model import Brief, Path
from xyglue_core.brief.outline import BriefOutline, PathOutline

ModelNeed = Literal["none", "replayed", "needed", "missing"]


class PathCard(NamedTuple):
    outline: PathOutline
    model: ModelNeed
    # Its own, if it was given one.
    worker: str


class BriefView(BriefOutline):
    """`recorded` names the steps of the template's path that have a recording for this folder."""

    def __init__(
        self,
        brief: Brief,
        *,
        recorded: Set[str],
        has_model: bool,
        workers: Mapping[str, list[str]],
    ) -> None:
        super().__init__(brief)
        replayed = {brief.template.path: recorded} if brief.template else {}
        # Each path's card says that, and follows the choice of its worker.
        self.notes = [note for note in brief.notes if not is_about_a_model(note)]
        self.cards = []
        for outline in self.paths:
            path = outline.path
            need = _model_need(path, replayed.get(path.id, set()), has_model or path.id in workers)
            self.cards.append(PathCard(outline, need, ", ".join(workers.get(path.id, ()))))


def _model_need(path: Path, recorded: Set[str], has_model: bool) -> ModelNeed:
    if not path.needs_model:
        return "none"
    if all(step.id in recorded for step in path.steps if step.is_for_an_agent):
        return "replayed"
    return "needed" if has_model else "missing"
