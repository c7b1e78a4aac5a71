"""The tools that `xyglue mcp` offers. Unless the user agrees, only a sandbox runs anything."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import wraps
from importlib.metadata import version
from typing import Annotated, Literal, ParamSpec, TypeVar

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from runs.events import Event
from runs.journal.reading import events_of, find_run
from runs.journal.thread import in_database
from runs.lifecycle import Status
from runs.models import Run
from runs.redaction import redactor_for
from runs.result import result_of, results_of
from runs.run_object import RunResult
from runs.runtime import Runtime
from runs.service import RunService
from xyglue.engine import Engine
from xyglue.mcp_server.answers import DiffPage, RunList, RunReport, report_of, summary_of
from xyglue_core.brief.model import Level, PathId
from xyglue_core.errors import XyglueError
from xyglue_core.hand_written import HandWritten
from xyglue_core.text import decode

P = ParamSpec("P")
T = TypeVar("T")

RunId = Annotated[str, Field(description="A run's id, or a unique prefix of it.")]
Wait = Annotated[
    float, Field(ge=0, le=600, description="The longest to wait for it to end or to need a person.")
]

APPROVER = "an MCP client"
# Many clients give up on a call after a minute.
_USUAL_WAIT = 50.0
_POLL_SECONDS = 0.1
_DIFF_CHARACTERS = 60_000
_INSTRUCTIONS = (
    "XYGLUE works out three different ways to reach a goal (a Brief), runs the approved one on a "
    "private copy of the project, and proves the result with checks. Ask for a Brief, follow the "
    "run, then read its diff. It also proves a change of your own by experiment: call prove before "
    "you say that your work is done. The project's own folder is never changed by these tools."
)


class McpSettings(HandWritten):
    """The [mcp] table of config.toml."""

    may_approve: bool = False


class _Tools:
    def __init__(self, engine: Engine, settings: McpSettings) -> None:
        self._engine, self._settings = engine, settings
        self._tasks: set[asyncio.Task[RunResult]] = set()

    async def request_brief(
        self,
        goal: Annotated[str, Field(description="What should be true in the end.")],
        folder: Annotated[
            str | None, Field(description="The project's absolute path. Omit for a new project.")
        ] = None,
        checks: Annotated[
            list[str] | None, Field(description="Shell commands that must pass at the end.")
        ] = None,
        protect: Annotated[
            list[str] | None, Field(description="Globs of files that no path may change.")
        ] = None,
        divergence: Level | None = None,
        wait_seconds: Wait = _USUAL_WAIT,
    ) -> RunReport:
        """Get a Brief for a goal: what is fixed, what is only habit, three paths, and checks.

        Nothing runs until a path is approved. If thinking outlasts the wait, call follow_run.
        """
        started = await self._engine.start(
            goal, folder=folder, checks=checks, protect=protect, divergence=divergence, mode="semi"
        )
        return await self.follow_run(started.id, 0, wait_seconds)

    async def prove(
        self,
        folder: Annotated[str, Field(description="The project's absolute path.")],
        ref: Annotated[str | None, Field(description="A branch or commit to prove.")] = None,
        base: Annotated[str | None, Field(description="What it is compared with.")] = None,
        diff: Annotated[str | None, Field(description="A diff's text, to prove that.")] = None,
        checks: Annotated[list[str] | None, Field(description="Commands that must pass.")] = None,
        protect: Annotated[list[str] | None, Field(description="Files not to change.")] = None,
        suite: Annotated[
            str | None, Field(description="The test command, or 'false'. By default it is found.")
        ] = None,
        goal: Annotated[
            str | None, Field(description="What it should do. XYGLUE's model writes blind checks.")
        ] = None,
        wait_seconds: Wait = _USUAL_WAIT,
    ) -> RunReport:
        """Show by experiment what a change fixes, adds and breaks: by default, uncommitted work.

        The tests run on fresh copies. `proof.grade` is verified, tested, unproven or broken. If it
        outlasts the wait, call follow_run.
        """
        created = await self._engine.create_proof(
            ref,
            folder=folder,
            base=base,
            diff=None if diff is None else diff.encode(errors="replace"),
            checks=checks,
            protect=protect,
            suite=suite,
            goal=goal,
            preapproved=self._settings.may_approve,
        )
        self._carry_on(created.id)
        return await self.follow_run(created.id, 0, wait_seconds)

    async def follow_run(
        self,
        run: RunId,
        after: Annotated[int, Field(ge=0, lt=2**31, description="The `last_event` you have.")] = 0,
        wait_seconds: Wait = 0,
    ) -> RunReport:
        """Say where a run stands and what has happened in it.

        With `wait_seconds`, wait until it ends, or has news since `after` and waits for a person.
        """
        deadline = time.monotonic() + wait_seconds
        events: list[Event] = []
        while True:
            result, news = await in_database(_news, run, events[-1].seq if events else after)
            events += news
            is_idle = result.status not in (Status.QUEUED, Status.RUNNING)
            if result.finished_at or (is_idle and events) or time.monotonic() >= deadline:
                break
            await asyncio.sleep(_POLL_SECONDS)
        waits = result.waiting_for and result.waiting_for.kind == "brief"
        brief = await self._engine.export(result, "markdown") if waits else None
        return report_of(result, brief, events, after, self._settings.may_approve)

    async def get_brief(self, run: RunId, format: Literal["markdown", "json"] = "markdown") -> str:
        """Read a run's Brief at any time. The JSON form has every step in full."""
        return await self._engine.export(run, format)

    async def get_diff(
        self,
        run: RunId,
        path: Annotated[PathId | None, Field(description="Default: the path that won.")] = None,
        offset: Annotated[int, Field(ge=0)] = 0,
    ) -> DiffPage:
        """Read a run's result as a unified diff, with secrets taken out. It is not applied."""
        result = await self._engine.result(run)
        patch = decode(await self._engine.diff(result, path))
        text = redactor_for(result.folder or "", self._engine.config).text(patch)
        end = offset + _DIFF_CHARACTERS
        headline = result.headline()
        if path and path != result.path_used:
            status = next(attempt.status for attempt in result.attempts if attempt.path == path)
            headline = f"This is path {path}, whose status is {status}. The run: {headline}"
        rest = end if end < len(text) else None
        return DiffPage(headline=headline, diff=text[offset:end], next_offset=rest)

    async def list_runs(self, limit: Annotated[int, Field(ge=1, le=100)] = 20) -> RunList:
        """List the newest runs."""
        newest = Run.objects.order_by("-created_at")[:limit]
        return RunList(runs=await in_database(lambda: [summary_of(r) for r in results_of(newest)]))

    async def approve_run(
        self,
        run: RunId,
        path: Annotated[PathId | None, Field(description="Default: the recommended one.")] = None,
        wait_seconds: Wait = _USUAL_WAIT,
    ) -> RunReport:
        """Approve a path of a waiting Brief, and run it on a private copy of the project."""
        service = RunService(APPROVER, Runtime(self._engine.config), may_leave_queued=True)
        approved = await in_database(service.approve, run, path)
        # A run that needs another program's tools stays queued for that program.
        if not approved.requires:
            self._carry_on(approved.id)
        return await self.follow_run(approved.id, approved.last_seq - 1, wait_seconds)

    def _carry_on(self, run_id: str) -> None:
        task = asyncio.create_task(self._engine.resume(run_id))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def build_server(engine: Engine, settings: McpSettings) -> MCPServer:
    """The database must be open."""
    server = MCPServer(
        "xyglue", instructions=_INSTRUCTIONS, version=version("xyglue"), log_level="WARNING"
    )
    tools = _Tools(engine, settings)
    only_adds = ToolAnnotations(read_only_hint=False, destructive_hint=False)
    server.add_tool(_explaining(tools.request_brief), annotations=only_adds)
    server.add_tool(_explaining(tools.prove), annotations=only_adds)
    only_reads = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    server.add_tool(_explaining(tools.follow_run), annotations=only_reads)
    server.add_tool(_explaining(tools.get_brief), annotations=only_reads, structured_output=False)
    server.add_tool(_explaining(tools.get_diff), annotations=only_reads)
    server.add_tool(_explaining(tools.list_runs), annotations=only_reads)
    if settings.may_approve:
        server.add_tool(_explaining(tools.approve_run))
    return server


def _news(reference: str, after: int) -> tuple[RunResult, list[Event]]:
    """The run, and exactly the events that led to its present status."""
    run = find_run(reference)
    events = events_of(run.pk, after, without=["output", "message_added"])
    return result_of(run), [event for event in events if event.seq <= run.last_seq]


def _explaining(tool: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
    """The SDK passes on the message of its own ToolError, and of nothing else."""

    @wraps(tool)
    async def explained(*args: P.args, **keywords: P.kwargs) -> T:
        try:
            return await tool(*args, **keywords)
        except XyglueError as error:
            raise ToolError(str(error)) from None

    return explained
