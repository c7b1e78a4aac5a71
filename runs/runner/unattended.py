"""Calls that are made only where the policy allows them without a question."""

from collections.abc import Mapping
from typing import Any

from runs.runner import permissions
from runs.runner.context import RunContext
from runs.runner.pause import Pause
from xyglue_core.environment.environment import Environment
from xyglue_core.models.messages import ToolCall
from xyglue_core.tools.base import ToolResult
from xyglue_core.tools.context import ToolContext
from xyglue_core.tools.executor import execute


def why_not_unattended(
    context: RunContext,
    name: str,
    params: Mapping[str, Any],
    environment: Environment,
    *,
    preapproved: bool = False,
    with_network: bool = False,
) -> str | None:
    """Whatever the policy says, a command needs a sandbox here, and as a rule no network."""
    tool = context.runtime.toolbox.get(name)
    if tool.reach == "command":
        if environment.sandbox is None or (environment.network and not with_network):
            return "Before approval, a command runs only in a sandbox and with no network."
    elif tool.reach != "files" or tool.writes_files:
        return "Before approval, the project can only be read."
    try:
        return permissions.why_refused(
            context, permissions.PendingCall("unattended", tool, params, preapproved, environment)
        )
    except Pause:
        return "This call needs the user's permission, which cannot be asked for yet."


async def call_unattended(
    context: RunContext, environment: Environment, call: ToolCall
) -> ToolResult:
    if refusal := why_not_unattended(context, call.name, call.params, environment):
        return ToolResult.fail(refusal)
    quiet = ToolContext(environment, lambda text: None)
    result = await execute(context.runtime.toolbox.get(call.name), call.params, quiet)
    result.output = context.journal.redactor.text(result.output)
    return result
