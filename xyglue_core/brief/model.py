"""The parts of a Brief. The same models are the file format and the `brief` of the run object."""

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    ValidationInfo,
    field_validator,
    model_validator,
)

from xyglue_core.brief.graph import layers_of
from xyglue_core.environment.levels import WrittenNetwork
from xyglue_core.errors import InputError
from xyglue_core.hand_written import AnyCase, HandWritten, Name, Names, Seconds, as_key, lower_case
from xyglue_core.limits import MAX_BRIEF_STEPS


def _upper(value: Any) -> Any:
    return value.strip().upper() if isinstance(value, str) else value


def is_built_in_tool(name: str) -> bool:
    return as_key(name) in (*BUILT_IN_TOOLS, AGENT_TOOL)


def as_tool_name(written: str) -> str:
    return as_key(written) if is_built_in_tool(written) else written


def _stay_in_their_folder(files: dict[str, str]) -> dict[str, str]:
    for name in files:
        path = PurePosixPath(name)
        if not path.parts or path.is_absolute() or ".." in path.parts or "\0" in name:
            raise ValueError(f"'{name}' should be a relative file name, without '..'")
    return files


def _suite_or_false(value: Any) -> Any:
    if value is True or (isinstance(value, str) and "\0" in value):
        raise ValueError("should be a shell command, or false")
    return False if lower_case(value) == "false" else value


OwnFiles = Annotated[dict[str, str], AfterValidator(_stay_in_their_folder)]
PathId = Annotated[Literal["A", "B", "C"], BeforeValidator(_upper)]
Source = Annotated[Literal["user", "project", "playbook", "model", "import"], AnyCase]
Level = Annotated[Literal["low", "medium", "high"], AnyCase]
Role = Literal["scout", "physicist", "architect"]
Seen = Literal["passed", "failed", "timed_out", "no_runner", "not_run"]

Suite = Annotated[Name | list[Name] | Literal[False], BeforeValidator(_suite_or_false)]

PATH_IDS: tuple[PathId, ...] = ("A", "B", "C")
SEEN_NOW: dict[Seen, str] = {
    "passed": "passes already",
    "failed": "fails now",
    "timed_out": "times out now",
    "no_runner": "cannot start now",
    "not_run": "not run until you approve",
}
AGENT_TOOL = "agent"
# In the order in which models are shown them. `Toolbox` finds the class of each.
BUILT_IN_TOOLS = (
    *("read_file", "list_dir", "write_file", "edit_file", "find_files", "grep"),
    *("shell_exec", "git_diff_branch", "http_request"),
)


