"""A pattern as a value: which failures it is for, and its fix. Seeds and imports share it."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from healing.detector.diagnosis import Category
from healing.expressions import captures, compiled
from healing.failure import NEVER_RETRIED, Failure
from healing.fixes.base import Slots
from healing.fixes.kinds import Fix, as_word
from xyglue_core.errors import did_you_mean
from xyglue_core.hand_written import AnyCase, HandWritten

Key = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]*$", max_length=80), AnyCase]
Status = Literal["active", "pending", "disabled"]
Origin = Literal["seeded", "learned", "custom"]

# The fields that say what a pattern is, as opposed to how it has fared.
DEFINITION = ("name", "category", "match", "fix")


class PatternSpec(HandWritten):
    key: Key
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    # Either may be empty, which matches every failure.
    category: Annotated[str, BeforeValidator(as_word)] = ""
    match: Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)] = ""
    fix: Fix
    # Set where the fix belongs to one project's code.
    project: str = ""

    @field_validator("category")
    @classmethod
    def _can_be_healed(cls, category: str) -> str:
        names = [known.value for known in Category]
        if category and category not in names:
            raise ValueError(f"'{category:.60}' is not a category.{did_you_mean(category, names)}")
        if category in NEVER_RETRIED:
            raise ValueError(f"{category} failures are never retried, so no pattern is for them")
        return category

    @field_validator("match")
    @classmethod
    def _compiles(cls, match: str) -> str:
        compiled(match)
        return match

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if missing := sorted(self.fix.slots_needed() - compiled(self.match).groupindex.keys()):
            raise ValueError(f"the fix needs the group (?P<{missing[0]}>…) in `match`")
        if (
            not self.category
            and self.fix.kind != "fallback"
            and captures(self.match, "") is not None
        ):
            raise ValueError("give a category or a narrower `match`, or it fits every failure")
        return self

    def slots_for(self, failure: Failure) -> Slots | None:
        """What the expression captured, or None if the pattern is not for this failure."""
        if failure.category in NEVER_RETRIED or self.category not in ("", failure.category):
            return None
        return captures(self.match, failure.text)

    def definition(self) -> dict[str, Any]:
        fix = {"kind": self.fix.kind} | self.fix.model_dump(mode="json", exclude_defaults=True)
        return {"name": self.name, "category": self.category, "match": self.match, "fix": fix}


class ExportedPattern(PatternSpec):
    """A pattern with its status and confidence. This is a row of an export."""

    status: Annotated[Status, AnyCase] = "active"
    origin: Annotated[Origin, AnyCase] = "custom"
    confidence: Annotated[float, Field(ge=0, le=1)] = 0.5
