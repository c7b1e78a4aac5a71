"""A Brief in reading order. The terminal, the page, Markdown and the assistant all follow it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from xyglue_core.brief.model import Brief, Check, CheckBefore, Constraint, Path, Step, SuiteBefore
from xyglue_core.environment.levels import network_label

NO_SANDBOX = "There is no sandbox: commands run with your own rights."

_FEWEST_WRITES_FOLDED = 4


class StepOutline(NamedTuple):
    number: int
    step: Step

    @property
    def title(self) -> str:
        return self.step.label or self.step.id

    @property
    def network(self) -> str:
        """Its tag. A request uses the network though it names none."""
        step = self.step
        is_a_request = "http_request" in (step.tool, step.fallback and step.fallback.tool)
        return network_label(step.network) or ("network" if is_a_request else "")

    @property
    def only_writes(self) -> bool:
        return self.step.tool == "write_file" and not self.step.fallback and not self.step.network


@dataclass(frozen=True)
class PathOutline:
    path: Path
    is_recommended: bool
    # The paths that are tried, in turn, if this one fails.
    then: list[str]

    @property
    def title(self) -> str:
        return self.path.label or f"Path {self.path.id}"

    @property
    def risk(self) -> str:
        return f"{self.path.risk} risk" if self.path.risk else ""

    @property
    def record(self) -> str:
        return self.path.past.describe(self.path.id) if self.path.past else ""

    @property
    def advice(self) -> str:
        return "recommended" if self.is_recommended else ""

    @cached_property
    def steps(self) -> list[StepOutline]:
        """In running order."""
        steps = (step for layer in self.path.layers() for step in layer)
        return [StepOutline(number, step) for number, step in enumerate(steps, 1)]

    @property
    def network_steps(self) -> int:
        return len([step for step in self.steps if step.network])

    def groups(self, fewest_folded: int = _FEWEST_WRITES_FOLDED) -> list[list[StepOutline]]:
        """Written files in a row fold into one group, so that the commands stand out."""
        groups = []
        for only_writes, run in groupby(self.steps, lambda step: step.only_writes):
            steps = list(run)
            if only_writes and len(steps) >= fewest_folded:
                groups.append(steps)
            else:
                groups += [[step] for step in steps]
        return groups


class ConstraintOutline(NamedTuple):
    constraint: Constraint
    # Each path's letter, and whether that path breaks it.
    broken_by: list[tuple[str, bool]]


class BriefOutline:
    def __init__(self, brief: Brief) -> None:
        self.brief = brief
        self.paths = [
            PathOutline(path, path.id == brief.recommended_path, brief.order_from(path.id)[1:])
            for path in sorted(brief.paths, key=lambda path: path.id)
        ]
        self.physics, self.habits = self._constraints("physics"), self._constraints("habit")

    @property
    def checks(self) -> list[tuple[Check, CheckBefore | None]]:
        """Each with what it showed on the untouched code."""
        baseline = self.brief.baseline
        seen = {each.name: each for each in baseline.checks} if baseline else {}
        return [(check, seen.get(check.name)) for check in self.brief.checks]

    @property
    def suite(self) -> list[tuple[str, SuiteBefore | None]]:
        """Each command, with what it showed on the untouched code."""
        baseline = self.brief.baseline
        seen = {each.command: each for each in baseline.suite} if baseline else {}
        return [(command, seen.get(command)) for command in self.brief.suite_commands]

    def _constraints(self, kind: str) -> list[ConstraintOutline]:
        paths = [each.path for each in self.paths]
        return [
            ConstraintOutline(constraint, [(path.id, _breaks(path, constraint)) for path in paths])
            for constraint in self.brief.constraints
            if constraint.kind == kind
        ]


def _breaks(path: Path, habit: Constraint) -> bool:
    return habit.name.casefold() in map(str.casefold, path.breaks)
