"""Commands that start or change a run."""

import asyncio
from functools import partial
from pathlib import Path
from typing import Any

import click

from runs.lifecycle import Status
from runs.run_object import RunResult
from xyglue.cli.check_options import check_option, protect_option, suite_option
from xyglue.cli.foreground import Foreground
from xyglue.cli.goals import given_goal, goal_file_option
from xyglue.cli.options import json_option, path_option
from xyglue.cli.report import exit_status, report
from xyglue.cli.terminal import has_a_person, say
from xyglue.engine import Engine
from xyglue_core.brief.files import read_brief
from xyglue_core.errors import ConflictError, InputError


def _as_workers(_: click.Context, __: click.Parameter, given: list[str]) -> dict[str, str]:
    workers: dict[str, str] = {}
    for written in given:
        letter, _equals, spec = written.partition("=")
        if not spec or letter in workers:
            raise InputError("--worker takes PATH=SPEC, such as A=acp:claude, once for each path.")
        workers[letter] = spec
    return workers


worker_option = click.option(
    "--worker",
    "workers",
    metavar="PATH=SPEC",
    multiple=True,
    callback=_as_workers,
    help="Who does this path's work, such as A=acp:claude.",
)


@click.command()
@click.argument("goal", required=False)
@goal_file_option
@click.option("--folder", metavar="DIR", help="The project. Default: an empty folder.")
@click.option(
    "--mode", metavar="semi|auto", help="semi (default) stops at the Brief; auto goes on."
)
@path_option("Start on this path, and fall through to later ones.")
@click.option("--compare", is_flag=True, help="Run every path at once, and compare the results.")
@click.option("--follows", metavar="RUN", help="Start from this run's result, not from a folder.")
@click.option("--follows-path", metavar="A|B|C", help="Default: the one applied, else the best.")
@click.option("--apply", "then_apply", is_flag=True, help="Apply the result if it is verified.")
@click.option("--to", metavar="DIR", help="With --apply: where to. Default: the folder.")
@check_option
@protect_option
@suite_option
@click.option("--brief", metavar="FILE", help="Run this Brief file instead of thinking.")
@click.option("--allow", metavar="TOOL", multiple=True, help="Say yes to this tool's questions.")
@click.option("--mcp-config", metavar="FILE", help="MCP servers, as `mcpServers` JSON.")
@click.option(
    "--model", metavar="SPEC", multiple=True, help="provider:model or acp:NAME, in failover order."
)
@worker_option
@click.option("--max-turns", type=int, metavar="N", help="The most model calls to make.")
@click.option("--budget", type=float, metavar="USD", help="The most to spend.")
@click.option(
    "--divergence",
    metavar="low|medium|high",
    help="How far paths A and B stray from the usual way.",
)
@click.option(
    "--learning",
    metavar="supervised|auto",
    help="Whether new patterns and templates need approval.",
)
@json_option
def run(then_apply: bool, to: str | None, as_json: bool, **options: Any) -> int:
    """Think about GOAL, and run the path that you approve.

    GOAL is a text, a GitHub issue's URL, or - for standard input.
    """
    if then_apply and to is None and options["folder"] is None and not options["follows"]:
        raise InputError("--apply needs somewhere to apply to: give --folder or --to.")
    if to is not None and not then_apply:
        raise InputError("--to goes with --apply.")
    goal = given_goal(options.pop("goal"), options.pop("goal_file"))
    if options["brief"] is not None:
        options["brief"] = read_brief(Path(options["brief"]))
        goal = options["brief"].goal if goal is None else goal
    options["model"] = options["model"] or None
    engine = Engine()
    result = Foreground(engine, as_json).start(goal or "", options)
    if then_apply:
        return _apply_if_verified(engine, result, to, as_json)
    return _conclude(result, as_json)


@click.command()
@click.argument("run")
@path_option("Default: the recommended path.")
@click.option("--compare", is_flag=True, help="Run every path at once, and compare the results.")
@click.option("--only", is_flag=True, help="Do not fall through to later paths.")
@worker_option
@json_option
def approve(run: str, compare: bool, only: bool, as_json: bool, **choice: Any) -> int:
    """Approve a path of a waiting Brief, and run it."""
    engine = Engine()
    action = partial(engine.approve, fall_through=not only, compare=compare or None, **choice)
    return _conclude(Foreground(engine, as_json).run(run, action), as_json)


@click.command()
@click.argument("run")
@click.option("--remark", default="", help="Add this to the goal.")
@click.option("--take-back", metavar="TEXT", multiple=True, help="An earlier remark to drop.")
@click.option("--physics", metavar="NAME", multiple=True, help="Make this habit a requirement.")
@click.option("--habit", metavar="NAME", multiple=True, help="Let paths break this requirement.")
@click.option("--model", metavar="SPEC", help="Think, and run, with this model.")
@json_option
def rethink(
    run: str,
    remark: str,
    take_back: list[str],
    physics: list[str],
    habit: list[str],
    model: str | None,
    as_json: bool,
) -> int:
    """Replace a waiting Brief with a new one, made with no template."""
    engine = Engine()
    kinds = dict.fromkeys(physics, "physics") | dict.fromkeys(habit, "habit")
    action = partial(engine.rethink, remark=remark, take_back=take_back, kinds=kinds, model=model)
    return _conclude(Foreground(engine, as_json).run(run, action), as_json)


@click.command()
@click.argument("run")
@click.argument("decision", metavar="allow|allow-all|deny")
@click.option("--reason", default="", help="The reason for a denial, which the model is told.")
@json_option
def answer(run: str, decision: str, reason: str, as_json: bool) -> int:
    """Answer a run's permission question, and go on."""
    engine = Engine()
    result = Foreground(engine, as_json).run(run, lambda id: engine.answer(id, decision, reason))
    return _conclude(result, as_json)


@click.command()
@click.argument("run")
@json_option
def resume(run: str, as_json: bool) -> int:
    """Carry on a run that was interrupted, or paused for its model provider."""
    engine = Engine()
    return _conclude(Foreground(engine, as_json).run(run, engine.resume), as_json)


@click.command()
@click.argument("run")
@json_option
def cancel(run: str, as_json: bool) -> None:
    """Stop a run, in whichever process it is."""
    report(asyncio.run(Engine().cancel(run)), as_json)


def _conclude(result: RunResult, as_json: bool) -> int:
    report(result, as_json, already_asked=has_a_person())
    return exit_status(result)


def _apply_if_verified(engine: Engine, result: RunResult, to: str | None, as_json: bool) -> int:
    if not result.verified:
        status = _conclude(result, as_json)
        waits = result.status == Status.PENDING
        why = "the run is waiting for you" if waits else "the result is unverified"
        say(f"Nothing was applied: {why}.", err=True)
        return status or 1
    try:
        result = asyncio.run(engine.apply(result, to))
    except (ConflictError, InputError):
        report(result, as_json)
        raise
    return _conclude(result, as_json)
