"""The decision on a call, which runs and sessions reach in the same way."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from xyglue_core.agents.calls import specs_of
from xyglue_core.environment.access import Network
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.hosts import Host
from xyglue_core.environment.levels import named_hosts, requested_network
from xyglue_core.errors import InputError
from xyglue_core.models.provider import ToolSpec
from xyglue_core.permissions import (
    Allow,
    Ask,
    Decision,
    Deny,
    PermissionPolicy,
    ProposedCall,
    is_named,
)
from xyglue_core.redaction import Redactor
from xyglue_core.tools.base import Tool
from xyglue_core.tools.paths import refusal

HELD_A_SECRET = (
    "This call holds a redaction marker in place of a secret, so it is not what was meant and "
    "was not run. Secrets are never stored: only the process that was given one can use it."
)
_NETWORK = {
    "type": "array",
    "items": {"type": "string"},
    "description": (
        'What the command must reach: "packages" to install, and any other host or host:port. '
        "The user is asked."
    ),
}


def decide(
    policies: Sequence[PermissionPolicy],
    tool: Tool,
    params: Mapping[str, Any],
    environment: Environment,
    *,
    allowed: Collection[str] = (),
    preapproved: bool = False,
    granted: Network = False,
) -> Decision:
    """The strictest of the policies' decisions. A denial's reason is what the caller is told.

    `allowed` names the tools about which the user does not want to be asked.
    """
    if Redactor.holds_marker(dict(params)):
        return Deny(HELD_A_SECRET)
    if outside := refusal(tool, dict(params), environment):
        return Deny(f"Denied: {outside}")
    network = environment.network or tool.reach == "network"
    sandboxed = environment.sandbox is not None
    ungranted = False if preapproved else _ungranted(tool, params, environment, granted)
    proposed = ProposedCall(
        tool.name, params, tool.reach, preapproved, network, sandboxed, ungranted
    )
    question = None
    for policy in policies:
        decision = policy.decide(proposed)
        if isinstance(decision, Deny):
            return Deny(f"Denied: {decision.reason}")
        if not isinstance(decision, Allow | Ask):
            return Deny(
                f"Denied: the permission policy answered {decision!r}, not Allow, Ask or Deny."
            )
        if isinstance(decision, Ask) and (decision.always or not is_named(tool.name, allowed)):
            question = question or decision
    return question or Allow()


def _ungranted(
    tool: Tool, params: Mapping[str, Any], environment: Environment, granted: Network
) -> Network:
    is_request = tool.name == "http_request"
    if granted is True or not (is_request or (tool.reach == "command" and environment.sandbox)):
        return False
    if environment.network is True:
        return True
    wanted = named_hosts(environment.network)
    if is_request and (target := Host.of_url(str(params.get("url", "")))):
        wanted.append(target)
    given = [*named_hosts(granted), *map(Host.parse, environment.settings.allowed_hosts)]
    local = [h for h in wanted if h.is_local and not any(known.covers(h) for known in given)]
    return list(dict.fromkeys(map(str, local))) or False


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
    """The tool's own parameters, and what the model's call may reach. Raises InputError."""
    params, network = dict(written), otherwise
    if tool.reach == "command" and (asked := params.pop("network", None)) is not None:
        try:
            network = True if asked is True and otherwise is True else requested_network(asked)
        except ValueError as error:
            raise InputError(f"network: {error}.") from None
    if tool.name == "http_request" and network and network is not True:
        # Its address is how a model asks for a host here, and the question shows it.
        target = Host.of_url(str(params.get("url", "")))
        named = [*named_hosts(network), *([target] if target else [])]
        network = [
            host.name if host == target and not host.is_local else str(host) for host in named
        ] or network
    return params, False if tool.reach == "files" else network
