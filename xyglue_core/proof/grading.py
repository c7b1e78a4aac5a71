"""From what the runs showed to a grade, with the outcomes that decide it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xyglue_core.brief.model import Check, visible
from xyglue_core.proof.checkers import only_lints
from xyglue_core.proof.comparison import Comparison, Results, Test, failing_in
from xyglue_core.proof.model import Criteria, Grade, ProvenCheck
from xyglue_core.proof.protection import Protection
from xyglue_core.proof.sides import SOURCE_FILE, Part, Sides, is_named_as_a_test
from xyglue_core.proof.states import State
from xyglue_core.proof.wording import counted, error_in, some
from xyglue_core.workspace.files import is_within, printable

HOW_TO_ADD_A_CHECK = (
    "Add a check that fails without the change and passes with it (--check COMMAND), or a test."
)
_MOST_RUN_AGAIN = 20
_OF_A_PACKAGE = re.compile(
    r"node_modules/|site-packages/|No module named|Cannot find (module|package)"
)


class Observation(NamedTuple):
    """What one test did in one state. `finding` is the id under which the proof lists it."""

    finding: str
    test: Test
    state: State


@dataclass
class Grading:
    grade: Grade
    reasons: list[str]
    # If any of these is flaky, the grade may be another.
    rests_on: list[Observation] = field(default_factory=list)
    verified_by: list[str] = field(default_factory=list)
    to_confirm: list[str] = field(default_factory=list)
    disputed: bool = False


@dataclass
class Evidence:
    criteria: Criteria
    comparison: Comparison
    sides: Sides
    protection: Protection
    unedited_tests: Results | None
    changes_files: bool
    # The work also gave an answer, or had an effect outside the project.
    did_more: bool
    # Reasons that were found without comparing tests.
    broken_because: Sequence[str] = ()
    unproven_because: Sequence[str] = ()
    # The change declares other packages, and through no fault of its own they were not installed.
    has_old_packages: bool = False


class Grader:
    def __init__(self, evidence: Evidence, flaky: Collection[str]) -> None:
        self._evidence, self._flaky = evidence, flaky
        self._criteria, self._sides = evidence.criteria, evidence.sides
        self._comparison = comparison = evidence.comparison
        self._old, self._new = comparison.old, comparison.new
        self._protection = evidence.protection
        self.tests = comparison.lists(flaky)

    def grading(self) -> Grading:
        return self._broken() or self._in_doubt() or self._verified() or self._tested_or_unproven()

    def checks(self) -> list[ProvenCheck]:
        return [
            ProvenCheck.model_validate(
                {"name": c.name, "before": self._before(c), "after": self._status(c, self._new)}
            )
            for c in self._criteria.checks
        ]

    def observations(self, finding: str, before: State, names: Iterable[str]) -> list[Observation]:
        """Of these tests: how each did in the state `before`, and on the new code."""
        observations = []
        for name in list(names)[:_MOST_RUN_AGAIN]:
            was, now = self._comparison.found[finding][name]
            earlier = now if before == "new_tests" else was
            observations += [Observation(name, earlier, before), Observation(name, now, "new")]
        return observations

    def _status(self, check: Check, results: Results | None) -> str:
        """A failure that only flaky tests caused is none."""
        if results is None or check.name not in results.runs:
            return "not_run"
        run = results.runs[check.name]
        if check.name in self._flaky:
            return "flaky"
        if run.status == "failed" and run.failing and all(t in self._flaky for t in run.failing):
            return "passed"
        return run.status

    def _before(self, check: Check) -> str:
        status = self._status(check, self._old)
        return "flaky" if status == "passed" != self._old.status(check.name) else status

    def _broken(self) -> Grading | None:
        # Each reason, with what it depends on. One that depends on nothing is certain.
        found: list[tuple[str, list[Observation]]] = []
        for check in visible(self._criteria.required):
            if self._status(check, self._new) not in ("passed", "flaky"):
                found.append((self._failure_of(check), self._new_failures(check, "new")))
            elif self._needed_an_edit(check):
                files = some(
                    printable(part.path) for part in self._sides.parts if self._is_edit(part)
                )
                reason = (
                    f"The check '{check.name}' passes only because the change edits {files}. If "
                    "that is the goal, release the file with `!` in protect."
                )
                found.append((reason, self._new_failures(check, "old_tests")))
        if (regressed := self.tests.regressed) and not self._lacks_its_packages():
            first = self._comparison.found["regressed"][regressed[0]][1]
            error = error_in(self._new.output_of(first))
            reason = f"The change breaks {some(regressed)}" + (f": {error}" if error else ".")
            found.append((reason, self.observations("regressed", "old", regressed)))
        found += ((reason, []) for reason in self._evidence.broken_because)
        disputed = not found
        if missed := [check for check in self._criteria.required if self.misses(check)]:
            rests_on = [each for check in missed for each in self._new_failures(check, "new")]
            found.append((_what_was_missed(missed), rests_on))
        if not found:
            return None
        is_certain = not all(observations for _, observations in found)
        rests_on = (
            [] if is_certain else [each for _, observations in found for each in observations]
        )
        return Grading("broken", [reason for reason, _ in found], rests_on, disputed=disputed)

    def _lacks_its_packages(self) -> bool:
        """Whether each regression may come only from lacking the packages that it declares."""
        tests = (self._comparison.found["regressed"][name][1] for name in self.tests.regressed)
        return self._evidence.has_old_packages and all(
            _OF_A_PACKAGE.search(error_in(output))
            for output in set(map(self._new.output_of, tests))
        )

    def misses(self, check: Check) -> bool:
        """Whether this is a held-out check that the change does not pass by its own merit."""
        return check.held_out and (
            self._status(check, self._new) not in ("passed", "flaky") or self._needed_an_edit(check)
        )

    def _failure_of(self, check: Check) -> str:
        run = self._new.runs[check.name]
        if run.status == "timed_out":
            return f"The check '{check.name}' timed out after {run.seconds:.0f} s."
        how, output = f"failed with exit code {run.exit_code}", run.output
        if run.status == "no_runner":
            how = "could not run, because its test runner is not installed"
        elif failing := [test for test in run.failing if test not in self._flaky]:
            how, output = f"failed in {some(failing)}", run.tests[failing[0]].output or output
        elif not run.exit_code:
            how = "did not finish"
        error = error_in(output)
        return f"The check '{check.name}' {how}" + (f": {error}" if error else ".")

    def _new_failures(self, check: Check, state: State) -> list[Observation]:
        """Those that fail the check, if it would pass were they flaky. Else nothing."""
        results = self._new if state == "new" else self._comparison.old_tests
        assert results
        run = results.runs[check.name]
        tests = [test for test in failing_in(run) if test.id not in self._flaky]
        if run.status != "failed" or any(self._old.seen(test) != "passed" for test in tests):
            return []
        states: tuple[State, ...] = (state, "old")
        return [Observation(t.id, t, each) for t in tests[:_MOST_RUN_AGAIN] for each in states]

    def _is_edit(self, part: Part) -> bool:
        return not part.is_new and not self._protection.releases(part.path)

    def _needed_an_edit(self, check: Check) -> bool:
        states = (self._old, self._comparison.old_tests, self._evidence.unedited_tests)
        failed = all(self._status(check, s) not in ("passed", "flaky", "not_run") for s in states)
        return failed and not self._asks_for_the_edits(check)

    def _asks_for_the_edits(self, check: Check) -> bool:
        """To the tests' own text: it lints them, or it wants a test that was not there."""
        edited = [part for part in self._sides.parts if self._is_edit(part)]
        assert self._comparison.old_tests
        was, now = self._comparison.old_tests.runs[check.name], self._new.runs[check.name]
        if was.failing or self.tests.lost or self.tests.rewritten:
            return False
        if now.tests.keys() - was.tests.keys():
            return all(part.kind == "test" for part in edited)
        return only_lints(check.run) and all(
            part.kind != "script"
            and is_named_as_a_test(part.path)
            and SOURCE_FILE.search(part.path)
            for part in edited
        )

    def _in_doubt(self) -> Grading | None:
        rewritten, lost = (
            [name for name in getattr(self.tests, finding) if not self._is_released(finding, name)]
            for finding in ("rewritten", "lost")
        )
        reasons = []
        ask = "so a person must say whether that was meant."
        if rewritten:
            reasons.append(f"The change rewrites what is expected by {some(rewritten)}, {ask}")
        if lost:
            reasons.append(f"The change removes or skips {some(lost)}, {ask}")
        if regressed := self.tests.regressed:
            reasons.append(
                "The packages that the change declares were not installed, and without them it "
                f"fails {some(regressed)}."
            )
        reasons += self._evidence.unproven_because
        for check in self._criteria.required:
            if self._status(check, self._new) == "flaky":
                reasons.append(
                    f"The check '{check.name}' is flaky: it both passes and fails on the same code."
                )
        if not reasons:
            return None
        rests_on = self.observations("rewritten", "old_tests", rewritten)[::2]
        is_certain = len(reasons) > 1 or not rewritten
        to_confirm = [*rewritten, *lost, *regressed]
        return Grading("unproven", reasons, [] if is_certain else rests_on, [], to_confirm)

    def _is_released(self, finding: str, name: str) -> bool:
        case = self._comparison.found[finding][name][0].case
        paths = [part.path for part in self._sides.parts]
        own = [path for path in paths if case and case.file and is_within(path, {case.file})]
        return bool(paths) and all(map(self._protection.releases, own or paths))

    def _verified(self) -> Grading | None:
        if checks := [check for check in self._criteria.required if not self._doubt(check)]:
            names = [check.name for check in checks]
            what = f"The check{'s' if len(names) > 1 else ''} {some(map(repr, names))}"
            rests_on = [each for check in checks for each in self._gains_of(check)]
        elif not self._criteria.required and self._evidence.changes_files and self.tests.fixed:
            names = self.tests.fixed
            what, rests_on = some(names), self.observations("fixed", "old", names)
        else:
            return None
        reason = (
            f"{what} failed before the change, and pass{'' if len(names) > 1 else 'es'} with it."
        )
        return Grading("verified", [reason], rests_on, names)

    def _gains_of(self, check: Check) -> list[Observation]:
        if tests := self._failed_in(check):
            pairs = (
                (test, now)
                for test in tests[:_MOST_RUN_AGAIN]
                for now in self._comparison.now_standing_for(test)[:_MOST_RUN_AGAIN]
            )
        else:
            pairs = ((test, test) for test in [Test(check.name, check.name)])
        observations = []
        for was, now in pairs:
            # A baseline that lacked its runner or ran out of time would only do so again.
            if self._old.status(check.name) == "failed":
                observations.append(Observation(was.id, was, "old"))
            observations.append(Observation(was.id, Test(now.id, check.name, now.case), "new"))
        return observations

    def _failed_in(self, check: Check) -> list[Test]:
        failing = failing_in(self._old.runs[check.name])
        return [test for test in failing if test.case and test.id not in self._flaky]

    def _doubt(self, check: Check) -> str | None:
        """Why a check that passes verifies nothing, as the rest of a sentence about it."""
        before, evidence = self._before(check), self._evidence
        if check.needs_change and not evidence.changes_files:
            return "passes because there was nothing to do"
        if before == "passed":
            return "already passed before the change"
        if before == "flaky":
            return "is flaky: it also passed on the old code when it was run again"
        if before != "failed" and not check.proves_setup:
            cause = "timed out" if before == "timed_out" else "could not start"
            return f"{cause} on the old code, so it is not known to have failed"
        if not (evidence.changes_files or evidence.did_more):
            return "passes although nothing changed, so it may be flaky or depend on the time"
        if self._sides.moved_for_setup and not check.proves_setup:
            return f"may depend on {some(printable(p.path) for p in self._sides.moved_for_setup)}"
        if not self._passes_as_it_was(check):
            files = some(printable(part.path) for part in self._sides.parts)
            return f"needs {files}, which the change wrote"
        for test in self._failed_in(check):
            now = self._comparison.now_standing_for(test)
            if not now or any(self._new.seen(each) != "passed" for each in now):
                return f"passes although {test.id} does not"
        return None

    def _passes_as_it_was(self, check: Check) -> bool:
        """With the old tests and harness. A check with files of its own may be about the new."""
        if self._status(check, self._comparison.old_tests) == "passed":
            return True
        steers = (part for part in self._sides.parts if part.kind in ("settings", "script"))
        listed = self._new.runs[check.name].tests
        edited = {*self.tests.rewritten, *self.tests.added}
        return (
            bool(check.files)
            and self._status(check, self._evidence.unedited_tests) == "passed"
            and all(self._protection.releases(part.path) for part in steers)
            and edited.isdisjoint(listed)
        )

    def _tested_or_unproven(self) -> Grading:
        doubts = list(self._why_no_check_verifies())
        if added := self.tests.added:
            verbs = "fail without it and pass" if len(added) > 1 else "fails without it and passes"
            own = f"The change's own {some(added)} {verbs} with it."
            settled = doubts or ["No check or older test shows the gain."]
            return Grading(
                "tested", [own, *settled], self.observations("added", "new_tests", added)
            )
        return Grading("unproven", [*doubts, *self._what_the_suite_shows(advise=not doubts)])

    def _why_no_check_verifies(self) -> Iterator[str]:
        required = self._criteria.required
        flipped = [check for check in required if self._before(check) != "passed"]
        if len(required) > 1 and not flipped:
            yield "Every required check already passed before the change."
        elif required:
            check = (flipped or required)[0]
            yield f"The check '{check.name}' {self._doubt(check)}."

    def _what_the_suite_shows(self, *, advise: bool) -> Iterator[str]:
        advice = f" {HOW_TO_ADD_A_CHECK}" if advise else ""
        kept = sum(
            self._old.seen(test) == self._new.seen(test) == "passed"
            for test in self._new.tests.values()
        )
        suite = [self._new.status(command.name) for command in self._criteria.suite]
        if not self._evidence.changes_files:
            sentence = "No file changed, and no required check judges the work."
        elif self.tests.flaky and not self.tests.fixed and advise:
            sentence = (
                f"Nothing broke, but the only sign of a gain is flaky: {some(self.tests.flaky)}."
            )
        elif kept:
            sentence = (
                f"Behaviour was kept as far as {counted(kept, 'test')} can see, but nothing shows "
                "that anything was gained."
            )
        elif suite and all(status == "passed" for status in suite):
            sentence = (
                "The suite passes before and after, but nothing shows that anything was gained."
                if all(self._old.passed(command.name) for command in self._criteria.suite)
                else "The suite passes, but on the old code it did not come as far as its tests."
            )
        elif suite:
            sentence = "The project's tests do not run here, so they show nothing."
        elif self._criteria.checks:
            sentence = "No check is required, and only a required check can verify a change."
        else:
            sentence = "There are no tests and no checks, so nothing shows what the change does."
        if advise or (kept and self._evidence.changes_files):
            yield sentence + advice


def _what_was_missed(checks: Sequence[Check]) -> str:
    """A repair and later paths are given this sentence, so it holds nothing but the physics."""
    physics = "; ".join(
        dict.fromkeys(filter(None, (c.physics.strip().rstrip(".") for c in checks)))
    )
    fails = f"The change fails {counted(len(checks), 'held-out check')}"
    return f"{fails}. On other inputs, this does not hold: {physics or 'what the goal asks'}."
