"""An agent as a tool of another: a fresh transcript, and a share of the caller's budget."""

import math
from typing import Any

from pydantic import BaseModel

from xyglue_core.agents.budget import Budget
from xyglue_core.agents.sessions.definition import AgentDefinition
from xyglue_core.agents.sessions.session import check_shape
from xyglue_core.agents.sessions.store import UNNAMED, MemoryStore, SessionKey
from xyglue_core.agents.sessions.turn import calling_turn, open_turn
from xyglue_core.errors import InputError, ToolError
from xyglue_core.tools.base import Tool, ToolResult
from xyglue_core.tools.schema import described, object_schema

_TASK = "The whole task. The agent sees nothing of this conversation, so say all that it needs."


class Subagent(Tool):
    parameters = object_schema({"task": described("string", _TASK, pattern=r"\S")}, {})
    # Its share of the budget limits its time.
    timeout = math.inf

    def __init__(
        self, agent: AgentDefinition, description: str, share: float, output: type[BaseModel] | None
    ) -> None:
        if not (isinstance(share, int | float) and 0 < share <= 1):
            raise InputError(f"A share is above 0 and at most 1, not {share!r:.60}.")
        if agent.name == UNNAMED:
            raise InputError("A subagent needs a name to be called by: Agent(name=...).")
        check_shape(output)
        self.description = description
        self._agent, self._share, self._output = agent, share, output

    @property
    def name(self) -> str:
        return self._agent.name

    async def execute(self, params: dict[str, Any]) -> ToolResult:
        parent = calling_turn.get(None)
        if parent is None:
            raise ToolError(f"'{self.name}' is a subagent, which only another Agent can call.")
        own, share = self._agent.config, parent.budget.share(self._share)
        # The caller needs one more turn, to say what came of it.
        turns_left = parent.budget.max_turns - parent.budget.spent.model_calls
        budget = Budget(
            max(0, min(share.max_turns, own.max_turns, turns_left - 1)),
            min(share.max_dollars, own.budget),
            min(share.max_seconds, own.max_seconds),
            part_of=parent.budget,
            kept_for=parent.agent.name,
        )
        store, key = MemoryStore(), SessionKey(self.name, "task")
        dispatcher = parent.emitter.dispatcher
        try:
            async with open_turn(self._agent, store, key, budget, dispatcher, parent) as turn:
                with_tools = max(budget.max_turns - 1, 1)
                _, output = await turn.answer(params["task"], self._output, with_tools)
        finally:
            parent.transcript.unrecorded += budget.spent
            await self._agent.memory.forget(key.within(store.address))
        return ToolResult.ok(output)
