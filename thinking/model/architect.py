"""The model-driven Architect: paths that face the same checks."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from thinking.agents import Analysis, Architect, Design, OnlyWay, Request, Survey
from thinking.model.calling import ModelCaller
from thinking.model.context import constraint_sections, folder_section, survey_sections
from thinking.model.forms import DesignForm, PathForm, StepForm, plain
from thinking.model.scout import PLAYBOOK_FITS
from thinking.model.similarity import sameness
from xyglue_core.agents.step import describe_checks
from xyglue_core.brief.model import AGENT_TOOL, PATH_IDS, Brief, Path, Step
from xyglue_core.errors import describe_invalid, did_you_mean
from xyglue_core.project.folder import Folder
from xyglue_core.prompt_text import bullets
from xyglue_core.tools.base import Tool
from xyglue_core.tools.in_briefs import check_tools
from xyglue_core.tools.toolbox import Toolbox

_AGENT = (
    f"{AGENT_TOOL}: Hand an instruction to a coding agent, which uses the tools below until it is "
    "done. Parameters: instruction"
)
_THREE = "Exactly three."
_THREE_OR_FEWER = (
    "Three, unless the goal is so small that it does not have three honest approaches."
)
_FOR_THREE = "High divergence always gives three."


class ModelArchitect:
    def __init__(self, model: ModelCaller, rules: Architect) -> None:
        self._model = model
        self._rules = rules

    async def design(self, request: Request, survey: Survey, analysis: Analysis) -> Design:
        by_rules = await self._rules.design(request, survey, analysis)
        if survey.playbook:
            return self._model.by_rules(by_rules, PLAYBOOK_FITS.format(name=survey.playbook.name))
        if survey.only_way and not request.requested_tools:
            return self._only(request, survey.only_way)
        toolbox = Toolbox()
        for tool in request.tools.values():
            if tool.name not in toolbox:
                toolbox.register(tool)
        tools = (_described(tool, in_full=not toolbox.is_built_in(tool.name)) for tool in toolbox)
        context = [
            folder_section(Folder(request.folder), survey),
            *survey_sections(survey),
            *constraint_sections(analysis.constraints),
            ("The checks", describe_checks([*request.checks, *analysis.checks])),
            ("Protected files", bullets([*analysis.protect, *request.protect])),
            ("The tools that a step can call", bullets([_AGENT, *tools])),
            ("Tools that the user wants used", bullets(request.requested_tools)),
            ("Divergence", request.divergence),
            ("How many paths", _THREE_OR_FEWER if request.may_have_fewer_paths else _THREE),
        ]

        async def read(form: DesignForm, is_last_try: bool) -> Design:
            return _read(request, analysis, toolbox, form)

        return await self._model.ask("architect", request, context, DesignForm, read, by_rules)

    def _only(self, request: Request, way: OnlyWay) -> Design:
        """There is nothing to design, so no call is spent on it."""
        step = Step(
            id="work",
            label="Make the change",
            tool=AGENT_TOOL,
            params={"instruction": way.instruction},
        )
        path = Path(id="C", label="The direct change", risk="low", source="model", steps=[step])
        self._model.run_context.on_text("architect", f"One path is enough. {way.reason}\n")
        return Design(
            voice=request.author("architect", "rules", "The path is the one that the Scout found."),
            paths=[path],
            recommended_path="C",
            recommendation=f"It is the only one offered. {way.reason} {_FOR_THREE}",
        )


def _described(tool: Tool, *, in_full: bool) -> str:
    """The built-in file tools explain themselves, and a step seldom calls one directly."""
    if in_full:
        return f"{tool.name}: {tool.description} Parameters: {json.dumps(tool.parameters)}"
    required = tool.parameters["required"]
    names = (
        name if name in required else f"{name} (optional)" for name in tool.parameters["properties"]
    )
    summary = (
        tool.description.partition(". ")[0] + "." if tool.reach == "files" else tool.description
    )
    return f"{tool.name}: {summary} Parameters: {', '.join(names)}"


def _read(request: Request, analysis: Analysis, toolbox: Toolbox, form: DesignForm) -> Design:
    forms = sorted(form.paths, key=lambda path: path.id)
    letters, why_fewer = tuple(path.id for path in forms), form.why_fewer.strip()
    are_fewer = letters != PATH_IDS
    if are_fewer and not (request.may_have_fewer_paths and why_fewer):
        raise ValueError("Give exactly three paths, with the ids A, B and C.")
    if are_fewer and letters not in (("C",), ("A", "C"), ("B", "C")):
        raise ValueError("One path must be C, the standard way, and no id may be used twice.")
    if form.recommended_path not in letters:
        raise ValueError(f"You recommend {form.recommended_path}, which is not one of your paths.")
    habits = {plain(c.name): c.name for c in analysis.constraints if c.kind == "habit"}
    paths, problems = [], []
    # The answer goes back only once, so that once must name the faults of every path.
    for written in forms:
        try:
            paths.append(_path(written, habits, toolbox))
            check_tools(Brief(paths=paths[-1:]), toolbox)
        except ValidationError as error:
            problems.append(f"Path {written.id}: {describe_invalid(error)}.")
        except ValueError as error:
            problems.append(str(error))
    problems += sameness(forms, request.goal, len(habits))
    if problems:
        raise ValueError(" ".join(problems))
    return Design(
        voice=request.author("architect", "model"),
        paths=paths,
        recommended_path=form.recommended_path,
        recommendation=form.recommendation,
        notes=[f"There are fewer than three paths. {why_fewer} {_FOR_THREE}"] if are_fewer else [],
    )


def _path(form: PathForm, habits: Mapping[str, str], toolbox: Toolbox) -> Path:
    broken = [plain(one.habit) for one in form.breaks]
    for name in broken:
        if habits and name not in habits:
            hint = did_you_mean(name, list(habits))
            raise ValueError(f"Path {form.id} breaks '{name}', which is not a habit.{hint}")
    return Path(
        id=form.id,
        label=form.label,
        summary=form.summary,
        risk=form.risk,
        confidence=form.confidence,
        breaks=[habits.get(name, name) for name in dict.fromkeys(broken)],
        source="model",
        steps=[_step(step, toolbox) for step in form.steps],
    )


def _step(form: StepForm, toolbox: Toolbox) -> Step:
    schema = toolbox.get(form.tool).parameters if form.tool in toolbox else {}
    described = schema.get("properties", {})
    return Step(
        id=form.id,
        label=form.label,
        tool=form.tool,
        params={p.parameter: _typed(p.value, described.get(p.parameter)) for p in form.params},
        needs=form.needs or None,
        network=form.network,
    )


def _typed(value: str, schema: Any) -> Any:
    """A value comes as text, and stays so wherever the tool takes text."""
    if not isinstance(schema, dict):
        return value
    kinds = [option.get("type") for option in schema.get("anyOf", [schema])]
    if any(kind == "string" or (isinstance(kind, list) and "string" in kind) for kind in kinds):
        return value
    try:
        return json.loads(value)
    except ValueError:
        return value  # The tool's own schema then says what was expected.
