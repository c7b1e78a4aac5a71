"""Commands that delete runs, or their working copies."""

import asyncio

import click

from runs.actions import housekeeping
from runs.actions.housekeeping import KEEP_COPIES_DAYS
from xyglue.cli.terminal import say
from xyglue.engine import Engine
from xyglue_core.proof.wording import counted
from xyglue_site.startup import open_database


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
    say(f"Removed the working copies of {counted(count, 'run')}.")
