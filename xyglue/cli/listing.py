"""Commands that list runs."""

import json

import click

from runs.journal.lease import status_of
from runs.models import Run
from runs.result import results_of
from runs.search.query import search as search_runs
from xyglue.cli.options import json_option
from xyglue.cli.terminal import say
from xyglue_site.startup import open_database


@click.command("list")
@click.option("--limit", type=click.IntRange(1, 10**6), metavar="N", default=50, show_default=True)
@json_option
def list_runs(limit: int, as_json: bool) -> None:
    """List the newest runs."""
    open_database()
    print_runs(list(Run.objects.order_by("-created_at")[:limit]), as_json, "No runs yet.")


# Text that looks like an option, such as "--force", is searched for like any other.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("text", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option("--limit", type=click.IntRange(1, 10_000), metavar="N", default=50, show_default=True)
@json_option
def search(text: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find runs by the words of their goals, Briefs, errors and transcripts."""
    open_database()
    print_runs(search_runs(" ".join(text), limit), as_json, "No run holds all of those words.")


def print_runs(runs: list[Run], as_json: bool, when_empty: str) -> None:
    if as_json:
        click.echo(json.dumps([result.to_dict() for result in results_of(runs)], indent=2))
        return
    for run in runs:
        status = str(status_of(run))
        if status == "success" or run.is_proof:
            status = run.grade or (
                "verified" if run.verified else status.replace("success", "unverified")
            )
        kind = "proof: " if run.is_proof else ""
        when = run.created_at.astimezone().strftime("%Y-%m-%d %H:%M")
        say(f"{run}  {when}  {status:<11}  {kind}{' '.join(run.goal.split())[:70]}")
    if not runs:
        say(when_empty)
