"""A conversation in no provider's terms. Everything here survives a round trip through JSON."""

import hashlib
import json
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator
from pydantic_core import from_json

StopReason = Literal[
    "done",
    "tool_calls",
    "paused",  # The provider broke off a long turn, which can go on.
    "cut_off",  # The reply reached the limit on output.
    "context_full",
    "refused",
    "invalid",  # The provider itself rejected what the model wrote.
    "failed",  # No reply came, but something was paid for.
]
_USABLE: tuple[StopReason, ...] = ("done", "tool_calls", "paused")


def encodable(value: Any) -> Any:
    """Without surrogates, which neither a request nor a database takes.

    File names can hold lone ones, and some servers stream a pair in two chunks.
    """
    match value:
        case str() if not value.isascii():
            paired = value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
            return paired.encode(errors="replace").decode()
        case list():
            return list(map(encodable, value))
        case dict():
            return {encodable(key): encodable(item) for key, item in value.items()}
    return value


Text = Annotated[str, BeforeValidator(encodable)]


def digest_of(*values: Any) -> str:
    """A short fingerprint that ignores the order of keys, which a database may change."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]


class JsonRecord(BaseModel):
    model_config = ConfigDict(frozen=True)


class Usage(JsonRecord):
    """What was consumed. `input_tokens` includes the cached ones."""

    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    # None as soon as any part has no known price.
    cost_usd: float | None = 0.0
    # What the priced parts came to, kept only while `cost_usd` is None.
    partial_cost_usd: float = 0.0
    # What the other parts count as against a budget. It is a ceiling, and never shown as a cost.
    assumed_usd: float = 0.0

    @model_validator(mode="before")
    @classmethod
    def _unpriced_is_not_free(cls, data: Any) -> Any:
        if isinstance(data, dict) and any(data.values()):
            return {"cost_usd": None, **data}
        return data

    @property
    def known_cost_usd(self) -> float:
        return self.partial_cost_usd if self.cost_usd is None else self.cost_usd

    @property
    def counted_usd(self) -> float:
        return self.known_cost_usd + self.assumed_usd

    def __add__(self, other: "Usage") -> "Usage":
        known = self.known_cost_usd + other.known_cost_usd
        priced = self.cost_usd is not None and other.cost_usd is not None
        return Usage(
            model_calls=self.model_calls + other.model_calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cache_read_tokens=self.cache_read_tokens + other.cache_read_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
            cost_usd=known if priced else None,
            partial_cost_usd=0.0 if priced else known,
            assumed_usd=self.assumed_usd + other.assumed_usd,
        )


class ToolCall(JsonRecord):
    """A call that a model proposes. The loop keeps ids unique within a transcript."""

    id: Text = ""
    name: Text
    params: dict[str, Any] = {}
    # Why the arguments could not be read. Such a call is answered with this, and never run.
    problem: str | None = None
    # Of the call as the model wrote it, so that a redacted copy is known for one.
    digest: str | None = None

    @classmethod
    def parse(cls, id: str, name: str, arguments: str) -> Self:
        """Read arguments as they came over the wire. Bad ones become a `problem`."""
        try:
            params = from_json(encodable(arguments).strip() or "{}", allow_inf_nan=False)
        except ValueError as error:
            return cls(id=id, name=name, problem=f"The arguments are not valid JSON: {error}.")
        if not isinstance(params, dict):
            return cls(id=id, name=name, problem="The arguments should be one JSON object.")
        return cls(id=id, name=name, params=params)

    @property
    def was_altered(self) -> bool:
        return self.digest not in (None, digest_of(self.name, self.params))


class RawReply(JsonRecord):
    """A reply in its provider's own form, with signatures that must go back unchanged."""

    data: Any
    seal: str


class Message(JsonRecord):
    """One entry of a transcript: a prompt or a note, a model's reply, or one tool's result."""

    role: Literal["user", "assistant", "tool"]
    text: Text = ""
    # On a user message that no person wrote: why it was added, such as "repeating".
    note: str | None = None
    # On a reply.
    calls: list[ToolCall] = []
    stop: StopReason = "done"
    stop_detail: Text = ""
    model: str = ""
    raw: RawReply | None = None
    # With an installed agent: the id of its session.
    session: str = ""
    # On a tool's result.
    call_id: str = ""
    is_error: bool = False
    # On anything that was paid for: summing this over a transcript gives its whole cost.
    usage: Usage = Usage()

    @classmethod
    def user(cls, text: str, *, note: str | None = None) -> Self:
        return cls(role="user", text=text, note=note)

    @classmethod
    def result(cls, call: ToolCall, text: str, *, is_error: bool = False) -> Self:
        return cls(role="tool", call_id=call.id, text=text, is_error=is_error)

    @property
    def reasoning(self) -> dict[str, str]:
        """A reply's unsigned thinking, under each name that its server gave it."""
        data = self.raw and self.raw.data
        return data.get("reasoning", {}) if isinstance(data, dict) else {}

    @property
    def is_prompt(self) -> bool:
        return self.role == "user" and self.note is None

    @property
    def discarded(self) -> bool:
        """A reply that is kept for its cost alone: nothing in it runs or is sent again."""
        empty = not (self.calls or self.text.strip())
        return self.role == "assistant" and (empty or self.stop not in _USABLE)