class ToolUse(HandWritten):
    tool: Name
    params: dict[str, JsonValue] = {}

    @field_validator("tool")
    @classmethod
    def _built_in_names_forgive_case(cls, tool: str) -> str:
        return as_tool_name(tool)

    @field_validator("params")
    @classmethod
    def _so_do_their_params(cls, params: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if not is_built_in_tool(info.data.get("tool", "")):
            return params
        _refuse_repeats("parameter", map(as_key, params))
        return {as_key(name): value for name, value in params.items()}

    @property
    def is_for_an_agent(self) -> bool:
        """Whether it is an instruction, and not a call of a tool."""
        return self.tool == AGENT_TOOL

    @property
    def role(self) -> str:
        """The project's role that an `agent` step takes on, if any."""
        return str(self.params.get("role") or "") if self.is_for_an_agent else ""


class Fallback(ToolUse):
    """What to call instead when a step fails."""


class _Identified(HandWritten):
    id: Name
    label: str = ""


class Step(ToolUse, _Identified):
    """One call of one tool. With no `needs`, it follows the step before it."""

    needs: Names | None = None
    timeout: Seconds | None = None
    network: WrittenNetwork = False
    idempotent: bool | None = None
    fallback: Fallback | None = None
    files: OwnFiles = {}
    # What it prints is the run's output.
    answers: bool = False

    @model_validator(mode="after")
    def _can_reach_its_files(self) -> Self:
        if self.files and "shell_exec" not in (self.tool, self.fallback and self.fallback.tool):
            raise ValueError("only a shell_exec step can have `files`")
        return self

    @property
    def shown_params(self) -> dict[str, Any]:
        """All that decides what the call does, for whoever allows it."""
        return {**self.params, "files": self.files} if self.files else self.params


class Check(HandWritten):
    """A shell command that passes only when the goal is met, whichever way it was reached."""

    name: Name
    run: str
    required: bool = True
    weight: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1
    timeout: Seconds | None = None
    network: WrittenNetwork = False
    source: Source = "user"
    files: OwnFiles = {}
    # Set where getting the runner to start is itself the goal.
    proves_setup: bool = False
    # Set where it also passes for a path that had nothing to do, which is no proof of anything.
    needs_change: bool = False
    # No model that works on a path is shown its name, its text or its output.
    held_out: bool = False
    # What it tests, without its inputs: all that a path is told when it fails a held-out check.
    physics: str = ""

    @property
    def as_params(self) -> dict[str, Any]:
        """Of the `shell_exec` call as which it is put to the policy."""
        return {"command": self.run} | ({"files": self.files} if self.files else {})

    @field_validator("run")
    @classmethod
    def _has_a_command(cls, run: str) -> str:
        if not run.strip() or "\0" in run:
            raise ValueError("should be a shell command")
        return run


def visible(checks: Iterable[Check]) -> list[Check]:
    return [check for check in checks if not check.held_out]


class PastRecord(HandWritten):
    """How a path went on earlier runs of this goal, or else of its domain."""

    won: int
    tried: int
    among: Literal["goal", "domain"]
    # The path's confidence before this record moved it.
    prior: Annotated[float, Field(ge=0, le=1)]

    def describe(self, letter: str) -> str:
        where = "on goals like this one" if self.among == "goal" else "in this domain"
        return f"{letter} won {self.won} of {self.tried} {where}"


class Path(HandWritten):
    """One way to reach the goal."""

    id: PathId
    label: str = ""
    summary: str = ""
    risk: Level | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    past: PastRecord | None = None
    breaks: Names = []
    source: Source = "user"
    steps: list[Step]

    @model_validator(mode="after")
    def _is_a_graph(self) -> Self:
        if not self.steps:
            raise ValueError(f"path {self.id} has no steps")
        _refuse_repeats("step id", (step.id for step in self.steps))
        self.layers()
        return self

    def layers(self) -> list[list[Step]]:
        """The steps in running order; those of one layer do not need each other."""
        if all(step.needs is None for step in self.steps):
            return [[step] for step in self.steps]
        needs: dict[str, list[str]] = {}
        previous: list[str] = []
        for step in self.steps:
            needs[step.id] = previous if step.needs is None else step.needs
            previous = [step.id]
        steps = {step.id: step for step in self.steps}
        return [[steps[name] for name in layer] for layer in layers_of(needs)]

    def without_its_record(self) -> Self:
        """For a path that is edited or run elsewhere, of which that record tells nothing."""
        if self.past is None:
            return self
        return self.model_copy(update={"past": None, "confidence": self.past.prior})

    @property
    def needs_model(self) -> bool:
        return any(step.is_for_an_agent for step in self.steps)


class Constraint(HandWritten):
    """An element of the job: physics cannot change, a habit is mere convention."""

    name: Name
    kind: Annotated[Literal["physics", "habit"], AnyCase]
    reason: str = ""
    alternatives: Names = []


class Benchmark(HandWritten):
    """How the job is usually done, and ideas from other fields that could apply."""

    summary: str = ""
    tools: Names = []
    sequence: Names = []
    assumptions: Names = []
    ideas: Names = []


class Author(HandWritten):
    """Which form of an agent spoke, and why if it fell back to the rules."""

    role: Annotated[Role, AnyCase]
    name: Name
    form: Annotated[Literal["rules", "model"], AnyCase]
    note: str = ""


class RecalledMemory(HandWritten):
    """An entry of memory, as the Scout recalled it."""

    id: int
    scope: Name
    text: Name

    @property
    def origin(self) -> str:
        return f"Recalled from this {self.scope}'s memory (entry {self.id})."


class TemplateUse(HandWritten):
    """The template that supplied a Brief. A run of a Brief file drops this: it is not its own."""

    id: int
    path: PathId
    promoted: bool = False
    # A person promoted it, and so stands behind its path and checks.
    vouched: bool = False
    streak: int = 0
    needed: int = 3
    # Each word of the template's goal that this goal replaced, and with what.
    filled: dict[str, str] = {}

    def describe(self) -> str:
        status = f"a candidate, with {self.streak} of {self.needed} verified runs"
        if self.promoted:
            status = f"proven by {self.streak} verified runs in a row"
        swaps = "".join(f" '{new}' stands in for '{old}'." for old, new in self.filled.items())
        return f"Path {self.path} and the checks come from template {self.id}, {status}.{swaps}"


class Findings(HandWritten):
    """What the Scout learned of the project. A path's agent starts with it."""

    cause: str = ""
    # Each is `path` or `path:first-last`.
    files: Names = []
    facts: Names = []
    # Those that it ran.
    commands: Names = []


class NotReproduced(HandWritten):
    """A reported bug that the Physicist could not make happen."""

    tried: Names = []
    question: str


class CheckBefore(HandWritten):
    name: Name
    status: Seen = "not_run"
    output: str = ""

    def describe(self) -> str:
        return SEEN_NOW[self.status]


class SuiteBefore(HandWritten):
    command: str
    status: Seen = "not_run"
    passing: int = 0
    failing: int = 0
    skipped: int = 0
    # Set where not one of its tests could be loaded.
    load_error: str = ""

    def describe(self) -> str:
        if self.load_error:
            return f"cannot load: {self.load_error}"
        counts = {"passing": self.passing, "failing": self.failing, "skipped": self.skipped}
        listed = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
        return listed if listed and self.status != "timed_out" else SEEN_NOW[self.status]


class Baseline(HandWritten):
    """What the checks, in their order, and the suite showed on the untouched code."""

    checks: list[CheckBefore] = []
    suite: list[SuiteBefore] = []
    best_grade: Literal["verified", "tested", "unproven"]
    reason: str
    # Some tests cannot run until the user hands settings over, or declines to.
    lacks_settings: bool = False


class Brief(HandWritten):
    """What a person reads before approving, and exactly what runs afterwards."""

    version: int = 1
    revision: int = 1
    goal: str = ""
    domain: str = "general"
    playbook: str | None = None
    template: TemplateUse | None = None
    # Brief files and the API hold the authors under this name.
    voices: list[Author] = []
    recalled: list[RecalledMemory] = []
    findings: Findings = Findings()
    not_reproduced: NotReproduced | None = None
    benchmark: Benchmark = Benchmark()
    constraints: list[Constraint] = []
    recommended_path: PathId | None = None
    recommendation: str = ""
    notes: Names = []
    left_out: Names = []
    protect: Names = []
    # The commands that run the project's tests. Unset, they are found in the project.
    suite: Suite | None = None
    checks: list[Check] = []
    paths: list[Path] = []
    # Of this run's folder. It is in no export, and a run of a Brief file takes its own.
    baseline: Baseline | None = None

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != 1:
            raise ValueError(f"this XYGLUE reads version 1, not {version}")
        return version

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        _refuse_repeats("path id", (path.id for path in self.paths))
        _refuse_repeats("check name", (check.name for check in self.checks))
        if (steps := sum(len(path.steps) for path in self.paths)) > MAX_BRIEF_STEPS:
            raise ValueError(f"there are {steps:,} steps; the limit is {MAX_BRIEF_STEPS:,}")
        if self.recommended_path not in (None, *(path.id for path in self.paths)):
            raise ValueError(f"recommended_path is {self.recommended_path}, which is not a path")
        return self

    @property
    def suite_commands(self) -> list[str]:
        return [self.suite] if isinstance(self.suite, str) else self.suite or []

    def path(self, letter: str) -> Path:
        for path in self.paths:
            if path.id == letter.strip().upper():
                return path
        letters = ", ".join(sorted(path.id for path in self.paths))
        raise InputError(f"There is no path {letter!r:.40}. This Brief has: {letters}.")

    def order_from(self, first: str) -> list[str]:
        """The letters in the order tried. A template's path falls through to all the others."""
        letters = sorted(path.id for path in self.paths)
        if self.template and self.template.path == first:
            return [first, *(letter for letter in letters if letter != first)]
        return [letter for letter in letters if letter >= first]

    def format(self) -> str:
        """A line for each path."""
        used = [self.template.describe()] if self.template else []
        return "\n".join([*used, *(self._path_line(path) for path in self.paths)])

    def _path_line(self, path: Path) -> str:
        facts = [f"{len(path.steps)} step{'s' if len(path.steps) != 1 else ''}"]
        if path.risk:
            facts.append(f"{path.risk} risk")
        if path.past:
            facts.append(path.past.describe(path.id))
        if path.id == self.recommended_path:
            facts.append("recommended")
        return f"  {path.id}  {path.label or f'Path {path.id}'} ({', '.join(facts)})"


def _refuse_repeats(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"the {what} '{name}' is used {count} times")
