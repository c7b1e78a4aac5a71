"""The playbook file format, which docs/playbooks.md teaches."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from thinking.language.technologies import technology_names
from xyglue_core.brief.model import Benchmark, Fallback
from xyglue_core.errors import did_you_mean
from xyglue_core.hand_written import AnyCase, HandWritten, Name, Names

# Any of these may be a template, so their types are tested once they are rendered.
Templated = JsonValue


class Slot(HandWritten):
    """Something that is read from the goal."""

    kind: Annotated[
        Literal["word", "version", "file", "paths", "packages", "phrase", "entities"], AnyCase
    ]
    after: Names = []
    one_of: Names = []
    # What takes the value's place in the goal. Without it, the value goes with its lead.
    reads_as: str = ""
    required: bool = True

    @model_validator(mode="after")
    def _can_be_found(self) -> Self:
        if self.kind == "word" and not self.after:
            raise ValueError("a word slot needs `after`: the phrases that the word follows")
        if self.kind == "phrase" and not self.one_of:
            raise ValueError("a phrase slot needs `one_of`: the phrases to look for")
        return self


class GoalSpec(HandWritten):
    """Which goals a playbook takes. Every word of one must be accounted for here."""

    needs: Annotated[list[Annotated[Names, Field(min_length=1)]], Field(min_length=1)]
    allows: Names = []
    allows_after: Names = []
    slots: dict[str, Slot] = {}
    can_use: Names = []
    can_avoid: Names = []
    # Shown when a goal is declined for its wording.
    example: str = ""

    @field_validator("can_use", "can_avoid")
    @classmethod
    def _are_known(cls, names: list[str]) -> list[str]:
        known = {name.lower(): name for name in technology_names()}
        for name in names:
            if name.lower() not in known:
                hint = did_you_mean(name, list(known))
                raise ValueError(f"'{name}' is not a known technology.{hint}")
        return [known[name.lower()] for name in names]


class ListEntry(HandWritten):
    """An item of a list, which can be conditional, repeated, and have variables of its own."""

    when: str | bool = True
    each: str | None = None
    let: dict[str, Templated] = {}


class Refusal(ListEntry):
    because: Name


class Recommendation(ListEntry):
    path: Name
    because: Name


class ConstraintEntry(ListEntry):
    name: Name
    kind: Name
    reason: Templated = None
    alternatives: Templated = None


class CheckEntry(ListEntry):
    name: Name
    run: Name
    required: Templated = None
    weight: Templated = None
    timeout: Templated = None
    network: Templated = None
    proves_setup: Templated = None
    needs_change: Templated = None
    files: dict[str, str] | str = {}


class StepEntry(ListEntry):
    id: Name
    label: Templated = None
    tool: Name
    params: dict[str, Templated] = {}
    needs: Templated = None
    timeout: Templated = None
    network: Templated = None
    idempotent: Templated = None
    fallback: Fallback | None = None
    files: dict[str, str] | str = {}
    answers: Templated = None


class PathEntry(ListEntry):
    id: Name
    label: Templated = None
    summary: Templated = None
    risk: Templated = None
    breaks: Templated = None
    steps: Annotated[list[StepEntry], Field(min_length=1)]


class PlaybookFile(HandWritten):
    version: Literal[1] = 1
    name: Name
    domain: Name | None = None
    goal: GoalSpec
    let: dict[str, Templated] = {}
    decline: list[Refusal] = []
    notes: Names = []
    benchmark: Benchmark | None = None
    constraints: list[ConstraintEntry] = []
    project_tests: bool = True
    protect: Names = []
    checks: list[CheckEntry] = []
    paths: Annotated[list[PathEntry], Field(min_length=1)]
    recommend: list[Recommendation] = []
