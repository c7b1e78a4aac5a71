"""What the model fills in. The descriptions are part of its prompt.

Services enforce only plain schemas: every field is required, and there are no unions, bounds or
free-form mappings. What a schema cannot say is checked when the form is read.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from xyglue_core.brief.model import AnyCase, Level, PathId
from xyglue_core.environment.levels import requested_network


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
    constraints: list[ConstraintForm]
    not_demanded: list[str]
    """Of what the goal seems to demand, the lines that it does not, as given. Usually empty."""
    checks: list[CheckForm]
    why_no_check: str
    """If you wrote no required check, why. Otherwise empty."""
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
    """Exactly three: A, B and C."""
    recommended_path: PathId
    recommendation: str
    """One or two sentences on why that one serves this user best."""
