"""A Brief, arranged so that its paths can be compared."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from runs.web.presenters.calls import CallView
from thinking.warnings import is_about_a_model
from xyglue_core.brief.model import Brief, Constraint, Path, Step
from xyglue_core.environment.levels import network_label

ModelNeed = Literal["none", "replayed", "needed", "missing"]


class StepLine(NamedTuple):
    step: Step
    call: CallView
    fallback: CallView | None
    # What its tag says, if it uses the network.
    network: str


@dataclass(frozen=True)
class PathCard:
    path: Path
    is_recommended: bool
    steps: list[StepLine]
    # The paths that are tried, in turn, if this one fails.
    then: list[str]
    model: ModelNeed
    # Its own, if it was given one.
    worker: str

    @property
    def groups(self) -> list[list[StepLine]]:
        """A long run of written files folds into one line, so that the commands stand out."""
        groups = []
        for only_writes, run in groupby(self.steps, _only_writes):
            lines = list(run)
            groups += [lines] if only_writes and len(lines) > 3 else [[line] for line in lines]
        return groups

    @property
    def network_steps(self) -> int:
        return sum(1 for line in self.steps if line.network)


class GridLine(NamedTuple):
    number: int
    constraint: Constraint
    broken_by: list[tuple[str, bool]]


class BriefView:
    """`recorded` names the steps of the template's path that have a recording for this folder."""

    def __init__(
        self,
        brief: Brief,
        *,
        recorded: Set[str],
        has_model: bool,
        workers: Mapping[str, list[str]],
    ) -> None:
        replayed = {brief.template.path: recorded} if brief.template else {}
        paths = sorted(brief.paths, key=lambda path: path.id)
        self.brief = brief
        # Each path's card says that, and follows the choice of its worker.
        self.notes = [note for note in brief.notes if not is_about_a_model(note)]
        self.cards = [
            PathCard(
                path=path,
                is_recommended=path.id == brief.recommended_path,
                steps=[_line(step) for layer in path.layers() for step in layer],
                then=brief.order_from(path.id)[1:],
                model=_model_need(
                    path, replayed.get(path.id, set()), has_model or path.id in workers
                ),
                worker=", ".join(workers.get(path.id, ())),
            )
            for path in paths
        ]
        grid = [
            GridLine(number, constraint, [(path.id, _breaks(path, constraint)) for path in paths])
            for number, constraint in enumerate(brief.constraints)
        ]
        self.physics = [line for line in grid if line.constraint.kind == "physics"]
        self.habits = [line for line in grid if line.constraint.kind == "habit"]


def _model_need(path: Path, recorded: Set[str], has_model: bool) -> ModelNeed:
    if not path.needs_model:
        return "none"
    if all(step.id in recorded for step in path.steps if step.is_for_an_agent):
        return "replayed"
    return "needed" if has_model else "missing"


def _only_writes(line: StepLine) -> bool:
    return line.call.tool == "write_file" and not line.fallback and not line.network


def _breaks(path: Path, habit: Constraint) -> bool:
    return habit.name.casefold() in map(str.casefold, path.breaks)


def _line(step: Step) -> StepLine:
    fallback = CallView(step.fallback.tool, step.fallback.params) if step.fallback else None
    network = network_label(step.network)
    if not network and "http_request" in (step.tool, fallback and fallback.tool):
        network = "network"
    return StepLine(step, CallView(step.tool, step.params), fallback, network)
