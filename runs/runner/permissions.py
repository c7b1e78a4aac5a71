"""The permission check that every call passes: steps, checks and a model's tool calls."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from runs.events import PermissionAsked
from runs.runner.context import RunContext
from runs.runner.pause import Pause
from xyglue_core.agents.screening import decide
from xyglue_core.environment.access import Network
from xyglue_core.environment.environment import Environment
from xyglue_core.permissions import Ask, Deny
from xyglue_core.tools.base import Tool


@dataclass(frozen=True)
class PendingCall:
    """`place` says where in the run the call is made, so that one answer covers only it.

    `granted` is the network that a person gave to the `agent` step which makes the call.
    """

    place: str
    tool: Tool
    params: Mapping[str, Any]
    preapproved: bool
    environment: Environment
    granted: Network = False
    # Whose call it is, for the person who is asked.
    path: str = ""
    step: str = ""
    check: str = ""


def why_refused(context: RunContext, call: PendingCall, times_started: int = 0) -> str | None:
    """None if the call may run. Raises Pause when a person has to be asked first.

    `times_started` counts earlier starts whose effect may stand. `--allow` does not cover those.
    """
    refusal = None
    match decide(
        [context.policy],
        call.tool,
        call.params,
        call.environment,
        allowed={*context.options.allow, *context.history.allowed_tools},
        preapproved=call.preapproved,
        granted=call.granted,
    ):
        case Deny(reason):
            return reason
        case Ask(reason):
            refusal = ask(context, call, reason)
    if times_started and not refusal:
        reason = "It was interrupted, and its effect may already have happened. Run it again?"
        return ask(context, call, reason, occasion=f"repeat {times_started}")
    return refusal


def undone_by_rollback(call: PendingCall) -> bool:
    tool = call.tool
    if tool.idempotent is not None:
        return tool.idempotent
    return tool.reach == "files" or (tool.reach == "command" and not call.environment.network)


def ask(context: RunContext, call: PendingCall, reason: str, occasion: str = "") -> str | None:
    """None if a person allowed the call, else their refusal. Raises Pause until they answer."""
    place, network = [call.place, occasion], call.environment.network
    whose = {"path": call.path, "step": call.step, "check": call.check}
    return ask_about(context, place, call.tool.name, call.params, reason, network, **whose)


def ask_about(
    context: RunContext,
    place: list[str],
    tool: str,
    params: Mapping[str, Any],
    reason: str,
    network: Network = False,
    **whose: str,
) -> str | None:
    params = context.journal.redactor.value(dict(params))
    subject = [context.run.pk, *place, tool, params, network]
    question = hashlib.sha256(json.dumps(subject, sort_keys=True).encode()).hexdigest()[:16]
    if answer := context.history.answers.get(question):
        if answer.decision != "deny":
            return None
        return f"Denied by the user: {answer.reason}" if answer.reason else "Denied by the user."
    details = {"id": question, "tool": tool, "params": dict(params), "reason": reason}
    details |= {name: value for name, value in whose.items() if value}
    asked = PermissionAsked.model_validate(details)
    raise Pause({"kind": "permission", **details}, (asked,))


def is_preapproved(context: RunContext, source: str, of: str | None = None) -> bool:
    """Whether a person stands behind a step or check from this source.

    `of` is its path's letter, or "checks": promoting a template approves those two alone.
    """
    used = context.brief.template
    if used and used.vouched and of in (used.path, "checks"):
        return True
    return bool(context.run.approved_by) or source in ("user", "playbook")
