"""XYGLUE's own loop, on one model or several that stand in for each other."""

import asyncio
from collections.abc import Sequence
from functools import partial

from runs.runner.agents.base import Assignment
from runs.runner.budgets import budget_of
from xyglue_core.agents.loop import run_loop
from xyglue_core.agents.step import step_system
from xyglue_core.tools.base import ToolResult


class LoopAgent:
    def __init__(self, models: Sequence[str]) -> None:
        self.name = ", ".join(models)
        self._models = list(models)

    async def work(self, assignment: Assignment) -> ToolResult:
        context, role = assignment.path_run.context, assignment.role
        opening = await asyncio.to_thread(assignment.opening)
        async with context.models.provider_for(self._models) as provider:
            outcome = await run_loop(
                provider,
                context.models.transcript(assignment.conversation),
                system=role.shape(step_system()) if role else step_system(),
                tools=assignment.tools(),
                call_tool=partial(assignment.answer, assignment.conversation),
                budget=budget_of(assignment.path_run),
                opening=opening,
                on_text=assignment.emit,
            )
        if outcome.finished:
            return ToolResult.ok(outcome.text)
        return ToolResult.fail(outcome.reason, stopped=outcome.stopped)
