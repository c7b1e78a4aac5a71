"""Decides whether a proposed call may run. A program can replace the policy."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from xyglue_core.environment.access import Network
from xyglue_core.environment.levels import describe_network
from xyglue_core.tools.base import Reach
from xyglue_core.tools.mcp_names import SEPARATOR, server_of

Rule = Literal["allow", "ask", "deny"]


@dataclass(frozen=True)
class ProposedCall:
    """A step, a check or a model's tool call, before it runs. A check is a `shell_exec`."""

    tool: str
    params: Mapping[str, Any]
    reach: Reach
    # A person approved it, or it came from the user or a built-in playbook.
    vouched: bool = False
    network: Network = False
    sandboxed: bool = False
    # What it wants that only the user can give, and has not: `true`, or hosts that are local.
    ungranted: Network = False


@dataclass(frozen=True)
class Allow:
    pass


@dataclass(frozen=True)
class Ask:
    reason: str
    # Even where `--allow` or `allow-all` names the tool.
    always: bool = False


@dataclass(frozen=True)
class Deny:
    reason: str


Decision = Allow | Ask | Deny


class PermissionPolicy(Protocol):
    def decide(self, call: ProposedCall) -> Decision:
        """Paths outside the working copy and secret files are denied before this is asked."""


@dataclass(frozen=True)
class DefaultPolicy:
    """`rules` maps a tool's name to a decision that replaces the usual one."""

    rules: Mapping[str, Rule] = field(default_factory=dict)

    def decide(self, call: ProposedCall) -> Decision:
        rule = next(filter(None, map(self.rules.get, _names_for(call.tool))), None)
        if call.ungranted and rule != "deny":
            return Ask(_only_the_user_can_allow(call), always=True)
        match rule:
            case "allow":
                return Allow()
            case "ask":
                return Ask(f"Your configuration asks before every {call.tool} call.")
            case "deny":
                return Deny(f"Your configuration denies {call.tool}.")
        if call.vouched or call.reach in ("files", "program"):
            return Allow()
        if call.reach == "network" and server_of(call.tool):
            return Ask("Nobody has approved this call, and an MCP server can act outside the copy.")
        if call.reach == "network" or (call.network and not call.sandboxed):
            return Ask("Nobody has approved this call, and it uses the network.")
        if call.network:
            uses = describe_network(call.network)
            return Ask(f"Nobody has approved this call, and it uses {uses}.")
        if not call.sandboxed:
            return Ask("Nobody has approved this command, and there is no sandbox to hold it.")
        return Allow()


def _only_the_user_can_allow(call: ProposedCall) -> str:
    uses = "the network" if call.reach == "network" else describe_network(call.network)
    if isinstance(call.ungranted, list):
        local = f"It would reach {', '.join(call.ungranted)}, on this machine or a private network."
    else:
        local = "That includes this machine's own services."
    return f"Nobody has approved this call, and it uses {uses}. {local}"


def is_named(tool: str, names: Collection[str]) -> bool:
    """Whether the tool is among `names`, where `SERVER__*` stands for all of a server's."""
    return any(name in names for name in _names_for(tool))


def _names_for(tool: str) -> list[str]:
    server = server_of(tool)
    return [tool, f"{server}{SEPARATOR}*"] if server else [tool]
