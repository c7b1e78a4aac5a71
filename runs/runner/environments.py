"""Where a run's commands run: its sandbox, each copy's environment, and the proof's experiments."""

import asyncio
import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from django.conf import settings

from runs.actions.folders import spares_for
from runs.runner.journal import JournalWriter
from runs.runner.project import RunProject
from xyglue_core.config import EngineConfig
from xyglue_core.environment.access import Sandbox
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.sandbox import sandbox_for
from xyglue_core.proof.experiments import Experiments
from xyglue_core.workspace.copy import WorkingCopy
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.spares import Spares


class RunEnvironments:
    def __init__(
        self,
        journal: JournalWriter,
        project: RunProject,
        config: EngineConfig,
        hidden: Sequence[Path],
    ) -> None:
        self._journal, self._run, self._workspace = journal, journal.run, journal.run.workspace
        self._project, self._config, self._hidden = project, config, hidden

    @cached_property
    def sandbox(self) -> Sandbox | None:
        return sandbox_for(self._config.sandbox)

    @cached_property
    def experiments(self) -> Experiments:
        return Experiments(
            self._workspace,
            self.of,
            redact=lambda value: self._journal.redactor.value(value),
            shared=Path(settings.XYGLUE_HOME) / "baselines",
        )

    @cached_property
    def spares(self) -> Spares | None:
        """None for a follow-up, whose folder is another run's copy."""
        return None if self._run.follows else spares_for(self._config)

    def of(self, copy: WorkingCopy) -> Environment:
        # No two projects share downloads: an install script could plant code there for another.
        project = hashlib.sha256(self._run.folder.encode()).hexdigest()[:16]
        origin = self._project.origin
        users = [Path(folder) for folder in (self._run.folder, origin.folder) if folder]
        return Environment(
            copy.path / origin.package,
            copy.home,
            read_only=copy.read_only,
            sandbox=self.sandbox,
            timeout=self._config.step_timeout,
            hidden=[*self._hidden, *users],
            downloads=Path(settings.XYGLUE_HOME) / "downloads" / project,
            start=self._workspace.origin_path.resolve(),
            package=origin.package,
            passthrough=self._project.original.passthrough,
            stores=origin.stores,
            settings=self._config.for_commands,
            overlay=copy.overlay,
        )

    async def close(self, *, give_up_the_capture: bool = False) -> None:
        if "experiments" in vars(self):
            await self.experiments.close()
        if (self._run.is_finished or give_up_the_capture) and self._workspace.is_reused:
            await asyncio.to_thread(self._keep_a_spare, give_up_the_capture)

    def _keep_a_spare(self, move: bool) -> None:
        if self.spares:
            self.spares.keep(Layout(self._workspace.root), move=move)
