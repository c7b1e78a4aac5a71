"""Writes a graded proof down, with what failed and what could not be seen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from xyglue_core.brief.model import Check, visible
from xyglue_core.environment.output import tail_of
from xyglue_core.project.outcomes.text import without_escapes
from xyglue_core.proof.comparison import Comparison, Results, Test, failing_in
from xyglue_core.proof.grading import Evidence, Grader, Grading
from xyglue_core.proof.model import FailureOutput, HeldOutCheck, Proof, Tests
from xyglue_core.proof.wording import error_in

_MOST_FAILURES = 20
_LONGEST_FAILURE = 3_000


def write_up(
    evidence: Evidence,
    grader: Grader,
    grading: Grading,
    installs: Sequence[Check],
    limits: Sequence[str],
) -> Proof:
    comparison, new = evidence.comparison, evidence.comparison.new
    runs = (new.runs.get(check.name) for check in (*installs, *visible(evidence.criteria.checks)))
    failing = [test for run in runs if run and run.status != "passed" for test in failing_in(run)]
    failing = [test for test in failing if test.id not in grader.tests.flaky]
    return Proof(
        grade=grading.grade,
        reasons=grading.reasons,
        checks=grader.checks(),
        tests=grader.tests,
        verified_by=grading.verified_by,
        to_confirm=grading.to_confirm,
        passing=sum(new.seen(test) == "passed" for test in new.tests.values()),
        failing=[test.id for test in failing],
        failures=_failures(comparison, grader.tests, failing),
        held_out=[_held_out(check, grader, new) for check in evidence.criteria.held_out],
        disputed=grading.disputed,
        limits=[*limits, *_unlisted(comparison, evidence.criteria.suite)],
    )


def _held_out(check: Check, grader: Grader, new: Results) -> HeldOutCheck:
    missed = grader.misses(check)
    output = without_escapes(new.runs[check.name].output).strip() if missed else ""
    return HeldOutCheck(
        name=check.name,
        physics=check.physics,
        passed=not missed,
        output=tail_of(output, _LONGEST_FAILURE),
    )


def _unlisted(comparison: Comparison, suite: Sequence[Check]) -> Iterator[str]:
    for command in suite:
        run = comparison.new.runs[command.name]
        if run.tests:
            continue
        if run.status == "passed" or comparison.old.passed(command.name):
            yield f"`{command.run}` lists no test, so only its exit status was compared."
        else:
            error = error_in(run.output)
            yield f"`{command.run}` fails before and after, and runs no test: {error}"


def _failures(comparison: Comparison, tests: Tests, failing: Sequence[Test]) -> list[FailureOutput]:
    """What is broken comes first, and then how the old code failed."""
    new = comparison.new
    shown: list[tuple[str, Results | None, Test, str]] = [("new", new, t, t.id) for t in failing]
    for finding, code, results, as_it_was in (
        ("regressed", "new", new, False),
        ("rewritten", "new", comparison.old_tests, True),
        ("fixed", "old", comparison.old, True),
        ("added", "old", comparison.new_tests, False),
        ("already_failing", "new", new, False),
    ):
        for name in tests[finding]:
            was, now = comparison.found[finding][name]
            shown.append((code, results, was if as_it_was else now, name))
    alike: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for code, results, test, name in shown:
        output = without_escapes(results.output_of(test)).strip() if results else ""
        if (code, output) in alike or (output and len(alike) < _MOST_FAILURES):
            alike[code, output][name] = None
    return [
        FailureOutput.model_validate(
            {"names": list(names), "code": code, "output": tail_of(output, _LONGEST_FAILURE)}
        )
        for (code, output), names in alike.items()
    ]
