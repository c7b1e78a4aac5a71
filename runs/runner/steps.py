"""Runs a path's steps in layers, on its working copy."""

import asyncio
import time
from collections.abc import Callable, Sequence

from runs.events import StepFinished, StepStarted
from runs.runner import permissions
from runs.runner.output import OutputStream
from runs.runner.path_run import PathRun
from xyglue_core.brief.model import Step
from xyglue_core.environment.own_files import bringing
from xyglue_core.telemetry import Value, span
from xyglue_core.tools.base import ToolResult

_MOST_AT_ONCE = 32


async def run_steps(path_run: PathRun) -> None:
    """Run what is left of the path, stopping at the first step that fails and is not healed."""
    for layer in path_run.path.layers():
        writers = [step for step in layer if path_run.writes_files(step)]
        readers = [step for step in layer if not path_run.writes_files(step)]
        batches = [readers[i : i + _MOST_AT_ONCE] for i in range(0, len(readers), _MOST_AT_ONCE)]
        # Writers go one at a time, so that each can be rolled back alone.
        for batch in [*batches, *([step] for step in writers)]:
            await _run_batch(
                path_run, [step for step in batch if step.id not in path_run.history.finished]
            )
            for step in batch:
                if not await _passes(path_run, step):
                    return


async def _passes(path_run: PathRun, step: Step) -> bool:
    """Heal and retry a step that has run, until it passes or healing is spent."""
    if path_run.history.finished[step.id].success and not path_run.history.heals:
        return True
    # Imported here, so that a run in which nothing fails loads none of healing.
    from runs.runner.heals.loop import heal_step

    while await heal_step(path_run, step):
        await _run_batch(path_run, [step])
    return path_run.history.finished[step.id].success


async def _run_batch(path_run: PathRun, steps: Sequence[Step]) -> None:
    steps = [path_run.history.as_healed(step) for step in steps]
    # Every question comes before any step starts, so that a pause interrupts nothing.
    refusals = [_why_refused(path_run, step) for step in steps]
    runs = [
        _run_step(path_run, step, refusal) for step, refusal in zip(steps, refusals, strict=True)
    ]
    if len(runs) == 1:
        await runs[0]
        return
    for outcome in await asyncio.gather(*runs, return_exceptions=True):
        if outcome:
            raise outcome


def _why_refused(path_run: PathRun, step: Step) -> str | None:
    if step.is_for_an_agent:
        # The step itself does nothing; each call that the model makes needs its own permission.
        return None
    context = path_run.context
    tool = context.runtime.toolbox.get(step.tool)
    place, environment = (
        f"{path_run.path.id}/{step.id}",
        path_run.environment.allowing(step.network),
    )
    call = permissions.PendingCall(
        place,
        tool,
        step.shown_params,
        path_run.is_preapproved(step),
        environment,
        path=path_run.path.id,
        step=step.id,
    )
    repeatable = (
        permissions.undone_by_rollback(call) if step.idempotent is None else step.idempotent
    )
    is_in_doubt = step.id in path_run.history.unfinished and not repeatable
    return permissions.why_refused(
        context, call, path_run.history.tries[step.id] if is_in_doubt else 0
    )


async def _run_step(path_run: PathRun, step: Step, refusal: str | None) -> None:
    context, letter = path_run.context, path_run.path.id
    attempt = path_run.history.tries.get(step.id, 0) + 1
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
            from runs.runner.agent_step import run_agent_step

            result = await run_agent_step(path_run, step, emit)
        else:
            result = await _call(path_run, step, emit)
        describe({"error.type": None if result.success else "failed"})
    checkpoint = None
    if result.success and path_run.writes_files(step):
        checkpoint = await path_run.checkpoint()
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


async def _call(path_run: PathRun, step: Step, emit: Callable[[str], None]) -> ToolResult:
    tool, overlay = path_run.context.runtime.toolbox.get(step.tool), path_run.copy.overlay
    environment = path_run.environment_for(tool, step.network, step.timeout)
    overlay.refused_a_rename = False
    if step.idempotent is False and tool.reach == "command":
        await environment.fill()
    with bringing(step.files):
        result = await path_run.call(tool, step.params, environment, emit)
        if overlay.refused_a_rename and not result.success:
            # The failure was the overlay's, so the step is repeated as after a crash.
            await path_run.roll_back()
            result = await path_run.call(tool, step.params, environment, emit)
    return result
