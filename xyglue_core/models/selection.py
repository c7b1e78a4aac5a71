"""Which models to use: reads and checks `provider:model`."""

import os
from collections.abc import Sequence

from xyglue_core.errors import InputError, did_you_mean, quoted, quoted_name
from xyglue_core.models.installed_agents import find_agent
from xyglue_core.models.registry import providers
from xyglue_core.models.specs import PREFIX

DEFAULT_MODEL = "anthropic:claude-opus-5-6"
HOW_TO_CONNECT = (
    "To connect one, set ANTHROPIC_API_KEY, or XYGLUE_MODEL=provider:model and that provider's "
    "key, in the environment. Or use the dashboard's Settings page."
)


def resolve_models(specs: Sequence[str], *, api_key: str | None = None) -> list[str]:
    """The models to use, in failover order: those given, else XYGLUE_MODEL, else the default."""
    written = _split(specs) or _split(os.environ.get("XYGLUE_MODEL", ""))
    keys = (api_key or "", os.environ.get("ANTHROPIC_API_KEY", ""))
    if not written and any(map(str.strip, keys)):
        return [DEFAULT_MODEL]
    return list(dict.fromkeys(_validated(spec) for spec in written))


def _split(specs: Sequence[str]) -> list[str]:
    joined = specs if isinstance(specs, str) else ",".join(specs)
    return [spec.strip() for spec in joined.split(",") if spec.strip()]


def _validated(spec: str) -> str:
    provider, _, model = (part.strip() for part in spec.partition(":"))
    names = ", ".join([*providers(), "and acp for an installed agent"])
    if not (provider and model) or len(model.split()) > 1:
        raise InputError(
            f"A model is written provider:model, such as {DEFAULT_MODEL}, not {quoted(spec)}. "
            f"The providers are {names}."
        )
    if f"{provider.lower()}:" == PREFIX:
        return find_agent(f"{PREFIX}{model}").spec
    if provider.lower() not in providers():
        hint = did_you_mean(provider, list(providers()))
        raise InputError(
            f"There is no provider {quoted_name(provider)}.{hint} The providers are {names}."
        )
    return f"{provider.lower()}:{model}"
