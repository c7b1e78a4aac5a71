"""An installed agent where a model is expected. All of its work on a prompt is one reply."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from xyglue_core.agents.acp.calls import AgentCall
from xyglue_core.agents.acp.conversation import conversation_with
from xyglue_core.agents.budget import Budget, BudgetSpent
from xyglue_core.agents.outcome import LoopOutcome
from xyglue_core.agents.prompts import prompt
from xyglue_core.agents.transcript import Transcript
from xyglue_core.environment.environment import Environment
from xyglue_core.models.installed_agents import InstalledAgent
from xyglue_core.models.messages import Message, ToolCall
from xyglue_core.models.provider import ModelRequest, OnText, Provider, ProviderError
from xyglue_core.tools.base import ToolResult

# So that most of the budget is left for the work.
_TURNS_TO_LOOK = 20
_TURNS_TO_ANSWER = 3
_ANSWER_NOW = "You have used your turns for looking. Call no more tools, and give your answer now."


@dataclass(frozen=True)
class AgentWorkplace:
    """Where it works. `why_refused` gets each request as a tool's name and parameters."""

    environment: Environment
    why_refused: Callable[[str, Mapping[str, Any]], str | None]


class InstalledProvider(Provider):
    """It uses its own tools, and no request's. Its turns are charged to `budget` as they come."""

    def __init__(
        self,
        spec: str,
        prepare: Callable[[], Awaitable[tuple[InstalledAgent, AgentWorkplace]]],
        transcript: Transcript,
        budget: Budget,
        commands: list[str],
    ) -> None:
        """`commands` gains each one that it runs."""
        self.name = spec
        self._prepare, self._transcript, self._budget = prepare, transcript, budget
        self._commands = commands

    async def reply(self, request: ModelRequest, on_text: OnText | None = None) -> Message:
        agent, place = await self._prepare()
        listener = _ReplyListener(place, on_text or (lambda text: None), self._commands)
        for turns, last_word in ((_TURNS_TO_LOOK, ""), (_TURNS_TO_ANSWER, _ANSWER_NOW)):
            try:
                outcome = await self._ask(agent, request, listener, turns, last_word)
            except BudgetSpent:
                self._budget.check()
                continue
            if not outcome.finished:
                raise ProviderError(outcome.reason, "agent")
            session = next(m.session for m in reversed(self._transcript.messages) if m.session)
            return Message(role="assistant", text=outcome.text, model=self.name, session=session)
        raise ProviderError(f"{agent.title} went on looking, and gave no answer.", "agent")

    async def _ask(
        self,
        agent: InstalledAgent,
        request: ModelRequest,
        listener: "_ReplyListener",
        turns: int,
        last: str,
    ) -> LoopOutcome:
        whole = self._budget
        budget = Budget(turns, whole.dollars_left, whole.seconds_left, part_of=whole)
        async with conversation_with(
            agent, listener.place.environment, self._transcript, budget, listener
        ) as conversation:
            if conversation.is_new:
                so_far = map(_as_told, request.messages)
                parts = [request.system, prompt("installed_thinker"), *so_far, last]
            else:
                parts = [last or request.messages[-1].text]
            return await conversation.say("\n\n".join(filter(None, parts)))


def _as_told(message: Message) -> str:
    titles = {"assistant": "# Your answer so far\n\n", "tool": "# What a tool gave\n\n"}
    return message.text and titles.get(message.role, "") + message.text


@dataclass
class _ReplyListener:
    place: AgentWorkplace
    show: OnText
    commands: list[str] = field(default_factory=list)

    def on_text(self, text: str) -> None:
        self.show(text)

    def on_thought(self, text: str) -> None:
        self.show(text)

    def on_plan(self, entries: list[dict[str, str]]) -> None:
        """Its answer is what counts."""

    async def call_started(self, call: AgentCall) -> None:
        tool, params = call.shown
        about = (str(params.get(key, "")) for key in ("command", "pattern", "path"))
        self.show(f"{' '.join(' '.join([tool, *about]).split()):.200}\n")

    async def call_finished(self, call: AgentCall, result: ToolResult) -> None:
        tool, params = call.shown
        if tool == "shell_exec" and not call.refusal:
            self.commands.append(params["command"].strip())

    async def why_refused(self, call: AgentCall) -> str | None:
        refusals = (self.place.why_refused(*each) for each in call.as_calls())
        return next(filter(None, refusals), None)

    async def call_tool(self, call: ToolCall) -> ToolResult:
        return ToolResult.fail("XYGLUE serves no tools here.")
