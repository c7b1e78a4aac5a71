"""What one command's tests did, whichever runner ran them."""

from dataclasses import dataclass, field
from typing import Literal

# In order of precedence, for a test that one command meets several times.
Outcome = Literal[
    "failed",
    "unloaded",  # not a test, but a file or package of them that did not load or compile
    "passed",
    "skipped",  # or expected to fail
    "not_run",  # selected, but the runner stopped before it
]

# Stands for the folder of a check's own files, in names that must not depend on where it lies.
OWN_FILES = "$XYGLUE_CHECKS"


@dataclass(frozen=True)
class Case:
    outcome: Outcome
    # Relative to the copy, or under OWN_FILES. A folder where the runner knows only the package.
    file: str | None = None
    # The test's own name as its source spells it: no class, group, parameter or subtest.
    title: str = ""
    # A failure's own error, or the reason for a skip.
    output: str = ""
    # The file whose code asked for the skip, where the runner knows it.
    skipped_by: str | None = None

    @property
    def ran(self) -> bool:
        return self.outcome in ("passed", "failed")

    @property
    def failing(self) -> bool:
        return self.outcome in ("failed", "unloaded")


@dataclass(frozen=True)
class EarlyExit:
    """A script ended with status 0 inside code that it imported, before its own last line."""

    # The file that was started; None for a program given with -c, -e or on standard input.
    script: str | None
    # The project's file that ended the process.
    by: str


@dataclass
class Report:
    # By id, which is the same in every copy and on every run of the same tests.
    tests: dict[str, Case] = field(default_factory=dict)
    early_exits: list[EarlyExit] = field(default_factory=list)
    # The command failed because a known test runner, linter or toolchain is not installed.
    lacks_runner: bool = False
