"""Everything that can happen in a run. Events are numbered from 1 within their run."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from runs.lifecycle import State, Status
from xyglue_core.brief.model import Constraint, Role

# Stands in the `path` of what happens on the untouched copy.
BASELINE = "baseline"

Answer = Literal["allow", "allow-all", "deny"]


class _Event(BaseModel):
    model_config = ConfigDict(frozen=True)

    # Both are set when the event is stored.
    seq: int = 0
    at: datetime | None = None

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class StateChanged(_Event):
    type: Literal["state_changed"] = "state_changed"
    previous: State | None
    state: State


class Notice(_Event):
    """Something a person should know, such as a file that was too large to checkpoint."""

    type: Literal["notice"] = "notice"
    text: str
    path: str = ""


class Output(_Event):
    """Text as it is produced: by a thinking agent (named by its role), a step or a check."""

    type: Literal["output"] = "output"
    of: Literal["thinking", "step", "check"]
    name: str
    path: str = ""
    text: str


class ThinkingStarted(_Event):
    type: Literal["thinking_started"] = "thinking_started"
    role: Role
    name: str


class ThinkingFinished(_Event):
    type: Literal["thinking_finished"] = "thinking_finished"
    role: Role
    # Left out for the Architect, whose findings are the Brief.
    findings: dict[str, Any] | None = None


class BriefReady(_Event):
    type: Literal["brief_ready"] = "brief_ready"
    revision: int


class OwnParts(BaseModel):
    """What a person has put into a Brief or taken out. Checks are digests, as some are held out."""

    checks: list[str] = []
    protect: list[str] = []
    removed_checks: list[str] = []
    removed_protect: list[str] = []
    # Steps were edited too, which new paths cannot keep.
    had_steps: bool = False


class RethinkAsked(_Event):
    """A person wants a new Brief, which will be `revision`. Earlier thinking is set aside."""

    type: Literal["rethink_asked"] = "rethink_asked"
    revision: int
    by: str
    # Everything that was said so far, not only this time.
    remarks: list[str] = []
    settled: list[Constraint] = []
    # None leaves the checks and protected files that the run began with.
    own: OwnParts | None = None


class BriefEdited(_Event):
    type: Literal["brief_edited"] = "brief_edited"
    revision: int
    by: str
    # The earlier revision that this one brings back, with all that had been asked by then.
    restores: int | None = None


class Approved(_Event):
    type: Literal["approved"] = "approved"
    path: str
    revision: int
    by: str
    compare: bool = False
    fall_through: bool = True


class PathStarted(_Event):
    type: Literal["path_started"] = "path_started"
    path: str
    # Who is to do its `agent` steps, if it has any.
    worker: str = ""
    # What its copy begins with, where it amends an earlier result.
    checkpoint: str | None = None


class PathFinished(_Event):
    type: Literal["path_finished"] = "path_finished"
    path: str
    status: Status
    error: str | None = None


class StepStarted(_Event):
    """Comes again, with a higher `attempt`, when a step is retried or resumed."""

    type: Literal["step_started"] = "step_started"
    path: str
    step: str
    tool: str
    attempt: int = 1


class StepFinished(_Event):
    type: Literal["step_finished"] = "step_finished"
    path: str
    step: str
    success: bool
    output: str = ""
    error: str | None = None
    retryable: bool = False
    metadata: dict[str, Any] = {}
    seconds: float = 0
    checkpoint: str | None = None


class CallStarted(_Event):
    """A tool call inside an `agent` step. `by` is the installed agent, if that ran it itself."""

    type: Literal["call_started"] = "call_started"
    path: str
    step: str
    call: str
    tool: str
    params: dict[str, Any]
    by: str = ""


class CallFinished(_Event):
    type: Literal["call_finished"] = "call_finished"
    path: str
    step: str
    call: str
    success: bool
    output: str = ""
    error: str | None = None
    checkpoint: str | None = None


class PlanUpdated(_Event):
    """An installed agent's whole plan. Each entry has its `text` and its `status`."""

    type: Literal["plan_updated"] = "plan_updated"
    path: str
    step: str
    entries: list[dict[str, str]]


