"""OpenAI's Chat Completions, and the servers that imitate it. Importing this loads the SDK."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.messages import Message, StopReason, ToolCall, Usage
from xyglue_core.models.openai_sdk import Json, client_for, read_stream, usage_in
from xyglue_core.models.provider import OnText, Provider, ProviderError, Request
from xyglue_core.models.replay import Replay, wire_name
from xyglue_core.models.schemas import is_strict

_STOPS: dict[str, StopReason] = {
    "stop": "done",
    "tool_calls": "done",
    "function_call": "done",
    "length": "cut_off",
    "content_filter": "refused",
}
# Many models refuse a request for more output than this.
_MOST_OUTPUT_TOKENS = 16_384
# Gemini wants a signature on past calls, and takes this one for calls that it did not write.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class ChatCompletions(Provider):
    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.spec
        self._endpoint = endpoint
        self._client = client_for(endpoint)
        # The first use of this attribute imports much, and this runs off the event loop.
        self._completions = self._client.chat.completions
        self._is_openai = endpoint.provider == "openai" and not endpoint.is_custom
        self._limit = "max_completion_tokens" if self._is_openai else "max_tokens"
        self._refused: set[str] = set()

    async def reply(self, request: Request, on_text: OnText | None = None) -> Message:
        replay = Replay(self.name, request)
        while True:
            body = self._body(request, replay.messages)
            stream = _Stream(on_text, request.show_thinking)
            try:
                await self._read(body, stream)
            except ProviderError as error:
                if error.kind == "bad_request" and self._give_way(str(error), body):
                    continue
                error.usage = stream.usage
                raise
            return replay.sealed(stream.message(self.name), stream.signatures())

    async def aclose(self) -> None:
        await self._client.close()

    def _give_way(self, complaint: str, body: Json) -> bool:
        """Stop sending what this server objects to. This spares a table of models and features."""
        if "max_completion_tokens" in complaint and "max_tokens" in body:
            self._limit = "max_completion_tokens"
            return True
        signs = {
            "response_format": ("response_format", "schema", "requested parameters"),
            "stream_options": ("stream_options",),
            self._limit: (self._limit,),
        }
        for parameter, words in signs.items():
            if parameter in body and any(word in complaint for word in words):
                self._refused.add(parameter)
                return True
        return False

    def _body(self, request: Request, messages: Sequence[Message]) -> Json:
        body: Json = {
            "model": self._endpoint.model,
            "messages": self._turns(request.system, messages),
            "stream_options": {"include_usage": True},
            self._limit: min(request.max_output_tokens, _MOST_OUTPUT_TOKENS),
        }
        if request.tools:
            body["tools"] = [{"type": "function", "function": vars(t)} for t in request.tools]
        # Elsewhere a schema becomes a grammar, which leaves the model no way to call a tool.
        if (schema := request.output_schema) and (self._is_openai or not request.tools):
            named = {"name": "answer", "schema": schema, "strict": is_strict(schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        body = {name: value for name, value in body.items() if name not in self._refused}
        if "response_format" in body and self._endpoint.provider == "openrouter":
            body["extra_body"] = {"provider": {"require_parameters": True}}
        return body

    def _turns(self, system: str, messages: Sequence[Message]) -> list[Json]:
        turns: list[Json] = [{"role": "system", "content": system}] if system else []
        for message in messages:
            if message.role == "assistant":
                turns.append(self._own_turn(message))
            elif message.role == "tool":
                text = f"Error: {message.text}" if message.is_error else message.text
                turns.append({"role": "tool", "tool_call_id": message.call_id, "content": text})
            elif turns and turns[-1]["role"] == "user":
                # Some chat templates insist that the roles alternate.
                turns[-1]["content"] += f"\n\n{message.text}"
            else:
                turns.append({"role": "user", "content": message.text})
        return turns

    def _own_turn(self, message: Message) -> Json:
        raw = message.raw.data if message.raw else {}
        turn: Json = {"role": "assistant", "content": message.text or None}
        if raw.get("reasoning_details"):
            turn["reasoning_details"] = raw["reasoning_details"]
        extras = raw.get("extra_content") or [None] * len(message.calls)
        if extras and not any(extras) and self._endpoint.provider == "gemini":
            extras = [_UNSIGNED, *extras[1:]]
        for call, extra in zip(message.calls, extras, strict=True):
            arguments = json.dumps(call.params, ensure_ascii=False)
            function = {"name": wire_name(call.name), "arguments": arguments}
            wired = {"id": call.id, "type": "function", "function": function}
            turn.setdefault("tool_calls", []).append(
                wired | {"extra_content": extra} if extra else wired
            )
        return turn

    async def _read(self, body: Json, stream: "_Stream") -> None:
        endpoint = self._endpoint
        await read_stream(endpoint, self._completions.create(stream=True, **body), stream.take)
        if stream.finish is None:
            raise endpoint.error("network", "the stream ended before the reply did")
        if stream.finish == "error":
            raise endpoint.error("server", "the reply broke off")


@dataclass
class _Call:
    id: str
    index: int | None
    name: str = ""
    arguments: str = ""
    extra_content: Json | None = None


class _Stream:
    """Builds a reply from its chunks."""

    def __init__(self, on_text: OnText | None, show_thinking: bool) -> None:
        self._on_text = on_text
        self._show_thinking = show_thinking
        self._text = ""
        self._refusal = ""
        self._calls: list[_Call] = []
        self._reasoning: list[Json] = []
        self._early_extra: Json | None = None
        self.finish: str | None = None
        self.usage = Usage()

    def take(self, chunk: Json) -> None:
        if counts := chunk.get("usage"):
            self.usage = usage_in(counts, "prompt_tokens", "completion_tokens")
        for choice in chunk.get("choices") or []:
            self.finish = choice.get("finish_reason") or self.finish
            delta = choice.get("delta") or {}
            text = delta.get("content") or ""
            self._text += text
            self._refusal += delta.get("refusal") or ""
            if self._show_thinking:
                text = (delta.get("reasoning") or delta.get("reasoning_content") or "") + text
            if text and self._on_text:
                self._on_text(text)
            for detail in delta.get("reasoning_details") or []:
                self._take_reasoning(detail)
            for piece in delta.get("tool_calls") or []:
                self._take_call(piece)
            if extra := delta.get("extra_content"):
                self._take_call({"extra_content": extra})

    def _take_reasoning(self, detail: Json) -> None:
        """Pieces of one block must be joined, or its signature will not fit it."""
        last = self._reasoning[-1] if self._reasoning else {}
        same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if not (last and same) or "data" in detail:
            self._reasoning.append(detail)
            return
        for key, value in detail.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value

    def _take_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        id, index, name = piece.get("id") or "", piece.get("index"), function.get("name")
        fitting = [c for c in self._calls if id in ("", c.id) and index in (None, c.index)]
        call = fitting[-1] if fitting else None
        # Servers that omit ids and indexes, or reuse them, show a new call only by naming it.
        if call is None or (name and call.name and call.arguments.rstrip().endswith("}")):
            if not (id or name or function.get("arguments")):
                self._early_extra = piece.get("extra_content") or self._early_extra
                return
            call = _Call(id, index, extra_content=self._early_extra)
            self._early_extra = None
            self._calls.append(call)
        arguments = function.get("arguments") or ""
        call.name = name or call.name
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
        call.extra_content = piece.get("extra_content") or call.extra_content

    def signatures(self) -> Json:
        extras = [call.extra_content for call in self._calls]
        return {"reasoning_details": self._reasoning, "extra_content": extras}

    def message(self, model: str) -> Message:
        stop = "refused" if self._refusal else _STOPS.get(str(self.finish).lower(), "invalid")
        return Message(
            role="assistant",
            text=self._text,
            calls=[ToolCall.parse(c.id, c.name, c.arguments) for c in self._calls],
            # Gemini ends calls with "stop", so the calls themselves decide.
            stop="tool_calls" if stop == "done" and self._calls else stop,
            stop_detail=self._refusal or str(self.finish),
            model=model,
            usage=self.usage if self.usage.model_calls else Usage(model_calls=1),
        )
