"""The interface behind which an `agent` step is done."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from runs.runner.calls import StepCalls
from runs.runner.criteria import criteria_of, protected_in
from runs.runner.path_run import PathRun
from runs.runner.proving import try_proof
from xyglue_core.agents.calls import result_text
from xyglue_core.agents.check_feedback import RUN_CHECKS, breach_warning, trial_report
from xyglue_core.agents.screening import offered_to_a_model
from xyglue_core.brief.model import Step
from xyglue_core.guidance.roles import ProjectRole
from xyglue_core.models.messages import ToolCall
from xyglue_core.models.provider import ToolSpec
from xyglue_core.tools.base import ToolResult


@dataclass(frozen=True)
class Handover:
    """An agent leaves the step to the next one, which is told `guide`."""

    reason: str
    guide: str = ""


@dataclass
class Assignment:
    """`describe` gives the goal, the checks and the instruction. It reads files, so it blocks."""

    path_run: PathRun
    step: Step
    emit: Callable[[str], None]
    role: ProjectRole | None
    describe: Callable[[], str]
    # Whether the run has gained an entry of memory since its Brief was written.
    has_new_memory: bool
    handovers: list[Handover] = field(default_factory=list)

    @property
    def conversation(self) -> str:
        return self.path_run.conversation_of(self.step)

    @property
    def calls(self) -> StepCalls:
        return StepCalls(self.path_run, self.step, self.emit)

    def opening(self) -> str:
        return "\n\n".join(filter(None, [self.describe(), *(h.guide for h in self.handovers)]))

    def tools(self) -> list[ToolSpec]:
        offered = offered_to_a_model(self.path_run.context.offered_tools())
        return [*offered, RUN_CHECKS] if self._offers_a_trial else offered

    async def answer(self, conversation: str, proposed: ToolCall) -> ToolResult:
        """What only a model needs stays out of the journaled calls, which templates replay."""
        path_run = self.path_run
        if proposed.name == RUN_CHECKS.name and self._offers_a_trial:
            proof = await try_proof(path_run, self.emit)
            has_suite = bool(criteria_of(path_run.context).suite)
            report = trial_report(path_run.context.brief.checks, proof, has_suite=has_suite)
            return ToolResult.fail(report) if proof.protected else ToolResult.ok(report)
        done = await self.calls.propose(conversation, proposed)
        result, tree = ToolResult(done.success, done.output, done.error), done.checkpoint
        if tree and (breaches := await asyncio.to_thread(protected_in, path_run.context, tree)):
            result.output = f"{result_text(result)}\n\n{breach_warning(breaches)}"
        return result

    @property
    def _offers_a_trial(self) -> bool:
        """A registered tool of that name comes first."""
        context = self.path_run.context
        offline = any(not check.network for check in criteria_of(context).commands)
        return offline and RUN_CHECKS.name not in context.runtime.toolbox


class StepAgent(Protocol):
    name: str

    async def work(self, assignment: Assignment) -> ToolResult | Handover | None:
        """The step's result. None if this agent has nothing to do with the step.

        Called again after a pause or a crash, it carries on from what the journal holds.
        """
