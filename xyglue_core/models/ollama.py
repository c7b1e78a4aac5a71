"""Ollama's own API. Its imitation of OpenAI's cannot size the context, and resets the sampling."""

import json
import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2

from xyglue_core.models.endpoint import CONNECT_SECONDS, HEADERS, SILENCE_SECONDS, Endpoint
from xyglue_core.models.messages import Message, StopReason, ToolCall, Usage
from xyglue_core.models.provider import (
    ROOM_FOR_A_REPLY,
    ModelRequest,
    OnText,
    Provider,
    ProviderError,
)
from xyglue_core.models.signed_blocks import SignedBlocks, wire_name
from xyglue_core.tls import tls_context

Json = dict[str, Any]

# Each new size loads the model anew, so the context starts roomy and doubles.
_FIRST_CONTEXT_TOKENS = 16_384
# Ollama's advice for agents. A model's whole length can take more memory than the machine has.
_USUAL_MOST_TOKENS = 65_536
_SMALLEST_CONTEXT_TOKENS = 4_096
_NO_MEMORY = re.compile(r"more system memory|out of memory|(failed|unable) to allocate", re.I)
_STOPS: dict[str, StopReason] = {"stop": "done", "length": "cut_off"}


class Ollama(Provider):
    """`context_tokens` is the most that it will ask for, and `_window` what it asks for now."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.spec
        self._endpoint = endpoint
        key = {"Authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {}
        self._client = httpx2.AsyncClient(
            base_url=endpoint.base_url or "",
            headers=HEADERS | key,
            timeout=httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
            verify=tls_context(),
        )
        self._window = 0

    async def context_size(self) -> int:
        if not self.context_tokens:
            with self._endpoint.reading():
                self._window, self.context_tokens = await self._ask_sizes()
        return self.context_tokens

    async def reply(self, request: ModelRequest, on_text: OnText | None = None) -> Message:
        prompt = request.estimated_tokens()
        while True:
            request.check_size(most := await self.context_size())
            while self._window < min(prompt + ROOM_FOR_A_REPLY, most):
                self._window = min(self._window * 2, most)
            window = self._window
            try:
                with self._endpoint.reading():
                    reply = await self._chat(request, window, window - prompt, on_text)
            except ProviderError as error:
                if _NO_MEMORY.search(str(error)) and window > _SMALLEST_CONTEXT_TOKENS:
                    self._window = self.context_tokens = window // 2
                elif error.kind == "context_overflow" and window < most:
                    self._window = min(window * 2, most)
                else:
                    error.context_tokens = most
                    raise
                continue
            if reply.stop == "cut_off" and window - prompt < request.max_output_tokens:
                self._window = min(window * 2, most)
            return reply

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _ask_sizes(self) -> tuple[int, int]:
        """The context to begin with, and the largest."""
        model, given = self._endpoint.model, self._endpoint.context_tokens
        async with self._asking("show", {"model": model}) as response:
            shown = json.loads(await response.aread())
        facts = shown.get("model_info") or {}
        trained = int(facts.get(f"{facts.get('general.architecture')}.context_length") or 0)
        if shown.get("remote_host") or self._client.base_url.host == "ollama.com":
            # Its cloud gives each model the whole of its length.
            whole = min(filter(None, [given, trained]), default=_USUAL_MOST_TOKENS)
            return whole, whole
        chosen = re.findall(r"(?m)^num_ctx\s+(\d+)", shown.get("parameters") or "")
        chosen += re.findall(r"^\d{1,9}$", os.environ.get("OLLAMA_CONTEXT_LENGTH", "").strip())
        first = max(_FIRST_CONTEXT_TOKENS, await self._loaded_size(), *map(int, chosen))
        most = min(filter(None, [given or max(first, _USUAL_MOST_TOKENS), trained]))
        return min(first, most), most

    async def _loaded_size(self) -> int:
        names = {f"{self._endpoint.model}{tag}".lower() for tag in ("", ":latest")}
        with suppress(ProviderError):
            async with self._asking("ps") as response:
                for model in json.loads(await response.aread()).get("models") or []:
                    if model["name"].lower() in names:
                        return int(model.get("context_length") or 0)
        return 0

    async def _chat(
        self, request: ModelRequest, window: int, room: int, on_text: OnText | None
    ) -> Message:
        body: Json = {
            "model": self._endpoint.model,
            "messages": self._turns(request.system, request.messages),
            "options": {"num_ctx": window, "num_predict": min(request.max_output_tokens, room)},
            # Or it would make room by dropping the oldest messages, the task first of all.
            "truncate": False,
            "shift": False,
        }
        if request.tools:
            body["tools"] = [{"type": "function", "function": vars(t)} for t in request.tools]
        elif request.output_schema:
            body["format"] = request.output_schema
        written = {"thinking": "", "content": ""}
        calls: list[ToolCall] = []
        async with self._asking("chat", body) as response:
            async for chunk in _chunks(response):
                if chunk.get("error"):
                    raise self._endpoint.refusal(200, chunk, {})
                delta = chunk.get("message") or {}
                for part in filter(delta.get, written):
                    written[part] += delta[part]
                    if on_text and (part == "content" or request.show_thinking):
                        on_text(delta[part])
                calls += map(_call, delta.get("tool_calls") or [])
                if chunk.get("done"):
                    reply = self._message(written["content"], calls, chunk)
                    raw = {"reasoning": {"thinking": written["thinking"]}}
                    return SignedBlocks(self.name, request).sealed(reply, raw)
        raise self._endpoint.error("network", "the stream ended before the reply did")

    def _message(self, text: str, calls: list[ToolCall], last: Json) -> Message:
        reason = last.get("done_reason") or "stop"
        stop = _STOPS.get(reason, "invalid")
        return Message(
            role="assistant",
            text=text,
            calls=calls,
            stop="tool_calls" if stop == "done" and calls else stop,
            stop_detail=reason,
            model=self.name,
            usage=Usage(
                model_calls=1,
                input_tokens=last.get("prompt_eval_count") or 0,
                output_tokens=last.get("eval_count") or 0,
            ),
        )

    def _turns(self, system: str, messages: Sequence[Message]) -> list[Json]:
        turns: list[Json] = [{"role": "system", "content": system}] if system else []
        names = {call.id: wire_name(call.name) for message in messages for call in message.calls}
        for message in messages:
            text = f"Error: {message.text}" if message.is_error else message.text
            turn: Json = {"role": message.role, "content": text}
            if message.role == "tool":
                turn |= {"tool_call_id": message.call_id, "tool_name": names.get(message.call_id)}
            if message.model == self.name and any(message.reasoning.values()):
                turn["thinking"] = next(iter(message.reasoning.values()))
            if message.calls:
                turn["tool_calls"] = [
                    {
                        "id": c.id,
                        "function": {"index": n, "name": names[c.id], "arguments": c.params},
                    }
                    for n, c in enumerate(message.calls)
                ]
            turns.append(turn)
        return turns

    @asynccontextmanager
    async def _asking(self, route: str, body: Json | None = None) -> AsyncIterator[httpx2.Response]:
        endpoint, method = self._endpoint, "POST" if body else "GET"
        try:
            async with self._client.stream(method, f"api/{route}", json=body) as response:
                if not response.is_success:
                    await response.aread()
                    raise self._refusal(response)
                yield response
        except (httpx2.ReadTimeout, httpx2.WriteTimeout):
            raise endpoint.error("timeout", "the connection went silent") from None
        except httpx2.HTTPError as error:
            detail = f"{str(error).rstrip('.')}. Start it with `ollama serve`, or set OLLAMA_HOST"
            raise endpoint.error("network", detail) from None

    def _refusal(self, response: httpx2.Response) -> ProviderError:
        said: object = response.text
        with suppress(ValueError):
            said = response.json()
        if response.status_code in (404, 405):
            match said:
                case {"error": str(reason)} if "not found" in reason:
                    said = f"{reason}. Get it with `ollama pull {self._endpoint.model}`"
                case _:
                    said = "this is not Ollama's own API. For an imitation of OpenAI's, use openai:"
        return self._endpoint.refusal(response.status_code, said, response.headers)


async def _chunks(response: httpx2.Response) -> AsyncIterator[Json]:
    # Not `aiter_lines`, which also breaks at characters that JSON holds as they are.
    rest = b""
    async for data in response.aiter_bytes():
        *lines, rest = (rest + data).split(b"\n")
        for line in filter(bytes.strip, lines):
            yield json.loads(line)
    if rest.strip():
        yield json.loads(rest)


def _call(call: Json) -> ToolCall:
    function = call["function"]
    arguments = json.dumps(function.get("arguments") or {})
    return ToolCall.parse(call.get("id") or "", function.get("name") or "", arguments)
