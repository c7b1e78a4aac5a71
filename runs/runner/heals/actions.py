"""A fix's own calls. They pass the gate and enter the journal like a model's."""

from contextlib import suppress

from healing.effects import is_repeatable
from healing.remedy import Action, Remedy
from runs.events import CallFinished, CallStarted
from runs.journal.history import Heal
from runs.journal.output import OutputStream
from runs.runner import gate
from runs.runner.lane import Lane
from runs.runner.pause import Pause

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
        calls.append((gate.Call(place, tool, action.params, vouched, environment), action))
    return calls


def why_refused(lane: Lane, call: gate.Call, action: Action) -> str | None:
    context = lane.context
    if action.question:
        # If the policy would ask too, this question stands for both: it has the same id.
        with suppress(Pause):
            if refusal := gate.why_refused(context, call):
                return refusal
        return gate.ask(context, call, action.question)
    if refusal := gate.why_refused(context, call):
        return refusal
    times = lane.history.calls_started[call.place]
    if times and not is_repeatable(call.tool, call.params, action.network):
        return gate.why_not_repeated(context, call, times)
    return None


async def make(lane: Lane, heal: Heal, call: gate.Call) -> CallFinished:
    journal = lane.context.journal
    path, step, params = lane.path.id, heal.step_id, dict(call.params)
    await journal.commit(
        CallStarted(path=path, step=step, call=call.place, tool=call.tool.name, params=params)
    )
    with OutputStream(journal, "step", step, path) as emit:
        result = await lane.call(call.tool, params, call.environment, emit)
    return journal.note(
        CallFinished(
            path=path,
            step=step,
            call=call.place,
            success=result.success,
            output=result.output,
            error=result.error,
            checkpoint=await lane.checkpoint(),
        )
    )


def why_it_failed(done: CallFinished) -> str:
    last_line = done.output.strip().rpartition("\n")[2][-_EVIDENCE_CHARACTERS:]
    return f"The fix itself failed. {done.error} {last_line}".strip()
