"""Makes one Provider of the chosen models, with their prices, limits and failover."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from xyglue_core.errors import InputError, quoted
from xyglue_core.models.access import endpoints, problem_with
from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.failover import Failover, RetryPolicy
from xyglue_core.models.metered import Metered
from xyglue_core.models.prices import read_prices
from xyglue_core.models.provider import Provider, ProviderError
from xyglue_core.models.registry import providers
from xyglue_core.models.selection import HOW_TO_CONNECT, resolve_models

T = TypeVar("T")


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
    metered = [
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
    return Failover(metered, retries, on_notice)


def build(endpoint: Endpoint) -> Provider:
    if problem := problem_with(endpoint):
        raise ProviderError(problem, "auth")
    return providers()[endpoint.provider].factory(endpoint)


def _setting(settings: Mapping[str, T], endpoint: Endpoint) -> T | None:
    return settings.get(endpoint.spec, settings.get(endpoint.model))


def _tokens(name: str, given: int | Mapping[str, int] | None, endpoint: Endpoint) -> int | None:
    tokens = _setting(given, endpoint) if isinstance(given, Mapping) else given
    if tokens is not None and (not isinstance(tokens, int) or tokens < 1):
        raise InputError(f"{name} should be a whole number above 0, not {quoted(tokens)}.")
    return tokens
