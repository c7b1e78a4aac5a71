"""`xyglue memory`: what is remembered, and what waits to be accepted."""

import json
import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from runs.journal.reading import find_run
from runs.learning.memory_scopes import typed_scope
from xyglue.cli.options import json_option
from xyglue.cli.terminal import say
from xyglue.user import local_user
from xyglue_apps.learning.memory import entries
from xyglue_apps.learning.memory.entries import find, listed
from xyglue_apps.learning.models import Memory
from xyglue_core.errors import InputError
from xyglue_site.startup import open_database

F = TypeVar("F", bound=Callable[..., Any])
_NUMBER = click.IntRange(1, 2**63 - 1)


def _scope_options(command: F) -> F:
    command = click.option("--agent", metavar="NAME", help="For this agent only, such as scout.")(
        command
    )
    return click.option("--run", metavar="RUN", help="For this run only.")(command)


@click.group(invoke_without_command=True)
@click.pass_context
def memory(context: click.Context) -> None:
    """Read and change what is remembered. With no command, list it."""
    if context.invoked_subcommand is None:
        context.invoke(list_entries)


@memory.command("list")
@_scope_options
@click.option("--proposed", is_flag=True, help="Only those that wait to be accepted.")
@json_option
def list_entries(run: str | None, agent: str | None, proposed: bool, as_json: bool) -> None:
    """List the entries, the proposed ones first."""
    scope, owner = _scope(run, agent)
    found = listed(scope if owner else "", owner, False if proposed else None)
    if as_json:
        rows = [{k: v for k, v in row.items() if k != "key"} for row in found.values()]
        click.echo(json.dumps(rows, indent=2, default=lambda time: time.isoformat()))
        return
    for entry in found:
        _print(entry)
    if not found:
        say("Nothing is proposed." if proposed else "Nothing is remembered.")


@memory.command()
@click.argument("text", nargs=-1, required=True)
@_scope_options
@click.option("--folder", metavar="DIR", help="Apply it only to work in this folder.")
def add(text: tuple[str, ...], run: str | None, agent: str | None, folder: str | None) -> None:
    """Remember TEXT for the whole profile, or for one agent or run."""
    within = os.path.abspath(os.path.expanduser(folder)) if folder else ""  # noqa: PTH100, PTH111
    place = typed_scope(*_scope(run, agent), within)
    _print(entries.add(" ".join(text), place, by=local_user()))


@memory.command()
@click.argument("number", type=_NUMBER)
@click.argument("text", nargs=-1, required=True)
def edit(number: int, text: tuple[str, ...]) -> None:
    """Replace the text of an entry."""
    open_database()
    _print(entries.edit(number, " ".join(text), by=local_user()))


@memory.command()
@click.argument("numbers", metavar="NUMBER...", type=_NUMBER, nargs=-1, required=True)
def accept(numbers: tuple[int, ...]) -> None:
    """Make proposed entries count."""
    for entry in _all_of(numbers):
        _print(entries.accept(entry.pk, by=local_user()))


@memory.command()
@click.argument("numbers", metavar="NUMBER...", type=_NUMBER, nargs=-1, required=True)
def delete(numbers: tuple[int, ...]) -> None:
    """Delete entries. They are not proposed again."""
    for entry in _all_of(numbers):
        entries.delete(entry.pk, by=local_user())
        say(f"Deleted {entry.pk}: {entry.text}")


def _all_of(numbers: tuple[int, ...]) -> list[Memory]:
    """One wrong number changes nothing."""
    open_database()
    return [find(number) for number in dict.fromkeys(numbers)]


def _scope(run: str | None, agent: str | None) -> tuple[str, str]:
    open_database()
    if run is not None and agent is not None:
        raise InputError("An entry has one scope. Give --run or --agent, not both.")
    if run is not None:
        return "run", find_run(run).pk
    return ("profile", "") if agent is None else ("agent", agent)


def _print(entry: Memory) -> None:
    say(f"{entry.pk:>4}  {entry.text}")
    facts = [entry.place, entry.folder and f"only in {entry.folder}", f"from {entry.added_by}"]
    say(f"      {', '.join(filter(None, facts))}", dim=True)
    if not entry.accepted:
        how = f"xyglue memory accept {entry.pk}"
        say(f"      Proposed. {entry.reason} To keep it: {how}".replace("  To", " To"), fg="yellow")
