"""What a model is told of the checks before they decide anything."""

from collections.abc import Iterable, Sequence

from xyglue_core.agent.calls import clip
from xyglue_core.agent.step import fenced
from xyglue_core.brief.model import Check, visible
from xyglue_core.models.provider import ToolSpec
from xyglue_core.proof.model import Proof
from xyglue_core.proof.outline import for_a_model, status_in_words
from xyglue_core.proof.running import CheckRun

RUN_CHECKS = ToolSpec(
    "run_checks",
    "Judge your work as it stands, as it will be judged after the last step: the checks and the "
    "project's tests run on a fresh copy that has only your diff. Gives the grade, and the output "
    "of whatever fails. It leaves nothing behind.",
    {"type": "object", "properties": {}},
)
_MOST_REPORT_CHARACTERS = 12_000
_MOST_BASELINE_CHARACTERS = 1_500


def trial_report(checks: Sequence[Check], proof: Proof) -> str:
    if proof.protected:
        return breach_warning(proof.reasons)
    later = (
        f"{check.name}: not run, since it uses the network"
        for check in visible(checks)
        if check.network
    )
    return "\n\n".join([clip(for_a_model(proof), _MOST_REPORT_CHARACTERS), *later])


def baseline_report(runs: Iterable[CheckRun]) -> str:
    reports = []
    for run in runs:
        output = (
            "" if run.status == "passed" else fenced(clip(run.output, _MOST_BASELINE_CHARACTERS))
        )
        reports.append(f"{run.name}: {status_in_words(run.status)}\n{output}".rstrip())
    return "\n\n".join(reports)


def breach_warning(breaches: Sequence[str]) -> str:
    return (
        f"Warning about your work: {' '.join(breaches)} The plan fails unless you put that back "
        "exactly as it was."
    )
