"""What a model costs and how much it holds: the user's figures, else genai-prices'."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from xyglue_core.errors import InputError, describe_invalid
from xyglue_core.models.messages import Usage

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Price(BaseModel):
    """Dollars for a million tokens. Cached tokens cost as much as others unless given."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None

    def of(self, usage: Usage) -> float:
        read, written = usage.cache_read_tokens, usage.cache_write_tokens
        return (
            (usage.input_tokens - read - written) * self.input
            + read * (self.input if self.cache_read is None else self.cache_read)
            + written * (self.input if self.cache_write is None else self.cache_write)
            + usage.output_tokens * self.output
        ) / 1e6


_LISTED_AS = {"gemini": "google"}


def read_prices(prices: Mapping[str, Any]) -> dict[str, Price]:
    read = {}
    for spec, price in prices.items():
        try:
            read[spec] = Price.model_validate(price)
        except ValidationError as error:
            raise InputError(f"The price of {spec} is wrong: {describe_invalid(error)}.") from None
    return read


def listed_cost(spec: str, usage: Usage) -> float | None:
    if found := _look_up(spec, usage):
        return float(found.total_price)
    return None


@cache
def dearest_price() -> Price:
    """The highest rates of any listed model. A token from a cache counts as any other."""
    from genai_prices.data_snapshot import get_snapshot

    now = datetime.now(UTC)
    models = [model for provider in get_snapshot().providers for model in provider.models]
    listed = [model.get_prices(now) for model in models]
    return Price(
        input=max(_highest(prices.input_mtok) for prices in listed),
        output=max(_highest(prices.output_mtok) for prices in listed),
    )


def _highest(rate: Any) -> float:
    if hasattr(rate, "tiers"):
        return float(max([rate.base, *(tier.price for tier in rate.tiers)]))
    return float(rate or 0)


def listed_context_tokens(spec: str) -> int | None:
    if found := _look_up(spec, Usage()):
        tokens: int | None = found.model.context_window
        return tokens
    return None


def _look_up(spec: str, usage: Usage) -> Any:
    import genai_prices

    provider, _, model = spec.partition(":")
    try:
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
        )
        return genai_prices.calc_price(
            counts, model, provider_id=_LISTED_AS.get(provider, provider)
        )
    except (LookupError, ValueError):  # ValueError: the server's counts contradict each other.
        return None
