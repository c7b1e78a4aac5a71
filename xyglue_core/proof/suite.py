"""What a change is held to: its checks, and the project's own suite."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from xyglue_core.brief.model import Check
from xyglue_core.environment.access import Network
from xyglue_core.project.folder import Folder
from xyglue_core.project.stacks import read_project
from xyglue_core.project.workspace_tests import tests_around
from xyglue_core.project.workspaces import languages_around
from xyglue_core.proof.model import Criteria

Suite = str | Sequence[str] | Literal[False]


def suite_in(root: Path, package: str = "", changed: Collection[str] = ()) -> list[str]:
    """The commands that run a project's tests, as far as reading it shows.

    For a `package` of a monorepo, those that a change to it and to `changed` files can break.
    """
    whole = Folder(root)
    around = tests_around(whole, package, changed) if package else []
    own = read_project(Folder(root / package)).tested
    if around:
        # A package may have tests in a language of which the workspace knows nothing.
        own = [s for s in own if s.language not in ("Make", *languages_around(whole, package))]
    return [*around, *(stack.test_command or "" for stack in own)]


def as_commands(suite: Suite) -> list[str]:
    return [suite] if isinstance(suite, str) else list(suite or ())


def criteria_for(
    checks: Sequence[Check],
    suite: Suite,
    protect: Sequence[str],
    timeout: float,
    network: Network = False,
) -> Criteria:
    """`timeout` and `network` are for each command that has none. A model's asks for its own."""
    # A check that is the suite holds it to more, and there is no need to run it twice.
    covered = {check.run.strip() for check in checks if check.required}
    commands = as_commands(suite)
    own = [
        Check(name=f"suite: {command}", run=command, required=False, source="project")
        for command in dict.fromkeys(commands)
        if command.strip() not in covered
    ]

    def completed(check: Check) -> Check:
        is_the_projects = check.source != "model" or check.run.strip() in commands
        reach = check.network or (network if is_the_projects else False)
        return check.model_copy(update={"timeout": check.timeout or timeout, "network": reach})

    return Criteria(list(map(completed, checks)), list(map(completed, own)), protect)