class MessageAdded(_Event):
    """One message of a conversation with a model, kept so that no reply is paid for twice."""

    type: Literal["message_added"] = "message_added"
    transcript: str
    message: dict[str, Any]


class CheckStarted(_Event):
    type: Literal["check_started"] = "check_started"
    path: str
    name: str
    command: str = ""


class CheckFinished(_Event):
    type: Literal["check_finished"] = "check_finished"
    path: str
    name: str
    status: str
    seconds: float
    report: dict[str, Any]


class ProofProgressed(_Event):
    """What a proof is doing between and after its checks."""

    type: Literal["proof_progressed"] = "proof_progressed"
    path: str
    text: str


class HealStarted(_Event):
    """A fix was chosen for a failed step or check. Heals are numbered from 1 within their run."""

    type: Literal["heal_started"] = "heal_started"
    path: str
    number: int
    of: Literal["step", "check"]
    name: str
    error: str
    category: str
    signature: str
    # The signatures of all that was failing, which shows whether the heal before this one helped.
    failing: list[str] = []
    by: Literal["pattern", "rule", "model"]
    pattern: str = ""
    pattern_name: str = ""
    fix: dict[str, Any] = {}
    fix_id: str = ""
    # The fix is a shipped one, or a person approved it.
    vouched: bool = False
    summary: str
    remedy: dict[str, Any] = {}
    # The end of a wait, in seconds since 1970, so that a resumed run waits only for the rest.
    not_before: float = 0
    # What the copy is rolled back to. That also takes back the heal `undoes`, which did not help.
    checkpoint: str
    undoes: int | None = None


class HealApplied(_Event):
    """The fix is in place, and the retry comes next. `command` is the step's, if it was altered."""

    type: Literal["heal_applied"] = "heal_applied"
    path: str
    number: int
    change: dict[str, Any] = {}
    command: str = ""
    files: list[str] = []
    checkpoint: str


class HealFinished(_Event):
    """`cleared`: its failure went away but another remained. `declined`: it was not permitted."""

    type: Literal["heal_finished"] = "heal_finished"
    path: str
    number: int
    outcome: Literal["worked", "cleared", "failed", "declined"]
    detail: str = ""
    checkpoint: str | None = None


class BaselineRetaken(_Event):
    """From now on these heals of a path are made before each run of its proof, the baseline too."""

    type: Literal["baseline_retaken"] = "baseline_retaken"
    path: str
    heals: list[int]


class PermissionAsked(_Event):
    type: Literal["permission_asked"] = "permission_asked"
    id: str
    tool: str
    params: dict[str, Any]
    reason: str
    # Empty where the answer is for the whole run.
    path: str = ""
    step: str = ""
    check: str = ""


class PermissionAnswered(_Event):
    type: Literal["permission_answered"] = "permission_answered"
    id: str
    tool: str
    decision: Answer
    reason: str = ""
    by: str


class Applied(_Event):
    type: Literal["applied"] = "applied"
    path: str
    to: str
    files: int
    by: str


class Undone(_Event):
    type: Literal["undone"] = "undone"
    to: str
    by: str


class Delivered(_Event):
    """The result is on a branch. It comes again when a pull request is opened or updated."""

    type: Literal["delivered"] = "delivered"
    path: str
    branch: str
    commit: str
    pull_request: str | None = None
    by: str


Event = (
    StateChanged
    | Notice
    | Output
    | ThinkingStarted
    | ThinkingFinished
    | BriefReady
    | RethinkAsked
    | BriefEdited
    | Approved
    | PathStarted
    | PathFinished
    | StepStarted
    | StepFinished
    | CallStarted
    | CallFinished
    | PlanUpdated
    | MessageAdded
    | CheckStarted
    | CheckFinished
    | ProofProgressed
    | HealStarted
    | HealApplied
    | HealFinished
    | BaselineRetaken
    | PermissionAsked
    | PermissionAnswered
    | Applied
    | Undone
    | Delivered
)

EVENTS: TypeAdapter[Event] = TypeAdapter(
    Annotated[Event, Field(discriminator="type")], config=ConfigDict(defer_build=True)
)
