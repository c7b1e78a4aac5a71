"""A conversation with an installed agent, kept in a transcript and held to a budget."""

import math
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Protocol

from xyglue_core.agents.acp.calls import AgentCall
from xyglue_core.agents.acp.session import (
    AcpSession,
    PermissionRequest,
    ToolRequest,
    TurnEnded,
    session_with,
)
from xyglue_core.agents.budget import Budget
from xyglue_core.agents.calls import GIVE_UP
from xyglue_core.agents.outcome import LoopOutcome, Stopped
from xyglue_core.agents.transcript import Transcript
from xyglue_core.environment.environment import Environment
from xyglue_core.models.installed_agents import InstalledAgent
from xyglue_core.models.messages import Message, ToolCall, Usage
from xyglue_core.models.provider import ProviderError, ToolSpec
from xyglue_core.tools.base import ToolResult

INTERRUPTED = "It was interrupted."

# On the message that ends a prompt, and holds its cost.
_COST = "cost"
_STOPS: dict[str, tuple[Stopped, str]] = {
    "max_tokens": ("context_full", "reached its limit of tokens"),
    "max_turn_requests": ("turn_limit", "reached a limit of its own"),
    "refusal": ("refused", "refused the work"),
    "cancelled": ("gave_up", "cancelled its own work"),
}
_MOST_TEXT_CHARACTERS = 1_000_000


class AcpListener(Protocol):
    """Whatever these raise stops the agent, and passes through."""

    def on_text(self, text: str) -> None: ...

    def on_thought(self, text: str) -> None: ...

    def on_plan(self, entries: list[dict[str, str]]) -> None: ...

    async def call_started(self, call: AgentCall) -> None: ...

    async def call_finished(self, call: AgentCall, result: ToolResult) -> None: ...

    async def why_refused(self, call: AgentCall) -> str | None:
        """The answer to a permission request."""

    async def call_tool(self, call: ToolCall) -> ToolResult:
        """One of the tools that XYGLUE serves."""


def _last_session(messages: Sequence[Message], agent: InstalledAgent) -> tuple[str, float]:
    """Its id, and what it has cost so far."""
    session, cost = "", 0.0
    for message in (message for message in messages if message.model == agent.spec):
        if message.session not in ("", session):
            session, cost = message.session, 0.0
        cost += message.usage.known_cost_usd
    return session, cost


