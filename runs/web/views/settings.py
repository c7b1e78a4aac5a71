"""What this server has to work with, and how to mend what is missing."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from pydantic import ByteSize

from runs.worker import server_host
from xyglue_core.config import EngineConfig
from xyglue_core.errors import XyglueError

_MEANINGS = {
    "mode": "semi stops at the Brief; auto goes on at path A.",
    "divergence": "How far paths A and B stray from the usual way.",
    "learning": "Whether you review what is kept for later runs.",
    "agents": "The names under which the three agents speak.",
    "model": "provider:model or acp:NAME, in failover order. XYGLUE_MODEL overrides it.",
    "prices": "Prices for models whose own are not known.",
    "context_tokens": "The size of a model's context, where it is not known.",
    "max_reply_tokens": "The most tokens that one reply of a model may have.",
    "max_heals_per_step": "The most fixes tried on one step.",
    "max_heals_per_run": "The most fixes tried in one run.",
    "max_repairs": "The most repairs after failed checks.",
    "first_heal_wait": "Seconds before the first retry of a passing fault.",
    "longest_heal_wait": "The longest wait before a retry, in seconds.",
    "max_patterns": "The most patterns that the library keeps.",
    "unneeded_seconds": "How long a proof may look for hunks that nothing needs. 0: not at all.",
    "promote_after": "Verified runs that promote a template.",
    "max_turns": "The most model calls in one run.",
    "budget": "The most dollars that one run may spend.",
    "max_seconds": "The most time that one run may work.",
    "max_concurrent_runs": "The most runs that one process works on at once. The rest queue.",
    "setup": "Whether a copy that lacks its dependencies has them installed.",
    "step_timeout": "Seconds that a step gets, unless it says otherwise.",
    "check_timeout": "Seconds that a check gets, unless it says otherwise.",
    "sandbox": "auto uses it where it works; required refuses to run without it; off.",
    "readable_folders": "More folders that commands in the sandbox can read.",
    "allowed_hosts": "Hosts that any command with network may reach, beside the package indexes.",
    "max_memory": "The most memory for one command. Unset, three quarters of the machine's.",
    "max_processes": "The most processes and threads for one command.",
    "max_disk": "The most disk space that one command may fill.",
    "permissions": "allow, ask or deny, by tool.",
}


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    from runs.diagnosis import examine

    context: dict[str, Any] = {"home": settings.XYGLUE_HOME}
    try:
        config = server_host().config
        context |= {"config": config, "findings": examine(config), "defaults": _defaults(config)}
    except XyglueError as error:
        context["problem"] = error
    return render(request, "runs/settings.html", context)


def _defaults(config: EngineConfig) -> list[tuple[str, str, str]]:
    from runs.diagnosis import shown_settings

    sizes = {name: value for name, value in config if isinstance(value, ByteSize)}
    values = shown_settings(config) | sizes
    return [(name, _plain(value), _MEANINGS[name]) for name, value in values.items()]


def _plain(value: object) -> str:
    match value:
        case dict():
            return _plain([f"{key} = {_plain(inner)}" for key, inner in value.items()])
        case list():
            return ", ".join(map(_plain, value)) or "not set"
        case ByteSize():
            return value.human_readable(decimal=True)
        case float():
            return f"{value:g}"
        case _:
            return "not set" if value is None else str(value)
