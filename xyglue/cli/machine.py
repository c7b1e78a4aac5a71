"""Commands about this installation."""

import asyncio
import json
from dataclasses import asdict

import click

from runs.actions import housekeeping
from runs.actions.housekeeping import KEEP_COPIES_DAYS
from xyglue.cli.report import json_option
from xyglue.cli.terminal import say
from xyglue.engine import Engine
from xyglue_core.config import load_config
from xyglue_core.home import data_folder
from xyglue_site.startup import open_database


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", default=8000, show_default=True)
@click.option("--no-browser", is_flag=True, help="Only print the sign-in link.")
@click.option("--no-worker", is_flag=True, help="On PostgreSQL, leave the runs to `xyglue worker`.")
def serve(port: int, no_browser: bool, no_worker: bool) -> None:
    """Start the dashboard and the API on 127.0.0.1, or where config.toml's [server] says."""
    from xyglue_site import server

    server.serve(port, open_browser=not no_browser, take_runs=not no_worker)


@click.command()
def token() -> None:
    """Print the owner's API token."""
    from xyglue_site.tokens import api_token

    click.echo(api_token())


@click.command()
@json_option
def doctor(as_json: bool) -> int:
    """Show the model, agents, sandbox and git, and how to fix what is missing."""
    from runs.diagnosis import examine

    findings = examine(load_config(data_folder()))
    if as_json:
        click.echo(json.dumps([asdict(finding) for finding in findings], indent=2))
    else:
        for finding in findings:
            mark, colour = (
                ("✓", "green") if finding.ok else ("!", "red" if finding.is_red else "yellow")
            )
            say(f"{mark} {finding.name}: {finding.detail}", fg=colour)
            for line in finding.remedy.splitlines():
                say(f"  {line}")
        say(f"Data folder: {data_folder()}")
    return int(any(finding.essential and not finding.ok for finding in findings))


@click.command()
@click.argument("run")
@click.option("--force", is_flag=True, help="Delete it even if its result was never applied.")
def delete(run: str, force: bool) -> None:
    """Delete a run that has ended, with its files."""
    asyncio.run(Engine().delete(run, force=force))
    say("Deleted.")


@click.command()
@click.option(
    "--days",
    type=click.IntRange(0, 36500),
    metavar="N",
    default=KEEP_COPIES_DAYS,
    show_default=True,
)
def prune(days: int) -> None:
    """Remove the working copies of runs that ended --days ago. Their diffs stay."""
    open_database()
    count = len(housekeeping.prune(days))
    say(f"Removed the working copies of {count} run{'s' * (count != 1)}.")


COMMANDS = [serve, token, doctor, delete, prune]
