"""What pages, the API, the CLI, the SDK, the MCP server and the assistant do to runs."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from django.db import transaction

from runs.actions import control, results, revising
from runs.actions.amending import amend
from runs.actions.housekeeping import delete_run, is_time_to_prune, prune_by_size
from runs.actions.proving import start_proof
from runs.actions.rethinking import rethink
from runs.actions.starting import start_run
from runs.events import Event
from runs.journal.lease import status_of
from runs.journal.reading import events_of, find_run
from runs.journal.thread import on_own_connection
from runs.learning.stats import all_stats
from runs.lifecycle import Status
from runs.models import Run
from runs.requirements import require_capable
from runs.result import result_of, results_of
from runs.run_object import RunResult
from runs.runner.advance import advance
from runs.runtime import Runtime
from runs.search.query import search
from runs.worker import enqueue, server_runtime
from thinking.goal import GivenGoal, goal_from
from xyglue_apps.learning.library.storage import users_checks
from xyglue_apps.learning.models import Template
from xyglue_core.brief.files import ExportFormat
from xyglue_core.errors import XyglueError

# A run, its id, a unique prefix of that, or "last".
Reference = Run | str

_EVENTS_AT_ONCE = 500


class RunService:
    """Acts on runs in the name of `by`. The keywords of each method are those of its action.

    A run that has work to do afterwards goes to the server's worker. With a `runtime` of its own,
    the caller carries it on by `advance`, and is refused a run that needs what that runtime lacks,
    unless it `may_leave_queued` such a run for the program that started it.
    """

    def __init__(
        self, by: str, runtime: Runtime | None = None, *, may_leave_queued: bool = False
    ) -> None:
        self._by, self._own_runtime, self._may_leave_queued = by, runtime, may_leave_queued
        self._for_server = runtime is None

    def start(self, goal: GivenGoal, **options: Any) -> Run:
        return self._queue(partial(start_run, self._runtime(), goal_from(goal), **options))

    def start_template(self, template: Template, folder: str | None = None) -> Run:
        """Stops at the Brief: by default, in the folder where the template last worked."""
        return self.start(
            template.goal,
            folder=(template.folder if folder is None else folder).strip() or None,
            checks=users_checks(template),
            path=template.path,
            mode="semi",
        )

    def prove(self, goal: GivenGoal | None = None, **given: Any) -> Run:
        goal = None if goal is None else goal_from(goal)
        return self._queue(partial(start_proof, self._runtime(), goal=goal, **given))

    def amend(self, run: Reference, **review: Any) -> Run:
        return self._queue(partial(amend, self._runtime(), _found(run), **review))

    def approve(self, run: Reference, path: str | None = None, **manner: Any) -> Run:
        return self._queue_again(partial(control.approve, _found(run).pk, path, **manner))

    def rethink(self, run: Reference, **wishes: Any) -> Run:
        return self._queue_again(partial(rethink, _found(run).pk, **wishes))

    def answer(self, run: Reference, decision: str, **details: Any) -> Run:
        return self._queue_again(partial(control.answer, _found(run).pk, decision, **details))

    def resume(self, run: Reference) -> Run:
        return self._queue(partial(control.resume, _found(run).pk, self._runtime()))

    def edit(self, run: Reference, **parts: Any) -> Run:
        return revising.edit_brief(_found(run).pk, self._runtime(), by=self._by, **parts)

    def restore(self, run: Reference, *, to: int, revision: int | None) -> Run:
        return revising.restore_brief(
            _found(run).pk, self._runtime(), to=to, revision=revision, by=self._by
        )

    def choose_model(self, run: Reference, model: str, *, revision: int | None = None) -> Run:
        return revising.choose_model(_found(run).pk, model, by=self._by, revision=revision)

    def reject(self, run: Reference, *, revision: int | None = None, reason: str = "") -> Run:
        return control.reject(_found(run).pk, by=self._by, revision=revision, reason=reason)

    def cancel(self, run: Reference) -> Run:
        return control.cancel(_found(run).pk, by=self._by)

    def apply(self, run: Reference, **choices: Any) -> Run:
        from runs.actions.delivering import take

        take(run := _found(run), by=self._by, **choices)
        return run

    def undo(self, run: Reference) -> Run:
        results.undo_result(run := _found(run), by=self._by)
        return run

    def delete(self, run: Reference, *, force: bool = False) -> None:
        delete_run(_found(run).pk, by=self._by, force=force)

    async def advance(self, run_id: str) -> None:
        """Carries the run on in this process, until it ends or waits for a person."""
        await advance(run_id, self._runtime())
        # Without a server, nothing else would.
        if is_time_to_prune():
            with suppress(XyglueError):
                await asyncio.to_thread(on_own_connection, prune_by_size)

    def is_left_to_us(self, run: Reference) -> bool:
        """Whether it has work to do that no server will take."""
        run = _found(run)
        unclaimed = status_of(run) in (Status.QUEUED, Status.INTERRUPTED)
        return unclaimed and (bool(run.requires) or not run.for_server)

    def result(self, run: Reference) -> RunResult:
        return result_of(_found(run))

    def events_after(self, run: Reference, after: int) -> tuple[str, Status, list[Event]]:
        """With the run's id and status. That is read first, so no event before it is missed."""
        run = _found(run)
        status, has_more = status_of(run), run.last_seq > after
        return run.pk, status, events_of(run.pk, after, limit=_EVENTS_AT_ONCE) if has_more else []

    def diff(self, run: Reference, path: str | None = None) -> bytes:
        return results.diff_of(_found(run), path)

    def export(self, run: Reference, form: ExportFormat) -> str:
        return results.export_brief(_found(run), form)

    def search(self, text: str, limit: int) -> list[RunResult]:
        return results_of(search(text, limit))

    def stats(self) -> dict[str, Any]:
        return all_stats()

    def _runtime(self) -> Runtime:
        """Read only where it is needed: a broken config.toml must not keep anyone from a cancel."""
        return self._own_runtime or server_runtime()

    def _queue(self, action: Callable[..., Run]) -> Run:
        run = action(by=self._by, for_server=self._for_server)
        if self._for_server:
            enqueue(run.pk)
        return run

    def _queue_again(self, action: Callable[..., Run]) -> Run:
        """A run that could not be carried on afterwards is left waiting, as it was."""
        runtime = self._runtime()
        if self._for_server or self._may_leave_queued:
            return self._queue(action)
        with transaction.atomic():
            require_capable(run := self._queue(action), runtime)
        return run


def _found(run: Reference) -> Run:
    return run if isinstance(run, Run) else find_run(run)
