"""Compares what each test did in the four runs of a proof."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from xyglue_core.project.outcomes.report import Case, Outcome
from xyglue_core.proof.model import Tests
from xyglue_core.proof.running import CheckRun
from xyglue_core.proof.sources import Sources
from xyglue_core.workspace.files import parents

Seen = Literal["passed", "failed", "skipped", "absent"]

_PRECEDENCE = get_args(Outcome)
_MOST_PAIRS_TRIED = 20_000


@dataclass(frozen=True)
class Test:
    """One test and the command that runs it. With no `case`, the command stands for its tests."""

    __test__ = False

    id: str
    command: str
    case: Case | None = None


def failing_in(run: CheckRun) -> list[Test]:
    """Why a command failed: these tests, or else the command as a whole."""
    listed = [Test(name, run.name, run.tests[name]) for name in run.failing]
    return listed or [Test(run.name, run.name)]


class Results:
    """What the commands showed on one state of the project."""

    def __init__(
        self, runs: Mapping[str, CheckRun], counted: Collection[str] | None = None
    ) -> None:
        """The tests of commands that are not `counted`, such as optional checks, decide nothing."""
        self.runs = runs
        self.tests: dict[str, Test] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._unloaded: dict[str, set[str]] = defaultdict(set)
        for run in (run for run in runs.values() if counted is None or run.name in counted):
            for name, case in run.tests.items():
                known = self._outcomes.get(name)
                if known is None or _PRECEDENCE.index(case.outcome) < _PRECEDENCE.index(known):
                    self.tests[name], self._outcomes[name] = (
                        Test(name, run.name, case),
                        case.outcome,
                    )
                if case.outcome == "unloaded":
                    self._unloaded[case.file or "."].add(name)

    def status(self, command: str) -> str:
        return self.runs[command].status if command in self.runs else "not_run"

    def passed(self, command: str) -> bool:
        return self.status(command) == "passed"

    def seen(self, test: Test) -> Seen:
        """A test that could not load, or that a crash or a hang kept from ending, has failed."""
        run = self.runs.get(test.command)
        if test.case is None:
            return "absent" if run is None else "passed" if run.status == "passed" else "failed"
        match outcome := self._outcomes.get(test.id):
            case "passed" | "failed" | "skipped":
                return outcome
            case "unloaded":
                return "failed"
        if self.unloaded_parent(test.case):
            return "failed"
        if run is None or run.status == "passed":
            return "absent"
        crashed = outcome == "not_run" or run.status == "timed_out" or not run.failing
        return "failed" if crashed else "absent"

    def ran(self, name: str) -> bool:
        return self._outcomes.get(name) in ("passed", "failed")

    def unloaded_parent(self, case: Case) -> str | None:
        """The file or package that did not load, if this test is in one."""
        places = [case.file, *parents(case.file), "."] if case.file else ["."]
        return next((min(self._unloaded[p]) for p in places if p in self._unloaded), None)

    def output_of(self, test: Test) -> str:
        parent = self.unloaded_parent(test.case) if test.case and not self.ran(test.id) else None
        listed = self.tests.get(parent or test.id)
        if listed and listed.case and listed.case.output:
            return listed.case.output
        return self.runs[test.command].output if test.command in self.runs else ""


class Comparison:
    """`old` is run 1, `old_tests` run 2, `new` run 3 and `new_tests` run 4 of docs/proof.md."""

    def __init__(
        self,
        old: Results,
        new: Results,
        old_tests: Results | None,
        new_tests: Results | None,
        sources: Sources,
        changed_code: Collection[str],
    ) -> None:
        self.old, self.old_tests, self.new, self.new_tests = old, old_tests, new, new_tests
        self._sources, self._changed_code = sources, changed_code
        # For each finding, the test as the old tests know it and as the new ones do.
        self.found: dict[str, dict[str, tuple[Test, Test]]] = defaultdict(dict)
        earlier = self._earlier_tests()
        self._successors = self._pair_up(earlier)
        for test in earlier.values():
            successor = self.successor(test)
            self._file(self._finding_for_old(test, successor), test, successor)
        taken = {*earlier, *(test.id for test in self._successors.values())}
        for test in (test for test in new.tests.values() if test.id not in taken):
            self._file(self._finding_for_new(test), test, test)

    def add_command(self, name: str, *, is_check: bool, edits_tests: bool) -> None:
        """By its exit status, for whatever its listed tests do not explain."""
        test, (old, new) = Test(name, name), (r.runs.get(name) for r in (self.old, self.new))
        if old is None or new is None:
            return
        was, now = old.status, new.status
        two, four = (r.runs.get(name) if r else None for r in (self.old_tests, self.new_tests))
        fails_in_two, fails_in_four = (
            bool(run and run.status != "passed" and not run.tests) for run in (two, four)
        )
        finding = None
        if now != "passed":
            if was == "passed" and not new.failing and not is_check:
                finding = "regressed" if not self._has("regressed", name) else None
            elif was == "failed" and not (is_check or new.failing or old.failing):
                finding = "already_failing"
        elif new.tests and (old.tests or was != "failed" or fails_in_two):
            finding = None
        elif fails_in_two and edits_tests:
            # A check that failed all along is graded as a check.
            finding = None if is_check and was != "passed" else "rewritten"
        elif was == "failed" and not old.tests and two and two.status == "passed":
            finding = None if is_check else "fixed"
        elif fails_in_four:
            finding = "added"
        self._file(finding, test, test)

    def successor(self, test: Test) -> Test:
        return self._successors.get(test.id) or self.new.tests.get(test.id) or test

    def now_standing_for(self, test: Test) -> list[Test]:
        """What an old test is on the new code. For a file that did not load, those that ran."""
        if not test.case or test.case.outcome != "unloaded" or test.id in self.new.tests:
            return [self.successor(test)]
        inside = _real(self.new.tests.values())
        return [t for t, case in inside if case.ran and self.old.unloaded_parent(case) == test.id]

    def lists(self, flaky: Collection[str]) -> Tests:
        steady = {name: sorted(found.keys() - set(flaky)) for name, found in self.found.items()}
        return Tests(**steady, flaky=sorted(flaky))

    def _has(self, finding: str, command: str) -> bool:
        return any(test.command == command for _, test in self.found[finding].values())

    def _file(self, finding: str | None, was: Test, now: Test) -> None:
        if finding:
            self.found[finding][now.id] = (was, now)

    def _earlier_tests(self) -> dict[str, Test]:
        """A file that did not load gives way to the tests that it turns out to have."""
        earlier = dict(self.old.tests)
        for test, case in _real((self.old_tests or self.new).tests.values()):
            if test.id not in earlier and (parent := self.old.unloaded_parent(case)):
                earlier.pop(parent, None)
                earlier[test.id] = test
        return earlier

    def _pair_up(self, earlier: Mapping[str, Test]) -> dict[str, Test]:
        """Each test that is gone, with the new one that it became."""
        gone = list(_real(t for t in earlier.values() if t.id not in self.new.tests))
        newcomers = list(_real(t for t in self.new.tests.values() if t.id not in earlier))
        by_title = defaultdict(list)
        for test, case in reversed(newcomers):
            by_title[case.title].append((test, case))
        pairs: dict[str, Test] = {}
        free = {test.id for test, _ in newcomers}

        def pair(test: Test, case: Case, candidates: list[tuple[Test, Case]]) -> None:
            for place in reversed(range(len(candidates))):
                other, its_case = candidates[place]
                if other.id in free and self._sources.is_the_same_test(case, its_case):
                    free.remove(other.id)
                    pairs[test.id] = candidates.pop(place)[0]
                    return

        for test, case in gone:
            pair(test, case, by_title[case.title])
        gone = [(test, case) for test, case in gone if test.id not in pairs]
        newcomers = [(test, case) for test, case in reversed(newcomers) if test.id in free]
        for test, case in gone[: _MOST_PAIRS_TRIED // max(1, len(newcomers))]:
            pair(test, case, newcomers)
        return pairs

    def _finding_for_old(self, test: Test, successor: Test) -> str | None:
        assert test.case and successor.case
        was, now = self.old.seen(test), self.new.seen(successor)
        two = self.old_tests.seen(test) if self.old_tests else now
        if test.case.outcome == "unloaded" and now != "failed":
            return "rewritten" if self.now_standing_for(test) else "lost"
        never_ran = test.case.outcome == "not_run" and not self.old.unloaded_parent(test.case)
        if was in ("skipped", "absent") or (never_ran and now != "passed"):
            if now == "failed" and not never_ran:
                return "regressed" if self.new.ran(successor.id) else None
            if now == "passed":
                return "added" if self._catches_the_old_code(successor) else None
            return "skipped" if now != "absent" or never_ran else None
        if now == "failed":
            return "regressed" if was == "passed" else "already_failing"
        if now != "passed":
            # Its file did not load before, so it may always have been skipped.
            was_unknown = test.id not in self.old.tests and two == "skipped"
            skips_itself = successor.case.skipped_by not in self._changed_code
            return "skipped" if was_unknown and skips_itself else "lost"
        if two == "failed":
            return "rewritten"
        if was == "failed":
            return "fixed" if two == "passed" or test.id not in self.new.tests else "rewritten"
        return "added" if self._catches_the_old_code(successor) else None

    def _finding_for_new(self, test: Test) -> str | None:
        assert test.case
        now = self.new.seen(test)
        if now == "failed":
            # A command that fails can stop before it comes to every test.
            was_out_of_sight = self.old.status(test.command) != "passed" and self._sources.is_old(
                test.case
            )
            is_a_new_case = (test.case.file, test.case.title) in self._old_titles
            if was_out_of_sight and not is_a_new_case and test.case.outcome != "unloaded":
                return "already_failing"
            return "regressed" if not self._covers_a_regression(test) else None
        if now == "passed":
            failed = self.new_tests is not None and self.new_tests.seen(test) == "failed"
            return "added" if failed and self._is_the_patchs_own(test) else None
        return "skipped"

    def _is_the_patchs_own(self, test: Test) -> bool:
        assert test.case and self.new_tests
        is_new = self.old_tests is None or test.id not in self.old_tests.tests
        return is_new and (self.new_tests.ran(test.id) or not self._sources.is_old(test.case))

    def _catches_the_old_code(self, test: Test) -> bool:
        """An old test fails when its file does not load, but says nothing unless it changed."""
        if not self.new_tests or not test.case or self.new_tests.seen(test) != "failed":
            return False
        renamed = test.id not in self.old.tests
        return self.new_tests.ran(test.id) or (self._sources.is_edited(test.case) and not renamed)

    def _covers_a_regression(self, test: Test) -> bool:
        """A file that stopped loading is told by the tests that it took with it."""
        cases = (now.case for _, now in self.found["regressed"].values() if now.case)
        is_unloaded = test.case is not None and test.case.outcome == "unloaded"
        return is_unloaded and any(self.new.unloaded_parent(case) == test.id for case in cases)

    @cached_property
    def _old_titles(self) -> set[tuple[str | None, str]]:
        return {(case.file, case.title) for _, case in _real(self.old.tests.values())}


def _real(tests: Iterable[Test]) -> Iterator[tuple[Test, Case]]:
    return ((test, test.case) for test in tests if test.case and test.case.outcome != "unloaded")
