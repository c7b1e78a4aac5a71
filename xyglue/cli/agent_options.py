"""XYGLUE's standard flags, for a user's own command."""

import asyncio
import inspect
import json
import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import wraps
from typing import Any

import click

from xyglue.agent import Agent
from xyglue.cli import BAD_INPUT
from xyglue.cli.terminal import plain, say
from xyglue_core.agents.sessions.events import SessionEvent
from xyglue_core.agents.sessions.permissions import Question
from xyglue_core.agents.sessions.store import MemoryStore
from xyglue_core.errors import InputError, XyglueError

_INTERRUPTED = 130
_OPTIONS = (
    click.option(
        "--model", metavar="SPEC", multiple=True, help="provider:model, in failover order."
    ),
    click.option("--session", metavar="NAME", help="Begin or carry on this conversation."),
    click.option("--store", metavar="STORE", help="database, files, memory or a folder's path."),
    click.option("--folder", metavar="DIR", help="The folder to work in, directly."),
    click.option("--max-turns", type=int, metavar="N", help="The most model calls for a prompt."),
    click.option("--budget", type=float, metavar="USD", help="The most to spend on a prompt."),
    click.option(
        "--allow", metavar="TOOL", multiple=True, help="Say yes to this tool's questions."
    ),
    click.option("--mcp-config", metavar="FILE", help="MCP servers, as `mcpServers` JSON."),
)
_KEYWORDS = ("model", "store", "folder", "max_turns", "budget", "allow", "mcp_config")

Body = Callable[..., Coroutine[Any, Any, object]]


def agent_options(agent: Agent) -> Callable[[Body], Callable[..., None]]:
    """Goes on the `async def` of a click command, which is called with `session`.

    What it returns is printed. Progress, questions and errors go to standard error.
    """
    if not isinstance(agent, Agent):
        raise InputError("agent_options needs the agent: @agent_options(agent).")

    def decorate(body: Body) -> Callable[..., None]:
        if not inspect.iscoroutinefunction(body):
            raise InputError("@agent_options goes on an `async def`, below @click.command().")

        @wraps(body)
        def command(*arguments: Any, session: str | None, **options: Any) -> None:
            flags = {name: options.pop(name) for name in _KEYWORDS}
            try:
                chosen = _with_flags(agent, flags)
                conversation = chosen.session(session)
                conversation.subscribe(_show)
                if session is None and not isinstance(chosen.store, MemoryStore):
                    say(f"Session {conversation.name}", err=True, dim=True)
                returned = asyncio.run(
                    _until_stopped(body(*arguments, session=conversation, **options))
                )
            except (KeyboardInterrupt, asyncio.CancelledError):
                sys.exit(_INTERRUPTED)
            except XyglueError as error:
                say(f"Error: {error}", err=True)
                sys.exit(BAD_INPUT if isinstance(error, InputError) else 1)
            if returned is not None:
                click.echo(plain(str(returned)) if sys.stdout.isatty() else str(returned))

        decorated: Callable[..., None] = command
        for option in reversed(_OPTIONS):
            decorated = option(decorated)
        return decorated

    return decorate


def _with_flags(agent: Agent, flags: dict[str, Any]) -> Agent:
    """A flag comes first, then what the agent was made with, then a command's own default."""
    defaults: dict[str, Any] = {"folder": agent.folder or ".", "on_ask": agent.on_ask or _ask}
    if not agent.has_own_store:
        defaults["store"] = "database"
    given = {name: value for name, value in flags.items() if value not in (None, ())}
    return agent.changed(**defaults | given | {"allow": {*agent.allow, *flags["allow"]}})


async def _until_stopped(work: Coroutine[Any, Any, object]) -> object:
    """A signal cancels the work, so that its commands and servers are stopped too."""
    task = asyncio.create_task(work)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        with suppress(RuntimeError):  # Only the main thread gets signals.
            asyncio.get_running_loop().add_signal_handler(ending, task.cancel)
    return await task


def _show(event: SessionEvent) -> None:
    margin = "  " * event.depth
    if event.type == "tool_call":
        params = json.dumps(event.params, ensure_ascii=False)
        say(f"{margin}{event.tool} {params:.160}", err=True, dim=True)
    elif event.type == "notice" or (event.type == "tool_result" and event.is_error):
        say(f"{margin}{' '.join(event.text.split()):.400}", err=True, fg="yellow")


async def _ask(question: Question) -> bool:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        say(f"{question.reason} To allow it: --allow {question.tool}", err=True, fg="yellow")
        return False
    say(f"Permission needed for {question.tool}. {question.reason}", err=True, bold=True)
    for name, value in question.params.items():
        say(f"  {name}: {value if isinstance(value, str) else json.dumps(value)}", err=True)
    click.echo("Allow it? [y/N] ", nl=False, err=True)
    return (await _typed_line()).strip().lower() in ("y", "yes")


async def _typed_line() -> str:
    """`input` would hold up the event loop, and with it Ctrl-C."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return sys.stdin.readline()
