"""One session of the protocol. All that the agent sends comes out of one queue, in order."""

import asyncio
import logging
import tempfile
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import acp
from acp import schema
from pydantic import ValidationError

from xyglue_core.agents.acp import confinement, failures
from xyglue_core.agents.acp.process import Process, started
from xyglue_core.agents.acp.renewal import renew
from xyglue_core.agents.acp.serving import serving
from xyglue_core.environment.environment import Environment
from xyglue_core.errors import InputError
from xyglue_core.models.installed_agents import InstalledAgent, LaunchConditions, LaunchSettings
from xyglue_core.models.provider import ProviderError, ToolSpec
from xyglue_core.time_limit import TimeLimit
from xyglue_core.tools.base import ToolResult

T = TypeVar("T")

_START_SECONDS = 120.0
_CANCEL_SECONDS = 1.5
# The library would print a message that it cannot read, secrets and all.
logging.getLogger("acp").propagate = False
logging.getLogger("acp").addHandler(logging.NullHandler())


@dataclass
class PermissionRequest:
    call: dict[str, Any]
    allowed: asyncio.Future[bool] = field(default_factory=asyncio.Future)


@dataclass
class ToolRequest:
    name: str
    params: dict[str, Any]
    result: asyncio.Future[ToolResult] = field(default_factory=asyncio.Future)


@dataclass(frozen=True)
class TurnEnded:
    reason: str


# A dict is one of the protocol's updates.
TurnEvent = dict[str, Any] | PermissionRequest | ToolRequest | TurnEnded


