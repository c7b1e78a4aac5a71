"""The calls inside a step or a heal, whoever proposes them: permitted, made and journaled here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from runs.events import CallFinished, CallStarted
from runs.runner import permissions
from runs.runner.path_run import PathRun
from xyglue_core.agents.screening import declared_network
from xyglue_core.brief.model import Step
from xyglue_core.errors import InputError
from xyglue_core.models.messages import ToolCall
from xyglue_core.tools.base import ToolResult
from xyglue_core.tools.schema import check_params


@dataclass(frozen=True)
class StepCalls:
    path_run: PathRun
    step: Step
    emit: Callable[[str], None]

    async def propose(self, conversation: str, proposed: ToolCall) -> CallFinished:
        """A call that nobody has approved. Raises Pause when a person has to be asked first."""
        path_run, place = self.path_run, f"{conversation}/{proposed.id}"
        # A call that finished just before a crash has its result in the journal already.
        if done := path_run.history.calls_finished.get(place):
            return done
        tool = path_run.context.runtime.toolbox.get(proposed.name)
        refusal: str | None
        try:
            params, network = declared_network(tool, proposed.params, self.step.network)
            check_params(tool, params)
        except InputError as error:
            refusal = str(error)
        else:
            granted = self.step.network if path_run.is_preapproved(self.step) else False
            environment = path_run.environment_for(tool, network)
            call = permissions.PendingCall(place, tool, params, False, environment, granted)
            started = (
                0 if permissions.undone_by_rollback(call) else path_run.history.calls_started[place]
            )
            if not (refusal := self.why_refused(call, started)):
                return await self.make(call, proposed.params)
        await self.start(place, tool.name, proposed.params)
        return await self.finish(place, ToolResult.fail(refusal), may_have_written=False)

    def why_refused(self, call: permissions.PendingCall, times_started: int = 0) -> str | None:
        path_run, call = self.path_run, replace(call, path=self.path_run.path.id, step=self.step.id)
        return path_run.objection_to(call.tool.name, call.params) or permissions.why_refused(
            path_run.context, call, times_started
        )

    async def make(self, call: permissions.PendingCall, written: Mapping[str, Any]) -> CallFinished:
        """A call that is permitted. `written` are its parameters as they were given."""
        await self.start(call.place, call.tool.name, written)
        result = await self.path_run.call(call.tool, call.params, call.environment, self.emit)
        return await self.finish(call.place, result, may_have_written=call.tool.writes_files)

    async def start(self, place: str, tool: str, params: Mapping[str, Any], by: str = "") -> None:
        path, step = self.path_run.path.id, self.step.id
        await self.path_run.context.journal.commit(
            CallStarted(path=path, step=step, call=place, tool=tool, params=dict(params), by=by)
        )

    async def finish(
        self, place: str, result: ToolResult, *, may_have_written: bool
    ) -> CallFinished:
        # The work goes on from what a failed command left, so that is checkpointed too.
        checkpoint = await self.path_run.checkpoint() if may_have_written else None
        return self.path_run.context.journal.note(
            CallFinished(
                path=self.path_run.path.id,
                step=self.step.id,
                call=place,
                success=result.success,
                output=result.output,
                error=result.error,
                checkpoint=checkpoint,
            )
        )
