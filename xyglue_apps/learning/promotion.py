"""The rules by which a template is promoted and demoted. Values in, values out."""

from dataclasses import dataclass, replace
from enum import StrEnum

from xyglue_core.errors import StateError

QUALITY_BAR = 0.95
FEWEST_RUNS = 2
# A weighted share that is exactly 0.95 on paper can fall a hair short in floating point.
_ROUNDING = 1e-9


class TemplateStatus(StrEnum):
    CANDIDATE = "candidate"
    NEEDS_REVIEW = "needs_review"
    PROMOTED = "promoted"
    REJECTED = "rejected"
    RETIRED = "retired"

    @property
    def label(self) -> str:
        return "Proven" if self is TemplateStatus.PROMOTED else self.replace("_", " ").capitalize()


SET_ASIDE = (TemplateStatus.REJECTED, TemplateStatus.RETIRED)


class PathOutcome(StrEnum):
    """What one run's try of a path showed."""

    PROVEN = "proven"
    FAILED = "failed"
    LOW_SCORE = "low_score"
    UNVERIFIED = "unverified"
    CANCELLED = "cancelled"
    OUTAGE = "outage"


SETBACKS = (PathOutcome.FAILED, PathOutcome.LOW_SCORE)


def outcome_of_success(verified: bool, quality: float | None) -> PathOutcome:
    if quality is not None and quality < QUALITY_BAR - _ROUNDING:
        return PathOutcome.LOW_SCORE
    return PathOutcome.PROVEN if verified and quality is not None else PathOutcome.UNVERIFIED


@dataclass(frozen=True)
class PromotionState:
    status: TemplateStatus = TemplateStatus.CANDIDATE
    streak: int = 0
    needed: int = 3
    # Some run of the streak was verified by model-written checks alone.
    model_checked: bool = False
    # Who promoted it, if a person did.
    promoted_by: str = ""

    def after_run(
        self, outcome: PathOutcome, *, needed: int, supervised: bool, model_checked: bool
    ) -> "PromotionState":
        if outcome in SETBACKS:
            return self.reset()
        if outcome != PathOutcome.PROVEN or self.status in SET_ASIDE:
            return self
        streak = self.streak + 1
        if self.status == TemplateStatus.PROMOTED:
            return replace(self, streak=streak)
        needed, model_checked = max(needed, FEWEST_RUNS), model_checked or self.model_checked
        status = (
            TemplateStatus.NEEDS_REVIEW if supervised or model_checked else TemplateStatus.PROMOTED
        )
        return PromotionState(
            status if streak >= needed else TemplateStatus.CANDIDATE, streak, needed, model_checked
        )

    def reset(self) -> "PromotionState":
        status = self.status if self.status in SET_ASIDE else TemplateStatus.CANDIDATE
        return PromotionState(status, needed=self.needed)

    @property
    def can_be_promoted(self) -> bool:
        """An automatic promotion can still be signed by a person, which preapproves its calls."""
        proven = self.status in (TemplateStatus.NEEDS_REVIEW, TemplateStatus.PROMOTED)
        return proven and self.streak >= self.needed and not self.promoted_by

    def promoted(self, by: str) -> "PromotionState":
        if self.promoted_by:
            raise StateError(f"It was already promoted, by {self.promoted_by}.")
        if not self.can_be_promoted:
            raise StateError(
                f"It is not proven: it has {self.streak} of the {self.needed} verified runs in a "
                "row that promotion takes."
            )
        return replace(self, status=TemplateStatus.PROMOTED, promoted_by=by)

    def set_aside(self, status: TemplateStatus) -> "PromotionState":
        if self.status in SET_ASIDE:
            raise StateError(f"It is already {self.status}.")
        return replace(self, status=status, promoted_by="")

    def reinstated(self) -> "PromotionState":
        if self.status not in SET_ASIDE:
            raise StateError("It is neither rejected nor retired.")
        # Whoever set it aside doubted it, so it is not promoted again at once.
        is_proven = self.streak >= self.needed
        return replace(
            self, status=TemplateStatus.NEEDS_REVIEW if is_proven else TemplateStatus.CANDIDATE
        )
