"""Wraps any provider with a late start, limits on size and a price."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import replace

from xyglue_core.models.last_calls import LastCall
from xyglue_core.models.messages import Message, Usage
from xyglue_core.models.prices import Price, dearest_price, listed_context_tokens, listed_cost
from xyglue_core.models.provider import (
    BYTES_PER_TOKEN,
    ModelRequest,
    OnText,
    Provider,
    ProviderError,
)
from xyglue_core.telemetry import span


class Metered(Provider):
    def __init__(
        self,
        spec: str,
        build: Callable[[], Provider],
        *,
        price: Price | None = None,
        is_local: bool = False,
        on_notice: Callable[[str], None] | None = None,
        context_tokens: int | None = None,
        max_reply_tokens: int | None = None,
        last_call: LastCall | None = None,
    ) -> None:
        self.name = spec
        self.context_tokens = context_tokens
        self._build = build
        self._last_call = last_call
        self._price = price
        self._is_local = is_local
        self._on_notice = on_notice
        self._told: set[str] = set()
        self._max_reply_tokens = max_reply_tokens
        self._inner: Provider | None = None
        self._starting = asyncio.Lock()

    async def reply(self, request: ModelRequest, on_text: OnText | None = None) -> Message:
        name = self.name
        with span(
            f"chat {name}", {"gen_ai.operation.name": "chat", "gen_ai.request.model": name}
        ) as describe:
            reply = await self._reply(request, on_text)
            describe(
                {
                    "gen_ai.usage.input_tokens": reply.usage.input_tokens,
                    "gen_ai.usage.output_tokens": reply.usage.output_tokens,
                    "xyglue.cost_usd": reply.usage.cost_usd,
                }
            )
            return reply

    async def context_size(self) -> int | None:
        own = await (await self._started()).context_size()
        return min(filter(None, [own, self.context_tokens]), default=None)

    async def _started(self) -> Provider:
        async with self._starting:
            # Importing an SDK takes seconds, during which other runs must go on.
            self._inner = self._inner or await asyncio.to_thread(self._start)
            return self._inner

    async def _reply(self, request: ModelRequest, on_text: OnText | None) -> Message:
        inner = await self._started()
        request.check_size(self.context_tokens)
        room = self.context_tokens and self.context_tokens - request.estimated_tokens()
        limits = [request.max_output_tokens, self._max_reply_tokens, room]
        request = replace(request, max_output_tokens=min(filter(None, limits)))
        try:
            reply = await inner.reply(request, on_text)
        except ProviderError as error:
            if error.usage.model_calls:
                error.usage = self._priced(error.usage, request)
            if self._last_call and error.kind in ("auth", "quota"):
                self._last_call.note(error.cause)
            raise
        if self._last_call:
            self._last_call.note()
        usage = self._priced(reply.usage, request, reply)
        return reply.model_copy(update={"usage": usage, "model": self.name})

    async def aclose(self) -> None:
        inner, self._inner = self._inner, None
        if inner:
            await inner.aclose()

    def _start(self) -> Provider:
        inner = self._build()
        listed = listed_context_tokens(self.name)  # Always, since it loads the price list too.
        self.context_tokens = self.context_tokens or inner.context_tokens or listed
        return inner

    def _priced(self, usage: Usage, request: ModelRequest, reply: Message | None = None) -> Usage:
        if not (usage.input_tokens or usage.output_tokens):
            cost = usage.cost_usd if usage.model_calls else None
        elif self._price:
            cost = self._price.of(usage)
        else:
            cost = listed_cost(self.name, usage) if usage.cost_usd is None else usage.cost_usd
        priced = {"cost_usd": cost, "model_calls": usage.model_calls or 1}
        if cost is None:
            priced["assumed_usd"] = self._assumed(_with_estimates(usage, request, reply))
        return usage.model_copy(update=priced)

    def _assumed(self, usage: Usage) -> float:
        """What a reply of unknown cost counts as, so that the budget still ends the spending."""
        if self._is_local and not self._price:
            return 0.0
        cost = self._price.of(usage) if self._price else listed_cost(self.name, usage)
        if cost is not None:
            self._tell(f"{self.name} did not count its tokens, so the budget takes an estimate.")
            return cost
        dearest = dearest_price()
        self._tell(
            f"{self.name} has no known price, so the budget counts it at the dearest known: "
            f"${dearest.input:g} for a million tokens in and ${dearest.output:g} out. Give its own "
            f'in config.toml: prices."{self.name}" = {{ input = DOLLARS, output = DOLLARS }}'
        )
        return dearest.of(usage)

    def _tell(self, notice: str) -> None:
        if self._on_notice and notice not in self._told:
            self._told.add(notice)
            self._on_notice(notice)


def _with_estimates(usage: Usage, request: ModelRequest, reply: Message | None) -> Usage:
    """Some servers count no tokens, and a stream that breaks off ends before its counts."""
    written = reply.text + json.dumps([call.params for call in reply.calls]) if reply else ""
    return Usage(
        input_tokens=usage.input_tokens or request.estimated_tokens(),
        output_tokens=usage.output_tokens or len(written.encode()) // BYTES_PER_TOKEN,
    )
