"""Turns `provider:model` into a Provider. Nothing here imports an SDK until a model is called."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

from xyglue_core.credentials_file import Credentials
from xyglue_core.errors import InputError, did_you_mean, quoted
from xyglue_core.models.credentials import stored_credentials
from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.failover import Failover, RetryPolicy
from xyglue_core.models.installed_agents import find_agent
from xyglue_core.models.metered import Metered
from xyglue_core.models.openai_protocols import EitherProtocol
from xyglue_core.models.prices import read_prices
from xyglue_core.models.provider import Provider, ProviderError
from xyglue_core.models.specs import PREFIX, is_installed_agent

DEFAULT_MODEL = "anthropic:claude-opus-5-6"
HOW_TO_CONNECT = (
    "To connect one, set ANTHROPIC_API_KEY, or XYGLUE_MODEL=provider:model and that provider's "
    "key, in the environment. Or use the dashboard's Settings page."
)
_UNSPECIFIED = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}

Factory = Callable[[Endpoint], Provider]
T = TypeVar("T")


def anthropic_messages(endpoint: Endpoint) -> Provider:
    from xyglue_core.models.anthropic_messages import AnthropicMessages

    return AnthropicMessages(endpoint)


def chat_completions(endpoint: Endpoint) -> Provider:
    from xyglue_core.models.chat_completions import ChatCompletions

    return ChatCompletions(endpoint)


def responses(endpoint: Endpoint) -> Provider:
    from xyglue_core.models.responses import Responses

    return Responses(endpoint)


def _ollama(endpoint: Endpoint) -> Provider:
    from xyglue_core.models.ollama import Ollama

    return Ollama(endpoint)


def _openai(endpoint: Endpoint) -> Provider:
    if endpoint.prefers_responses:
        return EitherProtocol(endpoint, responses(endpoint), chat_completions)
    return EitherProtocol(endpoint, chat_completions(endpoint), responses)


@dataclass(frozen=True)
class ModelService:
    factory: Factory
    base_url: str | None
    key_variables: Sequence[str]
    needs_key: bool = True


_SERVICES = {
    "anthropic": ModelService(
        anthropic_messages, "https://api.anthropic.com", ["ANTHROPIC_API_KEY"]
    ),
    "openai": ModelService(_openai, "https://api.openai.com/v1", ["OPENAI_API_KEY"]),
    "gemini": ModelService(
        chat_completions,
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    ),
    "openrouter": ModelService(
        chat_completions, "https://openrouter.ai/api/v1", ["OPENROUTER_API_KEY"]
    ),
    "nvidia": ModelService(
        chat_completions, "https://integrate.api.nvidia.com/v1", ["NVIDIA_API_KEY"]
    ),
    "ollama": ModelService(_ollama, "http://127.0.0.1:11434", ["OLLAMA_API_KEY"], False),
}


@dataclass(frozen=True)
class ModelStatus:
    """Whether a model is set up, judged without calling it. `detail` says how to fix it."""

    spec: str
    ready: bool
    detail: str
    # Why it did not answer when it was last asked.
    failure: str = ""


def register_provider(
    name: str,
    factory: Factory = chat_completions,
    *,
    base_url: str | None = None,
    key_variable: str | None = None,
) -> None:
    """Make `name:MODEL` a valid spec in this process. The factory runs in a thread, on first use.

    The variable NAME_BASE_URL overrides `base_url`.
    """
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise InputError(f"A provider's name is lower-case letters, digits and _, not {name!r}.")
    if f"{name}:" == PREFIX:
        raise InputError(f"'{name}' names the installed agents, so no provider can have it.")
    if factory in (chat_completions, anthropic_messages) and not base_url:
        raise InputError(f"The provider '{name}' needs a base_url, or a factory of its own.")
    variables = [key_variable] if key_variable else []
    _SERVICES[name] = ModelService(factory, base_url, variables, needs_key=bool(variables))


def resolve_models(specs: Sequence[str], *, api_key: str | None = None) -> list[str]:
    """The models to use, in failover order: those given, else XYGLUE_MODEL, else the default."""
    written = _split(specs) or _split(_variable("XYGLUE_MODEL"))
    if not written and ((api_key or "").strip() or _variable("ANTHROPIC_API_KEY")):
        return [DEFAULT_MODEL]
    return list(dict.fromkeys(_validated(spec) for spec in written))


def connect(
    specs: Sequence[str],
    *,
    api_key: str | None = None,
    prices: Mapping[str, Any] | None = None,
    context_tokens: int | Mapping[str, int] | None = None,
    max_reply_tokens: int | Mapping[str, int] | None = None,
    on_notice: Callable[[str], None] | None = None,
    retries: RetryPolicy | None = None,
) -> Provider:
    """One provider over all the models. A missing key is an `auth` error when it is needed.

    `prices` and the numbers of tokens are keyed by spec or by model name.
    """
    found = endpoints(specs, api_key)
    if not found and (agents := resolve_models(specs, api_key=api_key)):
        raise InputError(
            f"{agents[0]} is an installed agent, which works only in runs. This needs a model: "
            "name one as provider:model, and set its key."
        )
    if not found:
        raise InputError(f"No model is connected. {HOW_TO_CONNECT}")
    known_prices = read_prices(prices or {})
    found = [
        replace(each, context_tokens=_tokens("context_tokens", context_tokens, each))
        for each in found
    ]
    providers = [
        Metered(
            endpoint.spec,
            partial(build, endpoint),
            price=_setting(known_prices, endpoint),
            is_local=endpoint.is_local,
            on_notice=on_notice,
            context_tokens=endpoint.context_tokens,
            max_reply_tokens=_tokens("max_reply_tokens", max_reply_tokens, endpoint),
            last_call=endpoint.last_call,
        )
        for endpoint in found
    ]
    return Failover(providers, retries, on_notice)


def describe_models(specs: Sequence[str], api_key: str | None = None) -> list[ModelStatus]:
    """A status for each model, or none when no model is connected. It never holds a key."""
    statuses = []
    for endpoint in endpoints(specs, api_key):
        problem = _problem(endpoint)
        detail = "The key is set." if endpoint.api_key else "No key is set; it may need none."
        if endpoint.api_key and endpoint.is_stored:
            detail = "Its key is stored."
        if endpoint.provider == "openai":
            protocol = "the Responses API" if endpoint.prefers_responses else "Chat Completions"
            detail += f" It will be asked by {protocol}."
        failure = endpoint.last_call.failure
        detail += " It answered when it was last asked." if failure == "" else ""
        detail += " No request was made to try it." if failure is None else ""
        status = ModelStatus(endpoint.spec, problem is None, problem or detail, failure or "")
        statuses.append(status)
    return statuses


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _split(specs: Sequence[str]) -> list[str]:
    joined = specs if isinstance(specs, str) else ",".join(specs)
    return [spec.strip() for spec in joined.split(",") if spec.strip()]


def _validated(spec: str) -> str:
    provider, _, model = (part.strip() for part in spec.partition(":"))
    names = ", ".join([*_SERVICES, "and acp for an installed agent"])
    if not (provider and model) or len(model.split()) > 1:
        raise InputError(
            f"A model is written provider:model, such as {DEFAULT_MODEL}, not {quoted(spec)}. "
            f"The providers are {names}."
        )
    if f"{provider.lower()}:" == PREFIX:
        return find_agent(f"{PREFIX}{model}").spec
    if provider.lower() not in _SERVICES:
        hint = did_you_mean(provider, list(_SERVICES))
        raise InputError(
            f"There is no provider {quoted(provider)}.{hint} The providers are {names}."
        )
    return f"{provider.lower()}:{model}"


def providers() -> Mapping[str, ModelService]:
    return _SERVICES


def variables_set_for(provider: str) -> list[str]:
    """Those that give it a key or an address here. They come before what is stored."""
    names = [*_SERVICES[provider].key_variables, f"{provider.upper()}_BASE_URL"]
    if provider == "ollama":
        names.append("OLLAMA_HOST")
    return [name for name in names if _variable(name)]


def endpoints(specs: Sequence[str], api_key: str | None) -> list[Endpoint]:
    chosen = resolve_models(specs, api_key=api_key)
    models = [spec for spec in chosen if not is_installed_agent(spec)]
    given = (api_key or "").strip()
    # A key goes to one provider only: failover must not hand it to another company.
    owner = "anthropic" if given.startswith("sk-ant-") or not models else models[0].split(":")[0]
    return [endpoint_of(spec, given if spec.startswith(f"{owner}:") else "") for spec in models]


def endpoint_of(spec: str, key: str = "", credentials: Credentials | None = None) -> Endpoint:
    """Stored `credentials` are taken whole or not at all, so no key goes to another's address."""
    provider, model = spec.split(":", 1)
    service = _SERVICES[provider]
    if not (credentials or key or variables_set_for(provider)):
        credentials = stored_credentials().get(provider)
    if credentials:
        key, url = credentials.key, credentials.address
        url = url.removesuffix("/v1") if provider in ("ollama", "anthropic") else url
    else:
        key = next(filter(None, [key, *map(_variable, service.key_variables)]), "")
        url = _address(provider).rstrip("/")
    return Endpoint(
        provider,
        model,
        api_key=key or None,
        base_url=url or service.base_url,
        key_variable=next(iter(service.key_variables), None),
        is_custom=url not in ("", service.base_url),
        is_stored=credentials is not None,
    )


