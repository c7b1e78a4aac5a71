"""The check: on a fresh checkout, the script builds an environment and runs the project's tests.

What the script prints is not enough. Python's test files are made to sign a log once they have
loaded, and every Node process signs it with the program that it runs.

Usage: prove_running.py SCRIPT
"""

import json
import re
import sys
from pathlib import Path

from compiled_stacks import CompiledStack
from environment import as_it_is, stacks_in
from outcome import SuiteOutcome, watch_tests
from python_stack import PythonStack
from recipe import LanguageStack, evidence, problem_with
from scratch import scratch_copy
from shell import some

_NODE_TESTS = re.compile(r"(?i)test|spec|mocha|jest|\bava\b|\btape?\b|jasmine|uvu|karma|\blab\b")


def already_running(root: Path, script: str) -> list[str]:
    """A line for each test command that works with no change to the folder, if all of them do."""
    if (root / script).is_file():
        outcome, problem = _from_a_fresh_checkout(root, script)
        return [] if problem else [f"    sh {script}  # {outcome.summary()}", *_failing(outcome)]
    lines = []
    with scratch_copy(root, environments=True) as copy:
        for stack in stacks_in(copy):
            trial = as_it_is(stack)
            if not trial or trial.problem or not trial.outcome:
                return []
            lines.append(f"    {trial.recipe.test}  # {trial.outcome.summary()}")
            lines += _failing(trial.outcome)
    return lines


def _failing(outcome: SuiteOutcome) -> list[str]:
    return (
        [f"Failing, and not fixed: {some(sorted(outcome.failed), 10)}."] if outcome.failed else []
    )


def _from_a_fresh_checkout(root: Path, script: str) -> tuple[SuiteOutcome, str | None]:
    with scratch_copy(root, environments=False) as copy:
        stacks = stacks_in(copy)
        log, probe = copy.parent / "signed", copy.parent / "probe.cjs"
        log.touch()
        probe.write_text(
            f"require('fs').appendFileSync({json.dumps(str(log))}, 'node ' + "
            "[...process.execArgv, process.argv[1]].join(' ') + '\\n')"
        )
        for stack in stacks:
            for file in stack.test_files if isinstance(stack, PythonStack) else ():
                if not (copy / file).is_symlink():
                    with (copy / file).open("a") as source:
                        source.write(f"\n\nwith open({str(log)!a}, 'a') as _log:\n")
                        source.write("    _log.write('python\\n')\n")
        extra = {"NODE_OPTIONS": f"--require {json.dumps(str(probe), ensure_ascii=False)}"}
        outcome = watch_tests(f"sh {script}", copy, 1500, extra)
        signed = log.read_text().replace(str(copy.parent), "").splitlines()
    lacking = [name for name in outcome.missing if all(s.foreign([name]) for s in stacks)]
    idle = [stack.name for stack in stacks if not _started(stack, signed, outcome)]
    problem = problem_with(outcome, lacking)
    if not problem and (idle or not stacks):
        problem = f"it did not run the project's {' or '.join(idle) or 'own'} tests"
    return outcome, problem


def _started(stack: LanguageStack, signed: list[str], outcome: SuiteOutcome) -> bool:
    if isinstance(stack, CompiledStack):
        return outcome.ran > 0
    if isinstance(stack, PythonStack):
        return "python" in signed
    # Outside the project are npm itself and the folders above it, whatever they are called.
    programs = (re.sub(r" /(?!project/)\S+", "", line) for line in signed if line != "python")
    return any(map(_NODE_TESTS.search, programs))


def main(script: str) -> None:
    root = Path.cwd()
    if not (root / script).is_file():
        if not (lines := already_running(root, script)):
            sys.exit(f"The tests do not run as the folder is, and there is no {script}.")
        print("The tests run as the folder is.", *lines, sep="\n")
        return
    outcome, problem = _from_a_fresh_checkout(root, script)
    if problem:
        sys.exit(f"{evidence(outcome.done)}On a fresh checkout, {script} is not enough: {problem}.")
    print(f"On a fresh checkout, {script} runs the tests ({outcome.summary()}).")


if __name__ == "__main__":
    main(*sys.argv[1:])
