"""One named conversation with an agent."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

from pydantic import BaseModel

from xyglue_core.agents.budget import Budget
from xyglue_core.agents.sessions.definition import AgentDefinition
from xyglue_core.agents.sessions.events import SessionEvent, Subscriber, listening
from xyglue_core.agents.sessions.locks import in_line
from xyglue_core.agents.sessions.store import SessionKey
from xyglue_core.agents.sessions.turn import open_turn
from xyglue_core.errors import InputError, StateError
from xyglue_core.models.messages import Message, Usage

T = TypeVar("T")
Shape = TypeVar("Shape", bound=BaseModel)

_WAITING = "Waiting for the session, which may be at work on another prompt."
_SLOW_SECONDS = 3.0

# The sessions that the calling code is inside of, each with an event that is set when it ends.
_inside: ContextVar[tuple[tuple[str, asyncio.Event], ...]] = ContextVar("inside", default=())


@dataclass(frozen=True)
class Reply(Generic[T]):
    """`output` is the structured answer, or else the text. `usage` includes subagents."""

    text: str
    output: T
    usage: Usage

    def __str__(self) -> str:
        return self.text


def check_shape(output: object) -> None:
    if output is not None and not (isinstance(output, type) and issubclass(output, BaseModel)):
        raise InputError(f"output should be a subclass of pydantic's BaseModel: {output!r:.60}")


class Session:
    """Prompts take turns, also between processes, and each sees all that came before it."""

    def __init__(self, agent: AgentDefinition, name: str) -> None:
        self.name = name
        self._agent = agent
        self._key = SessionKey(agent.name, name)
        self._identity = self._key.within(agent.store.address)
        self._subscribers: list[Subscriber] = []

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        """Hear the events of prompts made on this object. Returns a function that stops it."""
        if not callable(subscriber):
            raise InputError(f"A subscriber should be a function, not {subscriber!r:.60}.")
        self._subscribers.append(subscriber)

        def unsubscribe() -> None:
            with suppress(ValueError):
                self._subscribers.remove(subscriber)

        return unsubscribe

    @overload
    async def prompt(self, text: str, *, output: None = None) -> Reply[str]: ...
    @overload
    async def prompt(self, text: str, *, output: type[Shape]) -> Reply[Shape]: ...
    async def prompt(self, text: str, *, output: type[BaseModel] | None = None) -> Reply[Any]:
        """Raises BudgetSpent, NoAnswer or ProviderError, after which the session is usable."""
        if not (isinstance(text, str) and text.strip()):
            raise InputError(f"A prompt should be some text, not {text!r:.60}.")
        check_shape(output)
        agent, config = self._agent, self._agent.config
        waiting = SessionEvent("notice", _WAITING, agent=agent.name)
        with self._entered():
            async with listening(self._subscribers) as dispatcher, AsyncExitStack() as stack:
                slow = asyncio.get_running_loop().call_later(
                    _SLOW_SECONDS, dispatcher.tell, waiting
                )
                stack.callback(slow.cancel)
                await stack.enter_async_context(self._held())
                slow.cancel()
                budget = Budget(config.max_turns, config.budget, config.max_seconds)
                async with open_turn(agent, agent.store, self._key, budget, dispatcher) as turn:
                    return Reply(*await turn.answer(text, output), budget.spent)

    async def messages(self) -> list[Message]:
        """The transcript as it is stored."""
        return await self._agent.store.load(self._key)

    async def delete(self) -> None:
        """Forget the conversation, once any prompt at work on it has ended."""
        with self._entered():
            async with self._held():
                await self._agent.memory.forget(self._identity)
                await self._agent.store.delete(self._key)

    @asynccontextmanager
    async def _held(self) -> AsyncIterator[None]:
        async with in_line(self._identity), self._agent.store.hold(self._key):
            yield

    @contextmanager
    def _entered(self) -> Iterator[None]:
        """Refuses a tool or a subscriber that would wait for the prompt that is calling it."""
        if any(name == self._identity and not ended.is_set() for name, ended in _inside.get()):
            raise StateError(
                f"The session '{self.name}' would wait for itself: it is at work on the prompt "
                "that led here. Use another session, or a subagent."
            )
        token = _inside.set((*_inside.get(), (self._identity, ended := asyncio.Event())))
        try:
            yield
        finally:
            ended.set()
            _inside.reset(token)
