"""The providers that a spec can name. Nothing here imports an SDK until a model is called."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from xyglue_core.errors import InputError
from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.openai_protocols import EitherProtocol
from xyglue_core.models.provider import Provider
from xyglue_core.models.specs import PREFIX

Factory = Callable[[Endpoint], Provider]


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


def providers() -> Mapping[str, ModelService]:
    return _SERVICES
