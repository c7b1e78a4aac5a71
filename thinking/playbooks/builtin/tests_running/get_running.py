"""The step: finds a recipe in one path's way, and leaves it behind as a script.

Usage: get_running.py A|B|C SCRIPT
"""

import shutil
import sys
from pathlib import Path

from environment import as_it_is, build, stacks_in
from prove_running import already_running
from recipe import LanguageStack, RecipeTrial, evidence
from scratch import relocate, scratch_copy
from shell import some

_HEADER = """\
#!/bin/sh
# Builds an environment for the tests, and runs them. Written by XYGLUE.
set -e
cd "$(dirname "$0")"
"""


def main(way: str, script: str) -> None:
    root = Path.cwd()
    if commands := already_running(root, script):
        print("Nothing to do: the tests run already.", *commands, sep="\n")
        return
    with scratch_copy(root, environments=False) as copy:
        trials = {stack: _find(stack, way) for stack in stacks_in(copy)}
        if not trials:
            sys.exit("No tests were found: no test file, and no test script that runs any.")
        for stack in trials:
            kept = root / stack.environment.name
            if stack.environment.is_dir() and not kept.exists():
                shutil.move(stack.environment, kept)
                relocate(kept, copy, root)
    (root / script).write_text(_script(list(trials.values())))
    (root / script).chmod(0o755)
    for stack, trial in trials.items():
        print(_report(stack, trial), end="\n\n")
    print(f"`sh {script}` does all of that. Apply brings the script, but not the environment.")


def _find(stack: LanguageStack, way: str) -> RecipeTrial:
    trial = as_it_is(stack)
    if trial and not trial.problem:
        return trial
    trials = []
    for recipe in dict.fromkeys(stack.recipes(way)):
        trial = build(stack, recipe, add_missing=way != "B")
        if not trial.problem:
            if doubt := _doubt(stack, trial, way):
                sys.exit(f"{stack.name}: {doubt}.")
            return trial
        print(f"Passed over for {stack.name}, from {recipe.basis}: {trial.problem}.")
        trials.append(trial)
    # The one that got furthest has the most to say.
    trial = max(trials, key=lambda tried: tried.outcome.ran if tried.outcome else -1)
    sys.exit(f"{evidence(trial.done)}{stack.name}: {trial.problem}.")


def _doubt(stack: LanguageStack, trial: RecipeTrial, way: str) -> str | None:
    """A failure is not reported as the project's while a more faithful environment is untried."""
    if trial.done.ok or way == "C":
        return None
    assert trial.outcome
    if not trial.outcome.counts.get("fail"):
        return f"`{trial.recipe.test}` fails although no test does"
    if way == "A":
        return f"{trial.outcome.summary()}, which may be down to so small an environment"
    return (
        f"{trial.outcome.summary()}, so other ways to install will be tried"
        if stack.has_lock()
        else None
    )


def _script(trials: list[RecipeTrial]) -> str:
    setup = "".join(f"{command}\n" for trial in trials for command in trial.recipe.setup)
    if len(trials) == 1:
        return f"{_HEADER}\n{setup}{trials[0].recipe.test}\n"
    tests = "".join(f"{trial.recipe.test} || status=1\n" for trial in trials)
    return f'{_HEADER}\n{setup}status=0\n{tests}exit "$status"\n'


def _report(stack: LanguageStack, trial: RecipeTrial) -> str:
    outcome = trial.outcome
    assert outcome
    lines = [f"The {stack.name} tests run: {outcome.summary()}."]
    if outcome.counts.get("fail") or (not outcome.counts and not outcome.done.ok):
        lines.append(f"Failing, and not fixed: {some(sorted(outcome.failed), 10)}.")
    elif not outcome.done.ok:
        lines.append(f"No test fails, but the command does: {outcome.done.reason()}")
    lines += [f"The environment comes from {trial.recipe.basis}:", ""]
    lines += [f"    {command}" for command in (*trial.recipe.setup, trial.recipe.test)]
    return "\n".join(lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