class AcpConversation:
    """The protocol counts no replies, so a turn is what follows a prompt or a result."""

    def __init__(
        self,
        agent: InstalledAgent,
        session: AcpSession,
        environment: Environment,
        transcript: Transcript,
        budget: Budget,
        listener: AcpListener,
        tools: Sequence[ToolSpec],
    ) -> None:
        self._agent, self._session, self._folder = agent, session, environment.folder
        self._transcript, self._budget, self._listener = transcript, budget, listener
        self._tools = {tool.name for tool in tools}
        self._calls: dict[str, AgentCall] = {}
        self._started: set[str] = set()
        self._finished: set[str] = set()
        # The turn in hand, or None between two.
        self._text: str | None = None
        self._message_id: str | None = None
        self._last_words = ""
        # A refusal that nothing has followed yet.
        self._untold = ""
        self._gave_up: str | None = None
        self._has_failed = False
        self._turns = 0
        # The session's running cost: as last reported, and as far as it has been charged.
        self._cost: float | None = None
        self._charged = 0.0

    @property
    def is_new(self) -> bool:
        """Whether the agent knows nothing of what it was told before."""
        return not self._session.was_loaded

    async def say(self, text: str, *, note: str | None = None) -> LoopOutcome:
        """Returns when the agent stops. BudgetSpent and ProviderError pass through."""
        self._untold, self._last_words = "", ""
        reason = await self._prompt(text, note)
        # The protocol gives a refusal no reason, and some agents take it for the user's "stop".
        while self._untold and reason in ("end_turn", "cancelled") and self._gave_up is None:
            told = f"{self._untold}\n\nDo not look for another way to do the same. Carry on."
            self._untold = ""
            reason = await self._prompt(told, "refused")
        title, said = self._agent.title, self._last_words
        if self._gave_up is not None:
            return LoopOutcome(said, "gave_up", f"{title} gave up: {self._gave_up}")
        if reason == "end_turn":
            return LoopOutcome(said, as_written=said)
        self._budget.check()
        stopped, why = _STOPS[reason]
        return LoopOutcome(said, stopped, f"{title} {why}. {said}".strip())

    async def _prompt(self, text: str, note: str | None) -> str:
        session, spec = self._session, self._agent.spec
        self._budget.check()
        await self._transcript.append(
            Message(role="user", text=text, note=note, model=spec, session=session.id)
        )
        self._turns, self._has_failed = 0, False
        # It is sent what was stored, so it never sees what redaction took out.
        session.prompt(self._transcript.messages[-1].text)
        try:
            while self._gave_up is None:
                self._budget.check_time()
                match await session.next():
                    case TurnEnded() if self._has_failed:
                        raise session.failure_from(self._text or "It gave no reason.")
                    case TurnEnded(reason):
                        return reason
                    case PermissionRequest() as request:
                        request.allowed.set_result(await self._permits(request.call))
                    case ToolRequest() as request:
                        request.result.set_result(await self._answer(request))
                    case update:
                        await self._absorb(update)
            return "cancelled"
        except ProviderError:
            # An agent that was given the budget reports its end as an error.
            if self._new_cost >= self._budget.dollars_left:
                await self._end_prompt()
                self._budget.check()
            raise
        finally:
            await self._end_prompt()

    async def _absorb(self, update: dict[str, Any]) -> None:
        match update["session_update"]:
            case "agent_message_chunk":
                await self._begin_turn()
                self._add_text(update["content"].get("text", ""), update.get("message_id"))
            case "agent_thought_chunk":
                await self._begin_turn()
                self._listener.on_thought(update["content"].get("text", ""))
            case "tool_call" | "tool_call_update":
                await self._follow(await self._call_of(update))
            case "plan":
                entries = update["entries"]
                self._listener.on_plan(
                    [{"text": e["content"], "status": e["status"]} for e in entries]
                )
            case "session_info_update":
                # Codex ends a failed turn like any other, with the error for its last words.
                self._has_failed |= "'systemError'" in str(update.get("field_meta"))
            case "usage_update":
                self._note_cost(update)

    def _add_text(self, text: str, message_id: str | None) -> None:
        if self._text and message_id != self._message_id:
            text = f"\n\n{text}"
        self._message_id = message_id
        self._text = f"{self._text}{text}"[-_MOST_TEXT_CHARACTERS:]
        self._listener.on_text(text)

    def _end_line(self) -> None:
        if self._text and not self._text.endswith("\n"):
            self._add_text("\n", self._message_id)

    def _note_cost(self, update: dict[str, Any]) -> None:
        cost = update.get("cost", {})
        if cost.get("currency") == "USD" and 0 <= cost.get("amount", -1) < math.inf:
            if self._cost is None and cost["amount"] < self._charged - 1e-9:
                # It counts anew from each start.
                self._charged = 0.0
            self._cost = cost["amount"]

    async def _call_of(self, fields: dict[str, Any]) -> AgentCall:
        id = fields["tool_call_id"]
        if id not in self._calls:
            await self._begin_turn()
            self._calls[id] = AgentCall(f"call_{uuid.uuid4().hex[:12]}", self._folder)
        self._calls[id].update(fields)
        return self._calls[id]

    async def _follow(self, call: AgentCall) -> None:
        if call.is_described:
            await self._start(call)
        if call.has_ended and call.id not in self._finished:
            await self._finish(call, call.result)
            if len(self._finished) == len(self._calls):
                await self._end_turn()

    async def _start(self, call: AgentCall) -> None:
        if call.id not in self._started and not call.is_xyglues:
            self._started.add(call.id)
            self._end_line()
            await self._listener.call_started(call)

    async def _finish(self, call: AgentCall, result: ToolResult) -> None:
        self._finished.add(call.id)
        if call.id in self._started:
            await self._listener.call_finished(call, result)

    async def _permits(self, fields: dict[str, Any]) -> bool:
        call = await self._call_of(fields)
        if call.is_xyglues:
            return True
        await self._start(call)
        if refusal := await self._listener.why_refused(call):
            call.refusal = self._untold = refusal
            call.update({"status": "failed"})
            await self._follow(call)
        return not refusal

    async def _answer(self, request: ToolRequest) -> ToolResult:
        if request.name not in self._tools:
            return ToolResult.fail(f"There is no tool {request.name!r:.80}.")
        if request.name == GIVE_UP.name:
            self._gave_up = str(request.params.get("reason") or "It gave no reason.")
            return ToolResult.ok("Stopped.")
        id = f"call_{uuid.uuid4().hex[:12]}"
        call = ToolCall(id=id, name=request.name, params=request.params)
        return await self._listener.call_tool(call)

    async def _begin_turn(self) -> None:
        if self._text is None:
            await self._charge_cost()
            self._budget.check()
            self._text, self._untold = "", ""

    async def _end_turn(self) -> None:
        if self._text is None:
            return
        self._end_line()
        text, self._text = self._text, None
        self._last_words, self._turns = text.strip(), self._turns + 1
        await self._spend(Usage(model_calls=1, cost_usd=0.0), text=text)

    async def _end_prompt(self) -> None:
        for update in await self._session.cancel():
            self._note_cost(update)
        for call in self._calls.values():
            if call.id not in self._finished:
                await self._finish(call, ToolResult.fail(INTERRUPTED))
        await self._end_turn()
        if self._transcript.messages[-1].note != _COST:
            is_unknown = self._turns and self._cost is None
            await self._charge_cost()
            await self._spend(Usage(cost_usd=None if is_unknown else 0.0), note=_COST)

    @property
    def _new_cost(self) -> float:
        return max(0.0, (self._cost or 0.0) - self._charged)

    async def _charge_cost(self) -> None:
        if cost := self._new_cost:
            self._charged += cost
            await self._spend(Usage(cost_usd=cost))

    async def _spend(self, usage: Usage, *, text: str = "", note: str | None = None) -> None:
        self._budget.charge(usage)
        await self._transcript.append(
            Message(role="assistant", text=text, note=note, model=self._agent.spec, usage=usage)
        )

    async def begin(self, cost_so_far: float) -> None:
        self._charged = cost_so_far
        own = [message for message in self._transcript.messages if message.model]
        if own and own[-1].note != _COST:
            # A crash took the end of the last prompt, and with it the report of its cost.
            await self._spend(Usage(cost_usd=None), note=_COST)


@asynccontextmanager
async def conversation_with(
    agent: InstalledAgent,
    environment: Environment,
    transcript: Transcript,
    budget: Budget,
    listener: AcpListener,
    *,
    tools: Sequence[ToolSpec] = (),
    follows: Sequence[Message] = (),
) -> AsyncIterator[AcpConversation]:
    """It carries on the last session of the transcript, or of the messages that it `follows`."""
    budget.check()
    earlier, cost = _last_session([*follows, *transcript.messages], agent)
    async with session_with(
        agent, environment, tools=tools, dollars=budget.dollars_left, earlier=earlier
    ) as session:
        conversation = AcpConversation(
            agent, session, environment, transcript, budget, listener, tools
        )
        await conversation.begin(cost if session.was_loaded else 0.0)
        yield conversation
