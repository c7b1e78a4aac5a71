"""One path as it runs on its own copy."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from runs.models import Attempt
from runs.runner import permissions
from runs.runner.context import RunContext
from xyglue_core.brief.model import Step
from xyglue_core.environment.access import Network
from xyglue_core.environment.environment import Environment
from xyglue_core.tools.base import Tool, ToolResult
from xyglue_core.tools.context import ToolContext
from xyglue_core.tools.executor import execute


class PathRun:
    def __init__(self, context: RunContext, attempt: Attempt) -> None:
        self.context = context
        self.attempt = attempt
        self.path = context.brief.path(attempt.path)
        self.history = context.history.paths[attempt.path]
        self.copy = context.workspace.copy(attempt.path)
        self.environment = context.environments.of(self.copy)

    def conversation_of(self, step: Step) -> str:
        """The name of the transcript that an `agent` step is on. A rollback begins a new one."""
        name = f"{self.path.id}/{step.id}"
        for heal in reversed(self.history.heals_of(step.id)):
            if heal.change.get("advice") or heal.change.get("fallback"):
                return f"{name} {heal.step_id}"
        return name

    def is_preapproved(self, step: Step) -> bool:
        """Whether a person stands behind the step, and behind every change that healing made."""
        heals = self.history.heals_of(step.id)
        return permissions.is_preapproved(self.context, self.path.source, self.path.id) and all(
            heal.started.vouched for heal in heals if heal.change
        )

    @property
    def is_a_persons_work(self) -> bool:
        """Whether no model has had a hand in the copy's files."""
        context, letter = self.context, self.path.id
        return (
            permissions.is_preapproved(context, self.path.source, letter)
            and not self.path.needs_model
            and not context.options.amends
            and all(heal.started.vouched for heal in self.history.heals)
            and not any(name.startswith(f"{letter}/") for name in context.history.transcripts)
        )

    def writes_files(self, step: Step) -> bool:
        return step.is_for_an_agent or self.context.runtime.toolbox.get(step.tool).writes_files

    def environment_for(
        self, tool: Tool, network: Network, timeout: float | None = None
    ) -> Environment:
        return self.environment.allowing(network, timeout or tool.timeout)

    def objection_to(self, tool: str, params: Mapping[str, Any]) -> str | None:
        """Why this kind of work may not make the call, whatever the policy says."""
        return None

    async def call(
        self,
        tool: Tool,
        params: Mapping[str, Any],
        environment: Environment,
        emit: Callable[[str], None],
    ) -> ToolResult:
        """Execute a call that is permitted and is in the journal."""
        return await execute(tool, dict(params), ToolContext(environment, emit))

    async def checkpoint(self) -> str:
        return await asyncio.to_thread(self.copy.checkpoint)

    async def roll_back(self, tree: str | None = None) -> None:
        """Put the copy back to `tree`; by default, to the path's last checkpoint."""
        tree = tree or self.history.checkpoint or self.context.workspace.start_tree
        await asyncio.to_thread(self.copy.rollback, tree)

    async def recover(self, tree: str | None = None) -> None:
        """Remove whatever an earlier owner of the run left half done."""
        if self.path.id not in self.context.clean_copies:
            await self.roll_back(tree)
            self.context.clean_copies.add(self.path.id)
