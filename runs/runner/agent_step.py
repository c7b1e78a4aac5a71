"""A step that hands its instruction to the model. Each call that it makes passes the gate."""

import asyncio
from collections.abc import Callable

from runs.events import BASELINE, CallFinished, CallStarted, Notice
from runs.learning.replay import replay
from runs.runner import gate
from runs.runner.guided import guidance_of, provider_for, remembered
from runs.runner.lane import Lane
from runs.runner.pause import pausing_for_the_provider
from runs.runner.proving import check_runs, criteria_of, protected_in, try_proof
from runs.runner.shares import budget_of
from thinking.agents import DECLINED, HOW_TO_CONNECT
from xyglue_core.agent.budget import BudgetSpent
from xyglue_core.agent.calls import result_text
from xyglue_core.agent.loop import run_loop
from xyglue_core.agent.machine import describe_machine
from xyglue_core.agent.screening import declared_network, offered_to_a_model
from xyglue_core.agent.step import bullets, listing, sections, step_opening, step_system
from xyglue_core.agent.trial import RUN_CHECKS, baseline_report, breach_warning, trial_report
from xyglue_core.brief.model import Step
from xyglue_core.errors import InputError
from xyglue_core.models.messages import ToolCall
from xyglue_core.models.provider import ProviderError
from xyglue_core.project.folder import Folder
from xyglue_core.tools.base import ToolResult


async def run_agent_step(lane: Lane, step: Step, emit: Callable[[str], None]) -> ToolResult:
    deadline = asyncio.timeout(step.timeout)
    try:
        with pausing_for_the_provider():
            async with deadline:
                return await _replay_or_ask(lane, step, emit)
    except TimeoutError:
        if not deadline.expired():
            raise
        return ToolResult.fail(f"Timed out after {step.timeout:g} s.", timed_out=True)
    except BudgetSpent as error:
        return ToolResult.fail(str(error), stopped="budget")
    except ProviderError as error:
        return ToolResult.fail(str(error), provider_error=error.kind)


async def _replay_or_ask(lane: Lane, step: Step, emit: Callable[[str], None]) -> ToolResult:
    context, name = lane.context, lane.conversation_of(step)
    calls = _Calls(lane, step, name, emit)
    guidance = await asyncio.to_thread(guidance_of, context)
    try:
        role = guidance.role(step.role) if step.role else None
    except InputError as error:
        return ToolResult.fail(str(error))
    brief = context.brief
    in_the_brief = {*(e.text for e in brief.recalled), *(c.name for c in brief.constraints)}
    own = (entry.text for entry in await remembered(context) if entry.scope == "run")
    added = [text for text in own if text not in in_the_brief]
    told_first = sections(
        *guidance.sections(read_with="read_file"),
        ("What the user has asked to be remembered for this run", bullets(added)),
    )
    # Once the model has taken a step up, a resumed run leaves it to the model.
    begun = context.history.transcripts.get(name)
    handover = None if begun else await replay(lane, step, calls.make, told_more=bool(added))
    if isinstance(handover, ToolResult):
        told = f"Step '{step.id}' was replayed from the template's recording, with no model."
        context.journal.note(Notice(path=lane.path.id, text=told))
        return handover
    if handover:
        told = f"The replay of step '{step.id}' hands over to the model. {handover.reason}"
        context.journal.note(Notice(path=lane.path.id, text=told))
    if not context.models:
        reasons = [handover.reason] if handover else [n for n in brief.notes if DECLINED in n]
        why = "".join(f"{reason} " for reason in reasons)
        return ToolResult.fail(
            f"{why}This step needs a model, and none is connected. {HOW_TO_CONNECT}", no_model=True
        )
    opening = f"{told_first}\n\n{await asyncio.to_thread(_opening, lane, step)}".lstrip()
    async with provider_for(context, role) as provider:
        outcome = await run_loop(
            provider,
            context.model.transcript(name),
            system=role.shape(step_system()) if role else step_system(),
            tools=offered_to_a_model(context.offered_tools())
            + [RUN_CHECKS] * _offers_a_trial(lane),
            call_tool=calls.answer,
            budget=budget_of(lane),
            opening=opening + (f"\n\n{handover.guide()}" if handover else ""),
            on_text=emit,
        )
    if outcome.finished:
        return ToolResult.ok(outcome.text)
    return ToolResult.fail(outcome.reason, stopped=outcome.stopped)


