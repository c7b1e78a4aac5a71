"""What a linter found, and what any linter has to offer for a clean-up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from chore import count
from results import SuiteResults

UNPARSED = "cannot be parsed"


@dataclass(frozen=True)
class Aim:
    # "clean", "modernise", "imports" or "format".
    work: str
    # Whether the goal asks for formatting.
    formats: bool

    @classmethod
    def named(cls, name: str) -> "Aim":
        return cls(name.removesuffix("-and-format"), name.endswith("format"))

    @property
    def is_narrow(self) -> bool:
        """It is about one thing, so other findings do not count."""
        return self.work in ("imports", "format")


@dataclass(frozen=True)
class LintFinding:
    file: str
    line: int
    rule: str
    message: str
    fixable: bool


@dataclass
class LintFindings:
    found: list[LintFinding] = field(default_factory=list)
    unformatted: list[str] = field(default_factory=list)

    def by_rule(self) -> Counter[str]:
        return Counter(finding.rule for finding in self.found)

    def unparsed(self) -> set[str]:
        return {finding.file for finding in self.found if finding.rule == UNPARSED}

    def describe(self) -> str:
        layout = f" and {count(len(self.unformatted), 'unformatted file')}"
        return count(len(self.found), "finding") + (layout if self.unformatted else "")


class Linter(Protocol):
    stack: str

    def owns(self, file: str) -> bool:
        """Whether it may change the file. Settings and locks are not its to lay out."""

    def describe(self, folder: Path) -> str:
        """The tools, and where their settings come from."""

    def look(self, folder: Path) -> LintFindings: ...

    def fix(self, folder: Path, reach: str, without: Sequence[str]) -> None:
        """`reach` is all, safe or minimal; the last does not format. `without` names rules."""

    def run_tests(self, folder: Path) -> SuiteResults: ...
