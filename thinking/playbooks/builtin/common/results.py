"""What a run of a project's tests showed, and what a later run lost of it."""

import re
from collections import Counter
from dataclasses import dataclass, field

from chore import count
from outcome import WHOLE_RUN, SuiteOutcome

WHOLE = "the test command"


def _plain(test: str) -> str:
    return re.sub(r"(?s)(?<=\w)\[.*\]$| #\d+$", "", test)


@dataclass
class SuiteResults:
    # Counted without parameters and numbers, which a new version may spell otherwise.
    passed: Counter[str] = field(default_factory=Counter)
    failed: list[str] = field(default_factory=list)
    skipped: set[str] = field(default_factory=set)
    # Installs and whole commands that worked. They are held to the same rule as tests.
    worked: set[str] = field(default_factory=set)
    error: str = ""
    # A new version of a runner may name its tests otherwise, or be one that lists none.
    names_are_stable: bool = True

    @property
    def can_judge(self) -> bool:
        return bool(self.passed) or WHOLE in self.worked

    def lost_in(self, later: "SuiteResults") -> list[str]:
        tests = list(self.passed - later.passed)
        if WHOLE in later.worked and not self.names_are_stable:
            tests = [test for test in tests if test in later.skipped]
        stopped = sorted(self.worked - later.worked)
        installs = [step for step in stopped if step.startswith("the install")]
        lost = installs or tests or stopped
        if lost and later.error and (installs or not later.failed):
            return [f"{(installs or stopped or lost)[0]} ({later.error})"]
        return lost

    def take_in(self, outcome: SuiteOutcome, member: str = "") -> None:
        """`member` is the workspace's package in whose folder the tests ran."""

        def names(tests: set[str]) -> list[str]:
            return [
                f"{member}: {_plain(test)}" if member else _plain(test) for test in sorted(tests)
            ]

        self.passed.update(names(outcome.passed))
        self.failed += names(outcome.failed - {WHOLE_RUN})
        self.skipped.update(names(outcome.skipped))

    def add(self, other: "SuiteResults") -> None:
        self.passed |= other.passed
        self.failed = [test for test in self.failed if test not in other.passed]

    def describe(self, stack: str) -> str:
        """As the tests stood at the start, once it is known that none was lost."""
        passed = self.passed.total()
        if not self.can_judge:
            why = self.error or "none passed at the start"
            return f"No {stack} test judged this change: {why}. Read the diff with care."
        if not passed:
            return f"The {stack} test command passed before, and still does."
        text = f"{count(passed, stack + ' test')} passed before, and none was lost."
        if self.failed:
            return f"{text} {len(self.failed)} already failed, and could judge nothing."
        if WHOLE not in self.worked:
            return f"{text} The test command as a whole already failed."
        return text
