"""Runs a path's steps in layers, on its working copy."""

import asyncio
import time
from collections.abc import Sequence

from runs.events import StepFinished, StepStarted
from runs.journal.output import OutputStream
from runs.runner import gate
from runs.runner.agent_step import run_agent_step
from runs.runner.lane import Lane
from xyglue_core.brief.model import Step
from xyglue_core.environment.own_files import bringing
from xyglue_core.telemetry import Value, span
from xyglue_core.tools.base import ToolResult

_MOST_AT_ONCE = 32


async def run_steps(lane: Lane) -> None:
    """Run what is left of the path, stopping at the first step that fails and is not healed."""
    for layer in lane.path.layers():
        writers = [step for step in layer if lane.writes_files(step)]
        readers = [step for step in layer if not lane.writes_files(step)]
        batches = [readers[i : i + _MOST_AT_ONCE] for i in range(0, len(readers), _MOST_AT_ONCE)]
        # Writers go one at a time, so that each can be rolled back alone.
        for batch in [*batches, *([step] for step in writers)]:
            await _run_batch(lane, [step for step in batch if step.id not in lane.history.finished])
            for step in batch:
                if not await _passes(lane, step):
                    return


async def _passes(lane: Lane, step: Step) -> bool:
    """Heal and retry a step that has run, until it passes or healing is spent."""
    if lane.history.finished[step.id].success and not lane.history.heals:
        return True
    # Imported here, so that a run in which nothing fails loads none of healing.
    from runs.runner.heals.course import heal_step

    while await heal_step(lane, step):
        await _run_batch(lane, [step])
    return lane.history.finished[step.id].success


async def _run_batch(lane: Lane, steps: Sequence[Step]) -> None:
    steps = [lane.history.as_healed(step) for step in steps]
    # Every question comes before any step starts, so that a pause interrupts nothing.
    refusals = [_why_refused(lane, step) for step in steps]
    runs = [_run_step(lane, step, refusal) for step, refusal in zip(steps, refusals, strict=True)]
    if len(runs) == 1:
        await runs[0]
        return
    for outcome in await asyncio.gather(*runs, return_exceptions=True):
        if outcome:
            raise outcome


def _why_refused(lane: Lane, step: Step) -> str | None:
    if step.is_for_an_agent:
        # The step itself does nothing; each call that the model makes passes the gate.
        return None
    context = lane.context
    tool = context.host.toolbox.get(step.tool)
    place, environment = f"{lane.path.id}/{step.id}", lane.environment.allowing(step.network)
    call = gate.Call(
        place,
        tool,
        step.shown_params,
        lane.is_vouched(step),
        environment,
        path=lane.path.id,
        step=step.id,
    )
    repeatable = gate.undone_by_rollback(call) if step.idempotent is None else step.idempotent
    is_in_doubt = step.id in lane.history.unfinished and not repeatable
    return gate.why_refused(context, call, lane.history.tries[step.id] if is_in_doubt else 0)


async def _run_step(lane: Lane, step: Step, refusal: str | None) -> None:
    context, letter = lane.context, lane.path.id
    attempt = lane.history.tries.get(step.id, 0) + 1
    await context.journal.commit(
        StepStarted(path=letter, step=step.id, tool=step.tool, attempt=attempt)
    )
    started = time.monotonic()
    where: dict[str, Value] = {
        "xyglue.path": letter,
        "xyglue.step": step.id,
        "xyglue.attempt": attempt,
    }
    with (
        span("step", where) as describe,
        OutputStream(context.journal, "step", step.id, letter) as emit,
    ):
        if refusal:
            result = ToolResult.fail(refusal, denied=True)
        elif step.is_for_an_agent:
            result = await run_agent_step(lane, step, emit)
        else:
            tool = context.host.toolbox.get(step.tool)
            environment = lane.environment_for(tool, step.network, step.timeout)
            with bringing(step.files):
                result = await lane.call(tool, step.params, environment, emit)
        describe({"error.type": None if result.success else "failed"})
    checkpoint = None
    if result.success and lane.writes_files(step):
        checkpoint = await lane.checkpoint()
    context.journal.note(
        StepFinished(
            path=letter,
            step=step.id,
            success=result.success,
            output=result.output,
            error=result.error,
            retryable=result.retryable,
            metadata=result.metadata,
            seconds=time.monotonic() - started,
            checkpoint=checkpoint,
        )
    )
