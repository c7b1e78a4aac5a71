"""Commands that take a run's result, or send it back."""

import asyncio
from pathlib import Path
from typing import Any

import click

from runs.actions.results import PathFailed
from runs.run_object import RunResult
from xyglue.cli.foreground import Foreground
from xyglue.cli.options import json_option, path_option
from xyglue.cli.report import exit_status, print_delivery, report
from xyglue.cli.terminal import has_a_person, say
from xyglue.engine import Engine
from xyglue_core.errors import InputError


@click.command()
@click.argument("run")
@path_option("Default: the path that won.")
@click.option("--to", metavar="DIR", help="Default: the run's folder.")
@click.option(
    "--branch",
    metavar="[NAME]",
    is_flag=False,
    flag_value="",
    help="Commit it on a new branch, and leave HEAD, the index and the files as they are.",
)
@click.option(
    "--pull-request",
    is_flag=True,
    help="Push a branch, and open or update its pull request with gh.",
)
@click.option("-m", "--message", metavar="TEXT", help="The commit message. Default: from the goal.")
@click.option("--force", is_flag=True, help="Take a path that failed.")
@click.option("--undo", is_flag=True, help="Take the last apply back.")
@json_option
def apply(run: str, undo: bool, as_json: bool, **choices: Any) -> None:
    """Merge a run's result into a folder, or make a branch or a pull request of it."""
    engine = Engine()
    found = asyncio.run(engine.result(run))
    is_a_commit = choices["branch"] is not None or choices["pull_request"]
    if undo and is_a_commit:
        raise InputError("--undo takes back an apply to a folder. Delete a branch with git.")
    if undo:
        result = _undo(engine, found, choices["to"])
    else:
        result = _take(engine, found, choices, may_ask=has_a_person() and not as_json)
    if as_json:
        report(result, as_json)
    elif undo:
        say(f"Undone in {found.applied_to}.")
    elif is_a_commit and result.delivery:
        print_delivery(result.delivery)
        if warning := _warning(result, result.delivery.path):
            say(warning, fg="yellow")
    else:
        say(f"Applied to {result.applied_to}. {_warning(result, result.applied_path)}".strip())


@click.command()
@click.argument("run")
@click.option(
    "--comment",
    "comments",
    metavar="FILE[:LINE] TEXT",
    nargs=2,
    multiple=True,
    help="What the worker should change there.",
)
@click.option("--remark", metavar="TEXT", help="A comment on the whole change.")
@click.option(
    "--drop", metavar="FILE[:LINE]", multiple=True, help="Drop a file, or the hunk at that line."
)
@path_option("Default: the path that you took, else the one that won.")
@click.option("--model", metavar="SPEC", help="Default: the path's own worker.")
@json_option
def amend(
    run: str, comments: list[tuple[str, str]], remark: str | None, as_json: bool, **review: Any
) -> int:
    """Send a run's diff back with comments, or drop parts of it, and prove the whole again."""
    said = [_comment(place, text) for place, text in comments]
    said += [] if remark is None else [{"text": remark}]
    engine = Engine()
    created = asyncio.run(engine.create_amendment(run, comments=said, **review))
    if not as_json:
        say(f"Run {created.id[:8]}", dim=True)
    result = Foreground(engine, as_json).run(created.id, engine.resume)
    report(result, as_json, already_asked=has_a_person())
    return exit_status(result)


def _comment(place: str, text: str) -> dict[str, Any]:
    file, _, line = place.rpartition(":")
    where = {"file": file, "line": line} if file and line.isdecimal() else {"file": place}
    return {"text": text, **where}


def _undo(engine: Engine, result: RunResult, to: str | None) -> RunResult:
    if to and result.applied_to and Path(to).expanduser().resolve() != Path(result.applied_to):
        raise InputError(f"The last apply went to {result.applied_to}; --undo takes back that one.")
    return asyncio.run(engine.undo(result))


def _take(engine: Engine, run: RunResult, choices: dict[str, Any], *, may_ask: bool) -> RunResult:
    try:
        return asyncio.run(engine.apply(run, **choices))
    except PathFailed as failed:
        if not may_ask:
            raise
        say(failed.warning, fg="red")
    click.confirm("Take them all the same?", abort=True)
    return _take(engine, run, choices | {"force": True}, may_ask=False)


def _warning(result: RunResult, letter: str | None) -> str:
    attempt = next(attempt for attempt in result.attempts if attempt.path == letter)
    if attempt.error:
        return f"Path {letter} failed, so these changes may be broken or half done."
    return "" if attempt.verified else "This result is unverified."
