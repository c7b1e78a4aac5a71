"""The permission check that each of a session's tool calls passes."""

import inspect
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xyglue_core.agents.screening import decide
from xyglue_core.environment.environment import Environment
from xyglue_core.errors import InputError
from xyglue_core.permissions import Ask, Deny, PermissionPolicy
from xyglue_core.redaction import Redactor
from xyglue_core.tools.base import Tool
from xyglue_core.tools.schema import check_params


@dataclass(frozen=True)
class Question:
    """A call that the policy leaves to a person. `params` are redacted."""

    agent: str
    tool: str
    params: Mapping[str, Any]
    reason: str


OnAsk = Callable[[Question], bool | Awaitable[bool]]


@dataclass(frozen=True)
class PermissionCheck:
    """A subagent's `policies` include those of the agents above it, and the strictest counts."""

    agent: str
    policies: Sequence[PermissionPolicy]
    allow: Collection[str]
    on_ask: OnAsk | None
    redactor: Redactor

    async def why_refused(
        self, tool: Tool, params: dict[str, Any], environment: Environment
    ) -> str | None:
        try:
            check_params(tool, params)
        except InputError as error:
            return str(error)
        ask = decide(self.policies, tool, params, environment, allowed=self.allow)
        if not isinstance(ask, Ask):
            return ask.reason if isinstance(ask, Deny) else None
        if self.on_ask is None:
            return f"Denied: {ask.reason} There is nobody to ask."
        shown = self.redactor.value(
            params | ({"network": environment.network} if environment.network else {})
        )
        answer = self.on_ask(Question(self.agent, tool.name, shown, ask.reason))
        if inspect.isawaitable(answer):
            answer = await answer
        # Any text is true, "no" included.
        return None if answer is True else "Denied by the user."
