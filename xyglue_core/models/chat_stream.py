"""Builds a Chat Completions reply from its chunks, in the forms that servers really send."""

import json
from dataclasses import dataclass

from xyglue_core.models.messages import Message, StopReason, ToolCall, Usage, encodable
from xyglue_core.models.openai_sdk import Json, usage_in
from xyglue_core.models.provider import OnText

_STOPS: dict[str, StopReason] = {
    **dict.fromkeys(("stop", "eos", "end_turn", "tool_calls", "function_call"), "done"),
    "length": "cut_off",
    "model_length": "context_full",
    "content_filter": "refused",
}
_BROKEN_OFF = ("error", "abort", "aborted", "insufficient_system_resource")


@dataclass
class _Call:
    id: str
    index: int | None
    name: str = ""
    arguments: str = ""
    extra_content: Json | None = None

    def is_followed_by(self, name: str | None) -> bool:
        """Servers that omit ids and indexes, or reuse them, show a new call only by naming it."""
        if not (name and self.name):
            return False
        is_closed = self.arguments.rstrip().endswith("}")
        return name != self.name or (
            is_closed and not ToolCall.parse("", name, self.arguments).problem
        )


class ChatStream:
    def __init__(self, on_text: OnText | None, show_thinking: bool) -> None:
        self._on_text = on_text
        self._show_thinking = show_thinking
        self._text = ""
        self._refusal = ""
        self._calls: list[_Call] = []
        # Thinking comes as plain fields, as OpenRouter's details, or as Mistral's part of content.
        self._reasoning: dict[str, str] = {}
        self._details: list[Json] = []
        self._thinking_part: Json = {}
        self._early_extra: Json | None = None
        self.finish = ""
        self.error: object = None
        self.usage = Usage()

    def take(self, chunk: Json) -> None:
        if (counts := chunk.get("usage")) and (any(counts.values()) or not self.usage.model_calls):
            self.usage = usage_in(counts, "prompt_tokens", "completion_tokens")
        for choice in chunk.get("choices") or []:
            self.finish = choice.get("finish_reason") or self.finish
            if self.finish in _BROKEN_OFF:
                self.error = self.error or choice.get("error") or f"it broke off ({self.finish})"
            self._take_delta(choice.get("delta") or {})

    def _take_delta(self, delta: Json) -> None:
        thoughts = {n: delta[n] for n in ("reasoning_content", "reasoning") if delta.get(n)}
        for name, thought in thoughts.items():
            self._reasoning[name] = self._reasoning.get(name, "") + thought
        self._show(next(iter(thoughts.values()), ""), is_thinking=True)
        content = delta.get("content") or ""
        for part in content if isinstance(content, list) else [{"type": "text", "text": content}]:
            if part.get("type") == "thinking":
                self._take_thinking(part)
            elif part.get("type") == "text":
                self._text += part["text"]
                self._show(part["text"])
        self._refusal += delta.get("refusal") or ""
        for detail in delta.get("reasoning_details") or []:
            self._take_detail(detail)
        for piece in delta.get("tool_calls") or []:
            self._take_call(piece)
        if extra := delta.get("extra_content"):
            self._take_call({"extra_content": extra})

    def _show(self, text: str, *, is_thinking: bool = False) -> None:
        if text and self._on_text and (self._show_thinking or not is_thinking):
            self._on_text(encodable(text))

    def _take_thinking(self, part: Json) -> None:
        thought = "".join(piece.get("text") or "" for piece in part.get("thinking") or [])
        whole = self._thinking_part
        whole.setdefault("thinking", [{"type": "text", "text": ""}])[0]["text"] += thought
        whole |= {key: part[key] for key in ("type", "signature") if part.get(key)}
        self._show(thought, is_thinking=True)

    def _take_detail(self, detail: Json) -> None:
        """Pieces of one block must be joined, or its signature will not fit it."""
        last = self._details[-1] if self._details else {}
        same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if not (last and same) or "data" in detail:
            self._details.append(detail)
            return
        for key, value in detail.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value

    def _take_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        id, index, name = piece.get("id") or "", piece.get("index"), function.get("name")
        arguments = function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)
        fitting = [c for c in self._calls if index in (None, c.index)]
        # Some give each piece of a call a new id.
        fitting = [c for c in fitting if id in ("", c.id)] or ([] if name else fitting)
        call = fitting[-1] if fitting else None
        if call is None or call.is_followed_by(name):
            if not (id or name or arguments):
                self._early_extra = piece.get("extra_content") or self._early_extra
                return
            call = _Call(id, index, extra_content=self._early_extra)
            self._early_extra = None
            self._calls.append(call)
        call.name = name or call.name
        call.arguments += arguments
        call.extra_content = piece.get("extra_content") or call.extra_content

    def raw(self) -> Json:
        return {
            # The details hold the same text.
            "reasoning": {} if self._details else self._reasoning,
            "reasoning_details": self._details,
            "thinking_part": self._thinking_part,
            "extra_content": [call.extra_content for call in self._calls],
        }

    def message(self, model: str) -> Message:
        # Gemini adds the cause, after a colon.
        reason = self.finish.lower().partition(":")[0]
        stop = "refused" if self._refusal else _STOPS.get(reason, "invalid")
        return Message(
            role="assistant",
            text=self._text,
            calls=[ToolCall.parse(c.id, c.name, c.arguments) for c in self._calls],
            # Gemini ends calls with "stop", so the calls themselves decide.
            stop="tool_calls" if stop == "done" and self._calls else stop,
            stop_detail=self._refusal or self.finish,
            model=model,
            usage=self.usage if self.usage.model_calls else Usage(model_calls=1),
        )
