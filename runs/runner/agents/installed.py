"""An agent that the user has installed, working on a path's copy."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from runs.events import PlanUpdated
from runs.runner import permissions
from runs.runner.agents.base import Assignment
from runs.runner.agents.starting import agent_named, why_not_started
from runs.runner.budgets import budget_of
from runs.runner.output import GATHER_SECONDS
from runs.runner.pause import Pause
from xyglue_core.agents.acp.calls import AgentCall
from xyglue_core.agents.calls import GIVE_UP
from xyglue_core.agents.prompts import prompt
from xyglue_core.agents.step import step_system
from xyglue_core.errors import XyglueError
from xyglue_core.models.messages import Message, ToolCall
from xyglue_core.models.provider import ProviderError
from xyglue_core.tools.base import ToolResult

# On the message that records a call for which the run stopped to ask.
_QUESTION = "question"
_CARRY_ON = (
    "You were interrupted. The files may lack your last changes, so look at them as they are now, "
    "and then finish your step."
)
_ITS_OWN = {"read_file", "list_dir", "write_file", "edit_file", "find_files", "grep"}


class AcpAgent:
    def __init__(self, spec: str) -> None:
        self.name = spec

    async def work(self, assignment: Assignment) -> ToolResult:
        path_run, agent = assignment.path_run, agent_named(self.name)
        if refusal := why_not_started(path_run.context, agent, path_run.environment):
            return ToolResult.fail(refusal, denied=True)
        protocol = await asyncio.to_thread(_import_the_protocol)
        listener = _JournalListener(assignment, self.name)
        transcript, before = listener.transcript, listener.transcript.messages[:]
        tools = [tool for tool in assignment.tools() if tool.name not in _ITS_OWN]
        try:
            async with protocol.conversation_with(
                agent,
                path_run.environment,
                transcript,
                budget_of(path_run),
                listener,
                tools=[*tools, GIVE_UP],
                follows=_earlier_work(assignment, transcript_name=listener.conversation),
            ) as conversation:
                told = await asyncio.to_thread(_opening, assignment, conversation.is_new, before)
                carry_on = [listener.what_was_answered(), _CARRY_ON] if before else []
                outcome = await conversation.say("\n\n".join(filter(None, [told, *carry_on])))
        except Pause:
            await listener.keep_the_question()
            raise
        except ProviderError as error:
            error.pauses = error.retryable and path_run.context.runtime.retries.then_pause
            raise
        if outcome.finished:
            return ToolResult.ok(outcome.text, agent=self.name)
        return ToolResult.fail(outcome.reason, stopped=outcome.stopped, agent=self.name)


def _import_the_protocol() -> Any:
    """It takes a second, which only a run with an installed agent should pay."""
    from xyglue_core.agents.acp import conversation

    return conversation


def _opening(assignment: Assignment, is_new: bool, before: list[Message]) -> str:
    if is_new:
        system = assignment.role.shape(step_system()) if assignment.role else step_system()
        return "\n\n".join([system, prompt("installed"), assignment.opening()])
    if before:
        return ""
    is_all_known = not assignment.has_new_memory
    return str(assignment.step.params["instruction"]) if is_all_known else assignment.opening()


def _earlier_work(assignment: Assignment, transcript_name: str) -> list[Message]:
    """A repair goes on in the conversation that made what it repairs."""
    path_run = assignment.path_run
    if not any(heal.step_id == assignment.step.id for heal in path_run.history.heals):
        return []
    transcripts = list(path_run.context.history.transcripts.items())
    own = (
        messages
        for name, messages in transcripts
        if name.startswith(f"{path_run.path.id}/") and name != transcript_name
    )
    return [Message.model_validate(message) for messages in own for message in messages]


class _JournalListener:
    """Puts what the agent does in the journal, and checks the permission of what it asks for."""

    def __init__(self, assignment: Assignment, spec: str) -> None:
        self._assignment, self._path_run, self._spec = assignment, assignment.path_run, spec
        self.conversation = f"{assignment.conversation} {spec}"
        self.transcript = self._path_run.context.models.transcript(self.conversation)
        last = self.transcript.messages[-1:]
        self._asked = last[0] if last and last[0].note == _QUESTION else None
        self._asking: Message | None = None

    def on_text(self, text: str) -> None:
        self._assignment.emit(text)

    def on_thought(self, text: str) -> None:
        """As with a model, a step shows what is said and done."""

    def on_plan(self, entries: list[dict[str, str]]) -> None:
        path, step = self._path_run.path.id, self._assignment.step.id
        self._path_run.context.journal.note(PlanUpdated(path=path, step=step, entries=entries))

    async def call_started(self, call: AgentCall) -> None:
        # So that what it said before the call is stored before it.
        await asyncio.sleep(GATHER_SECONDS)
        await self._assignment.calls.start(self._place(call.id), *call.shown, by=self._spec)

    async def call_finished(self, call: AgentCall, result: ToolResult) -> None:
        calls, place = self._assignment.calls, self._place(call.id)
        # The agent works on meanwhile, and may take a file away from under the checkpoint.
        with suppress(XyglueError):
            await calls.finish(place, result, may_have_written=call.may_write)
            return
        await calls.finish(place, result, may_have_written=False)

    async def why_refused(self, call: AgentCall) -> str | None:
        path_run = self._path_run
        for name, params in call.as_calls():
            if name == "http_request" and path_run.environment.sandbox:
                return "Denied: your own tools have no network. Use xyglue's http_request."
            id = self._id_for(ToolCall(id=call.id, name=name, params=params))
            tool = path_run.context.runtime.toolbox.get(name)
            proposed = permissions.PendingCall(
                self._place(id), tool, params, False, path_run.environment
            )
            try:
                if refusal := self._assignment.calls.why_refused(proposed):
                    return refusal
            except Pause as pause:
                self._note_question(pause, id, name, params)
                raise
        return None

    async def call_tool(self, call: ToolCall) -> ToolResult:
        call = call.model_copy(update={"id": self._id_for(call)})
        try:
            return await self._assignment.answer(self.conversation, call)
        except Pause as pause:
            self._note_question(pause, call.id, call.name, call.params)
            raise

    def what_was_answered(self) -> str:
        """The agent is stopped for a question, so it has to make the call a second time."""
        if self._asked is None:
            return ""
        call = f"{self._asked.calls[0].name} with {self._asked.calls[0].params}"
        answer = self._path_run.context.history.answers.get(self._asked.call_id)
        if answer and answer.decision == "deny":
            return f"The user denied your call of {call}. {answer.reason}".strip()
        return f"Your call of {call} was not made. Make it again now, exactly as it was."

    async def keep_the_question(self) -> None:
        if self._asking:
            await self.transcript.append(self._asking)

    def _note_question(self, pause: Pause, id: str, name: str, params: Mapping[str, Any]) -> None:
        calls = [ToolCall(id=id, name=name, params=dict(params))]
        self._asking = Message(
            role="user", note=_QUESTION, call_id=pause.waiting_for["id"], calls=calls
        )

    def _id_for(self, call: ToolCall) -> str:
        """A call that is made again takes the place of the one that was asked about, once."""
        asked = self._asked.calls[0] if self._asked else None
        params = self._path_run.context.journal.redactor.value(call.params)
        if asked is None or (asked.name, asked.params) != (call.name, params):
            return call.id
        self._asked = None
        return asked.id

    def _place(self, id: str) -> str:
        return f"{self.conversation}/{id}"
