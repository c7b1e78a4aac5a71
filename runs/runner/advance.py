"""Carries a run on from its last commit until it ends or waits for a person."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from runs.events import Event, Notice
from runs.journal import lease
from runs.journal.store import LeaseLost
from runs.journal.thread import DatabaseDown, in_database
from runs.lifecycle import IDLE, State, Status
from runs.models import Run
from runs.runner import full_disk, given_change, paths, planning
from runs.runner.context import RunContext
from runs.runner.pause import Pause
from runs.runner.queue import poll_seconds, turn
from runs.runtime import Runtime
from xyglue_core.errors import XyglueError
from xyglue_core.leftovers import any_left, registered_in
from xyglue_core.telemetry import span

logger = logging.getLogger(__name__)

_STOP_TIMEOUT_SECONDS = 5.0

# Each phase does its state's work and ends by committing the next move.
_PHASES: dict[State, Callable[[RunContext], Awaitable[None]]] = {
    State.CREATED: planning.capture_folder,
    State.INITIALIZED: planning.begin_observing,
    State.OBSERVING: planning.observe,
    State.PLANNING: planning.plan,
    State.EXECUTING_WORKFLOW: paths.execute,
    State.OBSERVING_RESULT: paths.observe_result,
    State.REFLECTING: paths.reflect,
}


async def advance(run_id: str, runtime: Runtime) -> None:
    """Does nothing if the run is idle, is held by a live process, or needs what `runtime` lacks.

    Cancelling this task stops the run's commands and leaves the run resumable.
    """
    waits = partial(in_database, _waits, run_id, runtime)
    async with turn(runtime.config.max_concurrent_runs, waits) as is_its_turn:
        if is_its_turn:
            await _advance_under_lease(run_id, runtime)


def _waits(run_id: str, runtime: Runtime) -> bool:
    run = Run.objects.filter(pk=run_id).first()
    return run is not None and lease.can_claim(run, runtime.provides)


async def _advance_under_lease(run_id: str, runtime: Runtime) -> None:
    opening = asyncio.ensure_future(in_database(_open, run_id, runtime))
    try:
        if context := await asyncio.shield(opening):
            with suppress(LeaseLost), span("run", {"xyglue.run": run_id}) as describe:
                await _supervise(context)
                status = context.run.status
                describe({"xyglue.status": status, "xyglue.verified": context.run.verified})
                describe({"error.type": status if status == Status.FAILED else None})
    finally:
        if context := await opening:
            await _close(context)


def _open(run_id: str, runtime: Runtime) -> RunContext | None:
    full_disk.keep_reserve()
    run = lease.claim(run_id, runtime.provides)
    try:
        return RunContext(run, runtime) if run else None
    except BaseException:
        if run:
            lease.release(run)
        raise


async def _close(context: RunContext) -> None:
    try:
        with suppress(LeaseLost):
            try:
                await context.journal.commit(seconds_spent=context.seconds_spent)
            finally:
                await in_database(lease.release, context.run)
    finally:
        await context.close()
    if context.run.is_finished:
        context.runtime.unredacted.pop(context.run.pk, None)


async def _supervise(context: RunContext) -> None:
    work = asyncio.create_task(_run_phases(context))
    try:
        out_of_time = await _watch(context, work)
    finally:
        work.cancel()
        # A tool may ignore being cancelled. The lease refuses whatever it reports later.
        await asyncio.wait([work], timeout=_STOP_TIMEOUT_SECONDS)
    if work.done() and not work.cancelled():
        work.result()
    elif out_of_time:
        limit = context.config.max_seconds
        await _stop_in(context, State.FAILED, error=f"The run used up its {limit:g} seconds.")
    else:
        await _stop_in(context, State.CANCELLED)


async def _watch(context: RunContext, work: asyncio.Task[None]) -> bool:
    """Return when the work is done or has to stop; true if that is for lack of time."""
    while not (await asyncio.wait([work], timeout=poll_seconds()))[0]:
        if context.seconds_spent > context.config.max_seconds:
            return True
        if await in_database(lease.should_stop, context.run):
            break
    return False


async def _run_phases(context: RunContext) -> None:
    try:
        await context.open()
        phases = given_change.PHASES if context.run.is_proof else _PHASES
        with registered_in(await _wait_for_leftovers(context)):
            while context.run.state not in IDLE:
                await phases[State(context.run.state)](context)
    except Pause as pause:
        waiting_for = context.journal.redactor.value(pause.waiting_for)
        await _stop_in(context, State.WAITING_APPROVAL, *pause.events, waiting_for=waiting_for)
    except LeaseLost:
        raise
    except Exception as error:
        await _fail(context, error)


async def _wait_for_leftovers(context: RunContext) -> Path:
    """Wait until no earlier owner's work touches the files. Returns where work is listed."""
    register, began, has_told = context.workspace.root / "at-work", time.monotonic(), False
    # A dead owner's commands stop by themselves, children and all. A paused owner's do not.
    while any_left(register, kill=(waited := time.monotonic() - began) > 1):
        if waited > _STOP_TIMEOUT_SECONDS and not has_told:
            context.journal.note(Notice(text="Waiting for an earlier process to leave the files."))
            has_told = True
        await asyncio.sleep(0.02)
    return register


async def _fail(context: RunContext, error: Exception) -> None:
    if full_disk.is_full_disk(error):
        full_disk.spend_reserve()
        context.journal.drop_noted_output()
        await asyncio.to_thread(context.workspace.prune)
        await _stop_in(context, State.FAILED, error=full_disk.explanation(), pruned=True)
    elif isinstance(error, DatabaseDown):
        # No fault of the run's, which stays resumable.
        raise error
    elif isinstance(error, XyglueError | OSError):
        await _stop_in(context, State.FAILED, error=str(error))
    else:
        logger.error("Run %s met a fault in XYGLUE itself.", context.run, exc_info=error)
        await _stop_in(
            context, State.FAILED, error=f"Internal error: {type(error).__name__}: {error}"
        )


async def _stop_in(context: RunContext, state: State, *events: Event, **fields: Any) -> None:
    await context.journal.commit(*events, move=state, seconds_spent=context.seconds_spent, **fields)
