"""Connects a model or an installed agent. It is tried first, and kept only if it answers."""

import asyncio
import os
from pathlib import Path
from urllib.parse import urlsplit

import tomlkit

from xyglue_apps.learning.activity import record
from xyglue_core.agents.acp.status import last_call_of
from xyglue_core.agents.acp.trying import try_agent
from xyglue_core.config import EngineConfig
from xyglue_core.credentials_file import Credentials
from xyglue_core.errors import InputError, StateError
from xyglue_core.home import data_folder
from xyglue_core.models.access import endpoint_of, endpoints, is_address, variables_set_for
from xyglue_core.models.credentials import store_credentials, stored_credentials
from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.installed_agents import find_agent
from xyglue_core.models.provider import ProviderError
from xyglue_core.models.registry import providers
from xyglue_core.models.selection import resolve_models
from xyglue_core.models.specs import is_installed_agent
from xyglue_core.models.trying import try_model
from xyglue_core.private_files import write_private
from xyglue_core.text import decode
from xyglue_core.workspace.files import explaining

_LONGEST_KEY = 4000


def connect_model(
    config: EngineConfig, spec: str, *, key: str = "", address: str = "", by: str
) -> str:
    """Makes it the model of new runs, and gives its spec. With no key, the present one stays."""
    if "," in spec:
        raise InputError("Connect one model at a time. A failover order goes in config.toml.")
    [spec] = resolve_models([spec])
    is_fixed = bool(os.environ.get("XYGLUE_MODEL", "").strip())
    if is_fixed and spec not in resolve_models([]):
        raise StateError(
            f"XYGLUE_MODEL is set where the server was started, so {spec} would not be used. "
            "Start the server without it."
        )
    if is_installed_agent(spec):
        _require_an_answer(_failure_of_agent(spec, config))
    else:
        if config.api_key:
            raise StateError(
                "config.toml has an `api_key`, which would be sent to this provider. Take that "
                "line out, and enter the key here."
            )
        provider = spec.partition(":")[0]
        entered = _entered(provider, key.strip(), address.strip().rstrip("/"))
        endpoint = endpoint_of(spec, credentials=entered)
        _require_an_answer(_failure_of(endpoint))
        if entered:
            store_credentials(provider, entered if entered != Credentials() else None)
        endpoint.last_call.note()
    # One that is already in the failover order has only had its key renewed.
    if not is_fixed and spec not in config.model:
        _write_model(spec)
    record(by, "Connected a model", "settings", "", spec, "with a new key" if key.strip() else "")
    return spec


def try_connection(config: EngineConfig, spec: str) -> str:
    """Asks a connected model for a word. Why it did not answer, if it did not."""
    if spec not in resolve_models(config.model, api_key=config.api_key):
        raise StateError("That model is no longer connected.")
    if is_installed_agent(spec):
        return _failure_of_agent(spec, config)
    endpoint = next(e for e in endpoints(config.model, config.api_key) if e.spec == spec)
    endpoint.last_call.note(failure := _failure_of(endpoint))
    return failure


def forget_credentials(config: EngineConfig, provider: str, *, by: str) -> None:
    """Where the only model was that provider's, none is connected afterwards."""
    if provider not in stored_credentials():
        raise StateError("Nothing is stored for that provider.")
    store_credentials(provider, None)
    is_only = [spec.partition(":")[0] for spec in config.model] == [provider]
    if is_only and not (variables_set_for(provider) or os.environ.get("XYGLUE_MODEL")):
        _write_model(None)
    record(by, "Forgot a key and its address", "settings", "", provider)


def _entered(provider: str, key: str, address: str) -> Credentials | None:
    """None where the server's own variables decide."""
    if variables := variables_set_for(provider):
        if key or address:
            raise StateError(
                f"{variables[0]} is set where the server was started, and comes first. Leave the "
                "key and the address empty to use it, or start the server without it."
            )
        return None
    if len(key) > _LONGEST_KEY or not (key.isascii() and key.isprintable()) or " " in key:
        raise InputError("That is not a key. Paste the key alone, with no name or spaces.")
    if address and (not is_address(address) or "@" in urlsplit(address).netloc):
        raise InputError(
            "The address should be like http://127.0.0.1:8080/v1, with no name or password in it."
        )
    stored = stored_credentials().get(provider, Credentials())
    if key or not stored.key:
        entered = Credentials(key, address)
        if not (key or address) and providers()[provider].needs_key:
            raise InputError(f"Enter your key for {provider}.")
        return entered
    if address != stored.address:
        raise InputError(
            "The stored key goes only to the address that it was entered with. Enter the key "
            "again, or forget it first."
        )
    return stored


def _failure_of(endpoint: Endpoint) -> str:
    try:
        asyncio.run(try_model(endpoint))
    except ProviderError as error:
        return error.cause
    return ""


def _failure_of_agent(spec: str, config: EngineConfig) -> str:
    agent, failure = find_agent(spec), ""
    try:
        asyncio.run(try_agent(agent, config))
    except ProviderError as error:
        failure = error.cause
    last_call_of(agent).note(failure)
    return failure


def _require_an_answer(failure: str) -> None:
    if failure:
        raise InputError(f"{failure} Nothing was changed.")


def _write_model(spec: str | None) -> None:
    """The rest of the file stays as it was written, comments too."""
    file = Path(os.path.realpath(data_folder() / "config.toml"))
    with explaining(f"write {file}"):
        document = tomlkit.parse(decode(file.read_bytes()) if file.exists() else "")
        if spec:
            document["model"] = spec
        else:
            document.pop("model", None)
        write_private(file, tomlkit.dumps(document))
