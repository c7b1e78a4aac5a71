"""Runs again what a grade depends on, to find the flaky outcomes."""

import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence

from xyglue_core.proof.comparison import Results, Seen, Test

# Each round halves the chance that a coin toss passes for a fix, so cheap ones are worth having.
_MOST_ROUNDS = 3
_SECONDS_FOR_MORE_ROUNDS = 1.0
_WHOLE_ROUNDS = 2

# Runs these tests' commands on a fresh copy: with True, only as far as these tests need.
RunAgain = Callable[[Sequence[Test], bool], Awaitable[Results]]


async def find_flaky(
    tests: Sequence[Test], first: Results, run: RunAgain, *, once: bool
) -> set[str]:
    """The ids of the tests that do not always do as in `first`, on the same files."""
    outcomes: dict[str, set[Seen]] = defaultdict(set)
    began = time.monotonic()
    for _ in range(1 if once else _MOST_ROUNDS):
        again = await run(tests, True)
        for test in tests:
            outcomes[test.id].add(again.seen(test))
        differing = [test for test in tests if outcomes[test.id] != {first.seen(test)}]
        if len(differing) == len(tests) or time.monotonic() - began > _SECONDS_FOR_MORE_ROUNDS:
            break
    flaky = {test.id for test in differing if test.case is None or len(outcomes[test.id]) > 1}
    # A test may depend on those before it, and then it is steady although it differs alone.
    for _ in range(_WHOLE_ROUNDS):
        if differing := [test for test in differing if test.id not in flaky]:
            again = await run(differing, False)
            flaky |= {test.id for test in differing if again.seen(test) != first.seen(test)}
    return flaky
