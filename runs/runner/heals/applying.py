"""Rolls the failure back and puts the chosen fix in place."""

import asyncio
import time
from dataclasses import replace
from typing import Literal

from healing.effects import had_no_effect, is_repeatable
from healing.remedy import Remedy, StepEdit
from runs.events import HealApplied, HealFinished
from runs.journal.history import Heal
from runs.runner import permissions
from runs.runner.criteria import protected_in
from runs.runner.failures import NOT_REPEATED, FailedStep
from runs.runner.heals import actions
from runs.runner.heals.outcomes import score
from runs.runner.heals.repair import Unrepaired, repair
from runs.runner.path_run import PathRun
from xyglue_core.models.specs import PREFIX

_MOST_FILES_NAMED = 50


class _Abandoned(Exception):
    def __init__(self, outcome: Literal["failed", "declined"], detail: str) -> None:
        self.outcome, self.detail = outcome, detail


async def apply(path_run: PathRun, heal: Heal, failed: FailedStep) -> bool:
    """False if the fix was refused or broke down, and then the copy is as it was before it."""
    context, started = path_run.context, heal.started
    try:
        if refusal := _why_not_again(path_run, heal, failed):
            raise _Abandoned("declined", f"{NOT_REPEATED} {refusal}")
        change = await _fix(path_run, heal, failed)
        tree = await path_run.checkpoint()
        files = await asyncio.to_thread(_files_changed, path_run, started.checkpoint, tree)
    except _Abandoned as abandoned:
        await _abandon(path_run, heal, abandoned)
        return False

    def forget_verdict() -> None:
        path_run.attempt.proof, path_run.attempt.verdict, path_run.attempt.error = None, None, ""
        path_run.attempt.save(update_fields=["proof", "verdict", "error"])

    command = change.applied_to(failed.step).params.get("command")
    # Paths that run side by side share the count.
    async with context.heal_lock:
        await context.journal.commit(
            HealApplied(
                path=path_run.path.id,
                number=started.number,
                change=change.model_dump(mode="json", exclude_defaults=True),
                command="" if command == failed.step.params.get("command") else str(command or ""),
                files=files[:_MOST_FILES_NAMED],
                checkpoint=tree,
            ),
            also=forget_verdict if failed.check else None,
            heal_count=context.run.heal_count + 1,
        )
    return True


async def _fix(path_run: PathRun, heal: Heal, failed: FailedStep) -> StepEdit:
    if heal.started.by == "model":
        await path_run.roll_back()
        try:
            return await repair(path_run, heal, failed)
        except Unrepaired as reason:
            raise _Abandoned("failed", str(reason)) from None
    calls = actions.planned(path_run, heal)
    # Every question comes before any call, so that a pause interrupts nothing.
    for call, action in calls:
        is_due = call.place not in path_run.history.calls_finished
        if is_due and (refusal := actions.why_refused(path_run, call, action)):
            raise _Abandoned("declined", refusal)
    await path_run.roll_back()
    for call, _ in calls:
        done = path_run.history.calls_finished.get(call.place) or await actions.make(
            path_run, heal, call
        )
        if not done.success:
            raise _Abandoned("failed", actions.why_it_failed(done))
    await asyncio.sleep(max(0, heal.started.not_before - time.time()))
    return Remedy.model_validate(heal.started.remedy).change


def _files_changed(path_run: PathRun, before: str, after: str) -> list[str]:
    """Those of the diff. A fix that breaks a rule of the Brief, or covers up a breach, is void."""
    if before == after:
        return []
    was, now = (protected_in(path_run.context, tree) for tree in (before, after))
    if was != now:
        reason = next((b for b in now if b not in was), None) or f"It would hide this: {was[0]}"
        raise _Abandoned("failed", f"The fix was taken back. {reason}")
    return [change.path for change in path_run.context.workspace.changes(after, before)]


async def _abandon(path_run: PathRun, heal: Heal, why: _Abandoned) -> None:
    started = heal.started
    await path_run.roll_back(started.checkpoint)
    await path_run.context.journal.commit(
        HealFinished(
            path=path_run.path.id,
            number=started.number,
            outcome=why.outcome,
            detail=why.detail,
            checkpoint=started.checkpoint,
        ),
        also=(lambda: score(path_run, heal, worked=False)) if why.outcome == "failed" else None,
    )


def _why_not_again(path_run: PathRun, heal: Heal, failed: FailedStep) -> str | None:
    """Ask before a retry of what may already have had its effect. `--allow` does not cover this."""
    if failed.check or not (call := _doubtful_call(path_run, heal, failed)):
        return None
    reason = (
        f"The step '{failed.step.id}' failed, but its effect may already have happened: "
        f"{failed.failure.evidence:.300}\n{heal.started.summary} Then run it again?"
    )
    # One answer covers one retry, whichever fix comes before it.
    occasion = f"retry {path_run.history.tries[failed.step.id]}"
    call = replace(call, path=path_run.path.id, step=failed.step.id)
    return permissions.ask(path_run.context, call, reason, occasion)


def _doubtful_call(
    path_run: PathRun, heal: Heal, failed: FailedStep
) -> permissions.PendingCall | None:
    step, toolbox = failed.step, path_run.context.runtime.toolbox
    place = f"{path_run.path.id}/{step.id}"
    if step.idempotent:
        return None
    if not step.is_for_an_agent:
        tool = toolbox.get(step.tool)
        if step.idempotent is None and is_repeatable(tool, step.params, step.network):
            return None
        if had_no_effect(tool, step.params, failed.failure):
            return None
        return permissions.PendingCall(
            place, tool, step.params, False, path_run.environment.allowing(step.network)
        )
    # A conversation that carries on repeats nothing. A new one may repeat any call.
    if not StepEdit.model_validate(heal.started.remedy.get("change", {})).starts_afresh:
        return None
    for made in reversed(path_run.history.calls.values()):
        conversation = path_run.conversation_of(step)
        if made.call.startswith((f"{conversation}/", f"{conversation} {PREFIX}")) and not made.by:
            tool, network = toolbox.get(made.tool), bool(made.params.get("network", step.network))
            if step.idempotent is False or not is_repeatable(tool, made.params, network):
                return permissions.PendingCall(
                    place, tool, made.params, False, path_run.environment.allowing(network)
                )
    return None
