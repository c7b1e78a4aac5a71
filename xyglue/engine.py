"""The Python interface."""

import asyncio
import os
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar, Unpack

from runs.events import Event
from runs.host import Host
from runs.journal.thread import in_database
from runs.lifecycle import FINAL, Status
from runs.run_object import RunResult
from thinking.goal import GivenGoal
from xyglue_core.brief.files import ExportFormat, brief_from_data, read_brief
from xyglue_core.brief.model import Brief, Check
from xyglue_core.config import EngineConfig, load_config
from xyglue_core.errors import InputError, StateError, did_you_mean
from xyglue_core.home import data_folder
from xyglue_core.limits import MAX_DIFF_BYTES
from xyglue_core.mcp.config import McpConfig
from xyglue_core.models.registry import resolve_models
from xyglue_core.permissions import PermissionPolicy
from xyglue_core.proof.model import Proof
from xyglue_core.tools.base import Tool
from xyglue_core.trust import trust_of
from xyglue_site.startup import check_process, load_django, open_database

if TYPE_CHECKING:
    from xyglue.desk import Desk
    from xyglue_core.evaluation.model import Evaluation, Task

T = TypeVar("T")
RunReference = RunResult | str
PathName = str | os.PathLike[str]

_POLL_SECONDS = 0.025


class RunKeywords(TypedDict, total=False):
    folder: PathName | None
    checks: Sequence[str | Mapping[str, Any] | Check] | None
    protect: Sequence[str] | None
    suite: str | Literal[False] | None
    brief: PathName | Mapping[str, Any] | Brief | None
    path: str | None
    tools: Sequence[str] | None
    allow: Sequence[str] | None
    compare: bool
    workers: Mapping[str, str | Sequence[str]] | None
    follows: RunReference | None
    follows_path: str | None
    mcp_config: McpConfig | None
    # These override the engine's settings for one run.
    mode: str | None
    divergence: str | None
    learning: str | None
    model: str | Sequence[str] | None
    max_turns: int | None
    budget: float | None


class ProofKeywords(TypedDict, total=False):
    base: str | None
    # A diff's bytes or text, or the path of its file.
    diff: bytes | PathName | None
    folder: PathName
    checks: Sequence[str | Mapping[str, Any] | Check] | None
    protect: Sequence[str] | None
    suite: str | Literal[False] | None
    # What the change should do. A model writes checks for it from the old code alone.
    goal: GivenGoal | None
    model: str | Sequence[str] | None
    title: str
    # False for another agent's request, whose commands then meet the policy as a model's do.
    vouched: bool


class ReviewKeywords(TypedDict, total=False):
    # Each has its `text`, and may have a `file`, a `line` and a `side` ("new" or "old").
    comments: Sequence[Mapping[str, Any]]
    # Each is FILE, or FILE:LINE for the hunk that holds that line.
    drop: Sequence[str]
    path: str | None
    model: str | Sequence[str] | None


class TaskKeywords(TypedDict, total=False):
    folder: PathName
    limit: int
    suite: str | None
    keep: Sequence[str]


class EvaluationKeywords(TaskKeywords, total=False):
    models: Sequence[str] | None
    strategies: Sequence[str] | None
    # For each run.
    budget: float | None
    max_turns: int | None
    allow_no_sandbox: bool
    fresh: bool


def _unheard(text: str) -> None: ...


