"""The Anthropic Messages API. Importing this loads the SDK, so the registry does it late."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import anthropic
import httpx2

from xyglue_core.models.endpoint import CONNECT_SECONDS, HEADERS, SILENCE_SECONDS, Endpoint
from xyglue_core.models.messages import Message, StopReason, ToolCall, Usage
from xyglue_core.models.provider import ModelRequest, OnText, Provider, ProviderError
from xyglue_core.models.schemas import has_fixed_keys
from xyglue_core.models.signed_blocks import SignedBlocks, wire_name
from xyglue_core.tls import tls_context

Json = dict[str, Any]

_STOPS: dict[str, StopReason] = {
    "end_turn": "done",
    "stop_sequence": "done",
    "tool_use": "tool_calls",
    "pause_turn": "paused",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "context_full",
    "refusal": "refused",
    "schema_enforcement_failed": "invalid",
}
_CACHE = {"type": "ephemeral"}


class AnthropicMessages(Provider):
    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.spec
        self._endpoint = endpoint
        self._client = anthropic.AsyncAnthropic(
            # With no key at all, the SDK would go looking for profiles on disk.
            api_key=endpoint.api_key or "none",
            base_url=endpoint.base_url,
            max_retries=0,
            default_headers=HEADERS,
            timeout=httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
            http_client=anthropic.DefaultAsyncHttpxClient(verify=tls_context()),
        )
        # The first use of this attribute imports much, and this runs off the event loop.
        self._messages = self._client.messages
        self._thinks = True
        self._enforces_schemas = True
        self._refused_seals: set[str] = set()

    async def reply(self, request: ModelRequest, on_text: OnText | None = None) -> Message:
        while True:
            replay = SignedBlocks(self.name, request, self._refused_seals)
            body = self._body(request, replay.messages)
            stream = _Stream(on_text, request.show_thinking)
            try:
                with self._endpoint.reading():
                    await self._read(body, stream)
                    return replay.sealed(stream.message(self.name), stream.raw_blocks())
            except ProviderError as error:
                if error.kind == "bad_request" and self._give_way(str(error), body, replay):
                    continue
                error.usage = stream.usage
                raise

    async def aclose(self) -> None:
        await self._client.close()

    def _give_way(self, complaint: str, body: Json, replay: SignedBlocks) -> bool:
        """Stop sending what this model objects to. This spares a table of models and features."""
        complaint = complaint.removeprefix(self.name).lower()
        if "adaptive" in complaint and "thinking" in body:
            self._thinks = False
        elif ("thinking" in complaint or "signature" in complaint) and replay.seals:
            self._refused_seals |= replay.seals
        elif ("schema" in complaint or "output_config" in complaint) and "output_config" in body:
            self._enforces_schemas = False
        else:
            return False
        return True

    def _body(self, request: ModelRequest, messages: Sequence[Message]) -> Json:
        body: Json = {
            "model": self._endpoint.model,
            "max_tokens": request.max_output_tokens,
            "messages": _turns(messages),
            "cache_control": _CACHE,
        }
        if request.system:
            # Its own mark lets the next step's conversation reuse the tools and this prompt.
            body["system"] = [{"type": "text", "text": request.system, "cache_control": _CACHE}]
        if request.tools:
            body["tools"] = [
                {"name": t.name, "description": t.description, "input_schema": t.parameters}
                for t in request.tools
            ]
        if self._thinks:
            body["thinking"] = {"type": "adaptive", "display": "summarized"}
        if self._enforces_schemas and request.output_schema:
            with suppress(ValueError):  # A field of any type cannot be enforced.
                if has_fixed_keys(request.output_schema):
                    schema = anthropic.transform_schema(request.output_schema)
                    body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return body

    async def _read(self, body: Json, stream: "_Stream") -> None:
        endpoint = self._endpoint
        try:
            # Raw events: the SDK's accumulator raises on malformed arguments and hides cut ones.
            async with await self._messages.create(stream=True, **body) as events:
                async for event in events:
                    stream.take(event.to_dict(warnings=False))
        except anthropic.APIStatusError as error:
            raise endpoint.refusal(error.status_code, error.body, error.response.headers) from None
        except (anthropic.APITimeoutError, httpx2.TimeoutException):
            raise endpoint.error("timeout", "the connection went silent") from None
        except (anthropic.APIError, httpx2.HTTPError) as error:
            raise endpoint.error("network", str(error.__cause__ or "") or str(error)) from None
        except json.JSONDecodeError:
            raise endpoint.error("server", "the stream was not JSON") from None
        if not stream.ending.get("stop_reason"):
            raise endpoint.error("network", "the stream ended before the reply did")


class _Stream:
    """Builds a reply from its events."""

    def __init__(self, on_text: OnText | None, show_thinking: bool) -> None:
        self._on_text = on_text
        self._shown = ("text", "thinking") if show_thinking else ("text",)
        self._blocks: dict[int, Json] = {}
        self._arguments: dict[int, str] = {}
        self._counts: Json = {}
        self.ending: Json = {}
        self.usage = Usage()

    def take(self, event: Json) -> None:
        match event:
            case {"type": "message_start", "message": {"usage": dict(counts)}}:
                self._count(counts)
            case {"type": "content_block_start", "index": index, "content_block": dict(block)}:
                self._blocks[index] = block
            case {"type": "content_block_delta", "index": index} if index in self._blocks:
                self._extend(index, event.get("delta") or {})
            case {"type": "content_block_stop", "index": index} if index in self._blocks:
                if self._blocks[index].get("thinking") and "thinking" in self._shown:
                    self._show("\n")
            case {"type": "message_delta", "delta": dict(ending)}:
                self.ending = ending
                self._count({k: v for k, v in (event.get("usage") or {}).items() if v})

    def _extend(self, index: int, delta: Json) -> None:
        block = self._blocks[index]
        if piece := delta.get("partial_json"):
            self._arguments[index] = self._arguments.get(index, "") + piece
        for key in ("text", "thinking", "signature"):
            if piece := delta.get(key):
                block[key] = (block.get(key) or "") + piece
                if key in self._shown:
                    self._show(piece)

    def _show(self, text: str) -> None:
        if self._on_text:
            self._on_text(text)

    def _count(self, counts: Json) -> None:
        self._counts |= counts
        if not self._counts:
            return
        read = self._counts.get("cache_read_input_tokens") or 0
        written = self._counts.get("cache_creation_input_tokens") or 0
        self.usage = Usage(
            model_calls=1,
            input_tokens=(self._counts.get("input_tokens") or 0) + read + written,
            output_tokens=self._counts.get("output_tokens") or 0,
            cache_read_tokens=read,
            cache_write_tokens=written,
        )

    def raw_blocks(self) -> list[Json]:
        """A call's arguments are stored once, in the message, and put back on replay."""
        return [
            {**block, "input": {}} if block.get("type") == "tool_use" else block
            for block in self._blocks.values()
        ]

    def message(self, model: str) -> Message:
        reason = self.ending["stop_reason"]
        details = self.ending.get("stop_details") or {}
        calls = [
            ToolCall.parse(
                block.get("id") or "",
                block.get("name") or "",
                self._arguments.get(index) or json.dumps(block.get("input") or {}),
            )
            for index, block in self._blocks.items()
            if block.get("type") == "tool_use"
        ]
        return Message(
            role="assistant",
            text="".join(block.get("text") or "" for block in self._blocks.values()),
            calls=calls,
            stop=_STOPS.get(reason, "invalid"),
            stop_detail=details.get("explanation") or details.get("category") or reason,
            model=model,
            usage=self.usage,
        )


def _turns(messages: Sequence[Message]) -> list[Json]:
    """The results of one reply's calls, and any note after them, make a single user turn."""
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += _blocks(message)
    return turns


def _blocks(message: Message) -> list[Json]:
    if message.role == "tool":
        result = {"tool_use_id": message.call_id, "content": message.text}
        return [{"type": "tool_result", **result, "is_error": message.is_error}]
    calls = (
        {"type": "tool_use", "id": call.id, "name": wire_name(call.name), "input": call.params}
        for call in message.calls
    )
    if message.raw:
        blocks = [b | next(calls) if b.get("type") == "tool_use" else b for b in message.raw.data]
    else:
        blocks = [{"type": "text", "text": message.text}, *calls]
    # The service writes blank text blocks, but does not accept them.
    return [b for b in blocks if b.get("type") != "text" or (b.get("text") or "").strip()]
