"""Commands that draw on earlier runs, or set them aside."""

import click

from xyglue.cli.reading import print_runs
from xyglue.cli.report import json_option
from xyglue_site.startup import open_database


# Text that looks like an option, such as "--force", is searched for like any other.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("text", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option("--limit", type=click.IntRange(1, 10_000), metavar="N", default=50, show_default=True)
@json_option
def search(text: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find runs by the words of their goals, Briefs, errors and transcripts."""
    from runs.search.query import search as find

    open_database()
    print_runs(find(" ".join(text), limit), as_json, "No run holds all of those words.")


COMMANDS = [search]