class Engine:
    """Thinks, runs and applies, on the database that the dashboard and the CLI share.

    `settings` are the fields of EngineConfig. A run is named by its result, its id, a unique
    prefix or "last". Cancelling a call stops the run's commands and leaves it resumable.
    """

    def __init__(
        self,
        api_key: str | None = None,
        *,
        config: EngineConfig | None = None,
        policy: PermissionPolicy | None = None,
        mcp_config: McpConfig | None = None,
        **settings: Any,
    ) -> None:
        check_process()
        config = (config or load_config(data_folder())).changed(api_key=api_key, **settings)
        resolve_models(config.model, api_key=config.api_key)
        self._host = Host(config, policy=policy)
        if mcp_config is not None:
            self._host.use_servers(mcp_config)
        self._background: dict[str, asyncio.Task[RunResult]] = {}
        self._steering: Counter[str] = Counter()

    @property
    def config(self) -> EngineConfig:
        return self._host.config

    @property
    def stats(self) -> dict[str, Any]:
        """Counts under `ground`, `templates` and `patterns`, for every process's runs."""
        # Django refuses to query from a thread that has an event loop running.
        with ThreadPoolExecutor(max_workers=1) as thread:
            return thread.submit(lambda: self._desk.on_own_connection(lambda d: d.stats())).result()

    def register_tool(self, tool: Tool) -> None:
        """Offer a tool to the model, and let Brief files name it."""
        self._host.toolbox.register(tool)

    async def run(self, goal: GivenGoal, **options: Unpack[RunKeywords]) -> RunResult:
        """Think, and in `auto` mode run. Returns when the run ends or waits for a person.

        `goal` is a text, a GitHub issue's URL, or the `Path` of a file that holds either.
        """
        created = await self.create(goal, **options)
        return await self._advance(created.id)

    async def create(self, goal: GivenGoal, **options: Unpack[RunKeywords]) -> RunResult:
        """Check the input and store a queued run. `resume` carries it on."""
        _refuse_unknown(options, RunKeywords.__optional_keys__, "A run")
        given = {**options, "brief": _as_brief(options.get("brief"))}
        if (earlier := options.get("follows")) is not None:
            given["follows"] = _id_of(earlier)
        return await self._slowly(lambda desk: desk.start(goal, **given))

    async def start(self, goal: GivenGoal, **options: Unpack[RunKeywords]) -> RunResult:
        """Like `run`, but returns at once; follow the run with `events`, then `result`."""
        created = await self.create(goal, **options)
        task = self._background[created.id] = asyncio.create_task(self._advance(created.id))
        task.add_done_callback(lambda _: self._background.pop(created.id))
        return created

    async def prove(self, ref: str | None = None, **options: Unpack[ProofKeywords]) -> Proof:
        """Judge a change by experiment: the uncommitted work, the branch `ref`, or a `diff`.

        The folder (by default the current one) is only read. Raises InputError for bad input.
        """
        result = await self._advance((await self.create_proof(ref, **options)).id)
        if result.proof is None:
            raise StateError(f"Proof {result.id[:8]} has no grade. {result.headline()}")
        return result.proof

    async def create_proof(
        self, ref: str | None = None, **options: Unpack[ProofKeywords]
    ) -> RunResult:
        """Capture the change and store its proof as a queued run. `resume` carries it on."""
        _refuse_unknown(options, ProofKeywords.__optional_keys__, "A proof")
        given = {"folder": ".", **options, **_as_diff(options.get("diff"))}
        return await self._slowly(lambda desk: desk.start_proof(ref=ref, **given))

    async def find_tasks(
        self, *, on_progress: Callable[[str], None] = _unheard, **options: Unpack[TaskKeywords]
    ) -> "list[Task]":
        """The newest commits whose tests fail on the parent and pass on the commit."""
        from runs.evaluation import actions

        _refuse_unknown(options, TaskKeywords.__optional_keys__, "A search for tasks")
        return await actions.list_tasks(self.config, on_progress, **options)

    async def plan_evaluation(
        self,
        earlier: "Evaluation | str | None" = None,
        *,
        on_progress: Callable[[str], None] = _unheard,
        **options: Unpack[EvaluationKeywords],
    ) -> "Evaluation":
        """Find the tasks of an evaluation, and so its `max_cost_usd`. This spends nothing.

        It returns the `earlier` one, or an unfinished one with the same terms, as it stands.
        """
        from runs.evaluation import actions

        _refuse_unknown(options, EvaluationKeywords.__optional_keys__, "An evaluation")
        if earlier is None:
            earlier = await asyncio.to_thread(actions.begin, self.config, **options)
        elif options:
            raise InputError("An earlier evaluation keeps its own terms, so it takes no others.")
        reference = earlier if isinstance(earlier, str) else earlier.id
        return await actions.plan(reference, self.config.api_key, on_progress)

    async def evaluate(
        self, planned: "Evaluation | str", *, on_progress: Callable[[str], None] = _unheard
    ) -> "Evaluation":
        """Do the runs that a planned evaluation still lacks, each in a process of its own.

        They get this engine's settings and key, but not its tools, policy or MCP servers.
        """
        from runs.evaluation import actions

        reference = planned if isinstance(planned, str) else planned.id
        return await actions.carry_on(reference, self.config.api_key, on_progress)

    async def approve(
        self,
        result: RunReference,
        path: str | None = None,
        *,
        fall_through: bool = True,
        compare: bool | None = None,
        workers: Mapping[str, str | Sequence[str]] | None = None,
    ) -> RunResult:
        """Run `path` (by default the recommended one), or with `compare` every path at once.

        `workers` gives paths a model or an installed agent of their own: `{"A": "acp:claude"}`.
        """
        choices = {"fall_through": fall_through, "compare": compare, "workers": workers}
        manner = {"revision": _seen(result), **choices}
        return await self._steer(result, lambda desk, run: desk.approve(run, path, **manner))

    async def rethink(
        self,
        result: RunReference,
        remark: str = "",
        *,
        take_back: str | Sequence[str] = (),
        kinds: Mapping[str, str] | None = None,
        model: str | None = None,
    ) -> RunResult:
        """Think afresh, with no template. `kinds` makes constraints "physics" or "habit"."""
        wishes: dict[str, Any] = {
            "revision": _seen(result),
            "remark": remark,
            "kinds": kinds,
            "model": model,
        }
        wishes["take_back"] = [take_back] if isinstance(take_back, str) else list(take_back)
        return await self._steer(result, lambda desk, run: desk.rethink(run, **wishes))

    async def restore(self, result: RunReference, revision: int) -> RunResult:
        """Go back to an earlier revision of a waiting Brief. That makes a new one."""
        return await self._quickly(
            lambda desk: desk.restore(_id_of(result), revision, _seen(result))
        )

    async def edit(
        self,
        result: RunReference,
        *,
        paths: Sequence[Mapping[str, Any]] | None = None,
        checks: Sequence[Mapping[str, Any]] | None = None,
        protect: Sequence[str] | None = None,
    ) -> RunResult:
        """Replace these parts of a waiting Brief, given in the form of a Brief file."""
        parts = {"revision": _seen(result), "paths": paths, "checks": checks, "protect": protect}
        return await self._quickly(lambda desk: desk.edit(_id_of(result), **parts))

    async def reject(self, result: RunReference, reason: str = "") -> RunResult:
        """End a run whose Brief is not wanted."""
        return await self._quickly(lambda desk: desk.reject(_id_of(result), _seen(result), reason))

    async def delete(self, result: RunReference, *, force: bool = False) -> None:
        """Delete a run that has ended. One whose result was never applied needs `force`."""
        await self._slowly(lambda desk: desk.delete(_id_of(result), force))

    async def answer(self, result: RunReference, decision: str, reason: str = "") -> RunResult:
        """Answer a permission question with "allow", "allow-all" or "deny", and go on."""
        asked = result.waiting_for if isinstance(result, RunResult) else None
        question = asked.id if asked and asked.kind == "permission" else None
        return await self._steer(
            result, lambda desk, run: desk.answer(run, decision, question, reason)
        )

    async def resume(self, result: RunReference) -> RunResult:
        """Carry on a run that was interrupted, or paused for its model provider."""
        return await self._steer(result, lambda desk, run: desk.resume(run))

    async def cancel(self, result: RunReference) -> RunResult:
        """Stop a run, in whichever process it is, and wait for its commands to die."""
        return await self._slowly(lambda desk: desk.cancel(_id_of(result)))

    async def result(self, result: RunReference) -> RunResult:
        """The run as it stands now."""
        return await self._quickly(lambda desk: desk.result(_id_of(result)))

    async def search(self, text: str, limit: int = 50) -> list[RunResult]:
        """The runs whose goal, Brief, errors or transcript hold every word. Any text will do."""
        return await self._slowly(lambda desk: desk.search(str(text), limit))

    async def wait(self, result: RunReference) -> RunResult:
        """Wait for the run to end while a person steers it, say from the dashboard.

        A run that needs this program's tools is carried on here.
        """
        result = await self.result(result)
        while (now := await self._advance_if_ours(result)).state not in FINAL:
            await asyncio.sleep(_POLL_SECONDS * 8)
        return now

    async def events(self, result: RunReference, after: int = 0) -> AsyncIterator[Event]:
        """The run's events numbered above `after`, live, until it ends or waits for a person."""
        reference, desk = _id_of(result), await self._quickly(lambda desk: desk)
        while True:
            was_steered = set(self._steering)
            run_id, status, events = await in_database(desk.news, reference, after)
            reference = run_id
            for event in events:
                yield event
                after = event.seq
            if not events:
                steered = any(run_id.startswith(name) for name in {*was_steered, *self._steering})
                if status not in (Status.QUEUED, Status.RUNNING) and not steered:
                    return
                await asyncio.sleep(_POLL_SECONDS)

    async def diff(self, result: RunReference, path: str | None = None) -> bytes:
        """The patch of the winning path, or of `path`."""
        return await self._slowly(lambda desk: desk.diff(_id_of(result), path))

    async def export(self, result: RunReference, format: ExportFormat = "yaml") -> str:
        """The run's Brief, as the text of a Brief file ("yaml" or "json") or as "markdown"."""
        return await self._quickly(lambda desk: desk.export(_id_of(result), format))

    async def apply(
        self,
        result: RunReference,
        to: PathName | None = None,
        *,
        path: str | None = None,
        branch: str | bool | None = None,
        pull_request: bool = False,
        message: str | None = None,
        force: bool = False,
    ) -> RunResult:
        """Merge the result into `to` (by default the run's folder): all of it, or nothing.

        With `branch` (a name, or True) it is committed there instead, and with `pull_request`
        that is pushed and opened or updated; the result's `delivery` says how.
        Raises ConflictError naming the files, and StateError for a failed path without `force`.
        """
        where = {"to": to, "branch": branch, "pull_request": pull_request, "message": message}
        return await self._slowly(
            lambda desk: desk.apply(_id_of(result), path=path, force=force, **where)
        )

    async def amend(self, result: RunReference, **review: Unpack[ReviewKeywords]) -> RunResult:
        """Send a diff back with comments, or without some of it. A new run proves the whole."""
        return await self._advance((await self.create_amendment(result, **review)).id)

    async def create_amendment(
        self, result: RunReference, **review: Unpack[ReviewKeywords]
    ) -> RunResult:
        """Check the review and store its follow-up as a queued run. `resume` carries it on."""
        _refuse_unknown(review, ReviewKeywords.__optional_keys__, "An amendment")
        return await self._slowly(lambda desk: desk.amend(_id_of(result), **review))

    async def undo(self, result: RunReference) -> RunResult:
        """Take the last apply back, keeping the edits made since."""
        return await self._slowly(lambda desk: desk.undo(_id_of(result)))

    async def trust(self, folder: PathName, *, revoke: bool = False) -> list[str]:
        """Let runs use the folder's playbooks and MCP servers as they are now; the files."""
        record = trust_of(data_folder(), folder)
        return await asyncio.to_thread(record.revoke if revoke else record.grant)

    async def _steer(self, result: RunReference, act: Callable[["Desk", str], str]) -> RunResult:
        reference = _id_of(result)
        self._steering[reference] += 1
        try:
            return await self._advance(await self._quickly(lambda desk: act(desk, reference)))
        finally:
            self._steering -= Counter([reference])

    async def _advance(self, run_id: str) -> RunResult:
        await self._desk.advance(run_id)
        return await self.result(run_id)

    async def _advance_if_ours(self, result: RunReference) -> RunResult:
        now = await self.result(result)
        if await self._quickly(lambda desk: desk.is_left_to_us(now.id)):
            return await self._advance(now.id)
        return now

    async def _quickly(self, work: Callable[["Desk"], T]) -> T:
        return await in_database(lambda: work(self._desk))

    async def _slowly(self, work: Callable[["Desk"], T]) -> T:
        """For work on files, which must not hold up the journal's thread."""
        desk = await self._quickly(lambda desk: desk)
        return await asyncio.to_thread(desk.on_own_connection, work)

    @cached_property
    def _desk(self) -> "Desk":
        load_django()
        open_database()
        # Django has to be set up before anything that defines a table is imported.
        from xyglue.desk import Desk

        return Desk(self._host)