class _Client:
    """It offers no files and no terminal: the agent has its own, inside the sandbox."""

    def __init__(self) -> None:
        self.queue: asyncio.Queue[TurnEvent | None] = asyncio.Queue()
        self.waiting: set[asyncio.Future[Any]] = set()

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        self.queue.put_nowait(update.model_dump(mode="json", exclude_none=True))

    async def request_permission(
        self, options: list[schema.PermissionOption], tool_call: schema.ToolCallUpdate, **_: Any
    ) -> schema.RequestPermissionResponse:
        request = PermissionRequest(tool_call.model_dump(mode="json", exclude_none=True))
        await self._pass_on(request, request.allowed)
        # An answer for always would outlast this call, and keep later ones from the policy.
        wanted = None
        if request.allowed.done():
            wanted = "allow_once" if request.allowed.result() else "reject_once"
        chosen = next((option for option in options if option.kind == wanted), None)
        if chosen is None:
            return schema.RequestPermissionResponse(
                outcome=schema.DeniedOutcome(outcome="cancelled")
            )
        outcome = schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
        return schema.RequestPermissionResponse(outcome=outcome)

    async def answer(self, name: str, params: dict[str, Any]) -> ToolResult:
        request = ToolRequest(name, params)
        await self._pass_on(request, request.result)
        return request.result.result() if request.result.done() else ToolResult.fail("Interrupted.")

    async def _pass_on(self, request: TurnEvent, answered: asyncio.Future[Any]) -> None:
        """Returns when it is answered, or when the prompt is cancelled."""
        cancelled: asyncio.Future[None] = asyncio.Future()
        self.waiting.add(cancelled)
        self.queue.put_nowait(request)
        try:
            await asyncio.wait([answered, cancelled], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.waiting.discard(cancelled)


class AcpSession:
    """Every failure is a ProviderError."""

    def __init__(
        self, agent: InstalledAgent, process: Process, client: _Client, timeout: float
    ) -> None:
        self._agent, self._process, self._client, self._timeout = agent, process, client, timeout
        self._connection = acp.connect_to_agent(cast(acp.Client, client), process)
        self._prompt: asyncio.Task[schema.PromptResponse] | None = None
        self.id = ""
        self.was_loaded = False

    async def open(self, earlier: str, start: LaunchSettings, **where: Any) -> None:
        """Take the `earlier` session up again, if the agent can. Else begin a new one."""
        connection = self._connection
        client = schema.Implementation(name="xyglue", version="1")
        greeting = await self._soon(connection.initialize(acp.PROTOCOL_VERSION, client_info=client))
        if greeting.protocol_version != acp.PROTOCOL_VERSION:
            raise self._failure(
                f"speaks version {greeting.protocol_version} of the protocol, not 1"
            )
        where |= start.meta
        if earlier and greeting.agent_capabilities and greeting.agent_capabilities.load_session:
            with suppress(ProviderError):
                await self._soon(connection.load_session(session_id=earlier, **where))
                self.id, self.was_loaded = earlier, True
        self.id = self.id or (await self._soon(connection.new_session(**where))).session_id
        if start.mode:
            await self._soon(connection.set_session_mode(session_id=self.id, mode_id=start.mode))

    def prompt(self, text: str) -> None:
        # What came before it, such as a loaded session's history, is in the journal already.
        self._drain()
        blocks: list[Any] = [schema.TextContentBlock(type="text", text=text)]
        self._prompt = asyncio.create_task(self._connection.prompt(self.id, blocks))
        self._prompt.add_done_callback(lambda _: self._client.queue.put_nowait(None))

    async def next(self) -> TurnEvent:
        """What the agent does next. The last of each prompt is `TurnEnded`."""
        if event := await self._within(self._timeout, self._client.queue.get()):
            return event
        prompt, self._prompt = self._prompt, None
        assert prompt
        return TurnEnded((await self._soon(prompt)).stop_reason)

    async def cancel(self) -> list[dict[str, Any]]:
        """Stop the prompt in hand, if there is one. Gives the updates that were still to come."""
        prompt, self._prompt = self._prompt, None
        if prompt is None:
            return []
        try:
            with suppress(ConnectionError):
                await self._connection.cancel(self.id)
            for waiting in self._client.waiting:
                waiting.cancel()
            await asyncio.wait([prompt], timeout=_CANCEL_SECONDS)
        finally:
            prompt.cancel()
            await asyncio.gather(prompt, return_exceptions=True)
        return self._drain()

    def failure_from(self, said: str) -> ProviderError:
        return failures.of_error(self._agent, self._process, acp.RequestError(-32603, said))

    async def close(self) -> None:
        await self._connection.close()

    def _drain(self) -> list[dict[str, Any]]:
        queue = self._client.queue
        left = [queue.get_nowait() for _ in range(queue.qsize())]
        return [update for update in left if isinstance(update, dict)]

    async def _soon(self, answer: Awaitable[T]) -> T:
        return await self._within(min(self._timeout, _START_SECONDS), answer)

    async def _within(self, seconds: float, answer: Awaitable[T]) -> T:
        try:
            async with TimeLimit(seconds):
                return await answer
        except TimeoutError:
            raise self._failure(f"said nothing for {seconds:g} s, and was stopped") from None
        except ConnectionError:
            raise self._failure(self._process.ending or "broke the protocol") from None
        except ValidationError:
            raise self._failure("gave an answer that the protocol does not allow") from None
        except acp.RequestError as error:
            raise failures.of_error(self._agent, self._process, error) from None

    def _failure(self, what: str) -> ProviderError:
        return failures.of_process(self._agent, self._process, what)


@asynccontextmanager
async def session_with(
    agent: InstalledAgent,
    base: Environment,
    *,
    tools: Sequence[ToolSpec],
    dollars: float,
    earlier: str,
) -> AsyncIterator[AcpSession]:
    """`base.timeout` is the longest that the agent may be silent."""
    if (program := agent.program) is None:
        raise ProviderError(f"{agent.why_missing} Then resume the run.", "auth")
    sandboxed, client = base.sandbox is not None, _Client()
    command = confinement.command_of(agent, program)
    try:
        environment = await asyncio.to_thread(confinement.environment_for, agent, command, base)
    except InputError as error:
        raise ProviderError(f"{error} Then resume the run.", "auth") from None
    refusals = await renew(agent, command, environment)
    start = agent.start(LaunchConditions(sandboxed, dollars))
    variables = confinement.variables_of(agent, sandboxed=sandboxed) | start.variables
    clear_home = partial(confinement.clear_home, agent, environment)
    async with AsyncExitStack() as stack:
        made = tempfile.TemporaryDirectory(prefix="xyglue-agent-", ignore_cleanup_errors=True)
        scratch = Path(stack.enter_context(made)).resolve()
        await asyncio.to_thread(clear_home)
        stack.callback(clear_home)
        server = await stack.enter_async_context(serving(tools, client.answer, scratch))
        process = await stack.enter_async_context(started(command, environment, variables, scratch))
        process.refusals += refusals
        session = AcpSession(agent, process, client, base.timeout)
        stack.push_async_callback(session.close)
        servers = [server] if tools else []
        await session.open(earlier, start, cwd=str(environment.folder), mcp_servers=servers)
        yield session
