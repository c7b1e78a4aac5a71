"""`xyglue schedule`: goals that run at set times."""

import asyncio
import json
from collections.abc import Callable
from typing import Any, TypeVar

import click

from xyglue.cli.foreground import Foreground
from xyglue.cli.options import json_option, path_option
from xyglue.cli.report import exit_status, report
from xyglue.cli.terminal import say
from xyglue.engine import Engine
from xyglue.user import local_user
from xyglue_apps.automation.models import Firing, Schedule
from xyglue_apps.automation.schedules import managing
from xyglue_apps.automation.schedules.ending import end
from xyglue_apps.automation.schedules.firing import fire_now
from xyglue_apps.automation.schedules.managing import (
    change_schedule,
    create_schedule,
    delete_schedule,
    find_schedule,
)
from xyglue_apps.automation.schedules.schedule_object import all_schedules, object_of
from xyglue_apps.automation.schedules.timing import on_the_clock
from xyglue_core.errors import XyglueError
from xyglue_site.startup import open_database

F = TypeVar("F", bound=Callable[..., Any])

_number = click.argument("number", metavar="SCHEDULE", type=int)
_CRON = 'Minute, hour, day, month, weekday: "0 9 * * mon".'


def _run_options(command: F) -> F:
    for option in (
        click.option(
            "--ending", metavar="branch|pull-request", help="What a verified result becomes."
        ),
        click.option("--budget", type=float, metavar="USD", help="The most for each run."),
        click.option(
            "--allow", metavar="TOOL", multiple=True, help="Say yes to this tool's questions."
        ),
        click.option(
            "--protect", metavar="GLOB", multiple=True, help="Files that may not be changed."
        ),
        click.option(
            "--check",
            "checks",
            metavar="COMMAND",
            multiple=True,
            help="A command that must pass after the change.",
        ),
        path_option("Start on this path, and fall through to later ones."),
        click.option("--mode", metavar="auto|semi", help="auto (default) needs no approval."),
        click.option("--folder", metavar="DIR", help="The project. Default: an empty folder."),
        click.option("--timezone", metavar="ZONE", help="Default: this machine's."),
    ):
        command = option(command)
    return command


@click.group()
def schedule() -> None:
    """Run a goal or a template on a cron schedule, while a server or a worker is up."""


@schedule.command()
@click.argument("goal", required=False)
@click.option("--cron", metavar="WHEN", required=True, help=_CRON)
@click.option("--template", type=int, metavar="ID", help="Run this template, in place of GOAL.")
@_run_options
@json_option
def add(as_json: bool, **fields: Any) -> None:
    """Run GOAL at the times that --cron names."""
    open_database()
    _print(create_schedule(by=local_user(), **fields), as_json)
    if not as_json:
        say("It fires while `xyglue serve` or `xyglue worker` is running.", dim=True)


@schedule.command("list")
@json_option
def list_schedules(as_json: bool) -> None:
    """List the schedules."""
    open_database()
    schedules = all_schedules()
    if as_json:
        click.echo(json.dumps([each.model_dump(mode="json") for each in schedules], indent=2))
    else:
        say("\n".join(each.describe() for each in schedules) or "No schedules yet.")


@schedule.command()
@_number
@json_option
def show(number: int, as_json: bool) -> None:
    """Show a schedule and its latest runs."""
    open_database()
    _print(find_schedule(number), as_json, in_full=True)


@schedule.command()
@_number
@click.option("--goal", metavar="GOAL", help="The new goal.")
@click.option("--cron", metavar="WHEN", help=_CRON)
@_run_options
@json_option
def edit(number: int, as_json: bool, **fields: Any) -> None:
    """Change what is given. An empty value, such as --check "", clears an option."""
    for name in ("checks", "protect", "allow"):
        fields[name] = [*filter(None, fields[name])] if fields[name] else None
    _change(number, as_json, **fields)


@schedule.command()
@_number
@json_option
def pause(number: int, as_json: bool) -> None:
    """Stop firing until it is resumed."""
    _change(number, as_json, paused=True)


@schedule.command()
@_number
@json_option
def resume(number: int, as_json: bool) -> None:
    """Fire again, from its next time on."""
    _change(number, as_json, paused=False)


@schedule.command()
@_number
@json_option
def run(number: int, as_json: bool) -> int:
    """Fire it now, in the foreground."""
    open_database()
    engine = Engine()
    started = fire_now(number, by=local_user(), for_server=False)
    result = Foreground(engine, as_json).run(started.pk, engine.resume)
    firing = Firing.objects.get(run_id=started.pk)
    end(firing)
    firing.refresh_from_db()
    report(asyncio.run(engine.result(result)), as_json)
    if firing.error:
        raise XyglueError(firing.error)
    return exit_status(result)


@schedule.command()
@_number
def dismiss(number: int) -> None:
    """Take its diffs and failures off "Needs you"."""
    open_database()
    managing.dismiss(number, by=local_user())
    say("Dismissed.")


@schedule.command()
@_number
def delete(number: int) -> None:
    """Delete a schedule. Its runs stay."""
    open_database()
    delete_schedule(number, by=local_user())
    say("Deleted.")


def _change(number: int, as_json: bool, **changes: Any) -> None:
    open_database()
    _print(change_schedule(number, by=local_user(), **changes), as_json)


def _print(row: Schedule, as_json: bool, in_full: bool = False) -> None:
    shown = object_of(row)
    if as_json:
        click.echo(json.dumps(shown.model_dump(mode="json"), indent=2))
        return
    say(shown.describe())
    for name in ("template", "path", "checks", "protect", "allow"):
        if value := getattr(shown, name):
            say(f"  {name.capitalize()}: {'; '.join(value) if isinstance(value, list) else value}")
    if shown.budget:
        say(f"  Budget: ${shown.budget:g} for each run")
    for firing in shown.firings if in_full else ():
        facts = [on_the_clock(firing.fired_at, shown.timezone), (firing.run or "")[:8]]
        facts += [firing.outcome, f"then skipped {firing.skipped}" if firing.skipped else ""]
        say(
            "  "
            + "  ".join(filter(None, [*facts, firing.pull_request or firing.branch, firing.error]))
        )
