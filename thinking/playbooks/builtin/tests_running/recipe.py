"""A recipe: the commands that build an environment, and the one that runs the tests in it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from outcome import WHOLE_RUN, SuiteOutcome, missing_in, watch_tests
from shell import FinishedCommand, run, some


@dataclass(frozen=True)
class SetupRecipe:
    # Where the dependencies come from, for the report.
    basis: str
    setup: tuple[str, ...]
    test: str


@dataclass(frozen=True)
class RecipeTrial:
    recipe: SetupRecipe
    # None when the set-up failed.
    outcome: SuiteOutcome | None
    # Why the tests cannot be said to run. Tests that run and fail are no problem.
    problem: str | None
    done: FinishedCommand


class LanguageStack(Protocol):
    """One language's tests in one folder."""

    name: str
    root: Path

    @property
    def environment(self) -> Path: ...

    def has_tests(self) -> bool: ...

    def as_it_is(self) -> SetupRecipe | None:
        """With no set-up, if the project has an environment or needs none."""

    def recipes(self, way: str) -> list[SetupRecipe]:
        """For path A, B or C, best first."""

    def with_more(self, recipe: SetupRecipe, missing: list[str]) -> SetupRecipe | None:
        """The recipe with what a run lacked, if it is known where to get that."""

    def foreign(self, missing: list[str]) -> list[str]:
        """The names that are not the project's own code."""

    def skipped_for(self, trial: RecipeTrial) -> list[str]:
        """Modules that can be had, and for want of which tests may have been skipped."""

    def has_lock(self) -> bool: ...

    def dependencies(self) -> str:
        """Text that changes when the declared dependencies do."""


def try_recipe(
    stack: LanguageStack, recipe: SetupRecipe, already_run: tuple[str, ...] = ()
) -> RecipeTrial:
    for command in recipe.setup:
        if command not in already_run and not (done := run(command, stack.root)).ok:
            return RecipeTrial(recipe, None, f"`{command[:80]}` failed: {done.reason()}", done)
    outcome = watch_tests(recipe.test, stack.root)
    return RecipeTrial(
        recipe, outcome, problem_with(outcome, stack.foreign(outcome.missing)), outcome.done
    )


def evidence(done: FinishedCommand) -> str:
    """The end of the output, unless it asks for a package. Healing would take that as its cue to
    install one in the working copy, which is not where the tests ran."""
    return "" if any(missing_in(done.output)) else f"{done.tail()}\n"


def problem_with(outcome: SuiteOutcome, lacking: list[str]) -> str | None:
    done = outcome.done
    if lacking:
        return f"the tests need {some(lacking)}, which this did not provide"
    if outcome.unloaded:
        return f"{some(sorted(outcome.unloaded))} could not be loaded: {done.reason()}"
    if done.status is None:
        return "the tests did not end"
    if not outcome.counts:  # a plain script of assertions has no count to give
        asserted = "AssertionError" in done.output and WHOLE_RUN in outcome.failed
        return None if done.ok or asserted else f"the tests did not finish: {done.reason()}"
    if not outcome.ran:
        return "no test was run"
    if not outcome.counts["pass"] and " error" in done.output.strip().rpartition("\n")[2]:
        return f"no test got past its set-up: {done.reason()}"
    return None
