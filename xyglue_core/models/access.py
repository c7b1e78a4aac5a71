"""Finds the key and the address of each model, and says what is wrong with them."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from xyglue_core.credentials_file import Credentials
from xyglue_core.models.credentials import stored_credentials
from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.registry import providers
from xyglue_core.models.selection import resolve_models
from xyglue_core.models.specs import is_installed_agent

_UNSPECIFIED = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class ModelStatus:
    """Whether a model is set up, judged without calling it. `detail` says how to fix it."""

    spec: str
    ready: bool
    detail: str
    # Why it did not answer when it was last asked.
    failure: str = ""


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
    service = providers()[provider]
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


def variables_set_for(provider: str) -> list[str]:
    """Those that give it a key or an address here. They come before what is stored."""
    names = [*providers()[provider].key_variables, f"{provider.upper()}_BASE_URL"]
    if provider == "ollama":
        names.append("OLLAMA_HOST")
    return [name for name in names if _variable(name)]


def describe_models(specs: Sequence[str], api_key: str | None = None) -> list[ModelStatus]:
    """A status for each model, or none when no model is connected. It never holds a key."""
    statuses = []
    for endpoint in endpoints(specs, api_key):
        problem = problem_with(endpoint)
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


def problem_with(endpoint: Endpoint) -> str | None:
    key, variable = endpoint.api_key, endpoint.key_variable or "the API key"
    if endpoint.is_custom and not is_address(endpoint.base_url or ""):
        name = f"{endpoint.provider.upper()}_BASE_URL"
        name = name if _variable(name) else "OLLAMA_HOST"
        return f"{endpoint.spec} has a bad address. Set {name} to an http:// or https:// URL."
    if key and not (key.isascii() and key.isprintable()):
        return f"The key of {endpoint.spec} holds a character that no key has. Set {variable} anew."
    if not key and providers()[endpoint.provider].needs_key and not endpoint.is_custom:
        return f"{endpoint.spec} has no key. Set {variable}, or enter one in Settings."
    return None


def is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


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
