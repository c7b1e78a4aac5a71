"""Runs the tests at any commit, and says what the result means for particular tests."""

import hashlib
import os
import sys
import time
from collections.abc import Iterator, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from environment import ready, stacks_in
from history import CommitHistory
from node_stack import NodeStack
from outcome import WHOLE_RUN, SuiteOutcome, watch_tests
from recipe import LanguageStack
from scratch import scratch_copy

State = Literal["bad", "good", "unknown"]


class CommitTester:
    """With `own_dependencies`, each set of declared dependencies gets its own environment."""

    def __init__(
        self, history: CommitHistory, stack: LanguageStack, own_dependencies: bool
    ) -> None:
        self.history, self.stack, self.own_dependencies = history, stack, own_dependencies
        self.tried: dict[str, SuiteOutcome | None] = {}
        self.declarations = {stack.dependencies()}
        self._installed = stack.dependencies()
        self._uninstallable: set[str] = set()
        self._timeout = 900.0
        trial = ready(stack)
        if trial.outcome is None:
            sys.exit(f"{trial.done.tail()}\nThe tests cannot be run here: {trial.problem}.")
        self.command = trial.recipe.test
        # Code that the tests reach through a built file has to be built at each commit.
        self._build: tuple[str, ...] = ()
        if isinstance(stack, NodeStack) and stack.entry:
            stem = os.path.normpath(stack.entry).removesuffix(".js")
            self._build = () if history.git("ls-files", "--", f"{stem}*") else stack.build

        began = time.monotonic()
        now = self.at(history.present)
        self._timeout = 30 + 5 * (time.monotonic() - began)
        self.failing = set(now.failed) if now else set()
        self.flaky: set[str] = set()
        if self.failing and (again := self._run(history.present)):
            self.flaky, self.failing = self.failing ^ again.failed, self.failing & again.failed

    def at(self, commit: str) -> SuiteOutcome | None:
        """None if the commit's dependencies cannot be installed."""
        if commit not in self.tried:
            self.tried[commit] = self._run(commit)
        return self.tried[commit]

    def state(self, tests: Set[str], commit: str) -> State:
        """Bad if all of them fail. Good if one is known not to."""
        states = {self.state_of(test, commit) for test in tests}
        return "good" if "good" in states else "unknown" if "unknown" in states else "bad"

    def state_of(self, test: str, commit: str) -> State:
        outcome = self.at(commit)
        if outcome is None:
            return "unknown"
        if test in outcome.failed:
            return "bad"
        if test in outcome.passed:
            return "good"
        # It was not named: either it does not exist yet, or the run never reached it.
        if WHOLE_RUN in outcome.failed or any(self._may_hold(f, test) for f in outcome.unloaded):
            return "unknown"
        # A commit with no tests does not pass them.
        return "good" if outcome.ran or not outcome.counts else "unknown"

    def _may_hold(self, file: str, test: str) -> bool:
        """A file with no tests under its own name may load those of others."""
        if file == "." or test.startswith((f"{file}::", f"{file}/")) or test == WHOLE_RUN:
            return True
        if any(tried and test in tried.unloaded for tried in self.tried.values()):
            return False
        now = self.tried[self.history.present]
        names = now.passed | now.failed | now.skipped if now else set()
        return not any(name.startswith(file) for name in names)

    def _run(self, commit: str) -> SuiteOutcome | None:
        root = self.history.root
        self.history.check_out(commit)
        then = next((s for s in stacks_in(root) if s.name == self.stack.name), None)
        if then is None:
            return None
        self.declarations.add(then.dependencies())
        if self.own_dependencies and not self._switch_environment(then):
            return None
        # This comes before an installed copy of the project, which no checkout would change.
        extra = {"PYTHONPATH": str(root / "src")} if (root / "src").is_dir() else {}
        command = self.command
        if not then.environment.exists():  # at this commit the tests needed nothing installed
            command = command.replace(".venv/bin/python", "python3")
        return watch_tests(" && ".join([*self._build, command]), root, self._timeout, extra)

    def _switch_environment(self, stack: LanguageStack) -> bool:
        """Environments wait on a shelf, since they work only where they were built."""

        def shelf(declared: str) -> Path:
            return stack.root.parent / hashlib.sha256(declared.encode()).hexdigest()

        wanted, environment = stack.dependencies(), stack.environment
        if wanted != self._installed:
            if environment.exists():
                environment.rename(shelf(self._installed))
            self._installed = wanted
            if shelf(wanted).exists():
                shelf(wanted).rename(environment)
            elif not ready(stack).outcome:
                self._uninstallable.add(wanted)
        return wanted not in self._uninstallable


@contextmanager
def open_tester(*, own_dependencies: bool = False) -> Iterator[CommitTester]:
    """For the first language whose tests fail. The working copy is only read."""
    # The project's own environment may have drifted, so it is no fair rival to fresh ones.
    with scratch_copy(Path.cwd(), environments=not own_dependencies) as root:
        history = CommitHistory(root)
        testers = []
        for stack in stacks_in(root):
            history.check_out(history.present)
            testers.append(CommitTester(history, stack, own_dependencies))
        if not testers:
            sys.exit("No tests were found: no Python test file, and no test script that runs any.")
        if sum(bool(tester.failing) for tester in testers) > 1:
            sys.exit("Both the Python and the Node tests fail, and it can follow only one suite.")
        yield max(testers, key=lambda tester: bool(tester.failing))
