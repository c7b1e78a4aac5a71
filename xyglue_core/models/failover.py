"""Retries a provider a few times, then asks the next."""

import asyncio
import random
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from xyglue_core.models.messages import Message, Usage
from xyglue_core.models.provider import ModelRequest, OnText, Provider, ProviderError


@dataclass(frozen=True)
class RetryPolicy:
    """For each provider, on each request. Times are in seconds."""

    attempts: int = 4
    first_wait: float = 1.0
    # A Retry-After beyond this is honoured by leaving the provider alone, not by waiting.
    longest_wait: float = 60.0
    # How long a provider that failed stays at the back of the queue.
    cooldown: float = 120.0
    # An outage that outlasts them all is then a person's to fix, like a refused key.
    then_pause: bool = False


@dataclass
class _Member:
    provider: Provider
    cooldown_until: float = 0.0
    not_before: float = 0.0


class Failover(Provider):
    """A reply, or the final error, carries the cost of the attempts that broke off before it."""

    def __init__(
        self,
        providers: Sequence[Provider],
        retries: RetryPolicy | None = None,
        on_notice: Callable[[str], None] | None = None,
    ) -> None:
        self.name = ", ".join(provider.name for provider in providers)
        self._members = [_Member(provider) for provider in providers]
        self._retries = retries or RetryPolicy()
        self._tell = on_notice or (lambda _: None)

    async def reply(self, request: ModelRequest, on_text: OnText | None = None) -> Message:
        now = time.monotonic()
        wasted: list[Usage] = []
        errors: list[ProviderError] = []
        for member in sorted(self._members, key=lambda member: member.cooldown_until > now):
            if errors:
                self._tell(f"{errors[-1]} Asking {member.provider.name} instead.")
            try:
                reply = await self._persist(member, request, on_text, wasted)
            except ProviderError as error:
                errors.append(error)
                if error.kind == "context_overflow" and len(errors) == 1:
                    break  # The caller can shorten the conversation, and keep its model.
                if error.retryable or error.needs_person:
                    member.cooldown_until = time.monotonic() + self._retries.cooldown
            else:
                member.cooldown_until = 0.0
                return reply.model_copy(update={"usage": sum(wasted, reply.usage)})
        failure = _as_one(errors)
        failure.usage = sum(wasted, Usage())
        failure.pauses = failure.retryable and self._retries.then_pause
        raise failure

    async def context_size(self) -> int | None:
        """That of the first model which can be reached."""
        for member in self._members:
            with suppress(ProviderError):
                return await member.provider.context_size()
        return None

    async def aclose(self) -> None:
        for member in self._members:
            await member.provider.aclose()

    async def _persist(
        self, member: _Member, request: ModelRequest, on_text: OnText | None, wasted: list[Usage]
    ) -> Message:
        retries = self._retries
        wait = member.not_before - time.monotonic()
        if wait > retries.longest_wait:
            asked = f"{member.provider.name} asked to be left alone for another {wait:.0f} s."
            raise ProviderError(asked, "rate_limit", retry_after=wait)
        attempt = 0
        while True:
            await asyncio.sleep(max(wait, 0))
            attempt += 1
            try:
                return await member.provider.reply(request, on_text)
            except ProviderError as error:
                wasted.append(error.usage)
                if not error.retryable:
                    raise
                if error.retry_after is None:
                    wait = retries.first_wait * 2 ** (attempt - 1) * random.uniform(0.75, 1)
                else:
                    wait = error.retry_after
                    member.not_before = time.monotonic() + wait
                if attempt >= retries.attempts or wait > retries.longest_wait:
                    raise
                self._tell(f"{error} Trying again in {wait:.1f} s.")


def _as_one(errors: Sequence[ProviderError]) -> ProviderError:
    """Say what each provider did, under the kind that someone can act on."""
    chief = min(errors, key=lambda e: (not e.needs_person, e.kind != "context_overflow"))
    return ProviderError(
        " ".join(str(error) for error in errors),
        chief.kind,
        retry_after=chief.retry_after,
        context_tokens=chief.context_tokens,
    )
