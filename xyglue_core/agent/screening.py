"""The decision on a call, which runs and sessions reach in the same way."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from xyglue_core.agent.calls import specs_of
from xyglue_core.environment.access import Network
from xyglue_core.environment.environment import Environment
from xyglue_core.models.provider import ToolSpec
from xyglue_core.permissions import Allow, Ask, Decision, Deny, PermissionPolicy, ProposedCall
from xyglue_core.tools.base import Tool
from xyglue_core.tools.paths import refusal

HELD_A_SECRET = (
    "This call holds a redaction marker in place of a secret, so it is not what was meant and "
    "was not run. Secrets are never stored: only the process that was given one can use it."
)
_NETWORK = {
    "type": "boolean",
    "description": "True if the command needs the network, as an install does. The user is asked.",
}


def decide(
    policy: PermissionPolicy,
    tool: Tool,
    params: Mapping[str, Any],
    environment: Environment,
    *,
    vouched: bool,
) -> Decision:
    if outside := refusal(tool, dict(params), environment):
        return Deny(outside)
    network = environment.network or tool.reach == "network"
    sandboxed = environment.sandbox is not None
    decision = policy.decide(
        ProposedCall(tool.name, params, tool.reach, vouched, network, sandboxed)
    )
    if isinstance(decision, Allow | Ask | Deny):
        return decision
    return Deny(f"the permission policy answered {decision!r}, not Allow, Ask or Deny.")


def offered_to_a_model(tools: Iterable[Tool]) -> list[ToolSpec]:
    """A step declares its network use; a model does so with each command."""
    specs = specs_of(tools, can_give_up=False)
    for place, spec in enumerate(specs):
        if spec.name == "shell_exec":
            properties = spec.parameters["properties"] | {"network": _NETWORK}
            specs[place] = replace(spec, parameters=spec.parameters | {"properties": properties})
    return specs


def declared_network(
    tool: Tool, written: Mapping[str, Any], otherwise: Network = False
) -> tuple[dict[str, Any], Network]:
    """The tool's own parameters, and whether the model's call may use the network."""
    params, network = dict(written), otherwise
    if tool.reach == "command" and isinstance(params.get("network"), bool):
        network = params.pop("network")
    return params, network and tool.reach != "files"
