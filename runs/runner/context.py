"""Everything the runner holds while it has a run's lease."""

import asyncio
import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path

from django.conf import settings

from runs.journal.history import RunHistory
from runs.journal.reading import brief_of, events_of
from runs.lifecycle import State, Status
from runs.models import Attempt, Run
from runs.options import RunOptions
from runs.redaction import redactor_for, secret_files_of
from runs.runner.journal import Journal
from runs.runner.model import ModelAccess
from runs.runner.servers import RunServers
from runs.runtime import Runtime
from runs.servers import secrets_of
from xyglue_core.brief.model import Brief, Check
from xyglue_core.environment.access import Sandbox
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.sandbox import sandbox_for
from xyglue_core.models.registry import resolve_models
from xyglue_core.permissions import DefaultPolicy, PermissionPolicy
from xyglue_core.project.users_project import UsersProject
from xyglue_core.project.variables import secrets_in
from xyglue_core.project.workspace_tests import run_in
from xyglue_core.proof.experiments import Experiments
from xyglue_core.proof.model import Criteria
from xyglue_core.proof.suite import Suite, as_commands, criteria_for, suite_in
from xyglue_core.redaction import Redactor
from xyglue_core.tools.base import Tool
from xyglue_core.workspace.copy import WorkingCopy
from xyglue_core.workspace.origin import Origin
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
        self.journal = Journal(run, self.history, Redactor())
        self.brief = self.with_secrets(brief_of(run) or Brief())
        # Copies that are known to hold their last checkpoint and nothing else.
        self.clean_copies: set[str] = set()
        # Setting the copy up was found to need approval.
        self.setup_waits = False
        # Compared paths take turns at what they share: the numbering of heals.
        self.turn = asyncio.Lock()
        self.patch = lru_cache(maxsize=8)(partial(Patch, self.workspace))
        self._seconds_before = run.seconds_spent
        self._started = time.monotonic()

    @property
    def seconds_spent(self) -> float:
        """Time at work. Waiting for a person does not count."""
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
        return [letter for letter in letters if letter not in tried]

    @cached_property
    def policy(self) -> PermissionPolicy:
        return self.runtime.policy or DefaultPolicy(self.config.permissions)

    @cached_property
    def sandbox(self) -> Sandbox | None:
        return sandbox_for(self.config.sandbox)

    @cached_property
    def experiments(self) -> Experiments:
        return Experiments(
            self.workspace,
            self.environment_in,
            redact=lambda value: self.journal.redactor.value(value),
            shared=Path(settings.XYGLUE_HOME) / "baselines",
        )

    @property
    def origin(self) -> Origin:
        return self.workspace.origin()

    @cached_property
    def suite_found(self) -> list[str]:
        found, package = self.project.found, self.origin.package
        if found.settings.test is None:
            return suite_in(self.workspace.origin_path, package)
        return [run_in(found.place, package, test) for test in as_commands(found.settings.test)]

    @cached_property
    def project(self) -> UsersProject:
        """Read anew by each holder of the run, so what the user trusts meanwhile counts."""
        return UsersProject.read(self.run.folder, self.origin, Path(settings.XYGLUE_HOME))

    @cached_property
    def models(self) -> list[str]:
        """Those the run began with; if it had none, those that this process has."""
        config = self.runtime.config
        return self.config.model or resolve_models(config.model, api_key=config.api_key)

    def models_of(self, letter: str) -> list[str]:
        """Who does this path's `agent` steps and repairs."""
        return next((m for path, m in self.options.workers.items() if path == letter), self.models)

    @property
    def has_a_worker(self) -> bool:
        return bool(self.models or self.options.workers)

    @cached_property
    def model(self) -> ModelAccess:
        key, retries = self.runtime.config.api_key, self.runtime.retries
        return ModelAccess(self.journal, self.config, self.models, key, self.seconds_spent, retries)

    @property
    def server_notes(self) -> list[str]:
        """What the Brief should say about the run's MCP servers."""
        return [*self.options.mcp_notes, *self._servers.problems]

    async def open(self) -> None:
        self.learn_secrets()
        if self.options.mcp_servers:
            await self._servers.discover(self.brief, self.has_a_worker, self.journal.redactor)

    async def close(self) -> None:
        await self._servers.close()
        if self.run.is_finished:
            self.runtime.held_servers.pop(self.run.pk, None)
        if "experiments" in vars(self):
            await self.experiments.close()
        if "model" in vars(self):
            await self.model.close()

    def offered_tools(self) -> list[Tool]:
        """The built-in tools, and the registered and MCP ones that `tools=` did not leave out."""
        toolbox, named = self.runtime.toolbox, self.options.tools
        return [
            t for t in toolbox if named is None or t.name in named or toolbox.is_built_in(t.name)
        ]

    def environment_in(self, copy: WorkingCopy) -> Environment:
        # Downloads are shared within one project, so that no project can poison another's.
        project = hashlib.sha256(self.run.folder.encode()).hexdigest()[:16]
        origin = self.origin
        users = [Path(folder) for folder in (self.run.folder, origin.folder) if folder]
        return Environment(
            copy.path / origin.package,
            copy.home,
            read_only=copy.read_only,
            sandbox=self.sandbox,
            timeout=self.config.step_timeout,
            hidden=[*self.runtime.hidden, *users],
            downloads=Path(settings.XYGLUE_HOME) / "downloads" / project,
            start=self.workspace.origin_path.resolve(),
            package=origin.package,
            handed=self.project.handed,
            stores=origin.stores,
            settings=self.config.for_commands,
        )

    def is_vouched(self, source: str, of: str | None = None) -> bool:
        """Whether a person stands behind a step or check from this source.

        `of` is its path's letter, or "checks": promoting a template vouches for those two alone.
        """
        used = self.brief.template
        if used and used.vouched and of in (used.path, "checks"):
            return True
        return bool(self.run.approved_by) or source in ("user", "playbook")

    def has_trusted_network(self, check: Check) -> bool:
        """Whether all that it reaches is what the project's trusted settings give to tests."""
        given, wanted = self.project.found.settings.network, check.network
        is_within = isinstance(given, list) and isinstance(wanted, list) and {*wanted} <= {*given}
        return bool(wanted) and (wanted == given or is_within)

    def criteria(
        self, checks: Sequence[Check], suite: Suite, protect: Sequence[str] = ()
    ) -> Criteria:
        network = self.project.found.settings.network
        return criteria_for(checks, suite, protect, self.config.check_timeout, network)

    def learn_secrets(self) -> None:
        """Redact the environment's secrets, and those of the project once it is captured."""
        captured = self.run.is_proof or (self.run.folder and self.run.state != State.CREATED)
        found = secret_files_of(self.origin) if captured else ()
        secrets = [*secrets_of(self.run, self.options, self.runtime)]
        secrets += secrets_in(self.project.handed) if captured else ()
        self.journal.redactor = redactor_for(self.run.folder, self.runtime.config, found, secrets)

    def with_secrets(self, stored: Brief) -> Brief:
        """The stored Brief, with what executes as it was given, if this process was given it."""
        kept = self.runtime.unredacted.get(self.run.pk)
        if kept is None or kept.brief is None or kept.brief.revision != stored.revision:
            return stored
        checks = [
            check.model_copy(update={"run": given.run, "files": given.files})
            for check, given in zip(stored.checks, kept.brief.checks, strict=True)
        ]
        paths = []
        for path, given_path in zip(stored.paths, kept.brief.paths, strict=True):
            steps = [
                step.model_copy(
                    update={
                        "params": given.params,
                        "fallback": given.fallback,
                        "files": given.files,
                    }
                )
                for step, given in zip(path.steps, given_path.steps, strict=True)
            ]
            paths.append(path.model_copy(update={"steps": steps}))
        return stored.model_copy(update={"checks": checks, "paths": paths})
