"""Commands about agents' sessions."""

import asyncio
import json
import textwrap
from dataclasses import asdict

import click

from xyglue.cli.options import json_option
from xyglue.cli.terminal import plain, say
from xyglue_apps.sessions.models import Conversation
from xyglue_apps.sessions.search import conversations_with, describe
from xyglue_apps.sessions.store import delete_if_idle
from xyglue_core.errors import InputError, NotFoundError
from xyglue_core.proof.wording import counted
from xyglue_site.startup import open_database

agent_option = click.option("--agent", metavar="NAME", help="Only this agent's sessions.")
limit_option = click.option(
    "--limit", type=click.IntRange(1, 10**6), metavar="N", default=50, show_default=True
)


@click.group(invoke_without_command=True)
@agent_option
@limit_option
@json_option
@click.pass_context
def sessions(context: click.Context, agent: str | None, limit: int, as_json: bool) -> None:
    """List, search and read the sessions that agents keep in the database."""
    if context.invoked_subcommand is None:
        _list("", agent, limit, as_json)
    else:
        # An option means the same before the subcommand as after it.
        context.default_map = {context.invoked_subcommand: context.params}


@sessions.command()
@click.argument("words", nargs=-1, required=True)
@agent_option
@limit_option
@json_option
def search(words: tuple[str, ...], agent: str | None, limit: int, as_json: bool) -> None:
    """Find the sessions that hold every word."""
    _list(" ".join(words), agent, limit, as_json)


@sessions.command()
@click.argument("name")
@agent_option
@json_option
def show(name: str, agent: str | None, as_json: bool) -> None:
    """Print a session's transcript."""
    messages = [entry.message for entry in _named(name, agent).entries.all()]
    if as_json:
        click.echo(
            json.dumps([m.model_dump(mode="json", exclude={"raw"}) for m in messages], indent=2)
        )
        return
    for message in messages:
        if message.text:
            speaker = "note" if message.note else message.role
            say(f"{speaker} (failed)" if message.is_error else speaker, bold=True)
            say(textwrap.indent(plain(message.text).rstrip(), "  "))
        for call in message.calls:
            say(f"call {call.name} {json.dumps(call.params, ensure_ascii=False)}", dim=True)


@sessions.command()
@click.argument("name")
@agent_option
def delete(name: str, agent: str | None) -> None:
    """Delete a session, unless it is at work on a prompt."""
    conversation = _named(name, agent)
    asyncio.run(delete_if_idle(conversation.key))
    say(f"Deleted {conversation}.")


def _list(text: str, agent: str | None, limit: int, as_json: bool) -> None:
    open_database()
    found = [
        describe(session, text) for session in conversations_with(text, _storable(agent))[:limit]
    ]
    if as_json:
        click.echo(
            json.dumps([asdict(s) | {"updated": s.updated.isoformat()} for s in found], indent=2)
        )
        return
    for session in found:
        when = session.updated.astimezone().strftime("%Y-%m-%d %H:%M")
        prompts = counted(session.prompts, "prompt")
        say(f"{session.name}  {session.agent}  {when}  {prompts}", bold=True)
        say(f"  {session.excerpt}")
    if not found:
        say("No session holds all of those words." if text else "No sessions yet.")


def _named(name: str, agent: str | None) -> Conversation:
    open_database()
    found = list(conversations_with("", _storable(agent)).filter(name=_storable(name)))
    if not found:
        raise NotFoundError(f"There is no session {name!r:.80}. `xyglue sessions` lists them.")
    if len(found) > 1:
        agents = ", ".join(sorted(conversation.agent for conversation in found))
        raise InputError(f"Several agents have a session {name!r:.80}: {agents}. Add --agent.")
    return found[0]


def _storable(name: str | None) -> str | None:
    return name and name.strip().encode(errors="replace").decode()
