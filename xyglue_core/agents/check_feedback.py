"""What a model is told of the checks before they decide anything."""

from collections.abc import Iterable, Mapping, Sequence

from xyglue_core.brief.model import Check, visible
from xyglue_core.models.provider import ToolSpec
from xyglue_core.project.outcomes.text import without_escapes
from xyglue_core.prompt_text import clip, fenced
from xyglue_core.proof.model import Proof
from xyglue_core.proof.outline import for_a_model, status_in_words
from xyglue_core.proof.outlook import suite_before
from xyglue_core.proof.running import CheckRun
from xyglue_core.proof.wording import some

RUN_CHECKS = ToolSpec(
    "run_checks",
    "Judge your work as it stands, as it will be judged after the last step: the checks and the "
    "project's tests run on a fresh copy that has only your diff. Gives the grade, and the output "
    "of whatever fails. It leaves nothing behind.",
    {"type": "object", "properties": {}},
)
_NO_REGRESSION_TEST = (
    "No test in the project's own suite fails without this work, and the checks do not stay in the "
    "project. If the work changes behaviour, add such a test, in the style of the others."
)
_MOST_REPORT_CHARACTERS = 12_000
_MOST_BASELINE_CHARACTERS = 1_500


def trial_report(checks: Sequence[Check], proof: Proof, *, has_suite: bool) -> str:
    if proof.protected:
        return breach_warning(proof.reasons)
    later = (
        f"{check.name}: not run, since it uses the network"
        for check in visible(checks)
        if check.network
    )
    parts = [clip(for_a_model(proof), _MOST_REPORT_CHARACTERS), *later]
    if has_suite and proof.grade != "broken" and not (proof.tests.added or proof.tests.fixed):
        parts.append(_NO_REGRESSION_TEST)
    return "\n\n".join(parts)


def baseline_report(runs: Iterable[CheckRun]) -> str:
    reports = (f"{run.name}: {status_in_words(run.status)}\n{_failure(run)}" for run in runs)
    return "\n\n".join(map(str.rstrip, reports))


def suite_report(suite: Sequence[Check], runs: Mapping[str, CheckRun]) -> str:
    reports = []
    for command in suite:
        run = runs.get(command.name)
        seen = suite_before(command, run).describe() if run else "not run"
        failing = f"\nFailing: {some(run.failing, 10)}" if run and run.failing else ""
        reports.append(f"`{command.run}`: {seen}{failing}\n{_failure(run) if run else ''}".rstrip())
    return "\n\n".join(reports)


def _failure(run: CheckRun) -> str:
    output = "" if run.status == "passed" else without_escapes(run.output)
    return fenced(clip(output, _MOST_BASELINE_CHARACTERS))


def breach_warning(breaches: Sequence[str]) -> str:
    return (
        f"Warning about your work: {' '.join(breaches)} The plan fails unless you put that back "
        "exactly as it was."
    )
