"""What the checks and the suite show on the untouched code, and the best grade that this leaves."""

from collections import Counter
from collections.abc import Mapping, Sequence

from xyglue_core.brief.model import Baseline, Brief, Check, CheckBefore, SuiteBefore
from xyglue_core.environment.output import tail_of
from xyglue_core.project.outcomes.text import without_escapes
from xyglue_core.proof.model import Criteria
from xyglue_core.proof.running import CheckRun
from xyglue_core.proof.withheld import NO_WANTS, Wants
from xyglue_core.proof.wording import counted, error_in

_LONGEST_OUTPUT = 3_000


def baseline_of(
    brief: Brief,
    criteria: Criteria,
    runs: Mapping[str, CheckRun],
    wants: Wants = NO_WANTS,
    *,
    is_set_up: bool,
) -> Baseline:
    """`runs` lacks the commands that may not run before approval."""
    checks = [_check_before(check, runs.get(check.name)) for check in criteria.checks]
    suite = [suite_before(command, runs.get(command.name)) for command in criteria.suite]
    # With something known to be missing, a suite in which nothing passes is no ordinary red one.
    for place, before in enumerate(suite if wants.lines or not is_set_up else ()):
        if before.status == "failed" and not before.passing and not before.load_error:
            error = error_in(runs[criteria.suite[place].name].output)
            # A test that gets as far as an assertion did without the install, as offline it must.
            if wants.lines or "assert" not in error.lower():
                suite[place] = before.model_copy(update={"load_error": error})
    return _with_best_grade(brief, checks, suite, bool(wants.tests))


def baseline_after_an_edit(edited: Brief, before: Brief) -> Baseline | None:
    """What was seen still stands for each check that runs as it did."""
    if before.baseline is None:
        return None
    ran = [
        (_what_runs(c), seen) for c, seen in zip(before.checks, before.baseline.checks, strict=True)
    ]
    checks = []
    for check in edited.checks:
        seen = next((seen for what, seen in ran if what == _what_runs(check)), None)
        checks.append(
            (seen or CheckBefore(name=check.name)).model_copy(update={"name": check.name})
        )
    return _with_best_grade(edited, checks, before.baseline.suite, before.baseline.lacks_settings)


def suite_before(command: Check, run: CheckRun | None) -> SuiteBefore:
    if run is None:
        return SuiteBefore(command=command.run)
    counts = Counter(case.outcome for case in run.tests.values())
    unloaded = [case for case in run.tests.values() if case.outcome == "unloaded"]
    # A command that fails and lists nothing may be an ordinary red suite in an unknown runner.
    cannot_load = run.status == "no_runner" or (
        unloaded and not counts["passed"] + counts["failed"]
    )
    said = (unloaded[0].output if unloaded else "") or run.output
    return SuiteBefore(
        command=command.run,
        status=run.status,
        passing=counts["passed"],
        failing=counts["failed"] + counts["unloaded"],
        skipped=counts["skipped"],
        load_error=(error_in(said) or "it gave no reason") if cannot_load else "",
    )


def _check_before(check: Check, run: CheckRun | None) -> CheckBefore:
    if run is None:
        return CheckBefore(name=check.name)
    output = tail_of(without_escapes(run.output).strip(), _LONGEST_OUTPUT)
    return CheckBefore(name=check.name, status=run.status, output=output)


def _what_runs(check: Check) -> tuple[object, ...]:
    return check.run, check.files, check.network, check.timeout


def _with_best_grade(
    brief: Brief, checks: Sequence[CheckBefore], suite: Sequence[SuiteBefore], lacks_settings: bool
) -> Baseline:
    grade, reason = _best_grade(brief, checks, suite)
    if lacks_settings:
        grade, reason = "unproven", "Some tests cannot run without settings that are withheld."
    seen = {"checks": checks, "suite": suite, "lacks_settings": lacks_settings}
    return Baseline.model_validate(seen | {"best_grade": grade, "reason": reason})


def _best_grade(
    brief: Brief, checks: Sequence[CheckBefore], suite: Sequence[SuiteBefore]
) -> tuple[str, str]:
    required = [
        (c, seen.status) for c, seen in zip(brief.checks, checks, strict=True) if c.required
    ]
    telling = sum(
        status == "failed" or (check.proves_setup and status in ("no_runner", "timed_out"))
        for check, status in required
    )
    if telling:
        verb = "fails" if telling == 1 else "fail"
        return "verified", f"{counted(telling, 'required check')} {verb} now."
    if any(status == "not_run" for _, status in required):
        return "verified", "That needs a required check to fail now, which is not yet known."
    if not required and any(command.status == "failed" for command in suite):
        return "verified", "There is no required check, so that needs a failing test to be fixed."
    if not required and any(command.status == "not_run" for command in suite):
        return "verified", "There is no required check, so that needs a test that fails now."
    lack = "No required check fails now" if required else "No check is required and no test fails"
    is_blind = bool(suite) and all(
        command.status in ("no_runner", "timed_out") for command in suite
    )
    if is_blind or (brief.suite is False and not required):
        return "unproven", f"{lack}, and no suite runs that could show a new test."
    return "tested", f"{lack}, so only a test that the path writes can show a gain."
