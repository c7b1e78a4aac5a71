"""What the API takes and gives. Values are judged by the actions, as they are for the SDK."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from runs.doctor import Finding
from runs.events import Event
from runs.run_object import RunResult
from xyglue_core.delivery.model import Comment
from xyglue_core.workspace.changes import FileChange

_WORKERS = "By path letter: provider:model or acp:NAME. Default: the run's model."
_SUITE = "The command that runs the project's tests, or false. By default it is found."


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewRun(RequestBody):
    goal: str
    folder: str | None = Field(None, description="On the server's machine. Default: an empty one.")
    checks: list[str | dict[str, Any]] | None = Field(
        None, description="Shell commands, or checks in the form of a Brief file."
    )
    protect: list[str] | None = None
    suite: str | Literal[False] | None = Field(None, description=_SUITE)
    brief: dict[str, Any] | None = Field(None, description="A Brief file's content, never a path.")
    mode: str | None = Field(None, examples=["semi", "auto"])
    divergence: str | None = Field(None, examples=["medium", "low", "high"])
    learning: str | None = Field(None, examples=["supervised", "auto"])
    path: str | None = Field(None, examples=["A", "B", "C"])
    tools: list[str] | None = None
    allow: list[str] | None = None
    compare: bool = Field(False, description="Run every path at once.")
    workers: dict[str, str] | None = Field(None, description=_WORKERS)
    follows: str | None = Field(None, description="A run whose result is the start.")
    follows_path: str | None = Field(None, description="Default: the one applied, else the best.")


class NewProof(RequestBody):
    """With no `ref` or `diff`, the folder's uncommitted work."""

    folder: str = Field(description="On the server's machine. It is only read.")
    ref: str | None = Field(None, description="A branch, tag or commit.")
    base: str | None = Field(None, description="Default: HEAD, or for `ref` the default branch.")
    diff: str | None = Field(None, description="A diff's text, never a path.")
    checks: list[str | dict[str, Any]] | None = None
    protect: list[str] | None = None
    suite: str | Literal[False] | None = Field(None, description=_SUITE)
    goal: str | None = Field(None, description="What it should do. A model writes checks, blind.")


class OfARevision(RequestBody):
    revision: int | None = Field(None, description="Refused if the Brief has changed since.")


class Approval(OfARevision):
    path: str | None = Field(None, description="Default: the recommended path.")
    fall_through: bool = Field(True, description="Try the later paths if this one fails.")
    compare: bool | None = Field(None, description="Run every path at once. It takes no `path`.")
    workers: dict[str, str] | None = Field(None, description=_WORKERS)


class Rethink(OfARevision):
    remark: str = Field("", description="It joins the goal, for every later revision.")
    take_back: list[str] = Field([], description="Earlier remarks, which then leave the goal.")
    kinds: dict[str, Literal["physics", "habit"]] = Field({}, description="By constraint name.")
    model: str | None = Field(None, description="provider:model, in failover order.")


class Restoration(OfARevision):
    to: int = Field(ge=1, lt=2**31, description="The earlier revision.")


class Rejection(OfARevision):
    reason: str = ""


class BriefEdit(OfARevision):
    """Each part that is given replaces the Brief's own. They have the form of a Brief file."""

    checks: list[dict[str, Any]] | None = None
    paths: list[dict[str, Any]] | None = None
    protect: list[str] | None = None


class ModelChoice(RequestBody):
    model: str = Field(description="provider:model, in failover order.")


class PermissionAnswer(RequestBody):
    id: str = Field(description="The `id` of `waiting_for`.")
    decision: str = Field(examples=["allow", "allow-all", "deny"])
    reason: str = ""


class Destination(RequestBody):
    to: str | None = Field(None, description="Default: the run's folder.")
    path: str | None = None
    branch: str | bool = Field(False, description="Commit it on a new branch: a name, or true.")
    pull_request: bool = Field(False, description="Push that, and open or update one with gh.")
    message: str | None = Field(None, description="The commit's. Default: from the goal.")
    force: bool = Field(False, description="Take a path that failed.")


class Amendment(RequestBody):
    comments: list[Comment] = []
    drop: list[str] = Field([], description="FILE, or FILE:LINE for the hunk with that new line.")
    path: str | None = Field(None, description="Default: the one taken, else the one that won.")


class RunList(BaseModel):
    items: list[RunResult]
    count: int


class ChangeList(BaseModel):
    items: list[FileChange]


class OtherWaiting(BaseModel):
    title: str
    note: str
    badge: str
    url: str = Field(description="Its page.")


class Waiting(BaseModel):
    runs: list[str] = Field(description="Their ids.")
    patterns: list[str] = Field(description="Their keys.")
    templates: list[int] = Field(description="Their ids.")
    others: list[OtherWaiting] = Field(description="Such as a schedule's result.")


class Settings(BaseModel):
    findings: list[Finding]
    defaults: dict[str, Any] = Field(description="By their names in config.toml.")


class EventList(BaseModel):
    items: list[Annotated[Event, Field(discriminator="type")]]
    after: int = Field(description="Send this as `after` to get what follows.")
    more: bool
