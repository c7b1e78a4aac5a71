"""OpenAI's Chat Completions, and the servers that imitate it. Importing this loads the SDK."""

import json
import re
from collections.abc import Sequence

from xyglue_core.models.chat_stream import ChatStream
from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.messages import Message, digest_of
from xyglue_core.models.openai_sdk import Json, client_for, read_stream
from xyglue_core.models.provider import ModelRequest, OnText, Provider, ProviderError
from xyglue_core.models.schemas import is_strict
from xyglue_core.models.signed_blocks import SignedBlocks, wire_name

# Many models refuse a request for more output than this.
_MOST_OUTPUT_TOKENS = 16_384
# Gemini wants a signature on past calls, and takes this one for calls that it did not write.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
# An overflow that counts the room for the reply, as vLLM's and DeepSeek's do.
_COUNTS_THE_REPLY = re.compile(r"max_tokens|in the (completion|output)|[1-9]\d* output tokens")
# What some servers demand of a conversation, and how they say so.
_DEMANDS = {
    "reasoning in every turn": r"(?=.*reasoning_content)(?=.*(passed back|missing))",
    "no reasoning": r"(?=.*reasoning)(?=.*(extra|unsupported|unknown|unrecognized|not allowed))",
    "short ids": r"with a length of 9",
    "a reply after results": r"role 'user' after role 'tool'",
}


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
        self._refused_seals: set[str] = set()
        self._demands: set[str] = set()

    async def reply(self, request: ModelRequest, on_text: OnText | None = None) -> Message:
        is_limited = True
        while True:
            replay = SignedBlocks(self.name, request, self._refused_seals)
            body = self._body(request, replay.messages)
            if not is_limited:
                body.pop(self._limit, None)
            # Requests side by side get the same complaint, and each must be repeated.
            met = set(self._demands)
            stream = ChatStream(on_text, request.show_thinking)
            try:
                with self._endpoint.reading():
                    await self._read(body, stream)
                    return replay.sealed(stream.message(self.name), stream.raw())
            except ProviderError as error:
                complaint = str(error).removeprefix(self.name)
                if error.kind == "bad_request" and (
                    self._meet_demands(complaint, met) or self._give_way(complaint, body, replay)
                ):
                    continue
                may_fit = error.kind == "context_overflow" and _COUNTS_THE_REPLY.search(complaint)
                if may_fit and self._limit in body:
                    is_limited = False
                    continue
                error.usage = stream.usage
                raise

    async def aclose(self) -> None:
        await self._client.close()

    def _meet_demands(self, complaint: str, met: set[str]) -> bool:
        made = {name for name, words in _DEMANDS.items() if re.search(words, complaint, re.I)}
        self._demands |= made
        return bool(made - met)

    def _give_way(self, complaint: str, body: Json, replay: SignedBlocks) -> bool:
        """Stop sending what this server objects to. This spares a table of models and features."""
        if "max_completion_tokens" in complaint and "max_tokens" in body:
            self._limit = "max_completion_tokens"
            return True
        if "signature" in complaint.lower() and replay.seals:
            self._refused_seals |= replay.seals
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

    def _body(self, request: ModelRequest, messages: Sequence[Message]) -> Json:
        body: Json = {
            "model": self._endpoint.model,
            "messages": self._turns(request, messages),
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

    def _turns(self, request: ModelRequest, messages: Sequence[Message]) -> list[Json]:
        turns: list[Json] = (
            [{"role": "system", "content": request.system}] if request.system else []
        )
        for stored, message in zip(request.messages, messages, strict=True):
            last_role = turns[-1]["role"] if turns else ""
            if message.role == "assistant":
                turns.append(self._own_turn(message) | self._reasoning_of(stored))
            elif message.role == "tool":
                text = f"Error: {message.text}" if message.is_error else message.text
                id = self._id(message.call_id)
                turns.append({"role": "tool", "tool_call_id": id, "content": text})
            elif last_role == "user":
                # Some chat templates insist that the roles alternate.
                turns[-1]["content"] += f"\n\n{message.text}"
            else:
                if last_role == "tool" and "a reply after results" in self._demands:
                    turns.append({"role": "assistant", "content": "I have the results."})
                turns.append({"role": "user", "content": message.text})
        return turns

    def _reasoning_of(self, message: Message) -> Json:
        """It has no signature, so it goes back to its model whatever else has changed."""
        if "no reasoning" in self._demands:
            return {}
        own = message.reasoning if message.model == self.name else {}
        if "reasoning in every turn" in self._demands:
            return {"reasoning_content": "(not kept)"} | own
        return own

    def _id(self, id: str) -> str:
        return digest_of(id)[:9] if "short ids" in self._demands else id

    def _own_turn(self, message: Message) -> Json:
        raw = message.raw.data if message.raw else {}
        turn: Json = {"role": "assistant", "content": message.text or None}
        if thinking := raw.get("thinking_part"):
            said = [{"type": "text", "text": message.text}] if message.text else []
            turn["content"] = [thinking, *said]
        if raw.get("reasoning_details"):
            turn["reasoning_details"] = raw["reasoning_details"]
        extras = raw.get("extra_content") or [None] * len(message.calls)
        if extras and not any(extras) and self._endpoint.provider == "gemini":
            extras = [_UNSIGNED, *extras[1:]]
        for call, extra in zip(message.calls, extras, strict=True):
            arguments = json.dumps(call.params, ensure_ascii=False)
            function = {"name": wire_name(call.name), "arguments": arguments}
            wired = {"id": self._id(call.id), "type": "function", "function": function}
            turn.setdefault("tool_calls", []).append(
                wired | {"extra_content": extra} if extra else wired
            )
        return turn

    async def _read(self, body: Json, stream: ChatStream) -> None:
        endpoint = self._endpoint
        await read_stream(endpoint, self._completions.create(stream=True, **body), stream.take)
        if stream.error:
            raise endpoint.refusal(200, stream.error, {})
        if not stream.finish:
            raise endpoint.error("network", "the stream ended before the reply did")
