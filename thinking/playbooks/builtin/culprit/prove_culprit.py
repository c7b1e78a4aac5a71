"""The check: runs the tests itself, at each named commit and at its parents.

It judges the answer that the user reads, and takes from it only the names of commits and tests.
With no commit named, it passes only if no test fails, which it then did at the baseline too.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from answer import OWN_DEPENDENCIES, Culprit, culprits_in, findings_in, former_names
from commit_tester import CommitTester, open_tester
from shell import some

from xyglue_core.project.folder import whole_text


def main() -> None:
    findings = findings_in(whole_text(Path(os.environ["XYGLUE_ANSWER"])))
    with open_tester(own_dependencies=OWN_DEPENDENCIES in findings) as tester:
        culprits = culprits_in(findings, tester)
        if not culprits and tester.failing:
            sys.exit(f"No commit is named for {some(sorted(tester.failing))}.")
        for culprit in culprits:
            title = culprit.commit[:7]
            if objection := next(_objections(tester, culprit), None):
                sys.exit(f"{title} is not the commit: {objection}.")
            print(f"{title} fails and its parent passes: {some(culprit.tests)}.")
        if not culprits:
            print("No test fails, so there is no commit to name.")


def _objections(tester: CommitTester, culprit: Culprit) -> Iterator[str]:
    commit, tests = culprit.commit, set(culprit.tests)
    if not tester.history.includes(commit):
        yield "it is not in this branch's history"
    if not tests or not culprit.today or not tester.failing.issuperset(culprit.today):
        yield "the tests that it is blamed for do not fail now"
    if tester.state(tests, commit) != "bad":
        yield "the tests do not fail at it"
    if not (parents := tester.history.parents(commit)):
        yield "it has no parent"
    for parent in parents:
        if any(tester.state_of(test, parent) != "good" for test in tests):
            yield f"its parent {parent[:7]} does not pass them"
    if former_names(tester, tests, commit, parents[0]):
        yield "it only renamed tests that were failing already"


if __name__ == "__main__":
    main()
