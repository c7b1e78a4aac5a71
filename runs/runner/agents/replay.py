"""Replays a promoted template's recorded calls, for as long as what they relied on is the same."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from runs.events import CallFinished, Notice
from runs.journal.thread import in_database
from runs.learning.recording import guidance_digest, inputs_digest, steps_before
from runs.runner.agents.base import Assignment, Handover
from runs.runner.path_run import PathRun
from xyglue_apps.learning.library.storage import recording_for
from xyglue_apps.learning.template_specs.goals import read_goal
from xyglue_apps.learning.template_specs.recording import (
    RecordedCall,
    RecordedStep,
    changed_file,
    output_digest,
)
from xyglue_core.agents.calls import result_text
from xyglue_core.brief.model import Step
from xyglue_core.models.messages import ToolCall
from xyglue_core.prompt_text import clip, fenced, sections
from xyglue_core.tools.base import ToolResult

_MOST_RESULT_CHARACTERS = 8_000


class ReplayAgent:
    """A `StepAgent`. Its calls are permitted and journaled just as a model's are."""

    name = "replay"

    async def work(self, assignment: Assignment) -> ToolResult | Handover | None:
        path_run, step = assignment.path_run, assignment.step
        answer = await _replay(assignment)
        if answer is None:
            return None
        if isinstance(answer, Handover):
            told = f"The replay of step '{step.id}' hands over to the model. {answer.reason}"
        else:
            told = f"Step '{step.id}' was replayed from the template's recording, with no model."
        path_run.context.journal.note(Notice(path=path_run.path.id, text=told))
        return answer


async def _replay(assignment: Assignment) -> ToolResult | Handover | None:
    path_run, step, name = assignment.path_run, assignment.step, assignment.conversation
    context, used = path_run.context, path_run.context.brief.template
    if used is None or not used.promoted or used.path != path_run.path.id:
        return None
    # Once a model has taken a step up, a resumed run leaves it to the model.
    if context.history.transcripts.get(name):
        return None
    # A step that healing has changed, or is trying again, is no longer the one recorded.
    if name != f"{path_run.path.id}/{step.id}" or step not in context.brief.path(used.path).steps:
        return None
    values = read_goal(context.run.goal).values
    start_tree, steps = await in_database(recording_for, used.id, context.run.folder, values)
    if step.id not in steps:
        return None
    if assignment.has_new_memory:
        return _handover("This run has memory that the recording lacked.", steps[step.id])
    same_start = start_tree == context.workspace.start_tree
    replay = _Replayer(path_run, step, steps[step.id], same_start)
    return await replay.run(partial(assignment.calls.propose, name))


def _handover(reason: str, recorded: RecordedStep, made: int = 0, seen: str = "") -> Handover:
    progress = "None of them has been made this time."
    if made:
        progress = f"The first {made} have already been made again, in this folder."
    guide = sections(
        (
            "How this step was done before",
            f"These calls passed the checks on an earlier run. {progress} {reason} Use "
            "them as a guide, and look at the files as they are now before you change them.\n\n"
            + fenced(recorded.guide()),
        ),
        (f"What call {made} gave this time", fenced(seen)),
    )
    return Handover(reason, guide)


class _Replayer:
    def __init__(
        self, path_run: PathRun, step: Step, recorded: RecordedStep, same_start: bool
    ) -> None:
        self._path_run, self._step, self._recorded = path_run, step, recorded
        self._same_start = same_start
        self._folder = path_run.context.workspace.start_folder
        self._tools = {tool.name: tool for tool in path_run.context.offered_tools()}

    async def run(
        self, make: Callable[[ToolCall], Awaitable[CallFinished]]
    ) -> ToolResult | Handover:
        recorded = self._recorded
        if reason := self._why_not_at_all():
            return _handover(reason, recorded)
        for made, call in enumerate(recorded.calls):
            if call.tool not in self._tools:
                return _handover(f"The tool {call.tool} is not on offer now.", recorded, made)
            if not self._same_start and (
                name := await asyncio.to_thread(changed_file, call, self._folder)
            ):
                return _handover(f"The file {name} has changed since.", recorded, made)
            done = await make(ToolCall(id=f"replay.{made}", name=call.tool, params=call.params))
            result = ToolResult(done.success, done.output, done.error)
            if self._differs(call, result):
                reason = f"Call {made + 1} ({call.tool}) came out differently."
                seen = clip(result_text(result), _MOST_RESULT_CHARACTERS)
                return _handover(reason, recorded, made + 1, seen)
        return ToolResult.ok(recorded.answer, replayed=len(recorded.calls))

    def _why_not_at_all(self) -> str | None:
        path_run, finished = self._path_run, self._path_run.history.finished
        for other in steps_before(path_run.path, self._step):
            done = finished.get(other.id)
            if other.is_for_an_agent and done and "replayed" not in done.metadata:
                return f"The step '{other.id}' was done anew, so the files may differ."
        if guidance_digest(self._step, self._folder) != self._recorded.guided:
            return "AGENTS.md, the list of skills or the step's role has changed since."
        told = inputs_digest(path_run.path, self._step, finished, path_run.context.run.pk)
        if not self._same_start and told != self._recorded.told:
            return "The result of an earlier step has changed since."
        return None

    def _differs(self, call: RecordedCall, result: ToolResult) -> bool:
        if result.success != call.success:
            return True
        # On the very same files, a command's output can differ only by noise, such as a date.
        if self._same_start and self._tools[call.tool].reach == "command":
            return False
        return output_digest(result.output, self._path_run.context.run.pk) != call.saw
