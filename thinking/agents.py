"""What the three agents are asked, what each answers, and how the answers become a Brief."""

import pathlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from pydantic import BaseModel, ConfigDict, JsonValue

from thinking.language.technologies import Demand
from thinking.recalling import Recalled
from thinking.warnings import warnings
from xyglue_core.brief.model import (
    Author,
    Benchmark,
    Brief,
    Check,
    Constraint,
    Findings,
    Level,
    NotReproduced,
    Path,
    PathId,
    RecalledMemory,
    Role,
    Suite,
)
from xyglue_core.guidance.roles import ProjectRole
from xyglue_core.project.facts import Project
from xyglue_core.quotations import own_words
from xyglue_core.tools.base import Tool
from xyglue_core.trust.record import Trust

DECLINED = "declined this goal because"


@dataclass(frozen=True)
class Request:
    """Everything an agent may know. `folder` itself is only read."""

    goal: str
    folder: pathlib.Path
    divergence: Level = "medium"
    names: Mapping[Role, str] = field(default_factory=dict)
    checks: Sequence[Check] = ()
    protect: Sequence[str] = ()
    suite: Suite | None = None
    # What runs the tests, where more is known of that than the folder shows.
    suite_found: Sequence[str] = ()
    tools: Mapping[str, Tool] = field(default_factory=dict)
    requested_tools: Sequence[str] = ()
    has_model: bool = False
    playbook_folders: Sequence[pathlib.Path] = ()
    # Of the user's own folder, which `folder` may be a copy of.
    trust: Trust | None = None
    # The accepted entries of this run, this agent and this profile, the narrowest first.
    memory: Sequence[RecalledMemory] = ()
    roles: Mapping[Role, ProjectRole] = field(default_factory=dict)
    # For a follow-up: the goal, report and diff of the run that it starts from.
    earlier: str = ""
    # The user will compare paths, has named one, or has marked a habit to break.
    needs_every_path: bool = False
    # The checks are for a change that someone has already made, and that no agent is shown.
    is_blind: bool = False

    @property
    def may_have_fewer_paths(self) -> bool:
        return self.divergence != "high" and not self.needs_every_path

    @property
    def own_words(self) -> str:
        """The goal less what it quotes from an issue. Rules take their orders from this alone."""
        return own_words(self.goal)

    def author(self, role: Role, form: Literal["rules", "model"], note: str = "") -> Author:
        name = self.names.get(role, "").strip() or role.capitalize()
        return Author(role=role, name=name, form=form, note=note)


class Answer(BaseModel):
    """An agent's result. It survives JSON, so the next agent may run in another process."""

    model_config = ConfigDict(frozen=True)

    # Its author. Stored events hold it under this name.
    voice: Author
    notes: list[str] = []


class PlaybookMatch(BaseModel):
    """The playbook that took the goal, and what it read from it."""

    name: str
    slots: dict[str, JsonValue] = {}
    # The goal as it was read, if that differs: slips are corrected, and lists of names replaced.
    reading: str | None = None
    slips: dict[str, str] = {}


class OnlyWay(BaseModel):
    """The one honest approach to a small goal, and why there is no other."""

    instruction: str
    reason: str


class Survey(Answer):
    domain: str = "general"
    benchmark: Benchmark = Benchmark()
    project: Project = Project()
    demands: list[Demand] = []
    # Those that bear the names of things in the goal.
    files: list[str] = []
    playbook: PlaybookMatch | None = None
    recalled: list[Recalled] = []
    findings: Findings = Findings()
    only_way: OnlyWay | None = None

    @property
    def decided(self) -> list[Demand]:
        """The goal's demands and the remembered ones. Memory never replaces a project's stack."""
        remembered = (demand for each in self.recalled for demand in each.demands)
        is_new = not self.project.stacks
        return [*self.demands, *(d for d in remembered if is_new or not d.wanted)]


class Analysis(Answer):
    constraints: list[Constraint] = []
    checks: list[Check] = []
    protect: list[str] = []
    suite: Suite | None = None
    not_reproduced: NotReproduced | None = None


class Design(Answer):
    paths: list[Path]
    recommended_path: PathId
    recommendation: str = ""
    # The playbook that the paths came from, if they did.
    playbook: str | None = None


class Scout(Protocol):
    async def survey(self, request: Request) -> Survey: ...


class Physicist(Protocol):
    async def analyse(self, request: Request, survey: Survey) -> Analysis: ...


class Architect(Protocol):
    async def design(self, request: Request, survey: Survey, analysis: Analysis) -> Design: ...


@dataclass(frozen=True)
class Thinkers:
    scout: Scout
    physicist: Physicist
    architect: Architect


def assemble(request: Request, survey: Survey, analysis: Analysis, design: Design) -> Brief:
    """The Brief, with the user's own checks and protected files, and what to know beforehand."""
    checks = merge_checks(request.checks, analysis.checks)
    notes = [*survey.notes, *analysis.notes, *design.notes]
    suite = suite_for(request, analysis.suite, survey.project)
    notes += warnings([] if request.has_model else design.paths, checks, suite)
    return Brief(
        goal=request.goal,
        domain=survey.domain,
        playbook=design.playbook,
        voices=[survey.voice, analysis.voice, design.voice],
        recalled=[each.entry for each in survey.recalled],
        findings=survey.findings,
        not_reproduced=analysis.not_reproduced,
        benchmark=survey.benchmark,
        constraints=analysis.constraints,
        recommended_path=design.recommended_path,
        recommendation=design.recommendation,
        notes=list(dict.fromkeys(notes)),
        # The last matching line wins in gitignore syntax, so the user's come last.
        protect=[*(p for p in analysis.protect if p not in request.protect), *request.protect],
        suite=suite,
        checks=checks,
        paths=design.paths,
    )


def merge_checks(users: Sequence[Check], found: Sequence[Check]) -> list[Check]:
    required = {check.run.strip() for check in users if check.required}
    new = [check for check in found if check.files or check.run.strip() not in required]
    named: dict[str, Check] = {}
    for check in [*users, *new]:
        name, number = check.name, 1
        while name in named:
            number += 1
            name = f"{check.name} ({number})"
        named[name] = check.model_copy(update={"name": name})
    return list(named.values())


def suite_for(request: Request, planned: Suite | None, project: Project) -> Suite | None:
    """The user's choice, or else the plan's, or else the commands that the project has."""
    found = list(request.suite_found) or [stack.test_command or "" for stack in project.tested]
    choices = (request.suite, planned, found[0] if len(found) == 1 else found or None)
    return next((choice for choice in choices if choice is not None), None)
