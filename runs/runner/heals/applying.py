"""Rolls the failure back and puts the chosen fix in place."""

import asyncio
import time
from dataclasses import replace
from typing import Literal

from healing.effects import had_no_effect, is_repeatable
from healing.remedy import Change, Remedy
from runs.events import HealApplied, HealFinished
from runs.journal.history import Heal
from runs.runner import gate
from runs.runner.heals import actions
from runs.runner.heals.repair import Unrepaired, repair
from runs.runner.heals.settling import score
from runs.runner.heals.trouble import NOT_REPEATED, Trouble
from runs.runner.lane import Lane
from runs.runner.proving import protected_in
from xyglue_core.agents.acp.names import PREFIX

_MOST_FILES_NAMED = 50


class _Abandoned(Exception):
    def __init__(self, outcome: Literal["failed", "declined"], detail: str) -> None:
        self.outcome, self.detail = outcome, detail


async def apply(lane: Lane, heal: Heal, trouble: Trouble) -> bool:
    """False if the fix was refused or broke down, and then the copy is as it was before it."""
    context, started = lane.context, heal.started
    try:
        if refusal := _why_not_again(lane, heal, trouble):
            raise _Abandoned("declined", f"{NOT_REPEATED} {refusal}")
        change = await _fix(lane, heal, trouble)
        tree = await lane.checkpoint()
        files = await asyncio.to_thread(_files_changed, lane, started.checkpoint, tree)
    except _Abandoned as abandoned:
        await _abandon(lane, heal, abandoned)
        return False

    def forget_verdict() -> None:
        lane.attempt.proof, lane.attempt.verdict, lane.attempt.error = None, None, ""
        lane.attempt.save(update_fields=["proof", "verdict", "error"])

    command = change.applied_to(trouble.step).params.get("command")
    # Paths that run side by side share the count.
    async with context.turn:
        await context.journal.commit(
            HealApplied(
                path=lane.path.id,
                number=started.number,
                change=change.model_dump(mode="json", exclude_defaults=True),
                command="" if command == trouble.step.params.get("command") else str(command or ""),
                files=files[:_MOST_FILES_NAMED],
                checkpoint=tree,
            ),
            also=forget_verdict if trouble.check else None,
            heal_count=context.run.heal_count + 1,
        )
    return True


async def _fix(lane: Lane, heal: Heal, trouble: Trouble) -> Change:
    if heal.started.by == "model":
        await lane.roll_back()
        try:
            return await repair(lane, heal, trouble)
        except Unrepaired as reason:
            raise _Abandoned("failed", str(reason)) from None
    calls = actions.planned(lane, heal)
    # Every question comes before any call, so that a pause interrupts nothing.
    for call, action in calls:
        is_due = call.place not in lane.history.calls_finished
        if is_due and (refusal := actions.why_refused(lane, call, action)):
            raise _Abandoned("declined", refusal)
    await lane.roll_back()
    for call, _ in calls:
        done = lane.history.calls_finished.get(call.place) or await actions.make(lane, heal, call)
        if not done.success:
            raise _Abandoned("failed", actions.why_it_failed(done))
    await asyncio.sleep(max(0, heal.started.not_before - time.time()))
    return Remedy.model_validate(heal.started.remedy).change


def _files_changed(lane: Lane, before: str, after: str) -> list[str]:
    """Those of the diff. A fix that breaks a rule of the Brief, or covers up a breach, is void."""
    if before == after:
        return []
    was, now = (protected_in(lane.context, tree) for tree in (before, after))
    if was != now:
        reason = next((b for b in now if b not in was), None) or f"It would hide this: {was[0]}"
        raise _Abandoned("failed", f"The fix was taken back. {reason}")
    return [change.path for change in lane.context.workspace.changes(after, before)]


async def _abandon(lane: Lane, heal: Heal, why: _Abandoned) -> None:
    started = heal.started
    await lane.roll_back(started.checkpoint)
    await lane.context.journal.commit(
        HealFinished(
            path=lane.path.id,
            number=started.number,
            outcome=why.outcome,
            detail=why.detail,
            checkpoint=started.checkpoint,
        ),
        also=(lambda: score(lane, heal, worked=False)) if why.outcome == "failed" else None,
    )


def _why_not_again(lane: Lane, heal: Heal, trouble: Trouble) -> str | None:
    """Ask before a retry of what may already have had its effect. `--allow` does not cover this."""
    if trouble.check or not (call := _doubtful_call(lane, heal, trouble)):
        return None
    reason = (
        f"The step '{trouble.step.id}' failed, but its effect may already have happened: "
        f"{trouble.failure.evidence:.300}\n{heal.started.summary} Then run it again?"
    )
    # One answer covers one retry, whichever fix comes before it.
    occasion = f"retry {lane.history.tries[trouble.step.id]}"
    call = replace(call, path=lane.path.id, step=trouble.step.id)
    return gate.ask(lane.context, call, reason, occasion)


def _doubtful_call(lane: Lane, heal: Heal, trouble: Trouble) -> gate.Call | None:
    step, toolbox = trouble.step, lane.context.host.toolbox
    place = f"{lane.path.id}/{step.id}"
    if step.idempotent:
        return None
    if not step.is_for_an_agent:
        tool = toolbox.get(step.tool)
        if step.idempotent is None and is_repeatable(tool, step.params, step.network):
            return None
        if had_no_effect(tool, step.params, trouble.failure):
            return None
        return gate.Call(place, tool, step.params, False, lane.environment.allowing(step.network))
    # A conversation that carries on repeats nothing. A new one may repeat any call.
    if not Change.model_validate(heal.started.remedy.get("change", {})).starts_afresh:
        return None
    for made in reversed(lane.history.calls.values()):
        conversation = lane.conversation_of(step)
        if made.call.startswith((f"{conversation}/", f"{conversation} {PREFIX}")) and not made.by:
            tool, network = toolbox.get(made.tool), bool(made.params.get("network", step.network))
            if step.idempotent is False or not is_repeatable(tool, made.params, network):
                return gate.Call(
                    place, tool, made.params, False, lane.environment.allowing(network)
                )
    return None
