"""Tries the paths, in turn or side by side: steps, checks, and the decision on what comes next."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from django.utils import timezone

from runs.events import Notice, PathFinished, PathStarted
from runs.lifecycle import State, Status
from runs.models import Attempt
from runs.runner import summary
from runs.runner.baseline import ask_if_the_suite_cannot_load
from runs.runner.context import RunContext
from runs.runner.following import seed
from runs.runner.path_run import PathRun
from runs.runner.pause import Pause
from runs.runner.proving import ask_for_the_proof, prove_path, take_baseline
from runs.runner.steps import run_steps
from runs.verdict import verdict_of
from xyglue_core.proof.model import GRADES, Proof
from xyglue_core.proof.wording import some


async def execute(context: RunContext) -> None:
    # Another machine may have begun the run.
    sandboxed = await asyncio.to_thread(lambda: context.environments.sandbox is not None)
    if context.run.sandboxed != sandboxed:
        await context.journal.commit(sandboxed=sandboxed)
    await take_baseline(context)
    await asyncio.to_thread(ask_if_the_suite_cannot_load, context)
    untried = context.untried
    if not context.options.compare:
        untried = [] if context.attempts_in_progress else untried[:1]
    for letter in untried:
        await _begin_path(context, letter)
    await _side_by_side(_work, _path_runs(context))
    await context.journal.commit(move=State.OBSERVING_RESULT)


async def observe_result(context: RunContext) -> None:
    await _side_by_side(_observe, _path_runs(context))
    await context.journal.commit(move=State.REFLECTING)


async def reflect(context: RunContext) -> None:
    for path_run in _path_runs(context):
        if not await _goes_back_to_work(path_run):
            await _finish(path_run)
    won = [attempt for attempt in context.attempts if attempt.status == Status.SUCCESS]
    best = max(won, key=_merit, default=None)
    ending: dict[str, Any]
    if context.attempts_in_progress or (context.untried and (not best or _is_in_doubt(best))):
        ending = {"move": State.EXECUTING_WORKFLOW}
    elif best := best or await _keep_disputed(context):
        ending = {"move": State.COMPLETED, "path_used": best.path, "verified": best.verified}
        ending["grade"] = best.grade
    else:
        ending = {"move": State.FAILED, "error": summary.of_failed_run(context.attempts)}
        ending["grade"] = context.attempts[-1].grade
    await context.journal.commit(seconds_spent=context.seconds_spent, **ending)


async def _keep_disputed(context: RunContext) -> Attempt | None:
    """Where every path fails held-out checks and nothing else, those may be what is wrong."""
    if not all(attempt.proof and attempt.proof.get("disputed") for attempt in context.attempts):
        return None
    best = max(context.attempts, key=_merit)
    proof = Proof.model_validate(best.proof)
    names = some(repr(check.name) for check in proof.held_out if not check.passed)
    tried = "Every path" if len(context.attempts) > 1 else "The path"
    reason = (
        f"{tried} passed the checks that it could see and failed a held-out one, here {names}. "
        "Either the change is too narrow or that check is wrong, so a person must say which."
    )
    proof = proof.model_copy(update={"grade": "unproven", "reasons": [reason, *proof.reasons]})
    kept = {
        "status": Status.SUCCESS,
        "error": "",
        "proof": proof.to_dict(),
        "verdict": verdict_of(proof, context.brief.checks).model_dump(mode="json"),
        **await asyncio.to_thread(summary.figures_of, PathRun(context, best), True),
    }
    finished = PathFinished(path=best.path, status=Status.SUCCESS, error=None)
    await context.journal.commit(finished, also=_saving(best, **kept))
    return best


def _is_in_doubt(attempt: Attempt) -> bool:
    """It rewrote or lost a test, so it is the result only if no later path does better."""
    return bool(attempt.proof and attempt.proof["to_confirm"])


def _merit(attempt: Attempt) -> tuple[float, ...]:
    """Of equals the smaller diff wins, then the cheaper, then the earliest letter."""
    rank = next((rank for rank, grade in enumerate(GRADES) if grade == attempt.grade), 0)
    quality = (attempt.verdict or {}).get("quality") or 0.0
    cost = attempt.usage.get("cost_usd", 0.0)
    return (
        *(attempt.verified, rank, not _is_in_doubt(attempt), quality),
        # Doing nothing is not the smallest way to do it.
        attempt.files_changed > 0,
        -(attempt.additions + attempt.deletions),
        -math.inf if cost is None else -cost,
    )


def _path_runs(context: RunContext) -> list[PathRun]:
    return [PathRun(context, attempt) for attempt in context.attempts_in_progress]


async def _side_by_side(
    do: Callable[[PathRun], Awaitable[None]], path_runs: Sequence[PathRun]
) -> None:
    """A path that needs a person lets the others finish first, so that a pause interrupts none."""
    outcomes = await asyncio.gather(*map(do, path_runs), return_exceptions=True)
    for error in sorted(filter(None, outcomes), key=lambda error: isinstance(error, Pause)):
        raise error


async def _begin_path(context: RunContext, letter: str) -> None:
    await context.environments.experiments.release_a_copy()
    copy = context.workspace.copy(letter)
    await asyncio.to_thread(lambda: copy.create(context.environments.of(copy).shares))
    checkpoint = await asyncio.to_thread(seed, context, copy)
    context.clean_copies.add(letter)
    models = context.models.specs_for(letter) if context.brief.path(letter).needs_model else []
    attempt = Attempt(run=context.run, path=letter, worker=next(iter(models), ""))
    started = PathStarted(path=letter, worker=attempt.worker, checkpoint=checkpoint)
    await context.journal.commit(started, also=attempt.save)
    context.attempts.append(attempt)


async def _work(path_run: PathRun) -> None:
    context = path_run.context
    await path_run.recover()
    await run_steps(path_run)
    if path_run.history.heals and not path_run.history.failure:
        from runs.runner.heals.loop import prepare_checks

        await prepare_checks(path_run)
    tree = await path_run.checkpoint()
    if not path_run.history.failure:
        await ask_for_the_proof(path_run, tree)
    if tree == path_run.attempt.tree:
        return
    oversized = await asyncio.to_thread(context.workspace.oversized, tree)
    notices = [
        Notice(
            path=path_run.path.id, text=f"{name} is too large to checkpoint; it is not in the diff."
        )
        for name in oversized
        if name not in context.project.origin.oversized
    ]
    await context.journal.commit(*notices, also=_saving(path_run.attempt, tree=tree))


async def _observe(path_run: PathRun) -> None:
    if failure := path_run.history.failure:
        outcome: dict[str, Any] = {"error": summary.of_failed_step(failure)}
    elif path_run.attempt.verdict:
        # It was judged before a restart, or a heal for its checks came to nothing.
        return
    else:
        proof = await prove_path(path_run)
        outcome = {
            "error": summary.of_broken(proof, path_run) if proof.grade == "broken" else "",
            "proof": proof.to_dict(),
            "verdict": verdict_of(proof, path_run.context.brief.checks).model_dump(mode="json"),
        }
    journal = path_run.context.journal
    await journal.commit(also=_saving(path_run.attempt, **journal.redactor.value(outcome)))


async def _goes_back_to_work(path_run: PathRun) -> bool:
    attempt, checks = path_run.attempt, path_run.history.checks.values()
    # A suite that cannot run is worth fixing, although it fails no path.
    is_blind = attempt.grade == "unproven" and any(check.status != "passed" for check in checks)
    if not attempt.proof or not (attempt.grade == "broken" or is_blind or path_run.history.heals):
        return False
    from runs.runner.heals.loop import heal_checks

    return await heal_checks(path_run)


async def _finish(path_run: PathRun) -> None:
    attempt = path_run.attempt
    passed = bool(attempt.verdict and attempt.verdict["passed"])
    status = Status.SUCCESS if passed else Status.FAILED
    figures = await asyncio.to_thread(summary.figures_of, path_run, passed)
    if attempt.proof and _is_in_doubt(attempt) and path_run.context.untried:
        text = (
            f"{attempt.proof['reasons'][0]} This result is kept, unless a later path does better."
        )
        path_run.context.journal.note(Notice(path=attempt.path, text=text))
    await path_run.context.journal.commit(
        PathFinished(path=attempt.path, status=status, error=attempt.error or None),
        also=_saving(attempt, status=status, finished_at=timezone.now(), **figures),
    )


def _saving(attempt: Attempt, **fields: Any) -> Callable[[], None]:
    def save() -> None:
        for name, value in fields.items():
            setattr(attempt, name, value)
        attempt.save(update_fields=list(fields))

    return save
