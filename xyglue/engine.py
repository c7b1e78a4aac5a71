"""The Python interface."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from runs.events import Event
from runs.journal.thread import in_database, on_own_connection
from runs.lifecycle import FINAL, Status
from runs.run_object import RunResult
from runs.runtime import Runtime
from thinking.goal import GivenGoal
from xyglue.arguments import (
    EvaluationKeywords,
    PathName,
    ProofKeywords,
    ReviewKeywords,
    RunKeywords,
    RunReference,
    TaskKeywords,
    as_brief,
    as_diff,
    id_of,
    refuse_unknown,
    revision_seen,
)
from xyglue.user import local_user
from xyglue_core.brief.files import ExportFormat
from xyglue_core.config import EngineConfig, load_config
from xyglue_core.errors import InputError, StateError
from xyglue_core.home import data_folder
from xyglue_core.mcp.config import McpConfig
from xyglue_core.models.selection import resolve_models
from xyglue_core.permissions import PermissionPolicy
from xyglue_core.proof.model import Proof
from xyglue_core.tools.base import Tool
from xyglue_core.trust.record import trust_of
from xyglue_site.startup import check_process, load_django, open_database

if TYPE_CHECKING:
    from runs.models import Run
    from runs.service import RunService
    from xyglue_core.evaluation.model import Evaluation, Task

T = TypeVar("T")

_POLL_SECONDS = 0.025


def _ignore(text: str) -> None: ...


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
        self._runtime = Runtime(config, policy=policy)
        if mcp_config is not None:
            self._runtime.use_servers(mcp_config)
        self._background: dict[str, asyncio.Task[RunResult]] = {}
        self._continuing: Counter[str] = Counter()

    @property
    def config(self) -> EngineConfig:
        return self._runtime.config

    @property
    def stats(self) -> dict[str, Any]:
        """Counts under `ground`, `templates` and `patterns`, for every process's runs."""
        # Django refuses to query from a thread that has an event loop running.
        with ThreadPoolExecutor(max_workers=1) as thread:
            return thread.submit(lambda: on_own_connection(self._service.stats)).result()

    def register_tool(self, tool: Tool) -> None:
        """Offer a tool to the model, and let Brief files name it."""
        self._runtime.toolbox.register(tool)

    async def run(self, goal: GivenGoal, **options: Unpack[RunKeywords]) -> RunResult:
        """Think, and in `auto` mode run. Returns when the run ends or waits for a person.

        `goal` is a text, a GitHub issue's URL, or the `Path` of a file that holds either.
        """
        return await self._advance((await self._on_own_thread(_starting(goal, options))).pk)

    async def create(self, goal: GivenGoal, **options: Unpack[RunKeywords]) -> RunResult:
        """Check the input and store a queued run. `resume` carries it on."""
        return await self._on_own_thread(_as_result(_starting(goal, options)))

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
        refuse_unknown(options, ProofKeywords.__optional_keys__, "A proof")
        given = {"folder": ".", **options, **as_diff(options.get("diff"))}
        return await self._on_own_thread(
            _as_result(lambda service: service.prove(ref=ref, **given))
        )

    async def find_tasks(
        self, *, on_progress: Callable[[str], None] = _ignore, **options: Unpack[TaskKeywords]
    ) -> "list[Task]":
        """The newest commits whose tests fail on the parent and pass on the commit."""
        from runs.evaluation import actions

        refuse_unknown(options, TaskKeywords.__optional_keys__, "A search for tasks")
        return await actions.list_tasks(self.config, on_progress, **options)

    async def plan_evaluation(
        self,
        earlier: "Evaluation | str | None" = None,
        *,
        on_progress: Callable[[str], None] = _ignore,
        **options: Unpack[EvaluationKeywords],
    ) -> "Evaluation":
        """Find the tasks of an evaluation, and so its `max_cost_usd`. This spends nothing.

        It returns the `earlier` one, or an unfinished one with the same terms, as it stands.
        """
        from runs.evaluation import actions

        refuse_unknown(options, EvaluationKeywords.__optional_keys__, "An evaluation")
        if earlier is None:
            earlier = await asyncio.to_thread(actions.begin, self.config, **options)
        elif options:
            raise InputError("An earlier evaluation keeps its own terms, so it takes no others.")
        reference = earlier if isinstance(earlier, str) else earlier.id
        return await actions.plan(reference, self.config.api_key, on_progress)

    async def evaluate(
        self, planned: "Evaluation | str", *, on_progress: Callable[[str], None] = _ignore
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
        manner: dict[str, Any] = {"revision": revision_seen(result), **choices}
        return await self._continue(
            result, lambda service, run: service.approve(run, path, **manner)
        )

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
            "revision": revision_seen(result),
            "remark": remark,
            "kinds": kinds,
            "model": model,
        }
        wishes["take_back"] = [take_back] if isinstance(take_back, str) else list(take_back)
        return await self._continue(result, lambda service, run: service.rethink(run, **wishes))

    async def restore(self, result: RunReference, revision: int) -> RunResult:
        """Go back to an earlier revision of a waiting Brief. That makes a new one."""
        return await self._on_database_thread(
            _as_result(
                lambda service: service.restore(
                    id_of(result), to=revision, revision=revision_seen(result)
                )
            )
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
        parts = {
            "revision": revision_seen(result),
            "paths": paths,
            "checks": checks,
            "protect": protect,
        }
        return await self._on_database_thread(
            _as_result(lambda service: service.edit(id_of(result), **parts))
        )

    async def reject(self, result: RunReference, reason: str = "") -> RunResult:
        """End a run whose Brief is not wanted."""
        return await self._on_database_thread(
            _as_result(
                lambda service: service.reject(
                    id_of(result), revision=revision_seen(result), reason=reason
                )
            )
        )

    async def delete(self, result: RunReference, *, force: bool = False) -> None:
        """Delete a run that has ended. One whose result was never applied needs `force`."""
        await self._on_own_thread(lambda service: service.delete(id_of(result), force=force))

    async def answer(self, result: RunReference, decision: str, reason: str = "") -> RunResult:
        """Answer a permission question with "allow", "allow-all" or "deny", and go on."""
        asked = result.waiting_for if isinstance(result, RunResult) else None
        question = asked.id if asked and asked.kind == "permission" else None
        return await self._continue(
            result,
            lambda service, run: service.answer(run, decision, question=question, reason=reason),
        )

    async def resume(self, result: RunReference) -> RunResult:
        """Carry on a run that was interrupted, or paused for its model provider."""
        return await self._continue(result, lambda service, run: service.resume(run))

    async def cancel(self, result: RunReference) -> RunResult:
        """Stop a run, in whichever process it is, and wait for its commands to die."""
        return await self._on_own_thread(_as_result(lambda service: service.cancel(id_of(result))))

    async def result(self, result: RunReference) -> RunResult:
        """The run as it stands now."""
        return await self._on_database_thread(lambda service: service.result(id_of(result)))

    async def search(self, text: str, limit: int = 50) -> list[RunResult]:
        """The runs whose goal, Brief, errors or transcript hold every word. Any text will do."""
        return await self._on_own_thread(lambda service: service.search(str(text), limit))

    async def wait(self, result: RunReference) -> RunResult:
        """Wait for the run to end while a person acts on it, say from the dashboard.

        A run that needs this program's tools is carried on here.
        """
        result = await self.result(result)
        while (now := await self._advance_if_ours(result)).state not in FINAL:
            await asyncio.sleep(_POLL_SECONDS * 8)
        return now

    async def events(self, result: RunReference, after: int = 0) -> AsyncIterator[Event]:
        """The run's events numbered above `after`, live, until it ends or waits for a person."""
        reference, service = id_of(result), await self._on_database_thread(lambda service: service)
        while True:
            before = set(self._continuing)
            run_id, status, events = await in_database(service.events_after, reference, after)
            reference = run_id
            for event in events:
                yield event
                after = event.seq
            if not events:
                is_continuing = any(
                    run_id.startswith(name) for name in {*before, *self._continuing}
                )
                if status not in (Status.QUEUED, Status.RUNNING) and not is_continuing:
                    return
                await asyncio.sleep(_POLL_SECONDS)

    async def diff(self, result: RunReference, path: str | None = None) -> bytes:
        """The patch of the winning path, or of `path`."""
        return await self._on_own_thread(lambda service: service.diff(id_of(result), path))

    async def export(self, result: RunReference, format: ExportFormat = "yaml") -> str:
        """The run's Brief, as the text of a Brief file ("yaml" or "json") or as "markdown"."""
        return await self._on_database_thread(lambda service: service.export(id_of(result), format))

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
        return await self._on_own_thread(
            _as_result(
                lambda service: service.apply(id_of(result), path=path, force=force, **where)
            )
        )

    async def amend(self, result: RunReference, **review: Unpack[ReviewKeywords]) -> RunResult:
        """Send a diff back with comments, or without some of it. A new run proves the whole."""
        return await self._advance((await self.create_amendment(result, **review)).id)

    async def create_amendment(
        self, result: RunReference, **review: Unpack[ReviewKeywords]
    ) -> RunResult:
        """Check the review and store its follow-up as a queued run. `resume` carries it on."""
        refuse_unknown(review, ReviewKeywords.__optional_keys__, "An amendment")
        return await self._on_own_thread(
            _as_result(lambda service: service.amend(id_of(result), **review))
        )

    async def undo(self, result: RunReference) -> RunResult:
        """Take the last apply back, keeping the edits made since."""
        return await self._on_own_thread(_as_result(lambda service: service.undo(id_of(result))))

    async def trust(self, folder: PathName, *, revoke: bool = False) -> list[str]:
        """Let runs use the folder's playbooks and MCP servers as they are now; the files."""
        record = trust_of(data_folder(), folder)
        return await asyncio.to_thread(record.revoke if revoke else record.grant)

    async def _continue(
        self, result: RunReference, act: "Callable[[RunService, str], Run]"
    ) -> RunResult:
        """Act on a run that waits, and then carry it on."""
        reference = id_of(result)
        self._continuing[reference] += 1
        try:
            run = await self._on_database_thread(lambda service: act(service, reference))
            return await self._advance(run.pk)
        finally:
            self._continuing -= Counter([reference])

    async def _advance(self, run_id: str) -> RunResult:
        await self._service.advance(run_id)
        return await self.result(run_id)

    async def _advance_if_ours(self, result: RunReference) -> RunResult:
        now = await self.result(result)
        if await self._on_database_thread(lambda service: service.is_left_to_us(now.id)):
            return await self._advance(now.id)
        return now

    async def _on_database_thread(self, work: "Callable[[RunService], T]") -> T:
        return await in_database(lambda: work(self._service))

    async def _on_own_thread(self, work: "Callable[[RunService], T]") -> T:
        """For work on files, which must not hold up the journal's thread."""
        service = await self._on_database_thread(lambda service: service)
        return await asyncio.to_thread(on_own_connection, work, service)

    @cached_property
    def _service(self) -> "RunService":
        load_django()
        open_database()
        # Django has to be set up before anything that defines a table is imported.
        from runs.service import RunService

        return RunService(local_user(), self._runtime)


def _starting(goal: GivenGoal, options: RunKeywords) -> "Callable[[RunService], Run]":
    refuse_unknown(options, RunKeywords.__optional_keys__, "A run")
    given = {**options, "brief": as_brief(options.get("brief"))}
    if (earlier := options.get("follows")) is not None:
        given["follows"] = id_of(earlier)
    return lambda service: service.start(goal, **given)


def _as_result(act: "Callable[[RunService], Run]") -> "Callable[[RunService], RunResult]":
    return lambda service: service.result(act(service))
