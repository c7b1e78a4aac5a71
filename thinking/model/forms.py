"""What the model fills in. The descriptions are part of its prompt.

Services enforce only plain schemas: every field is required, and there are no unions, bounds or
free-form mappings. What a schema cannot say is checked when the form is read.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from xyglue_core.brief.model import Level, PathId
from xyglue_core.environment.levels import requested_network
from xyglue_core.hand_written import AnyCase


def plain(name: str) -> str:
    """A constraint's name, as it compares when a model repeats it."""
    return " ".join(name.lower().strip(' ."').split())


def _as_list(written: object) -> list[str]:
    network = requested_network(written)
    if isinstance(network, list):
        return network
    return ["packages"] if network else []


Reached = Annotated[list[str], BeforeValidator(_as_list)]


class Form(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={"additionalProperties": False},
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )


class SurveyForm(Form):
    findings: list[str]
    """Facts from the folder that bear on the goal, each with its file and exact names."""
    cause: str
    """For a bug that you have traced, where it is and why it goes wrong. Otherwise empty."""
    files: list[str]
    """The code and tests that the work needs, as `path:first-last`, or `path` for a short file."""
    commands: list[str]
    """Of the commands that you ran, exactly as you ran them, those worth running again."""
    only_way: str
    """For a small goal with one honest approach, the instruction to do it. Otherwise empty."""
    why_no_other: str
    """With `only_way`, one sentence on why no other approach is worth offering."""
    domain: str
    """The kind of job, in one to three lower-case words."""
    summary: str
    """Two or three sentences: what the job is here, and how it is usually done."""
    tools: list[str]
    """The libraries and programs usually used."""
    sequence: list[str]
    """The usual steps, in order."""
    assumptions: list[str]
    """What the usual way takes for granted."""
    ideas: list[str]
    """Ideas from other fields, each with how it would apply here."""
    playbook_fits: bool
    """True only if a ready-made playbook was shown, and it meets the whole goal."""


class ConstraintForm(Form):
    name: str
    """A short statement, unique in the list."""
    kind: Annotated[Literal["physics", "habit"], AnyCase]
    reason: str
    """One sentence: what makes it fixed, or why it is mere convention."""
    alternatives: list[str]
    """For a habit, other ways, from the nearest to the boldest. Empty for physics."""


class FileForm(Form):
    path: str
    """Relative to $XYGLUE_CHECKS."""
    content: str


class CheckForm(Form):
    name: str
    """What is true when it passes, such as "export writes valid CSV"."""
    files: list[FileForm]
    run: str
    """A shell command, run in the project's root, that exits 0 only on success."""
    fails_with: str
    """A short piece of what it prints on the untouched code, which shows that it fails for the
    reason that the goal describes."""
    physics: str
    """The name of the physics that it tests, exactly as you gave it."""
    held_out: bool
    """True if no path may see it."""
    required: bool
    """False for a check that only adds to the quality score."""
    network: Reached
    """Usually empty: servers that it starts itself need none. "packages" to install, and any
    other host or host:port that it must reach."""


class OutdatedTestForm(Form):
    path: str
    """One existing file, relative to the project's root."""
    asserts: str
    """What it asserts now that the goal contradicts."""


class AnalysisForm(Form):
    kind: Annotated[Literal["bug", "feature", "refactor", "other"], AnyCase]
    constraints: list[ConstraintForm]
    not_demanded: list[str]
    """Of what the goal seems to demand, the lines that it does not, as given. Usually empty."""
    checks: list[CheckForm]
    why_no_check: str
    """If you wrote no required check, why. Otherwise empty."""
    tried: list[str]
    """If you could not reproduce a reported bug, each thing that you tried and what it showed."""
    question: str
    """If you could not reproduce it, what you need the user to tell you. Otherwise empty."""
    protect: list[str]
    """Gitignore patterns for more existing files that no solution may change."""
    outdated_tests: list[OutdatedTestForm]
    """Protected tests that every right solution has to edit. Nearly always empty."""


class ParameterForm(Form):
    parameter: str
    value: str
    """Text as it is. For a parameter of any other type, its JSON."""


class StepForm(Form):
    id: str
    """A short lower-case name, unique in the path."""
    label: str
    """A few words for the person who approves it."""
    tool: str
    params: list[ParameterForm]
    needs: list[str]
    """Ids of the steps that must come first. Empty means the step before it."""
    network: Reached
    """Empty for none. "packages" to install, and any other host or host:port that its commands
    must reach."""


class BreakForm(Form):
    habit: str
    """A habit's name, exactly as given."""
    instead: str
    """What this path does in its place."""


class PathForm(Form):
    id: PathId
    label: str
    """The approach in a few words."""
    breaks: list[BreakForm]
    summary: str
    """Two or three sentences: what it produces, what that gains and what it costs."""
    steps: list[StepForm]
    risk: Level
    confidence: float
    """From 0 to 1: how likely it is to pass every check."""


class DesignForm(Form):
    paths: list[PathForm]
    """A, B and C, unless you may offer fewer. C is always among them."""
    why_fewer: str
    """If there are fewer than three, why. Otherwise empty."""
    recommended_path: PathId
    recommendation: str
    """One or two sentences on why that one serves this user best."""
