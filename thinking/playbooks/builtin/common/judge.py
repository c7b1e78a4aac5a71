"""Holds a change to the rule that every test that passed at the start still passes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from chore import Stop
from results import WHOLE, SuiteResults
from shell import some

T = TypeVar("T")


def lost(before: SuiteResults, run_again: Callable[[], SuiteResults]) -> list[str]:
    """A run that loses a test is repeated, so that one unlucky run blames nothing."""
    return before.lost_in(run_again()) and before.lost_in(run_again())


def require_all_to_pass(results: SuiteResults, stack: str) -> None:
    if WHOLE not in results.worked:
        why = some(results.failed) or results.error
        raise Stop(f"The goal asks for passing tests, and the {stack} tests do not pass: {why}.")


def sift(
    changes: Sequence[T],
    objection: Callable[[list[T]], str],
    may_go_on: Callable[[], bool] = lambda: True,
) -> tuple[list[T], dict[T, str]]:
    """The changes that hold together, and why each of the others does not, found by halving.

    Those that there was no time for are in neither."""
    kept: list[T] = []
    refused: dict[T, str] = {}
    waiting = [list(changes)] if changes else []
    while waiting and may_go_on():
        group = waiting.pop()
        if not (reason := objection(kept + group)):
            kept += group
        elif len(group) == 1:
            refused[group[0]] = reason
        else:
            waiting += [group[len(group) // 2 :], group[: len(group) // 2]]
    return kept, refused
