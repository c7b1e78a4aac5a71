"""An `agent` step: what it is told, and the agents that are asked in turn to do it."""

import asyncio
from collections.abc import Callable
from functools import partial
from itertools import zip_longest

from runs.events import BASELINE, Notice
from runs.runner.agents.base import Assignment, Handover, StepAgent
from runs.runner.agents.loop import LoopAgent
from runs.runner.agents.replay import ReplayAgent
from runs.runner.criteria import check_runs, criteria_of
from runs.runner.following import earlier_work
from runs.runner.guidance import guidance_of, remembered
from runs.runner.path_run import PathRun
from runs.runner.pause import pausing_for_the_provider
from runs.runner.summary import why_it_fell_short
from runs.runner.unattended import call_unattended
from thinking.agents import DECLINED
from thinking.warnings import how_to_connect
from xyglue_core.agents.budget import BudgetSpent
from xyglue_core.agents.check_feedback import baseline_report
from xyglue_core.agents.excerpts import excerpts
from xyglue_core.agents.machine import describe_machine
from xyglue_core.agents.step import listing, step_opening
from xyglue_core.brief.model import Step
from xyglue_core.errors import InputError
from xyglue_core.models.provider import ProviderError
from xyglue_core.models.specs import in_turn, is_installed_agent
from xyglue_core.project.folder import Folder
from xyglue_core.prompt_text import bullets, sections
from xyglue_core.tools.base import ToolResult

_TAKING_OVER = "Another agent may have begun this step, so look at the files as they are now."


async def run_agent_step(path_run: PathRun, step: Step, emit: Callable[[str], None]) -> ToolResult:
    deadline = asyncio.timeout(step.timeout)
    try:
        with pausing_for_the_provider():
            async with deadline:
                return await _ask_in_turn(path_run, step, emit)
    except TimeoutError:
        if not deadline.expired():
            raise
        return ToolResult.fail(f"Timed out after {step.timeout:g} s.", timed_out=True)
    except BudgetSpent as error:
        return ToolResult.fail(str(error), stopped="budget")
    except ProviderError as error:
        return ToolResult.fail(str(error), provider_error=error.kind)


async def _ask_in_turn(path_run: PathRun, step: Step, emit: Callable[[str], None]) -> ToolResult:
    try:
        assignment = await _assignment(path_run, step, emit)
    except InputError as error:
        return ToolResult.fail(str(error))
    agents = _agents_for(assignment)
    for agent, after in zip_longest(agents, agents[1:]):
        try:
            answer = await agent.work(assignment)
        except ProviderError as error:
            if after is None:
                raise
            text = f"{error} Asking {after.name} instead."
            path_run.context.journal.note(Notice(path=path_run.path.id, text=text))
            answer = Handover(str(error), _TAKING_OVER)
        if isinstance(answer, ToolResult):
            return answer
        if answer:
            assignment.handovers.append(answer)
    reasons = [handover.reason for handover in assignment.handovers]
    reasons = reasons or [note for note in path_run.context.brief.notes if DECLINED in note]
    needs = f"This step needs a model, and none is connected. {how_to_connect()}"
    return ToolResult.fail(" ".join([*reasons, needs]), no_model=True)


def _agents_for(assignment: Assignment) -> list[StepAgent]:
    path_run, role = assignment.path_run, assignment.role
    models = path_run.context.models.specs_for(path_run.path.id)
    agents: list[StepAgent] = [ReplayAgent()]
    for specs in in_turn(role.models(models) if role else models):
        if is_installed_agent(specs[0]):
            from runs.runner.agents.installed import AcpAgent

            agents.append(AcpAgent(specs[0]))
        else:
            agents.append(LoopAgent(specs))
    return agents


async def _assignment(path_run: PathRun, step: Step, emit: Callable[[str], None]) -> Assignment:
    context, brief = path_run.context, path_run.context.brief
    guidance = await asyncio.to_thread(guidance_of, context)
    role = guidance.role(step.role) if step.role else None
    in_the_brief = {*(e.text for e in brief.recalled), *(c.name for c in brief.constraints)}
    own = (entry.text for entry in await remembered(context) if entry.scope == "run")
    added = [text for text in own if text not in in_the_brief]
    told_first = sections(
        *guidance.sections(read_with="read_file"),
        ("What the user has asked to be remembered for this run", bullets(added)),
    )

    follows, shown = await earlier_work(context), await _excerpts(path_run)

    def describe() -> str:
        return f"{told_first}\n\n{_opening(path_run, step, follows, shown)}".lstrip()

    return Assignment(path_run, step, emit, role, describe, has_new_memory=bool(added))


async def _excerpts(path_run: PathRun) -> str:
    """The Scout's line numbers hold only until the path changes something."""
    context = path_run.context
    if path_run.history.checkpoint not in (None, context.workspace.start_tree):
        return ""
    read = partial(call_unattended, context, path_run.environment)
    return await excerpts(context.brief.findings.files, read)


def _opening(path_run: PathRun, step: Step, follows: str, shown: str) -> str:
    context, brief = path_run.context, path_run.context.brief
    finished = path_run.history.finished
    others = [other for layer in path_run.path.layers() for other in layer if other.id != step.id]
    return step_opening(
        goal=brief.goal,
        instruction=str(step.params["instruction"]),
        approach=f"{path_run.path.label}\n\n{path_run.path.summary}",
        constraints=brief.constraints,
        checks=brief.checks,
        suite=[command.run for command in criteria_of(context).suite],
        baseline=baseline_report(check_runs(context, BASELINE).values()),
        protect=brief.protect,
        machine=describe_machine(path_run.environment),
        files=listing(Folder(path_run.environment.folder).files),
        findings=brief.findings,
        excerpts=shown,
        follows=follows,
        earlier_steps=[
            f"{_described(s)}\nResult: {finished[s.id].output}" for s in others if s.id in finished
        ],
        later_steps=[_described(s) for s in others if s.id not in finished],
        earlier_failures=[
            f"{brief.path(attempt.path).label or attempt.path}: {why}"
            for attempt in context.attempts
            if attempt.path != path_run.path.id and (why := why_it_fell_short(attempt))
        ],
    )


def _described(step: Step) -> str:
    subject = next(
        (step.params[k] for k in ("instruction", "command", "path") if k in step.params), ""
    )
    return f"{step.id} ({step.tool}): {subject}"