class _Calls:
    def __init__(
        self, lane: Lane, step: Step, transcript: str, emit: Callable[[str], None]
    ) -> None:
        self._lane, self._step, self._transcript, self._emit = lane, step, transcript, emit

    async def make(self, proposed: ToolCall) -> ToolResult:
        place = f"{self._transcript}/{proposed.id}"
        # A call that finished just before a crash has its result in the journal already.
        done = self._lane.history.calls_finished.get(place) or await self._run(place, proposed)
        return ToolResult(done.success, done.output, done.error)

    async def answer(self, proposed: ToolCall) -> ToolResult:
        """What only a model needs stays out of the journaled calls, which templates replay."""
        lane = self._lane
        if proposed.name == RUN_CHECKS.name and _offers_a_trial(lane):
            proof = await try_proof(lane, self._emit)
            report = trial_report(lane.context.brief.checks, proof)
            return ToolResult.fail(report) if proof.protected else ToolResult.ok(report)
        result = await self.make(proposed)
        tree = lane.history.calls_finished[f"{self._transcript}/{proposed.id}"].checkpoint
        if tree and (breaches := await asyncio.to_thread(protected_in, lane.context, tree)):
            result.output = f"{result_text(result)}\n\n{breach_warning(breaches)}"
        return result

    async def _run(self, place: str, proposed: ToolCall) -> CallFinished:
        lane, journal = self._lane, self._lane.context.journal
        tool = lane.context.host.toolbox.get(proposed.name)
        granted = self._step.network if lane.is_vouched(self._step) else False
        refusal: str | None
        try:
            params, network = declared_network(tool, proposed.params, self._step.network)
        except InputError as error:
            refusal = str(error)
        else:
            environment = lane.environment_for(tool, network)
            refusal = self._why_refused(gate.Call(place, tool, params, False, environment, granted))
        await journal.commit(
            CallStarted(
                path=lane.path.id,
                step=self._step.id,
                call=place,
                tool=tool.name,
                params=proposed.params,
            )
        )
        if refusal:
            result = ToolResult.fail(refusal)
        else:
            result = await lane.call(tool, params, environment, self._emit)
        # The model goes on from what a failed command left, so that is checkpointed too.
        checkpoint = await lane.checkpoint() if tool.writes_files and not refusal else None
        return journal.note(
            CallFinished(
                path=lane.path.id,
                step=self._step.id,
                call=place,
                success=result.success,
                output=result.output,
                error=result.error,
                checkpoint=checkpoint,
            )
        )

    def _why_refused(self, call: gate.Call) -> str | None:
        lane = self._lane
        try:
            lane.context.host.toolbox.check_params(call.tool.name, dict(call.params))
        except InputError as error:
            return str(error)
        if refusal := gate.why_refused(lane.context, call):
            return refusal
        started = lane.history.calls_started[call.place]
        if started and not gate.undone_by_rollback(call):
            return gate.why_not_repeated(lane.context, call, started)
        return None


def _offers_a_trial(lane: Lane) -> bool:
    """A registered tool of that name comes first."""
    offline = any(not check.network for check in criteria_of(lane.context).commands)
    return offline and RUN_CHECKS.name not in lane.context.host.toolbox


def _opening(lane: Lane, step: Step) -> str:
    context, brief = lane.context, lane.context.brief
    finished = lane.history.finished
    others = [other for layer in lane.path.layers() for other in layer if other.id != step.id]
    return step_opening(
        goal=brief.goal,
        instruction=str(step.params["instruction"]),
        approach=f"{lane.path.label}\n\n{lane.path.summary}",
        constraints=brief.constraints,
        checks=brief.checks,
        suite=[command.run for command in criteria_of(context).suite],
        baseline=baseline_report(check_runs(context, BASELINE).values()),
        protect=brief.protect,
        machine=describe_machine(lane.environment),
        files=listing(Folder(lane.copy.path).files),
        earlier_steps=[
            f"{_described(s)}\nResult: {finished[s.id].output}" for s in others if s.id in finished
        ],
        later_steps=[_described(s) for s in others if s.id not in finished],
        earlier_failures=[
            f"{brief.path(a.path).label or a.path}: {a.error}" for a in context.attempts if a.error
        ],
    )


def _described(step: Step) -> str:
    subject = next(
        (step.params[k] for k in ("instruction", "command", "path") if k in step.params), ""
    )
    return f"{step.id} ({step.tool}): {subject}"
