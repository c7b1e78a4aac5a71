"""A task: a goal, its starting files, and a check and a solution that no model is shown."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from xyglue_core.brief.model import Check
from xyglue_core.environment.access import Sandbox
from xyglue_core.environment.environment import Environment
from xyglue_core.proof.running import run_check

_CHECK_SECONDS = 60


@dataclass(frozen=True)
class Task:
    name: str
    goal: str
    check: str
    # Written over `files`. It only shows that the check can pass.
    solution: dict[str, str]
    files: dict[str, str] = field(default_factory=dict)

    async def is_solved_in(self, folder: Path, sandbox: Sandbox | None) -> bool:
        check = Check(
            name="hidden",
            run='PYTHONPATH=. python3 "$XYGLUE_CHECKS/hidden.py"',
            files={"hidden.py": self.check},
            timeout=_CHECK_SECONDS,
        )
        with tempfile.TemporaryDirectory() as scratch:
            shell = Environment(folder, Path(scratch, "home"), sandbox)
            return (await run_check(check, shell)).status == "passed"


def load_tasks() -> list[Task]:
    files = sorted((Path(__file__).parent / "tasks").glob("*.yaml"))
    return [Task(file.stem, **yaml.safe_load(file.read_bytes())) for file in files]


def write_files(files: dict[str, str], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
