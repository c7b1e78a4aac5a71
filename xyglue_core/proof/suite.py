"""What a change is held to: its checks, and the project's own suite."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from xyglue_core.brief.model import Check
from xyglue_core.project.folder import Folder
from xyglue_core.project.stacks import read_project
from xyglue_core.proof.model import Criteria

Suite = str | Sequence[str] | Literal[False]


def suite_in(folder: Path) -> list[str]:
    """The commands that run a project's tests, as far as reading it shows."""
    return [stack.test_command or "" for stack in read_project(Folder(folder)).tested]


def criteria_for(
    checks: Sequence[Check], suite: Suite, protect: Sequence[str], timeout: float
) -> Criteria:
    """`timeout` is for each command that has none of its own."""
    commands = [suite] if isinstance(suite, str) else suite or []
    # A check that is the suite holds it to more, and there is no need to run it twice.
    covered = {check.run.strip() for check in checks if check.required}
    own = [
        Check(name=f"suite: {command}", run=command, required=False, source="project")
        for command in dict.fromkeys(commands)
        if command.strip() not in covered
    ]
    timed = [c.model_copy(update={"timeout": c.timeout or timeout}) for c in (*checks, *own)]
    return Criteria(timed[: len(checks)], timed[len(checks) :], protect)
