"""A run's project: its capture, the user's settings for it, and its tests."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from django.conf import settings

from runs.models import Run
from xyglue_core.brief.model import Check
from xyglue_core.config import EngineConfig
from xyglue_core.project.workspace_tests import run_in
from xyglue_core.proof.model import Criteria
from xyglue_core.proof.suite import Suite, as_commands, criteria_for, suite_in
from xyglue_core.trust.settings import ProjectSettings
from xyglue_core.trust.users_project import UsersProject
from xyglue_core.workspace.origin import Origin


class RunProject:
    def __init__(self, run: Run, config: EngineConfig) -> None:
        self._run, self._workspace, self._config = run, run.workspace, config

    @property
    def settings(self) -> ProjectSettings:
        return self.original.found.settings

    @property
    def origin(self) -> Origin:
        return self._workspace.origin()

    @cached_property
    def original(self) -> UsersProject:
        """Read anew by each owner of the run, so what the user trusts meanwhile counts."""
        return UsersProject.read(self._run.folder, self.origin, Path(settings.XYGLUE_HOME))

    @cached_property
    def suite_found(self) -> list[str]:
        found, package = self.original.found, self.origin.package
        if found.settings.test is None:
            return suite_in(self._workspace.origin_path, package)
        return [run_in(found.place, package, test) for test in as_commands(found.settings.test)]

    def has_trusted_network(self, check: Check) -> bool:
        """Whether all that it reaches is what the project's trusted settings give to tests."""
        given, wanted = self.settings.network, check.network
        is_within = isinstance(given, list) and isinstance(wanted, list) and {*wanted} <= {*given}
        return bool(wanted) and (wanted == given or is_within)

    def criteria(
        self, checks: Sequence[Check], suite: Suite, protect: Sequence[str] = ()
    ) -> Criteria:
        network = self.settings.network
        return criteria_for(checks, suite, protect, self._config.check_timeout, network)
