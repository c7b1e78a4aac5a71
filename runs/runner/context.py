"""Everything the runner holds while it has a run's lease."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial

from runs.journal.history import RunHistory
from runs.journal.reading import brief_of, events_of
from runs.lifecycle import Status
from runs.models import Attempt, Run
from runs.options import RunOptions
from runs.runner.environments import RunEnvironments
from runs.runner.journal import JournalWriter
from runs.runner.model import RunModels
from runs.runner.project import RunProject
from runs.runner.secrets import RunSecrets
from runs.runner.servers import RunServers
from runs.runtime import Runtime
from xyglue_core.brief.model import Brief
from xyglue_core.permissions import DefaultPolicy, PermissionPolicy
from xyglue_core.redaction import Redactor
from xyglue_core.tools.base import Tool
from xyglue_core.workspace.patch import Patch


class RunContext:
    """Built on the database thread, from the journal alone."""

    def __init__(self, run: Run, runtime: Runtime) -> None:
        self.run = run
        self.workspace = run.workspace
        self.options = RunOptions.model_validate(run.options)
        self.config = self.options.config
        self._servers = RunServers(run, self.options, runtime)
        self.runtime = replace(runtime, toolbox=self._servers.toolbox)
        self.attempts = list(run.attempts.all())
        self.history = RunHistory(events_of(run.pk, without=["output"]))
        self.journal = JournalWriter(run, self.history, Redactor())
        self.project = RunProject(run, self.config)
        self.environments = RunEnvironments(self.journal, self.project, self.config, runtime.hidden)
        self.models = RunModels(self.journal, self.options, runtime, lambda: self.seconds_spent)
        self.secrets = RunSecrets(self.journal, self.project, self.options, runtime)
        self.brief = self.secrets.restored(brief_of(run) or Brief())
        # Copies that are known to hold their last checkpoint and nothing else.
        self.clean_copies: set[str] = set()
        # Setting the copy up was found to need approval.
        self.setup_waits = False
        # Compared paths share the numbering of heals.
        self.heal_lock = asyncio.Lock()
        self.patch = lru_cache(maxsize=8)(partial(Patch, self.workspace))
        self._seconds_before = run.seconds_spent
        self._started = time.monotonic()

    @property
    def seconds_spent(self) -> float:
        """Waiting for a person does not count."""
        return self._seconds_before + time.monotonic() - self._started

    @property
    def attempts_in_progress(self) -> list[Attempt]:
        """One, unless the paths are being compared."""
        return [attempt for attempt in self.attempts if attempt.status == Status.RUNNING]

    @property
    def untried(self) -> list[str]:
        """Of the first path and those that it falls through to, the ones not yet begun."""
        tried = {attempt.path for attempt in self.attempts}
        if self.options.compare:
            letters: Sequence[str] = sorted(path.id for path in self.brief.paths)
        else:
            order = self.brief.order_from(self.run.first_path)
            letters = order if self.options.fall_through else order[:1]
        left = [letter for letter in letters if letter not in tried]
        failures = (self.history.paths[letter].failure for letter in tried)
        if any(failure and failure.metadata.get("no_model") for failure in failures):
            return [letter for letter in left if not self._lacks_a_model(letter)]
        return left

    def _lacks_a_model(self, letter: str) -> bool:
        steps = self.brief.path(letter).steps
        needs_one = any(step.is_for_an_agent and not step.fallback for step in steps)
        return needs_one and not self.models.specs_for(letter)

    @cached_property
    def policy(self) -> PermissionPolicy:
        return self.runtime.policy or DefaultPolicy(self.config.permissions)

    @property
    def server_notes(self) -> list[str]:
        """What the Brief should say about the run's MCP servers."""
        return [*self.options.mcp_notes, *self._servers.problems]

    async def open(self) -> None:
        self.secrets.learn()
        if self.options.mcp_servers:
            await self._servers.discover(
                self.brief, self.models.has_a_worker, self.journal.redactor
            )

    async def close(self) -> None:
        await self._servers.close()
        if self.run.is_finished:
            self.runtime.held_servers.pop(self.run.pk, None)
        await self.environments.close()
        await self.models.close()

    def offered_tools(self) -> list[Tool]:
        """The built-in tools, and the registered and MCP ones that `tools=` did not leave out."""
        toolbox, named = self.runtime.toolbox, self.options.tools
        return [
            t for t in toolbox if named is None or t.name in named or toolbox.is_built_in(t.name)
        ]
