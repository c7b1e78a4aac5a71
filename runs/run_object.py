"""The run object, as the SDK, the CLI and the API show it."""

from datetime import datetime
from typing import Any, Literal

from pydantic import PrivateAttr

from runs.lifecycle import Status
from xyglue_core.brief.model import Brief
from xyglue_core.delivery.model import Delivery
from xyglue_core.proof.model import Proof
from xyglue_core.proof.wording import counted, some
from xyglue_core.result_model import ResultModel


class WaitingFor(ResultModel):
    kind: Literal["brief", "permission", "provider"]
    id: str
    tool: str | None = None
    params: dict[str, Any] | None = None
    reason: str | None = None
    path: str | None = None
    step: str | None = None
    check: str | None = None

    @property
    def where(self) -> str:
        """Whose question it is, as words to follow the tool's name."""
        named = {"step": self.step, "check": self.check}
        words = "".join(f" for the {kind} '{name}'" for kind, name in named.items() if name)
        return f"{words} of path {self.path}" if self.path else words


class CheckResult(ResultModel):
    name: str
    baseline: str | None
    passed: bool
    required: bool
    source: str


class UsageTotal(ResultModel):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    # What replies of unknown cost counted as against the budget.
    assumed_usd: float = 0.0


class AttemptResult(ResultModel):
    path: str
    worker: str | None = None
    status: str
    error: str | None
    checks: list[CheckResult]
    workspace: str
    verified: bool
    proof: Proof | None
    quality_score: float | None
    seconds: float
    usage: UsageTotal
    files_changed: int
    additions: int
    deletions: int


class Saved(ResultModel):
    """Against the run that made the template. `cost_usd` is null where a price is unknown."""

    model_calls: int
    cost_usd: float | None


class RunBrief(Brief):
    """A run's Brief. It has no paths until the thinking is done."""

    _status_lines: list[str] = PrivateAttr(default_factory=list)
    _shows_paths: bool = PrivateAttr(default=True)

    def format(self) -> str:
        """A few lines on where the run stands, with the reason if it failed."""
        paths = [super().format()] if self._shows_paths and self.paths else []
        return "\n".join([*self._status_lines[:2], *paths, *self._status_lines[2:]])


class RunResult(ResultModel):
    id: str
    goal: str
    folder: str | None
    follows: str | None
    compare: bool
    is_proof: bool
    status: str
    waiting_for: WaitingFor | None
    state: str
    path_used: str | None
    paths_attempted: list[str]
    verified: bool
    verified_by: list[str]
    unverified_because: str | None
    proof: Proof | None
    quality_score: float | None
    applied: bool
    applied_to: str | None
    applied_path: str | None = None
    delivery: Delivery | None = None
    checks: list[CheckResult]
    attempts: list[AttemptResult]
    heal_count: int
    template_status: str | None
    usage: UsageTotal
    saved: Saved | None = None
    sandboxed: bool | None
    workspace: str | None
    pruned: bool
    output: str | None
    error: str | None
    cancelled_by: str | None = None
    created_at: datetime
    finished_at: datetime | None
    brief: RunBrief

    @property
    def was_healed(self) -> bool:
        return self.heal_count > 0

    @property
    def learned(self) -> str:
        """What the run did to its template, and what the template saved it."""
        text = {
            "validating": "Its path is kept as a template. This run counts towards promoting it.",
            "needs_review": "Its template has its verified runs, and waits for you to promote it.",
            "promoted": "Its template is proven.",
            "reset": "A template's path fell short, so its count starts again.",
        }.get(self.template_status or "", "")
        if self.saved and (calls := self.saved.model_calls):
            usd = self.saved.cost_usd
            dollars = f" and ${usd:.{2 if usd >= 0.01 else 4}f}" if usd else ""
            text += f" It saved {counted(calls, 'model call')}{dollars}."
        return text.strip()

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def __repr__(self) -> str:
        return f"<RunResult {self.id[:8]} {self.status}: {self.goal!r:.60}>"

    __str__ = __repr__

    def headline(self) -> str:
        """One sentence on where the run stands."""
        if self.is_proof and self.proof:
            return f"{self.proof.grade.capitalize()}. {' '.join(self.proof.reasons)}"
        if self.status == Status.SUCCESS:
            if self.verified:
                return f"Verified on path {self.path_used} by: {some(self.verified_by)}."
            grade = f" ({self.proof.grade})" if self.proof else ""
            return f"Path {self.path_used} finished, unverified{grade}. {self.unverified_because}"
        if self.status == Status.FAILED:
            return f"Failed. {self.error}"
        if self.waiting_for:
            reason, where = self.waiting_for.reason, self.waiting_for.where
            return {
                "brief": f"The Brief is waiting for approval. {reason or ''}".strip(),
                "permission": f"Asking to call {self.waiting_for.tool}{where}. {reason}",
                "provider": f"Paused. {reason}",
            }[self.waiting_for.kind]
        if self.status == Status.INTERRUPTED:
            return "Interrupted. It can be resumed."
        if self.cancelled_by:
            return f"Cancelled by {self.cancelled_by}."
        return f"{self.status.capitalize()}."
