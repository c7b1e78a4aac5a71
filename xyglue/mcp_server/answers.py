"""What the other agent is told about a run: short, and with what to do next."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from runs.events import Event
from runs.lifecycle import Status
from runs.run_object import CheckResult, RunResult, WaitingFor
from xyglue_core.proof.model import Proof

_MOST_EVENTS = 100
_LONGEST_VALUE = 400
_TOO_DETAILED = ("output", "message_added", "state_changed", "thinking_finished")
_TOLD = {"seq", "type", "path", "step", "name", "tool", "status", "success", "error", "text"}
_TOLD |= {"summary", "outcome", "by", "decision"}


class RunSummary(BaseModel):
    id: str
    goal: str
    folder: str | None
    status: str
    headline: str


class RunReport(RunSummary):
    next: str = Field(description="What you or the person can do now.")
    waiting_for: WaitingFor | None
    verified: bool = Field(description="A check or older test failed before, and passes now.")
    proof: Proof | None
    path_used: str | None
    checks: list[CheckResult]
    output: str | None
    brief: str | None = Field(description="Markdown. Present while it waits for approval.")
    events: list[dict[str, Any]] = Field(description="The latest steps, checks and heals.")
    last_event: int = Field(description="Pass this as `after` to hear only what is new.")


class RunList(BaseModel):
    runs: list[RunSummary]


class DiffPage(BaseModel):
    headline: str
    diff: str
    next_offset: int | None = Field(description="Where the rest begins, if there is more.")


def summary_of(result: RunResult) -> RunSummary:
    known = result.model_dump(include={"id", "folder", "status"})
    return RunSummary(**known, goal=result.goal[:_LONGEST_VALUE], headline=result.headline())


def report_of(
    result: RunResult, brief: str | None, events: Sequence[Event], after: int, may_approve: bool
) -> RunReport:
    told = [event for event in events if event.type not in _TOO_DETAILED][-_MOST_EVENTS:]
    return RunReport(
        **dict(summary_of(result)),
        **result.model_dump(include={"waiting_for", "verified", "path_used", "checks", "output"}),
        proof=result.proof,
        next=_next(result, may_approve),
        brief=brief,
        events=[_in_short(event) for event in told],
        last_event=events[-1].seq if events else after,
    )


def _in_short(event: Event) -> dict[str, Any]:
    values = event.model_dump(mode="json", include=_TOLD, exclude_none=True)
    return {k: v[:_LONGEST_VALUE] if isinstance(v, str) else v for k, v in values.items()}


def _next(result: RunResult, may_approve: bool) -> str:
    run = result.id[:8]
    follow = "call follow_run with `after` and `wait_seconds`"
    kind = result.waiting_for.kind if result.waiting_for else None
    if kind == "brief":
        if may_approve:
            return "Choose a path with approve_run."
        command = f"xyglue approve {run} --path {result.brief.recommended_path}"
        return (
            "Show the Brief to the person. Approving is for them alone, in the dashboard or with "
            f"`{command}`. Then {follow}."
        )
    if kind == "permission":
        return f"The person answers with `xyglue answer {run} allow|deny`. Then {follow}."
    if kind == "provider" or result.status == Status.INTERRUPTED:
        return f"The person can carry it on with `xyglue resume {run}`."
    if result.is_proof and result.proof:
        return "Read `proof`. Fix what it shows and prove again, or tell the person its grade."
    if result.status == Status.SUCCESS:
        return f"Read the result with get_diff. The person applies it with `xyglue apply {run}`."
    if result.finished_at:
        return "The run has ended, and the folder is unchanged."
    return f"It is at work: {follow}."
