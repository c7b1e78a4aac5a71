"""Keeps `verified` honest when healing mended the surroundings and not the project.

A check that failed at the baseline for want of a package, or because a port was taken, would pass
after the heal whatever the path did. So the baseline is taken again with the same mends.
"""

import asyncio

from healing.effects import is_repeatable
from runs.events import BASELINE, BaselineRetaken
from runs.journal.history import Heal
from runs.runner.checking import run_checks
from runs.runner.heals import actions, trouble
from runs.runner.lane import Lane
from xyglue_core.checks.verdict import Verdict
from xyglue_core.tools.context import ToolContext
from xyglue_core.tools.executor import execute


def _outside_the_diff(lane: Lane) -> list[Heal]:
    """The heals whose work is no part of the result, and so must earn it nothing."""
    return [h for h in lane.history.heals if h.applied and not (h.applied.files or h.undone)]


async def retake_baseline(lane: Lane) -> None:
    context = lane.context
    failed_for = {t.failure.category.value for t in trouble.of_checks(context, BASELINE)}
    mends = [
        heal
        for heal in _outside_the_diff(lane)
        if heal.started.by != "model"
        and (
            heal.started.of == "check"
            or heal.is_in_baseline
            or (heal.started.remedy.get("actions") and heal.started.category in failed_for)
        )
    ]
    if not failed_for or all(heal.is_in_baseline for heal in mends):
        return
    shell = context.environment_in(await asyncio.to_thread(context.workspace.fresh_copy, BASELINE))
    for call, action in (planned for heal in mends for planned in actions.planned(lane, heal)):
        repeatable = is_repeatable(call.tool, call.params, action.network)
        if repeatable and not actions.why_refused(lane, call, action):
            # If this fails, the check fails as it did before, and `qualified` sees that.
            setting = ToolContext(shell.allowing(action.network), lambda _: None)
            await execute(call.tool, dict(call.params), setting)
    await run_checks(context, BASELINE, shell)
    await asyncio.to_thread(context.workspace.remove_copy, BASELINE)
    numbers = [heal.started.number for heal in mends]
    await context.journal.commit(BaselineRetaken(path=lane.path.id, heals=numbers))


def qualified(verdict: Verdict, lane: Lane) -> Verdict:
    """A failure gains what the user can do about it; a success loses proof that it did not earn."""
    context = lane.context
    if not verdict.passed:
        advice = [t.failure.advice for t in trouble.of_checks(context, lane.path.id)]
        error = "\n".join(dict.fromkeys(filter(None, [verdict.error, *advice])))
        return verdict.model_copy(update={"error": error})
    mended = {heal.started.signature for heal in _outside_the_diff(lane)}
    unproven = [
        t.step.id
        for t in trouble.of_checks(context, BASELINE)
        if t.failure.signature in mended and t.step.id in verdict.verified_by
    ]
    if not unproven:
        return verdict
    proof = [name for name in verdict.verified_by if name not in unproven]
    because = (
        f"The check '{unproven[0]}' failed at the baseline for a reason that healing removed "
        "without changing the project, so it is not known to have needed the path's work."
    )
    update = {"verified_by": proof, "unverified_because": None if proof else because}
    return verdict.model_copy(update=update)
