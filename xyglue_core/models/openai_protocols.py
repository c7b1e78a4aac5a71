"""`openai:` may be OpenAI, a gateway to it or an imitation. Each takes one protocol, or both."""

import asyncio
import re
from collections.abc import Callable

from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.messages import Message
from xyglue_core.models.provider import ModelRequest, OnText, Provider, ProviderError


class EitherProtocol(Provider):
    """Begins with one, and changes to the other if the server says that it is the wrong one."""

    def __init__(
        self, endpoint: Endpoint, first: Provider, other: Callable[[Endpoint], Provider]
    ) -> None:
        self.name = endpoint.spec
        self._endpoint, self._build_other = endpoint, other
        self._first = self._current = first
        self._other: Provider | None = None
        self._building = asyncio.Lock()

    async def reply(self, request: ModelRequest, on_text: OnText | None = None) -> Message:
        tried = self._current
        try:
            return await tried.reply(request, on_text)
        except ProviderError as error:
            if not self._is_wrong_protocol(error):
                raise
            refusal = error
        async with self._building:
            self._other = self._other or await asyncio.to_thread(self._build_other, self._endpoint)
        other = self._other if tried is self._first else self._first
        try:
            reply = await other.reply(request, on_text)
        except ProviderError as error:
            raise (refusal if self._is_wrong_protocol(error) else error) from None
        self._current = other
        return reply

    async def aclose(self) -> None:
        await self._first.aclose()
        if self._other:
            await self._other.aclose()

    def _is_wrong_protocol(self, error: ProviderError) -> bool:
        complaint = str(error).removeprefix(self.name).lower()
        # An unknown model, and an unknown item of the conversation, are also a 404.
        has_no_route = error.status in (404, 405) and not re.search("model|item", complaint)
        names_one = re.search(r"/responses|responses api|chat/completions", complaint)
        return error.kind == "bad_request" and bool(has_no_route or names_one)