def _address(provider: str) -> str:
    url = _variable(f"{provider.upper()}_BASE_URL")
    if provider != "ollama":
        return url
    url = url or _ollamas_address(_variable("OLLAMA_HOST").strip("\"'").strip())
    return url.rstrip("/").removesuffix("/v1")


def _ollamas_address(written: str) -> str:
    """As Ollama reads it. The server listens there, so it may name every address of the machine."""
    scheme, _, rest = ("https://ollama.com" if written == "ollama.com" else written).rpartition(
        "://"
    )
    place, _, path = rest.partition("/")
    split = re.fullmatch(r"(\[.*\]|[^:]*):([^:]*)", place)
    host, port = split.groups() if split else (place, "")
    if not (re.fullmatch("[0-9]{1,5}", port) and int(port) < 2**16):
        port = {"http": "80", "https": "443"}.get(scheme, "11434")
    host = _UNSPECIFIED.get(host.strip("[]"), host.strip("[]"))
    return f"{scheme or 'http'}://{f'[{host}]' if ':' in host else host}:{port}/{path}"


def _problem(endpoint: Endpoint) -> str | None:
    key, variable = endpoint.api_key, endpoint.key_variable or "the API key"
    if endpoint.is_custom and not is_address(endpoint.base_url or ""):
        name = f"{endpoint.provider.upper()}_BASE_URL"
        name = name if _variable(name) else "OLLAMA_HOST"
        return f"{endpoint.spec} has a bad address. Set {name} to an http:// or https:// URL."
    if key and not (key.isascii() and key.isprintable()):
        return f"The key of {endpoint.spec} holds a character that no key has. Set {variable} anew."
    if not key and _SERVICES[endpoint.provider].needs_key and not endpoint.is_custom:
        return f"{endpoint.spec} has no key. Set {variable}, or enter one in Settings."
    return None


def is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def build(endpoint: Endpoint) -> Provider:
    if problem := _problem(endpoint):
        raise ProviderError(problem, "auth")
    return _SERVICES[endpoint.provider].factory(endpoint)


def _setting(settings: Mapping[str, T], endpoint: Endpoint) -> T | None:
    return settings.get(endpoint.spec, settings.get(endpoint.model))


def _tokens(name: str, given: int | Mapping[str, int] | None, endpoint: Endpoint) -> int | None:
    tokens = _setting(given, endpoint) if isinstance(given, Mapping) else given
    if tokens is not None and (not isinstance(tokens, int) or tokens < 1):
        raise InputError(f"{name} should be a whole number above 0, not {quoted(tokens)}.")
    return tokens
