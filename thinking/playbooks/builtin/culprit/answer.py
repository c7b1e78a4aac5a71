"""What a path found, and how the check reads that back from the very words that it said."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from commit_tester import CommitTester
from shell import some

OWN_DEPENDENCIES = ", each with its own dependencies"
_MOST_NAMED = 10
_BLAME = re.compile(
    r"(?m)^(?:Your uncommitted changes|(?P<commit>[0-9a-f]{4,}) \(.{0,72}\)) (?:broke|brought in) "
    r"(?P<today>.+?)(?:, which failed from the start)?\.$(?:\nNamed then: (?P<then>.+)\.$)?"
)


@dataclass
class Culprit:
    commit: str
    # As they are named at that commit, and as they are now.
    tests: list[str]
    today: list[str]


@dataclass
class CulpritReport:
    own_dependencies: bool
    culprits: list[Culprit] = field(default_factory=list)
    # Failing tests that are blamed on no commit, by the reason.
    unexplained: dict[str, list[str]] = field(default_factory=dict)


def listed(tests: Iterable[str]) -> str:
    return some([" ".join(test.split()) for test in sorted(tests)], _MOST_NAMED)


def findings_in(answer: str) -> str:
    """Without the commits' own messages and diffs, which follow."""
    return re.split(r"(?m)(?<= No file was changed\.)$", answer)[0]


def culprits_in(findings: str, tester: CommitTester) -> list[Culprit]:
    """A culprit has no tests if the words name any that do not fail."""
    culprits = []
    for blame in _BLAME.finditer(findings):
        commit = (
            tester.history.resolve(blame["commit"]) if blame["commit"] else tester.history.present
        )
        tests = today = _among(tester.failing, blame["today"])
        if blame["then"] and tester.history.includes(commit) and (then := tester.at(commit)):
            tests = _among(then.failed, blame["then"])
        culprits.append(Culprit(commit, tests, today))
    return culprits


def _among(tests: set[str], words: str) -> list[str]:
    words = re.sub(r" and \d+ more$", "", words)
    named = sorted(test for test in tests if f", {listed([test])}, " in f", {words}, ")
    return named if listed(named) == words else []


def former_names(tester: CommitTester, tests: set[str], commit: str, parent: str) -> set[str]:
    """If the tests first appear at a commit where other failing ones vanish, it renamed them."""
    now, before = tester.at(commit), tester.at(parent)
    if not now or not before or tests & before.passed or tests & now.unloaded or not now.counts:
        return set()
    return before.failed - before.unloaded - now.failed - now.passed if now.passed else set()
