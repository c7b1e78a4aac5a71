"""What a run has done so far, folded from its events. This is all that a resumed run knows."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from runs import events as e
from xyglue_core.brief.model import Step
from xyglue_core.models.messages import Usage


def heal_step_id(number: int) -> str:
    """What a heal's calls and output are filed under."""
    return f"(heal {number})"


@dataclass
class Heal:
    started: e.HealStarted
    applied: e.HealApplied | None = None
    finished: e.HealFinished | None = None
    undone: bool = False
    is_in_baseline: bool = False

    @property
    def step_id(self) -> str:
        return heal_step_id(self.started.number)

    @property
    def change(self) -> dict[str, Any]:
        """Its edit of the step, while that stands."""
        return self.applied.change if self.applied and not self.undone else {}


@dataclass
class PathHistory:
    checkpoint: str | None = None
    seconds: float = 0
    tries: dict[str, int] = field(default_factory=dict)
    # A step is in one of these two once it has started.
    unfinished: set[str] = field(default_factory=set)
    finished: dict[str, e.StepFinished] = field(default_factory=dict)
    calls_started: Counter[str] = field(default_factory=Counter)
    tools_called: set[str] = field(default_factory=set)
    calls_finished: dict[str, e.CallFinished] = field(default_factory=dict)
    checks: dict[str, e.CheckFinished] = field(default_factory=dict)
    calls: dict[str, e.CallStarted] = field(default_factory=dict)
    # The checkpoint before each step. None is the start.
    began_at: dict[str, str | None] = field(default_factory=dict)
    heals: list[Heal] = field(default_factory=list)

    def heals_of(self, step: str | None) -> list[Heal]:
        """Those of one step; with None, those of the checks."""
        return [
            heal
            for heal in self.heals
            if (heal.started.name if heal.started.of == "step" else None) == step
        ]

    def as_healed(self, step: Step) -> Step:
        for heal in self.heals_of(step.id):
            if heal.change:
                from healing.remedy import StepEdit

                step = StepEdit.model_validate(heal.change).applied_to(step)
        return step

    @property
    def failure(self) -> e.StepFinished | None:
        return next((step for step in self.finished.values() if not step.success), None)


class RunHistory:
    def __init__(self, events: Iterable[e.Event] = ()) -> None:
        self.paths: dict[str, PathHistory] = defaultdict(PathHistory)
        self.findings: dict[str, dict[str, Any]] = {}
        self.rethink: e.RethinkAsked | None = None
        self._rethink_at: dict[int, e.RethinkAsked | None] = {}
        self.transcripts: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self.answers: dict[str, e.PermissionAnswered] = {}
        self.allowed_tools: set[str] = set()
        self.heals: dict[int, Heal] = {}
        for event in events:
            self.absorb(event)

    def usages(self) -> defaultdict[str, Usage]:
        """What was spent on the model, under each path's letter and under "thinking"."""
        usages: defaultdict[str, Usage] = defaultdict(Usage)
        for name, messages in list(self.transcripts.items()):
            for message in messages:
                usages[name.partition("/")[0]] += Usage.model_validate(message["usage"])
        return usages

    def absorb(self, event: e.Event) -> None:
        match event:
            case e.PathStarted() if event.checkpoint:
                self.paths[event.path].checkpoint = event.checkpoint
            case e.StepStarted():
                path = self.paths[event.path]
                path.tries[event.step] = event.attempt
                path.finished.pop(event.step, None)
                path.unfinished.add(event.step)
                path.began_at.setdefault(event.step, path.checkpoint)
            case e.StepFinished():
                path = self.paths[event.path]
                path.unfinished.discard(event.step)
                path.finished[event.step] = event
                path.seconds += event.seconds
                path.checkpoint = event.checkpoint or path.checkpoint
            case e.CallStarted():
                self.paths[event.path].calls_started[event.call] += 1
                if not event.by:
                    self.paths[event.path].tools_called.add(event.tool)
                self.paths[event.path].calls[event.call] = event
            case e.CallFinished():
                path = self.paths[event.path]
                path.calls_finished[event.call] = event
                path.checkpoint = event.checkpoint or path.checkpoint
            case e.CheckFinished():
                self.paths[event.path].checks[event.name] = event
                self.paths[event.path].seconds += event.seconds
            case e.MessageAdded():
                self.transcripts[event.transcript].append(event.message)
            case e.ThinkingFinished() if event.findings is not None:
                self.findings[event.role] = event.findings
            case e.RethinkAsked():
                self.rethink = event
                self.findings.clear()
            case e.BriefEdited(restores=int(earlier)):
                self.rethink = self._rethink_at.get(earlier)
            case e.BriefReady():
                self._rethink_at[event.revision] = self.rethink
            case e.PermissionAnswered():
                self.answers[event.id] = event
                if event.decision == "allow-all":
                    self.allowed_tools.add(event.tool)
            case e.HealStarted() | e.HealApplied() | e.HealFinished():
                self._absorb_heal(event, self.paths[event.path])
            case e.BaselineRetaken():
                for number in event.heals:
                    self.heals[number].is_in_baseline = True

    def _absorb_heal(
        self, event: e.HealStarted | e.HealApplied | e.HealFinished, path: PathHistory
    ) -> None:
        path.checkpoint = event.checkpoint or path.checkpoint
        match event:
            case e.HealStarted():
                self.heals[event.number] = Heal(event)
                path.heals.append(self.heals[event.number])
                if event.undoes:
                    self.heals[event.undoes].undone = True
            case e.HealApplied():
                heal = self.heals[event.number]
                heal.applied = event
                # What failed is due again.
                if heal.started.of == "step":
                    path.finished.pop(heal.started.name, None)
                else:
                    path.checks.clear()
            case e.HealFinished():
                self.heals[event.number].finished = event
