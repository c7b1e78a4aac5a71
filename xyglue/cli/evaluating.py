"""The command that measures models and strategies on a repository's own history."""

import asyncio
import json
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

import click

from xyglue.cli.options import json_option
from xyglue.cli.terminal import has_a_person, say
from xyglue.engine import Engine
from xyglue_core.errors import InputError, StateError, XyglueError
from xyglue_core.evaluation.model import Evaluation
from xyglue_core.evaluation.wording import HEADINGS, dollars, figures_of
from xyglue_core.limits import DEFAULT_EVALUATION_DOLLARS, DEFAULT_EVALUATION_TASKS
from xyglue_core.proof.wording import counted, some

T = TypeVar("T")

_OF_THE_SEARCH = {"folder", "limit", "suite", "keep"}


@click.command()
@click.option("--folder", metavar="DIR", help="The repository. Default: this folder.")
@click.option(
    "--limit", type=int, metavar="N", help=f"How many tasks. Default: {DEFAULT_EVALUATION_TASKS}."
)
@click.option(
    "--model",
    "models",
    metavar="SPEC",
    multiple=True,
    help="A model or installed agent to measure.",
)
@click.option(
    "--strategy", "strategies", metavar="paths|retries|single", multiple=True, help="Default: all."
)
@click.option(
    "--budget",
    type=float,
    metavar="USD",
    help=f"The most for each run. Default: {DEFAULT_EVALUATION_DOLLARS:g}.",
)
@click.option("--max-turns", type=int, metavar="N", help="The most model calls for each run.")
@click.option(
    "--suite",
    metavar="COMMAND",
    help="The project's test command. Default: detected.",
)
@click.option("--keep", metavar="GLOB", multiple=True, help="Ignored files that the tests need.")
@click.option("--list", "only_list", is_flag=True, help="Only find the tasks. It needs no model.")
@click.option("--resume", metavar="ID", help="Carry that evaluation on, or show its report.")
@click.option("--fresh", is_flag=True, help="Begin anew instead of carrying on.")
@click.option(
    "--allow-no-sandbox",
    is_flag=True,
    help="Commands then run unasked, with your rights, and can read the real commits.",
)
@click.option("--yes", is_flag=True, help="At a terminal, do not ask before spending.")
@json_option
def evaluate(only_list: bool, resume: str | None, yes: bool, as_json: bool, **options: Any) -> int:
    """Measure models and strategies on the repository's own commits.

    Each run gets a commit's parent and its message, and is graded by that commit's tests.
    `paths` is A, B, then C; `retries` is C three times; `single` is one agent with no thinking.
    The same command carries on an evaluation that was interrupted.
    """
    given = {n: v for n, v in options.items() if v is not None and v is not False and v != ()}
    if resume is not None and (given or only_list):
        raise InputError("--resume keeps the evaluation's own terms, so it takes no others.")
    engine = Engine()
    if only_list:
        _list(engine, {name: given[name] for name in _OF_THE_SEARCH & given.keys()}, as_json)
        return 0
    planning = engine.plan_evaluation(resume, on_progress=_progress, **given)
    evaluation = _wait_for(planning, "Nothing was spent, and the search can be carried on.")
    advice = f"Carry on with: xyglue evaluate --resume {evaluation.id}"
    if evaluation.search.summary and not evaluation.search.tasks:
        raise StateError(evaluation.search.summary)
    if evaluation.search.summary and evaluation.status != "finished":
        _say_the_plan(evaluation)
        if has_a_person() and not (yes or as_json or click.confirm("Start?", err=True)):
            say(f"Nothing was spent. {advice}", err=True)
            return 0
        try:
            evaluation = _wait_for(engine.evaluate(evaluation, on_progress=_progress), advice)
        except XyglueError as error:
            raise XyglueError(f"{error}\n{advice}") from None
    if as_json:
        click.echo(json.dumps(evaluation.to_dict(), indent=2))
    else:
        _print_report(evaluation)
    return 0 if evaluation.status == "finished" and evaluation.results else 1


def _list(engine: Engine, given: dict[str, Any], as_json: bool) -> None:
    tasks = _wait_for(engine.find_tasks(on_progress=_progress, **given))
    if as_json:
        listed = [task.model_dump(include={"commit", "goal", "tests"}) for task in tasks]
        click.echo(json.dumps(listed, indent=2))
        return
    for task in tasks:
        say(f"{task.commit[:8]}  {task.subject}")
        say(f"          {some(task.tests, 2)}", dim=True)


def _wait_for(work: Coroutine[Any, Any, T], if_interrupted: str = "") -> T:
    async def until_told_to_stop() -> T:
        task = asyncio.create_task(work)
        for ending in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(ending) != signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(ending, task.cancel)
        return await task

    try:
        return asyncio.run(until_told_to_stop())
    except (KeyboardInterrupt, asyncio.CancelledError):
        say(f"\nInterrupted. {if_interrupted}".rstrip(), err=True)
        raise click.Abort from None


def _progress(text: str) -> None:
    say(text, err=True, dim=True)


def _say_the_plan(evaluation: Evaluation) -> None:
    terms = evaluation.terms
    lead = "Carrying on evaluation" if evaluation.status == "stopped" else "Evaluation"
    arms = f"{' and '.join(terms.models)}, with {', '.join(terms.strategies)}"
    say(f"\n{lead} {evaluation.id}: {counted(len(evaluation.tasks), 'task')} for {arms}.", err=True)
    say(evaluation.describe_ceiling(), err=True, bold=True)


def _print_report(evaluation: Evaluation) -> None:
    scores = evaluation.results
    rows = [
        [s.strategy, *(f"{f.text} ({f.interval_text})".removesuffix(" ()") for f in figures_of(s))]
        for s in scores
    ]
    heading = ["", *HEADINGS]
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]

    def line(row: list[str]) -> str:
        return ("  " + "   ".join(map(str.ljust, row, widths))).rstrip()

    for model in dict.fromkeys(score.model for score in scores):
        say(f"\n{model}", bold=True)
        say(line(heading), dim=True)
        for score, row in zip(scores, rows, strict=True):
            if score.model == model:
                say(line(row))
        for contrast in evaluation.contrasts:
            if contrast.model == model:
                say(f"  {contrast.describe()}")
    say()
    for commit, why in evaluation.dropped.items():
        say(f"{commit[:8]} was left out, since {why}.")
    if evaluation.status != "finished":
        say(f"It was stopped. Carry on with: xyglue evaluate --resume {evaluation.id}")
    if not evaluation.terms.sandboxed:
        say("There was no sandbox, so a run could have read the real commit.")
    say(f"Intervals are at 95%. Cost in all: {dollars(evaluation.cost_usd)}.")
    say(f"Each run and its diff: evaluation {evaluation.id} in the dashboard (xyglue serve).")