def _refuse_unknown(options: Mapping[str, Any], known: frozenset[str], taker: str) -> None:
    for name in options.keys() - known:
        raise InputError(f"{taker} takes no keyword '{name}'.{did_you_mean(name, sorted(known))}")


def _as_diff(given: bytes | PathName | None) -> dict[str, Any]:
    if given is None or isinstance(given, bytes):
        return {}
    if isinstance(given, str) and "\n" in given:
        return {"diff": given.encode(errors="surrogateescape")}
    try:
        with Path(given).expanduser().open("rb") as file:
            return {"diff": file.read(MAX_DIFF_BYTES + 1), "diff_name": Path(given).name}
    except (OSError, ValueError, TypeError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"The diff {str(given)!r:.200} cannot be read: {reason}.") from None


def _id_of(result: RunReference) -> str:
    return result.id if isinstance(result, RunResult) else str(result)


def _seen(result: RunReference) -> int | None:
    """A result stands for the revision of the Brief that it holds; an id, for the latest."""
    return (result.brief.revision or None) if isinstance(result, RunResult) else None


def _as_brief(given: PathName | Mapping[str, Any] | Brief | None) -> Brief | None:
    if given is None:
        return None
    if isinstance(given, Brief):
        return brief_from_data(given.model_dump(mode="json"))
    if isinstance(given, Mapping):
        return brief_from_data(given)
    if isinstance(given, str | os.PathLike):
        return read_brief(Path(given))
    raise InputError(f"brief should be a file's path or a dict, not {type(given).__name__}.")
