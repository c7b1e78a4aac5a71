"""Whether an installed agent may be started. It acts by itself, so some questions come first."""

from runs.runner import permissions
from runs.runner.context import RunContext
from xyglue_core.brief.model import AGENT_TOOL
from xyglue_core.environment.environment import Environment
from xyglue_core.errors import InputError
from xyglue_core.models.installed_agents import InstalledAgent, find_agent
from xyglue_core.models.provider import ProviderError
from xyglue_core.permissions import Allow, Deny, ProposedCall

_WHAT_IT_DOES = {"shell_exec": "command", "edit_file": "path", "write_file": "path"}


def agent_named(spec: str) -> InstalledAgent:
    """A ProviderError that pauses the run, if it is gone from this machine or its settings."""
    try:
        agent = find_agent(spec)
    except InputError as error:
        raise ProviderError(f"{error} Then resume the run.", "auth") from None
    if agent.program is None:
        raise ProviderError(f"{agent.why_missing} Then resume the run.", "auth")
    return agent


def why_not_started(
    context: RunContext, agent: InstalledAgent, environment: Environment
) -> str | None:
    """Raises Pause when a person has to be asked. One answer holds for the whole run."""
    reason = ""
    if environment.sandbox is None:
        reason = (
            f"There is no sandbox to hold {agent.title}. It would have all your rights: your "
            "files, your network and its own settings."
        )
    if not agent.asks_permission:
        acts_alone = f"{agent.title} runs commands and edits files without asking"
        for name, subject in _WHAT_IT_DOES.items():
            reach = context.runtime.toolbox.get(name).reach
            decision = context.policy.decide(
                ProposedCall(name, {subject: ""}, reach, sandboxed=True)
            )
            if isinstance(decision, Deny):
                return f"Denied: {acts_alone}, and the policy forbids that. {decision.reason}"
            is_allowed = isinstance(decision, Allow) or name in context.options.allow
            if context.runtime.policy or not is_allowed:
                reason = reason or f"{acts_alone}, so your permission policy would not be heard."
    if not reason or AGENT_TOOL in {*context.options.allow, *context.history.allowed_tools}:
        return None
    params = {"agent": agent.spec, "command": " ".join(agent.command)}
    return permissions.ask_about(context, [agent.spec], AGENT_TOOL, params, reason)
