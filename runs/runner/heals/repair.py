"""A model's repair: an `agent` step that is given the evidence, and is held to healing's rules."""

from collections.abc import Mapping
from typing import Any

from healing.remedy import StepEdit
from healing.repair import after_held_out_checks, edit_asked_for, instruction
from healing.safety import objection_to_call, objection_to_edit
from runs.journal.history import Heal
from runs.runner.agent_step import run_agent_step
from runs.runner.failures import FailedStep
from runs.runner.output import OutputStream
from runs.runner.path_run import PathRun
from xyglue_core.brief.model import AGENT_TOOL, Step
from xyglue_core.proof.model import Proof
from xyglue_core.proof.outline import for_a_model


class Unrepaired(Exception):
    """The model stopped, or asked for something that no fix may do."""


class _RepairRun(PathRun):
    def objection_to(self, tool: str, params: Mapping[str, Any]) -> str | None:
        objection = objection_to_call(tool, params)
        return objection and f"Denied: this {objection}, which no repair may do."


async def repair(path_run: PathRun, heal: Heal, failed: FailedStep) -> StepEdit:
    """Returns the edit of the step that the model asked for, which is usually none."""
    earlier = [h for h in path_run.history.heals_of(failed.target) if h is not heal]
    told = instruction(
        failed.step,
        failed.failure,
        failed.output,
        proof=for_a_model(Proof.model_validate(path_run.attempt.proof)) if failed.check else "",
        tried=[_what_it_did(h) for h in earlier],
    )
    if failed.is_disputed:
        told = after_held_out_checks(failed.output)
    step = Step(id=heal.step_id, tool=AGENT_TOOL, params={"instruction": told})
    with OutputStream(path_run.context.journal, "step", step.id, path_run.path.id) as emit:
        result = await run_agent_step(_RepairRun(path_run.context, path_run.attempt), step, emit)
    if not result.success:
        raise Unrepaired(result.error)
    if failed.check or failed.step.tool != "shell_exec":
        change = StepEdit()
    else:
        command = str(failed.step.params["command"])
        # The model saw the command redacted, and its edit is applied to the real one.
        change = edit_asked_for(result.output, path_run.context.journal.redactor.text(command))
        edited = str(change.applied_to(failed.step).params["command"])
        if objection := objection_to_edit(command, edited):
            raise Unrepaired(f"The model's command {objection}, which no repair may do.")
    calls = path_run.history.calls_finished.values()
    # Only a call that could have changed something leaves a checkpoint.
    acted = any(call.step == step.id and call.checkpoint for call in calls)
    # An installed agent need not report its calls.
    if not (change or acted or await path_run.checkpoint() != heal.started.checkpoint):
        raise Unrepaired("The model changed nothing.")
    return change


def _what_it_did(heal: Heal) -> str:
    if heal.finished:
        return f"{heal.started.summary} {heal.finished.detail}"
    files = heal.applied.files if heal.applied and not heal.undone else []
    return heal.started.summary + (f" Its changes to {', '.join(files)} stand." if files else "")
