"""What the run object says of an attempt's checks. It sums a proof up, for lists and learning."""

from collections.abc import Sequence

from pydantic import BaseModel

from xyglue_core.brief.model import Check, Source
from xyglue_core.proof.model import Proof


class CheckOutcome(BaseModel):
    name: str
    baseline: str | None
    passed: bool
    required: bool
    source: Source


class Verdict(BaseModel):
    passed: bool
    quality: float | None = None
    verified_by: list[str] = []
    unverified_because: str | None = None
    checks: list[CheckOutcome] = []


def verdict_of(proof: Proof, checks: Sequence[Check]) -> Verdict:
    outcomes = [
        CheckOutcome(
            name=check.name,
            baseline=None if proven.before == "not_run" else proven.before,
            passed=proven.after == "passed",
            required=check.required,
            source=check.source,
        )
        for check, proven in zip(checks, proof.checks, strict=True)
    ]
    is_unverified = proof.grade in ("tested", "unproven")
    return Verdict(
        passed=proof.grade != "broken",
        quality=_quality(checks, outcomes),
        verified_by=proof.verified_by,
        unverified_because=" ".join(proof.reasons) if is_unverified else None,
        checks=outcomes,
    )


def _quality(checks: Sequence[Check], outcomes: Sequence[CheckOutcome]) -> float | None:
    if not checks:
        return None
    heaviest = max(check.weight for check in checks)
    weights = [check.weight / heaviest for check in checks]
    earned = sum(w for w, outcome in zip(weights, outcomes, strict=True) if outcome.passed)
    return round(earned / sum(weights), 12)
