"""Tries the paths, in turn or side by side: steps, checks, and the decision on what comes next."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from django.utils import timezone

from runs.events import BASELINE, Notice, PathFinished, PathStarted
from runs.lifecycle import State, Status
from runs.models import Attempt
from runs.runner import summary
from runs.runner.checking import check_runs, run_checks, take_baseline
from runs.runner.context import RunContext
from runs.runner.lane import Lane
from runs.runner.outside import acted_outside
from runs.runner.pause import Pause
from runs.runner.steps import run_steps
from xyglue_core.checks.verdict import Verdict, judge, violations


async def execute(context: RunContext) -> None:
    # Another machine may have begun the run.
    sandboxed = await asyncio.to_thread(lambda: context.sandbox is not None)
    if context.run.sandboxed != sandboxed:
        await context.journal.commit(sandboxed=sandboxed)
    await take_baseline(context)
    untried = context.untried
    if not context.options.compare:
        untried = [] if context.attempts_in_progress else untried[:1]
    for letter in untried:
        await _begin_path(context, letter)
    await _side_by_side(_work, _lanes(context))
    await context.journal.commit(move=State.OBSERVING_RESULT)


async def observe_result(context: RunContext) -> None:
    if context.sandbox and not any(check.network for check in context.brief.checks):
        await _side_by_side(_observe, _lanes(context))
    else:
        # Checks that share the machine's network could fail each other over a port.
        for lane in _lanes(context):
            await _observe(lane)
    await context.journal.commit(move=State.REFLECTING)


async def reflect(context: RunContext) -> None:
    for lane in _lanes(context):
        if not await _goes_back_to_work(lane):
            await _finish(lane)
    ending: dict[str, Any]
    if context.attempts_in_progress:
        ending = {"move": State.EXECUTING_WORKFLOW}
    elif won := [attempt for attempt in context.attempts if attempt.status == Status.SUCCESS]:
        best = max(won, key=_merit)
        ending = {"move": State.COMPLETED, "path_used": best.path, "verified": best.verified}
    elif context.untried:
        ending = {"move": State.EXECUTING_WORKFLOW}
    else:
        ending = {"move": State.FAILED, "error": summary.of_failed_run(context.attempts)}
    await context.journal.commit(seconds_spent=context.seconds_spent, **ending)


def _merit(attempt: Attempt) -> tuple[bool, float]:
    """Of paths with equal merit the earliest letter wins, as it would have in turn."""
    return attempt.verified, (attempt.verdict or {}).get("quality") or 0.0


def _lanes(context: RunContext) -> list[Lane]:
    return [Lane(context, attempt) for attempt in context.attempts_in_progress]


async def _side_by_side(do: Callable[[Lane], Awaitable[None]], lanes: Sequence[Lane]) -> None:
    """A lane that needs a person lets the others finish first, so that a pause interrupts none."""
    outcomes = await asyncio.gather(*map(do, lanes), return_exceptions=True)
    for error in sorted(filter(None, outcomes), key=lambda error: isinstance(error, Pause)):
        raise error


async def _begin_path(context: RunContext, letter: str) -> None:
    await asyncio.to_thread(context.workspace.fresh_copy, letter)
    context.clean_copies.add(letter)
    attempt = Attempt(run=context.run, path=letter)
    await context.journal.commit(PathStarted(path=letter), also=attempt.save)
    context.attempts.append(attempt)


async def _work(lane: Lane) -> None:
    context = lane.context
    await lane.recover()
    await run_steps(lane)
    if lane.history.heals and not lane.history.failure:
        from runs.runner.heals.course import prepare_checks

        await prepare_checks(lane)
    tree = await lane.checkpoint()
    if tree == lane.attempt.tree:
        return
    oversized = set(lane.copy.oversized()) - set(context.workspace.origin().oversized)
    notices = [
        Notice(path=lane.path.id, text=f"{name} is too large to checkpoint; it is not in the diff.")
        for name in sorted(oversized)
    ]
    await context.journal.commit(*notices, also=_saving(lane.attempt, tree=tree))


async def _observe(lane: Lane) -> None:
    if failure := lane.history.failure:
        outcome: dict[str, Any] = {"error": summary.of_failed_step(failure)}
    elif lane.attempt.verdict:
        # It was judged before a restart, or a heal for its checks came to nothing.
        return
    else:
        verdict = await _verdict(lane)
        if lane.history.heals or not verdict.passed:
            from runs.runner.heals.baseline import qualified

            verdict = qualified(verdict, lane)
        outcome = {"error": verdict.error or "", "verdict": verdict.model_dump(mode="json")}
    journal = lane.context.journal
    await journal.commit(also=_saving(lane.attempt, **journal.redactor.value(outcome)))


async def _goes_back_to_work(lane: Lane) -> bool:
    verdict = lane.attempt.verdict
    if not verdict or (verdict["passed"] and not lane.history.heals):
        return False
    from runs.runner.heals.course import heal_checks

    return await heal_checks(lane, Verdict.model_validate(verdict))


async def _finish(lane: Lane) -> None:
    attempt = lane.attempt
    passed = bool(attempt.verdict and attempt.verdict["passed"])
    status = Status.SUCCESS if passed else Status.FAILED
    figures = await asyncio.to_thread(summary.figures_of, lane, passed)
    await lane.context.journal.commit(
        PathFinished(path=attempt.path, status=status, error=attempt.error or None),
        also=_saving(attempt, status=status, finished_at=timezone.now(), **figures),
    )


async def _verdict(lane: Lane) -> Verdict:
    context, tree = lane.context, lane.attempt.tree
    brief, workspace = context.brief, context.workspace
    await lane.recover(tree)
    outside = await asyncio.to_thread(acted_outside, lane)
    after = []
    if not await asyncio.to_thread(violations, brief.checks, brief.protect, workspace, tree):
        await run_checks(context, lane.path.id, lane.environment)
        after = check_runs(context, lane.path.id)
        if brief.checks:
            # What the checks left behind is no part of the result.
            await lane.roll_back(tree)
    before = check_runs(context, BASELINE)
    return await asyncio.to_thread(
        judge, brief.checks, brief.protect, before, after, workspace, tree, acted_outside=outside
    )


def _saving(attempt: Attempt, **fields: Any) -> Callable[[], None]:
    def save() -> None:
        for name, value in fields.items():
            setattr(attempt, name, value)
        attempt.save(update_fields=list(fields))

    return save
