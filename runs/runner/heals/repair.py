"""A model's repair: an `agent` step that is given the evidence, and is held to healing's rules."""

from collections.abc import Mapping
from typing import Any

from healing.remedy import Change
from healing.repair import after_held_out_checks, edit_asked_for, instruction
from healing.safety import objection_to_call, objection_to_command
from runs.journal.history import Heal
from runs.journal.output import OutputStream
from runs.runner.agent_step import run_agent_step
from runs.runner.heals.trouble import Trouble
from runs.runner.lane import Lane
from xyglue_core.brief.model import AGENT_TOOL, Step
from xyglue_core.proof.model import Proof
from xyglue_core.proof.outline import for_a_model


class Unrepaired(Exception):
    """The model stopped, or asked for something that no fix may do."""


class _GuardedLane(Lane):
    def objection_to(self, tool: str, params: Mapping[str, Any]) -> str | None:
        objection = objection_to_call(tool, params)
        return objection and f"Denied: this {objection}, which no repair may do."


async def repair(lane: Lane, heal: Heal, trouble: Trouble) -> Change:
    """Returns the edit of the step that the model asked for, which is usually none."""
    earlier = [h for h in lane.history.heals_of(trouble.target) if h is not heal]
    told = instruction(
        trouble.step,
        trouble.failure,
        trouble.output,
        proof=for_a_model(Proof.model_validate(lane.attempt.proof)) if trouble.check else "",
        tried=[_what_it_did(h) for h in earlier],
    )
    if trouble.is_disputed:
        told = after_held_out_checks(trouble.output)
    step = Step(id=heal.step_id, tool=AGENT_TOOL, params={"instruction": told})
    with OutputStream(lane.context.journal, "step", step.id, lane.path.id) as emit:
        result = await run_agent_step(_GuardedLane(lane.context, lane.attempt), step, emit)
    if not result.success:
        raise Unrepaired(result.error)
    if trouble.check or trouble.step.tool != "shell_exec":
        change = Change()
    else:
        command = str(trouble.step.params["command"])
        # The model saw the command redacted, and its edit is applied to the real one.
        change = edit_asked_for(result.output, lane.context.journal.redactor.text(command))
        objection = objection_to_command(str(change.applied_to(trouble.step).params["command"]))
        if objection not in (None, objection_to_command(command)):
            raise Unrepaired(f"The model's command {objection}, which no repair may do.")
    calls = lane.history.calls_finished.values()
    # Only a call that could have changed something leaves a checkpoint.
    acted = any(call.step == step.id and call.checkpoint for call in calls)
    # An installed agent need not report its calls.
    if not (change or acted or await lane.checkpoint() != heal.started.checkpoint):
        raise Unrepaired("The model changed nothing.")
    return change


def _what_it_did(heal: Heal) -> str:
    if heal.finished:
        return f"{heal.started.summary} {heal.finished.detail}"
    files = heal.applied.files if heal.applied and not heal.undone else []
    return heal.started.summary + (f" Its changes to {', '.join(files)} stand." if files else "")
