"""The rule-based Architect: a playbook's paths, the user's tools, or work for a model."""

from typing import TYPE_CHECKING

from thinking.agents import Analysis, Design, Request, Survey
from thinking.rules.agent_paths import agent_paths
from thinking.rules.memory_filter import FilteredPaths, filter_by_memory
from thinking.rules.playbook_choice import renderer_for
from xyglue_core.brief.model import Path, Step
from xyglue_core.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from thinking.playbooks.rendering import PlaybookRenderer


class RuleArchitect:
    async def design(self, request: Request, survey: Survey, analysis: Analysis) -> Design:
        for name in request.requested_tools:
            if name not in request.tools:
                hint = did_you_mean(name, list(request.tools))
                raise InputError(f"There is no tool named {name!r:.80}.{hint}")
        if renderer := renderer_for(request, survey):
            return _from_a_playbook(request, renderer, filter_by_memory(renderer, survey.recalled))
        if request.requested_tools and not request.has_model:
            return _from_tools(request)
        return _for_a_model(request, survey, analysis)


def _from_a_playbook(
    request: Request, renderer: "PlaybookRenderer", filtered: FilteredPaths
) -> Design:
    written, recommended, reason = renderer.paths()
    paths = [filtered.applied_to(path) for path in written if path.id not in filtered.left_out]
    if recommended in filtered.left_out:
        recommended, reason = (
            paths[0].id,
            "It is the boldest path that keeps to what is remembered.",
        )
    called = {step.tool for path in paths for step in path.steps}
    unused = ", ".join(name for name in request.requested_tools if name not in called)
    return Design(
        voice=request.author("architect", "rules"),
        paths=paths,
        recommended_path=recommended,
        recommendation=reason,
        playbook=renderer.spec.name,
        notes=[f"The playbook {renderer.spec.name} does not call {unused}."] if unused else [],
    )


def _from_tools(request: Request) -> Design:
    steps = [
        Step(id=name, label=f"Call {name}", tool=name, params={"instruction": request.goal})
        for name in dict.fromkeys(request.requested_tools)
    ]
    path = Path(
        id="A",
        label="Call the tools you named",
        summary="Each tool is handed the goal, in the order given.",
        source="playbook",
        steps=steps,
    )
    return Design(
        voice=request.author("architect", "rules"),
        paths=[path],
        recommended_path="A",
        recommendation="With no model and no playbook, the tools you named are the only path.",
    )


def _for_a_model(request: Request, survey: Survey, analysis: Analysis) -> Design:
    checked = any(check.required for check in (*request.checks, *analysis.checks))
    return Design(
        voice=request.author("architect", "rules"),
        paths=agent_paths(request, survey, analysis),
        recommended_path="B" if checked else "C",
        recommendation=(
            "B breaks only the habits that usually pay, and the checks will catch a misstep."
            if checked
            else "With no check to catch a misstep, the standard way is the easiest to review."
        ),
    )
