"""What this server has to work with, and how to fix what is missing."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods
from pydantic import ByteSize

from runs.doctor import examine, shown_settings
from runs.web.statuses import status_for
from runs.worker import server_runtime
from thinking.warnings import how_to_connect
from xyglue_core.agents.acp.status import agents_found
from xyglue_core.config import EngineConfig
from xyglue_core.credentials_file import Credentials
from xyglue_core.errors import InputError, XyglueError
from xyglue_core.models.access import variables_set_for
from xyglue_core.models.credentials import stored_credentials
from xyglue_core.models.registry import providers
from xyglue_core.models.selection import DEFAULT_MODEL
from xyglue_core.models.specs import is_installed_agent

_MEANINGS = {
    "mode": "semi stops at the Brief; auto goes on with the first path.",
    "divergence": "How far paths A and B stray from the usual way.",
    "learning": "Whether you review what is kept for later runs.",
    "agents": "The names under which the three agents speak.",
    "model": "provider:model or acp:NAME, in failover order. XYGLUE_MODEL overrides it.",
    "prices": "Prices for models whose own are not known.",
    "context_tokens": "The size of a model's context, where it is not known.",
    "max_reply_tokens": "The most tokens that one reply of a model may have.",
    "max_heals_per_step": "The most fixes tried on one step.",
    "max_heals_per_run": "The most fixes tried in one run.",
    "max_repairs": "How many of a step's or a check's fixes may be a model's.",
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
    "copies": "auto shares large dependency folders between copies; shared, any; plain, none.",
    "max_copies": "The room for the working copies of runs that have ended.",
    "permissions": "allow, ask or deny, by tool.",
}


_TITLES = {
    "anthropic": "Anthropic",
    "openai": "OpenAI, or a server like it",
    "gemini": "Gemini",
    "openrouter": "OpenRouter",
    "nvidia": "NVIDIA",
    "ollama": "Ollama",
}


@sensitive_post_parameters("key")
@require_http_methods(["GET", "HEAD", "POST"])
def page(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"home": settings.XYGLUE_HOME, "how_to_connect": how_to_connect()}
    status = 200
    if request.method == "POST":
        try:
            _act(request, server_runtime().config)
            return redirect("settings")
        except XyglueError as error:
            context["problem"], status = error, status_for(error)
    try:
        config = server_runtime().config
        context |= {"config": config, "findings": examine(config), "defaults": _defaults(config)}
        context |= _form(request, config)
    except XyglueError as error:
        context["problem"] = error
    return render(request, "runs/settings.html", context, status=status)


def _act(request: HttpRequest, config: EngineConfig) -> None:
    # It loads the agents' protocol, which takes a second.
    from runs.actions import connecting

    typed, by = request.POST, request.user.get_username()
    provider, model = typed.get("provider", ""), typed.get("model", "").strip()
    if "test" in typed:
        if not connecting.try_connection(config, typed["test"]):
            messages.success(request, f"{typed['test']} answered.")
    elif "forget" in typed:
        connecting.forget_credentials(config, typed["forget"], by=by)
        messages.success(request, f"What was stored for {typed['forget']} is deleted.")
    else:
        if not is_installed_agent(provider):
            if not model:
                raise InputError("Enter the model's name, as its provider writes it.")
            provider = f"{provider}:{model.removeprefix(f'{provider}:')}"
        key, address = typed.get("key", ""), typed.get("address", "")
        spec = connecting.connect_model(config, provider, key=key, address=address, by=by)
        messages.success(request, f"{spec} answered, and is connected.")


def _form(request: HttpRequest, config: EngineConfig) -> dict[str, Any]:
    """Whether a key is stored, and never the key: neither that one nor one that was typed."""
    stored = stored_credentials()
    models = dict(s.partition(":")[::2] for s in [DEFAULT_MODEL, *reversed(config.model)])
    forms = {}
    for name, service in providers().items():
        own, hint = stored.get(name, Credentials()), "" if service.needs_key else "None is needed"
        if variables := variables_set_for(name):
            hint = f"The server has {variables[0]}"
        elif own.key:
            hint = "Leave it empty to keep the stored one"
        forms[name] = {
            "title": _TITLES.get(name, name),
            "usual_address": service.base_url or "",
            "address": own.address,
            "hint": hint,
            "model": models.get(name, ""),
        }
    present = config.model[0] if config.model else DEFAULT_MODEL
    chosen = present if is_installed_agent(present) else present.partition(":")[0]
    typed = {"provider": chosen, **forms.get(chosen, {})}
    if "provider" in request.POST:
        typed = {name: request.POST.get(name, "") for name in ("provider", "model", "address")}
    return {
        "providers": forms,
        "agents": agents_found(),
        "stored": [(name, bool(each.key), each.address) for name, each in stored.items()],
        "typed": typed,
    }


def _defaults(config: EngineConfig) -> list[tuple[str, str, str]]:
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
        case bool():
            return str(value).lower()
        case float():
            return f"{value:g}"
        case _:
            return "not set" if value is None else str(value)
