"""A fix's own calls. They need permission and enter the journal like a model's."""

from contextlib import suppress
from dataclasses import replace

from healing.effects import is_repeatable
from healing.remedy import Remedy, RemedyCall
from runs.events import CallFinished
from runs.journal.history import Heal
from runs.runner import permissions
from runs.runner.calls import StepCalls
from runs.runner.output import OutputStream
from runs.runner.path_run import PathRun
from runs.runner.pause import Pause
from xyglue_core.brief.model import Step

_EVIDENCE_CHARACTERS = 300


def planned(path_run: PathRun, heal: Heal) -> list[tuple[permissions.PendingCall, RemedyCall]]:
    context, started = path_run.context, heal.started
    # A shipped fix is not preapproved where a model wrote the step that called for it.
    preapproved = started.vouched and permissions.is_preapproved(
        context, path_run.path.source, path_run.path.id
    )
    calls = []
    for number, action in enumerate(Remedy.model_validate(started.remedy).actions):
        place, tool = (
            f"{path_run.path.id}/{heal.step_id}/{number}",
            context.runtime.toolbox.get(action.tool),
        )
        environment = path_run.environment_for(tool, action.network)
        call = permissions.PendingCall(
            place, tool, action.params, preapproved, environment, path=path_run.path.id
        )
        step, check = (started.name, "") if started.of == "step" else ("", started.name)
        calls.append((replace(call, step=step, check=check), action))
    return calls


def why_refused(path_run: PathRun, call: permissions.PendingCall, action: RemedyCall) -> str | None:
    context = path_run.context
    if action.question:
        # If the policy would ask too, this question stands for both: it has the same id.
        with suppress(Pause):
            if refusal := permissions.why_refused(context, call):
                return refusal
        return permissions.ask(context, call, action.question)
    repeatable = is_repeatable(call.tool, call.params, action.network)
    times = 0 if repeatable else path_run.history.calls_started[call.place]
    return permissions.why_refused(context, call, times)


async def make(path_run: PathRun, heal: Heal, call: permissions.PendingCall) -> CallFinished:
    with OutputStream(path_run.context.journal, "step", heal.step_id, path_run.path.id) as emit:
        step = Step(id=heal.step_id, tool=call.tool.name)
        return await StepCalls(path_run, step, emit).make(call, call.params)


def why_it_failed(done: CallFinished) -> str:
    last_line = done.output.strip().rpartition("\n")[2][-_EVIDENCE_CHARACTERS:]
    return f"The fix itself failed. {done.error} {last_line}".strip()
