"""A fix's own calls. They pass the gate and enter the journal like a model's."""

from contextlib import suppress
from dataclasses import replace

from healing.effects import is_repeatable
from healing.remedy import Action, Remedy
from runs.events import CallFinished
from runs.journal.history import Heal
from runs.journal.output import OutputStream
from runs.runner import gate
from runs.runner.calls import Calls
from runs.runner.lane import Lane
from runs.runner.pause import Pause
from xyglue_core.brief.model import Step

_EVIDENCE_CHARACTERS = 300


def planned(lane: Lane, heal: Heal) -> list[tuple[gate.Call, Action]]:
    context, started = lane.context, heal.started
    # A shipped fix lends no standing to the model-written step that called for it.
    vouched = started.vouched and context.is_vouched(lane.path.source, lane.path.id)
    calls = []
    for number, action in enumerate(Remedy.model_validate(started.remedy).actions):
        place, tool = (
            f"{lane.path.id}/{heal.step_id}/{number}",
            context.host.toolbox.get(action.tool),
        )
        environment = lane.environment_for(tool, action.network)
        call = gate.Call(place, tool, action.params, vouched, environment, path=lane.path.id)
        step, check = (started.name, "") if started.of == "step" else ("", started.name)
        calls.append((replace(call, step=step, check=check), action))
    return calls


def why_refused(lane: Lane, call: gate.Call, action: Action) -> str | None:
    context = lane.context
    if action.question:
        # If the policy would ask too, this question stands for both: it has the same id.
        with suppress(Pause):
            if refusal := gate.why_refused(context, call):
                return refusal
        return gate.ask(context, call, action.question)
    repeatable = is_repeatable(call.tool, call.params, action.network)
    times = 0 if repeatable else lane.history.calls_started[call.place]
    return gate.why_refused(context, call, times)


async def make(lane: Lane, heal: Heal, call: gate.Call) -> CallFinished:
    with OutputStream(lane.context.journal, "step", heal.step_id, lane.path.id) as emit:
        step = Step(id=heal.step_id, tool=call.tool.name)
        return await Calls(lane, step, emit).make(call, call.params)


def why_it_failed(done: CallFinished) -> str:
    last_line = done.output.strip().rpartition("\n")[2][-_EVIDENCE_CHARACTERS:]
    return f"The fix itself failed. {done.error} {last_line}".strip()
