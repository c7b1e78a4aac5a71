"""A proof, as it is stored and shown, and what it is asked to hold a change to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from pydantic import Field

from xyglue_core.brief.model import Check, visible
from xyglue_core.result_model import ResultModel
from xyglue_core.trust.variables import Withheld

Grade = Literal["broken", "unproven", "tested", "verified"]
GRADES: tuple[Grade, ...] = get_args(Grade)
CheckStatus = Literal["passed", "failed", "timed_out", "no_runner"]


@dataclass(frozen=True)
class Criteria:
    """A required check must pass outright. The commands of the `suite` must only be no worse."""

    checks: Sequence[Check] = ()
    suite: Sequence[Check] = ()
    protect: Sequence[str] = ()

    @property
    def required(self) -> list[Check]:
        return [check for check in self.checks if check.required]

    @property
    def commands(self) -> list[Check]:
        return [*self.checks, *self.suite]

    @property
    def held_out(self) -> list[Check]:
        return [check for check in self.checks if check.held_out]

    @property
    def groups(self) -> list[Sequence[Check]]:
        """The commands of a group share a copy, since one may build on another.

        Held-out checks have their own, or the code could pass their inputs on to another's output.
        """
        return [self.suite, visible(self.checks), self.held_out]

    def without_held_out(self) -> "Criteria":
        return replace(self, checks=visible(self.checks))


@dataclass(frozen=True)
class Circumstances:
    """What a proof needs to know of the work, beyond its patch."""

    # Commands that repair the surroundings. They come before every run, the baseline too.
    setup: Sequence[Check] = ()
    # Those of `installs_for(patch)` that may run, and why any other may not.
    installs: Sequence[Check] = ()
    refused_installs: Sequence[str] = ()
    answer: str = ""
    # The work called a service or a program's own tool, so the old state cannot be had again.
    acted_outside: bool = False
    limits: Sequence[str] = ()
    withheld: Withheld = field(default_factory=Withheld)


class ProvenCheck(ResultModel):
    name: str
    before: CheckStatus | Literal["flaky", "not_run"]
    after: CheckStatus | Literal["flaky", "not_run"]


class Tests(ResultModel):
    """Tests by their ids. A command whose tests are not listed stands for them, by its name."""

    __test__ = False

    fixed: list[str] = []
    added: list[str] = []
    already_failing: list[str] = []
    regressed: list[str] = []
    rewritten: list[str] = []
    lost: list[str] = []
    flaky: list[str] = []
    skipped: list[str] = []


class Hunk(ResultModel):
    """`line` is its first changed line, in the new file."""

    file: str
    line: int


class FailureOutput(ResultModel):
    """What a test or check printed when it failed. Tests that fail alike share one."""

    names: list[str]
    code: Literal["old", "new"]
    output: str


class HeldOutCheck(ResultModel):
    """`output` is what it printed if it did not pass. The rest of a proof never quotes that."""

    name: str
    physics: str = ""
    passed: bool
    output: str = ""


class Proof(ResultModel):
    grade: Grade
    reasons: list[str] = Field(description="Why it has this grade. The first is the main one.")
    checks: list[ProvenCheck] = []
    tests: Tests = Tests()
    unneeded: list[Hunk] = Field([], description="Hunks whose absence nothing noticed.")
    verified_by: list[str] = Field([], description="The checks or tests that verify the change.")
    to_confirm: list[str] = Field([], description="Rewritten or lost tests for a person to judge.")
    protected: list[str] = Field([], description="Protected files that were changed.")
    passing: int = Field(0, description="How many tests pass on the new code.")
    failing: list[str] = Field([], description="The tests or commands that fail a check.")
    failures: list[FailureOutput] = []
    held_out: list[HeldOutCheck] = []
    disputed: bool = Field(False, description="Held-out checks are all that the change fails.")
    limits: list[str] = Field([], description="What else the proof could not see.")
    run_id: str | None = Field(None, description="The run under which it is stored.")

    def reaches(self, grade: Grade) -> bool:
        return GRADES.index(self.grade) >= GRADES.index(grade)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
