"""OpenAI's Responses API, with nothing stored at the service. Importing this loads the SDK."""

import json
import re
from collections.abc import Iterator, Sequence

from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.messages import Message, StopReason, ToolCall, Usage
from xyglue_core.models.openai_sdk import Json, client_for, read_stream, usage_in
from xyglue_core.models.provider import ModelRequest, OnText, Provider, ProviderError
from xyglue_core.models.schemas import is_strict
from xyglue_core.models.signed_blocks import SignedBlocks, wire_name

_FEWEST_OUTPUT_TOKENS = 16
# How a complaint shows which optional parameter a model or an account lacks.
_SIGNS = {
    "include": r"encrypted content is not supported|'include",
    "reasoning": r"reasoning\.|'reasoning'|reasoning summar",
    "text": r"text\.format|response_format|json_schema",
    "max_output_tokens": "max_output_tokens",
}
_ABOUT_PAST_ITEMS = r"encrypted.content|item with id|item '|duplicate item|'input\["
# The same request would be blocked again, so these are no outage.
_BLOCKED = r"invalid_prompt|policy"


class Responses(Provider):
    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.spec
        self._endpoint = endpoint
        self._client = client_for(endpoint)
        # The first use of this attribute imports much, and this runs off the event loop.
        self._responses = self._client.responses
        self._refused: set[str] = set()
        self._refused_seals: set[str] = set()

    async def reply(self, request: ModelRequest, on_text: OnText | None = None) -> Message:
        while True:
            replay = SignedBlocks(self.name, request, self._refused_seals)
            body = self._body(request, replay.messages)
            stream = _Stream(on_text, request.show_thinking)
            try:
                with self._endpoint.reading():
                    await self._read(body, stream)
                    return replay.sealed(stream.message(self.name), {"items": stream.raw_items()})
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
        is_about_items = re.search(_ABOUT_PAST_ITEMS, complaint)
        if is_about_items and replay.seals and not re.search(_SIGNS["include"], complaint):
            self._refused_seals |= replay.seals
            return True
        for parameter, sign in _SIGNS.items():
            if parameter in body and re.search(sign, complaint):
                self._refused.add(parameter)
                return True
        return False

    def _body(self, request: ModelRequest, messages: Sequence[Message]) -> Json:
        body: Json = {
            "model": self._endpoint.model,
            "input": [item for message in messages for item in _items(message)],
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "max_output_tokens": max(request.max_output_tokens, _FEWEST_OUTPUT_TOKENS),
        }
        if request.system:
            body["instructions"] = request.system
        if request.tools:
            # Left out, `strict` would make every optional parameter a required one.
            body["tools"] = [
                {"type": "function", **vars(t), "strict": False} for t in request.tools
            ]
        if request.show_thinking:
            body["reasoning"] = {"summary": "auto"}
        if schema := request.output_schema:
            named = {"name": "answer", "schema": schema, "strict": is_strict(schema)}
            body["text"] = {"format": {"type": "json_schema", **named}}
        return {name: value for name, value in body.items() if name not in self._refused}

    async def _read(self, body: Json, stream: "_Stream") -> None:
        endpoint = self._endpoint
        await read_stream(endpoint, self._responses.create(stream=True, **body), stream.take)
        if stream.error and not stream.is_blocked:
            raise endpoint.refusal(200, stream.error, {})
        if not (stream.ending or stream.error):
            raise endpoint.error("network", "the stream ended before the reply did")


class _Stream:
    """Builds a reply from its finished items. The deltas are only shown."""

    def __init__(self, on_text: OnText | None, show_thinking: bool) -> None:
        self._on_text = on_text
        self._show_thinking = show_thinking
        self._items: list[Json] = []
        self.ending: Json = {}
        self.error: Json = {}
        self.usage = Usage()

    def take(self, event: Json) -> None:
        match str(event.get("type")).removeprefix("response."), event:
            case "output_text.delta", {"delta": str(text)}:
                self._show(text)
            case "reasoning_summary_text.delta", {"delta": str(text)} if self._show_thinking:
                self._show(text)
            case "reasoning_summary_text.done", _ if self._show_thinking:
                self._show("\n")
            case "output_item.done", {"item": dict(item)}:
                self._items.append(item)
            case (
                (("completed" | "incomplete" | "failed") as status),
                {"response": dict(response)},
            ):
                self.ending = {"status": status, **response}
                self._items = self._items or response.get("output") or []
                if counts := response.get("usage"):
                    self.usage = usage_in(counts, "input_tokens", "output_tokens")
                if status == "failed":
                    self.error = response.get("error") or {"message": "the reply broke off"}
            case "error", _:
                self.error = event

    def _show(self, text: str) -> None:
        if text and self._on_text:
            self._on_text(text)

    @property
    def is_blocked(self) -> bool:
        return bool(re.search(_BLOCKED, str(self.error.get("code"))))

    def raw_items(self) -> list[Json]:
        """A call's arguments are stored once, in the message, and put back on replay."""
        items = [{k: v for k, v in item.items() if v is not None} for item in self._items]
        kept = [i for i in items if i.get("type") != "reasoning" or i.get("encrypted_content")]
        # The service would look for the missing reasoning by the ids of the items that follow it.
        dropped = ("arguments",) if len(kept) == len(items) else ("arguments", "id")
        return [{k: v for k, v in item.items() if k not in dropped} for item in kept]

    def message(self, model: str) -> Message:
        said = [item for item in self._items if item.get("type") == "message"]
        # Commentary before the final answer would spoil one that must be JSON.
        said = [item for item in said if item.get("phase") == "final_answer"] or said
        calls = [
            ToolCall.parse(i.get("call_id") or "", i.get("name") or "", i.get("arguments") or "")
            for i in self._items
            if i.get("type") == "function_call"
        ]
        refusal = _written(said, "refusal") or self.error.get("message")
        reason = (self.ending.get("incomplete_details") or {}).get("reason")
        stop: StopReason = "tool_calls" if calls else "done"
        if refusal or self.error or reason == "content_filter":
            stop = "refused"
        elif self.ending.get("status") == "incomplete":
            stop = "cut_off"
        return Message(
            role="assistant",
            text=_written(said, "text"),
            calls=calls,
            stop=stop,
            stop_detail=refusal or reason or str(self.ending.get("status")),
            model=model,
            usage=self.usage if self.usage.model_calls else Usage(model_calls=1),
        )


def _written(items: Sequence[Json], key: str) -> str:
    texts = ("".join(part.get(key) or "" for part in item.get("content") or ()) for item in items)
    return "\n\n".join(filter(None, texts))


def _items(message: Message) -> Iterator[Json]:
    if message.role == "tool":
        output = f"Error: {message.text}" if message.is_error else message.text
        yield {"type": "function_call_output", "call_id": message.call_id, "output": output}
        return
    calls = (
        {
            "type": "function_call",
            "call_id": call.id,
            "name": wire_name(call.name),
            "arguments": json.dumps(call.params, ensure_ascii=False),
        }
        for call in message.calls
    )
    # A reply that came by Chat Completions has no items.
    if items := message.raw and message.raw.data.get("items"):
        for item in items:
            yield item | next(calls) if item.get("type") == "function_call" else item
        return
    if message.text or message.role == "user":
        yield {"role": message.role, "content": message.text}
    yield from calls
