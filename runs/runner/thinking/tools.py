"""What the model-driven agents read, run and speak through."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

from runs.runner.baseline import run_before_approval
from runs.runner.context import RunContext
from runs.runner.model import JournalTranscript
from runs.runner.unattended import call_unattended
from thinking.agents import Request
from xyglue_core.agents.check_feedback import suite_report
from xyglue_core.brief.model import Check, Role
from xyglue_core.environment.environment import Environment
from xyglue_core.models.messages import ToolCall
from xyglue_core.proof.experiments import Runs
from xyglue_core.tools.base import ToolResult
from xyglue_core.workspace.files import remove

_READING_SECONDS = 60.0
_COMMAND_SECONDS = 120.0
_THROWAWAY = "thinking"


class ThinkerTools:
    def __init__(self, context: RunContext, request: Request, emit: Callable[[str], None]) -> None:
        self._context, self._request, self._emit = context, request, emit
        self._throwaway: Environment | None = None

    def transcript(self, name: str) -> JournalTranscript:
        rethink = self._context.history.rethink
        again = f"/{rethink.revision}" if rethink else ""
        return self._context.models.transcript(f"thinking/{name}{again}")

    async def call_tool(self, call: ToolCall) -> ToolResult:
        if call.name == "shell_exec" and self._context.environments.sandbox:
            await self.own_copy()
        return await call_unattended(self._context, self._throwaway or self.environment, call)

    async def try_checks(self, checks: Sequence[Check]) -> Runs:
        context = self._context
        if context.environments.sandbox:
            self._emit("Running the checks on the untouched code.\n")
        criteria = context.project.criteria(checks, False)
        return await run_before_approval(context, criteria)

    async def try_suite(self) -> str:
        context, request = self._context, self._request
        suite = context.project.suite_found if request.suite is None else request.suite
        criteria = context.project.criteria((), suite)
        is_known = context.environments.experiments.kept_baseline((), criteria.suite)
        if criteria.suite and context.environments.sandbox and not is_known:
            self._emit("Running the project's tests.\n")
        return suite_report(criteria.suite, await run_before_approval(context, criteria))

    @property
    def environment(self) -> Environment:
        context = self._context
        folder, home = context.workspace.start_folder, context.workspace.root / "thinking"
        return Environment(
            folder,
            home,
            context.environments.sandbox,
            timeout=_READING_SECONDS,
            package=context.project.origin.package,
            settings=context.config.for_commands,
        )

    def on_text(self, role: Role, text: str) -> None:
        self._emit(text)

    def redact(self, text: str) -> str:
        return self._context.journal.redactor.text(text)

    async def own_copy(self) -> Environment:
        self._throwaway = self._throwaway or await asyncio.to_thread(self._make_throwaway)
        return self._throwaway

    def _make_throwaway(self) -> Environment:
        copy = self._context.workspace.copy(_THROWAWAY)
        environment = self._context.environments.of(copy)
        copy.clone(environment.shares, nested=True)
        timeout = min(environment.timeout, _COMMAND_SECONDS)
        if not self._request.is_blind:
            return replace(environment, timeout=timeout)
        # The change that is being proven is in the repository's history or index.
        for history in list(copy.path.rglob(".git")):
            remove(history)
        return replace(environment, timeout=timeout, start=None, read_only=())

    async def aclose(self) -> None:
        """What one agent left in its copy must not mislead the next."""
        await asyncio.to_thread(self._context.workspace.remove_copy, _THROWAWAY)
