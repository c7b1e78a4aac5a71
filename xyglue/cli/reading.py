"""Commands that read one run."""

import asyncio
import sys
from math import ceil
from pathlib import Path

import click

from runs.actions.results import attempt_of, changes_of, diff_of
from runs.journal.reading import find_run
from xyglue.cli.options import json_option, path_option
from xyglue.cli.proof import print_diff
from xyglue.cli.report import report
from xyglue.cli.terminal import say
from xyglue.engine import Engine
from xyglue_core.brief.files import ExportFormat
from xyglue_core.errors import InputError
from xyglue_core.proof.model import Proof
from xyglue_core.proof.wording import counted
from xyglue_core.workspace.changes import FileChange
from xyglue_core.workspace.files import printable
from xyglue_site.startup import open_database

_WIDEST_BAR = 40
_FORMATS: dict[str, ExportFormat] = {".json": "json", ".md": "markdown", ".markdown": "markdown"}


@click.command()
@click.argument("run")
@json_option
def show(run: str, as_json: bool) -> None:
    """Show a run: its Brief while it waits, its result when it has ended."""
    report(asyncio.run(Engine().result(run)), as_json)


@click.command()
@click.argument("run")
@path_option("The diff of this path, even if it failed.")
@click.option("--stat", is_flag=True, help="List only the files and their line counts.")
def diff(run: str, path: str | None, stat: bool) -> None:
    """Print a run's result as a patch."""
    open_database()
    found = find_run(run)
    if stat:
        _print_stat(changes_of(found, path))
        return
    patch = diff_of(found, path)
    if not sys.stdout.isatty():
        click.echo(patch, nl=False)
        return
    proof = attempt_of(found, path).proof
    print_diff(patch, Proof.model_validate(proof).unneeded if proof else ())


def _print_stat(changes: list[FileChange]) -> None:
    names = [printable(" => ".join(filter(None, [c.old_path, c.path]))) for c in changes]
    most = max((c.additions + c.deletions for c in changes), default=0)
    width, scale = max(map(len, names), default=0), min(_WIDEST_BAR / max(most, 1), 1)
    for name, change in zip(names, changes, strict=True):
        count = "Bin" if change.binary else change.additions + change.deletions
        bar = "+" * ceil(change.additions * scale) + "-" * ceil(change.deletions * scale)
        say(f" {name:<{width}} | {count:>{max(len(str(most)), 3)}} {bar}".rstrip())
    added, removed = sum(c.additions for c in changes), sum(c.deletions for c in changes)
    say(
        f" {counted(len(changes), 'file')} changed, {counted(added, 'insertion')}(+), "
        f"{counted(removed, 'deletion')}(-)"
    )


@click.command()
@click.argument("run")
@click.option("--json", "as_json", is_flag=True, help="Write JSON instead of YAML.")
@click.option("--markdown", is_flag=True, help="Write Markdown, for a colleague or another agent.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write to this file, in the format of its ending.",
)
def export(run: str, as_json: bool, markdown: bool, output: Path | None) -> None:
    """Print a run's Brief as a Brief file or as Markdown."""
    if as_json and markdown:
        raise InputError("Choose one of --json and --markdown.")
    by_ending = _FORMATS.get(output.suffix.lower(), "yaml") if output else "yaml"
    form: ExportFormat = "json" if as_json else "markdown" if markdown else by_ending
    content = asyncio.run(Engine().export(run, form)).encode()
    if output is None:
        click.echo(content, nl=False)
        return
    try:
        output.write_bytes(content)
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}.") from None
