"""The Engine's side of the database: finds the run, acts on it, and returns plain values."""

import asyncio
import getpass
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from django.db import connection, transaction

from runs.actions import results, steering
from runs.actions.amending import amend
from runs.actions.delivering import take
from runs.actions.housekeeping import delete_run, is_time_to_prune, prune_by_size
from runs.actions.proving import start_proof
from runs.actions.rethinking import rethink
from runs.actions.revising import edit_brief, restore_brief
from runs.actions.starting import start_run
from runs.events import Event
from runs.host import Host
from runs.journal.lease import status_of
from runs.journal.reading import events_of, find_run
from runs.learning.stats import all_stats
from runs.lifecycle import Status
from runs.result import result_of, results_of
from runs.run_object import RunResult
from runs.runner.advance import advance
from runs.search.query import search
from thinking.goal import GivenGoal, goal_from
from xyglue_core.brief.files import ExportFormat
from xyglue_core.errors import XyglueError

T = TypeVar("T")

_EVENTS_AT_ONCE = 500


class Desk:
    def __init__(self, host: Host) -> None:
        self._host = host

    def on_own_connection(self, work: Callable[["Desk"], T]) -> T:
        try:
            return work(self)
        finally:
            connection.close()

    async def advance(self, run_id: str) -> None:
        await advance(run_id, self._host)
        # Without a server, nothing else would.
        if is_time_to_prune():
            with suppress(XyglueError):
                await asyncio.to_thread(self.on_own_connection, lambda _: prune_by_size())

    def start(self, goal: GivenGoal, **options: Any) -> RunResult:
        return result_of(start_run(self._host, goal_from(goal), by=person(), **options))

    def start_proof(self, goal: GivenGoal | None = None, **given: Any) -> RunResult:
        goal = None if goal is None else goal_from(goal)
        return result_of(start_proof(self._host, by=person(), goal=goal, **given))

    def result(self, reference: str) -> RunResult:
        return result_of(find_run(reference))

    def search(self, text: str, limit: int) -> list[RunResult]:
        return results_of(search(text, limit))

    def stats(self) -> dict[str, Any]:
        return all_stats()

    def news(self, reference: str, after: int) -> tuple[str, Status, list[Event]]:
        """The status is read first, so no event that led to it can be missed."""
        run = find_run(reference)
        return run.id, status_of(run), events_of(run.id, after, limit=_EVENTS_AT_ONCE)

    def is_left_to_us(self, reference: str) -> bool:
        run = find_run(reference)
        unclaimed = status_of(run) in (Status.QUEUED, Status.INTERRUPTED)
        return unclaimed and (bool(run.requires) or not run.for_server)

    # A run that this process could not carry on is left as it was.

    @transaction.atomic
    def approve(self, reference: str, path: str | None, **manner: Any) -> str:
        run = steering.approve(find_run(reference).id, path, by=person(), **manner)
        steering.require_capable(run, self._host)
        return run.id

    @transaction.atomic
    def answer(self, reference: str, decision: str, question: str | None, reason: str) -> str:
        run = steering.answer(
            find_run(reference).id, decision, by=person(), question=question, reason=reason
        )
        steering.require_capable(run, self._host)
        return run.id

    @transaction.atomic
    def rethink(self, reference: str, **wishes: Any) -> str:
        run = rethink(find_run(reference).id, by=person(), **wishes)
        steering.require_capable(run, self._host)
        return run.id

    def edit(self, reference: str, **parts: Any) -> RunResult:
        return result_of(edit_brief(find_run(reference).id, self._host, by=person(), **parts))

    def restore(self, reference: str, to: int, revision: int | None) -> RunResult:
        run_id = find_run(reference).id
        return result_of(restore_brief(run_id, self._host, to=to, revision=revision, by=person()))

    def reject(self, reference: str, revision: int | None, reason: str) -> RunResult:
        run_id = find_run(reference).id
        return result_of(steering.reject(run_id, by=person(), revision=revision, reason=reason))

    def delete(self, reference: str, force: bool) -> None:
        delete_run(find_run(reference).id, by=person(), force=force)

    def resume(self, reference: str) -> str:
        return steering.resume(find_run(reference).id, self._host, by=person()).id

    def cancel(self, reference: str) -> RunResult:
        return result_of(steering.cancel(find_run(reference).id, by=person()))

    def diff(self, reference: str, path: str | None) -> bytes:
        return results.diff_of(find_run(reference), path)

    def export(self, reference: str, form: ExportFormat) -> str:
        return results.export_brief(find_run(reference), form)

    def apply(self, reference: str, **choices: Any) -> RunResult:
        run = find_run(reference)
        take(run, by=person(), **choices)
        return result_of(run)

    def amend(self, reference: str, **review: Any) -> RunResult:
        return result_of(amend(self._host, find_run(reference), by=person(), **review))

    def undo(self, reference: str) -> RunResult:
        run = find_run(reference)
        results.undo_result(run, by=person())
        return result_of(run)


def person() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"
