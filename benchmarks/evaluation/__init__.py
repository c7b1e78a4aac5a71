"""Does falling through three different paths beat trying the standard one three times?

This spends real money: up to three times --budget for each task.
"""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.evaluation.arms import ARMS, THINKING, Score, Terms, compare
from benchmarks.evaluation.task import load_tasks
from thinking.agents import HOW_TO_CONNECT
from xyglue_core.config import EngineConfig, load_config
from xyglue_core.environment.access import Sandbox
from xyglue_core.environment.sandbox import sandbox_for
from xyglue_core.errors import XyglueError
from xyglue_core.home import data_folder
from xyglue_core.models.registry import resolve_models


def main(arguments: Sequence[str] | None = None) -> None:
    tasks = {task.name: task for task in load_tasks()}
    options = _parser(list(tasks)).parse_args(arguments)
    try:
        config = load_config(data_folder())
        config = config.changed(max_turns=options.max_turns, budget=options.budget)
        models = resolve_models(config.model, api_key=config.api_key)
    except XyglueError as error:
        sys.exit(str(error))
    if not models:
        sys.exit(f"The evaluation needs a model. {HOW_TO_CONNECT}")
    terms = Terms(config.max_turns, config.budget, _sandbox(config, options.allow_no_sandbox))
    print(f"{', '.join(models)}: {terms.max_turns} turns and ${terms.dollars:g} a task, per arm\n")

    results = []
    for name in list(dict.fromkeys(options.task or tasks)) * options.rounds:
        with tempfile.TemporaryDirectory(prefix="xyglue-evaluation-") as scratch:
            try:
                results.append(compare(tasks[name], terms, Path(scratch)))
                outcome = "; ".join(f"{arm}: {_word(results[-1][arm])}" for arm in ARMS)
            except XyglueError as error:
                outcome = f"left out of both arms. {error}"
        print(f"{name}: {outcome}", flush=True)
    if not results:
        sys.exit("No task could be compared.")
    print(f"\n{table(results)}")


def table(results: Sequence[dict[str, Score]]) -> str:
    rows = [("", "solved", "falsely verified", "turns", "cost")]
    for arm in (*ARMS, THINKING):
        scores = [result[arm] for result in results]
        solved = f"{sum(score.solved for score in scores)}/{len(scores)}"
        false = str(sum(score.falsely_verified for score in scores))
        costs = [score.dollars for score in scores if score.dollars is not None]
        cost = f"${sum(costs):.2f}" if len(costs) == len(scores) else "unknown"
        start = (arm, solved, false) if arm in ARMS else ("thinking, shared", "", "")
        rows.append((*start, str(sum(score.turns for score in scores)), cost))
    return "\n".join("{:<16}{:>8}{:>18}{:>7}{:>9}".format(*row) for row in rows)


def _word(score: Score) -> str:
    return (
        "solved" if score.solved else "falsely verified" if score.falsely_verified else "unsolved"
    )


def _sandbox(config: EngineConfig, may_do_without: bool) -> Sandbox | None:
    sandbox = sandbox_for(config.sandbox)
    if not (sandbox or may_do_without):
        sys.exit(
            "There is no sandbox, so the model's commands would run unasked with your rights. "
            "--allow-no-sandbox accepts that."
        )
    return sandbox


def _parser(names: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.evaluation", description=__doc__)
    add = parser.add_argument
    add("--task", action="append", choices=names, metavar="NAME", help=", ".join(names))
    add("--rounds", type=int, default=1, help="how often to run each task (default: 1)")
    add("--max-turns", type=int, default=45, help="for each arm on each task (default: 45)")
    add("--budget", type=float, default=1.5, help="dollars, likewise (default: 1.5)")
    add("--allow-no-sandbox", action="store_true", help="go on where there is no sandbox")
    return parser
