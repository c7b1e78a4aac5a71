"""Runs one check, and learns all that it can about the tests behind it."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import BaseModel

from xyglue_core.brief.model import Check
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.output import tail_of
from xyglue_core.environment.own_files import write_own_files
from xyglue_core.project.outcomes.report import OWN_FILES, Case, EarlyExit
from xyglue_core.project.outcomes.watching import watching
from xyglue_core.proof.model import CheckStatus

TAIL_CHARACTERS = 8_000
_MOST_CHARACTERS_READ = 32 * 1024 * 1024


class CheckRun(BaseModel):
    """What one run of one check, or of a command of the suite, showed."""

    name: str
    status: CheckStatus
    exit_code: int | None = None
    output: str = ""
    seconds: float = 0
    tests: dict[str, Case] = {}
    early_exits: list[EarlyExit] = []

    @property
    def failing(self) -> list[str]:
        return [test for test, case in self.tests.items() if case.failing]


async def run_check(
    check: Check,
    environment: Environment,
    *,
    answer: str = "",
    only: Mapping[str, Case] | None = None,
    on_output: Callable[[str], None] | None = None,
) -> CheckRun:
    """Run the check's command as written. With `only`, other tests may be left out."""
    environment = environment.allowing(check.network, check.timeout)
    # Beside the copy and its home, so that no command can reach another's files.
    scratch = Path(tempfile.mkdtemp(prefix="check-", dir=environment.home.parent))
    own_files, answer_file, watched = scratch / "files", scratch / "answer", scratch / "watch"
    chunks: list[str] = []
    size = 0

    def hear(text: str) -> None:
        # Only part of a long output is kept, and a printed list of tests is needed whole.
        nonlocal size
        size += len(text)
        if size <= _MOST_CHARACTERS_READ:
            chunks.append(text)
        if on_output:
            on_output(text)

    try:
        write_own_files(check.files, own_files, f"The check '{check.name}'")
        answer_file.write_bytes(answer.encode(errors="replace"))
        watched.mkdir()
        folder, home = environment.root, environment.home
        with watching(folder, home, watched, own_files=own_files, only=only) as watch:
            given = {"XYGLUE_CHECKS": str(own_files), "XYGLUE_ANSWER": str(answer_file)}
            result = await environment.run(
                watch.command(check.run),
                env={**watch.variables, **given},
                readable=[own_files, answer_file, *watch.readable],
                writable=watch.writable,
                on_output=hear,
            )
            report = await asyncio.to_thread(watch.read, "".join(chunks), result.exit_code)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    status: CheckStatus = "failed"
    if result.timed_out:
        status = "timed_out"
    elif result.exit_code == 0:
        status = "passed"
    elif report.lacks_runner:
        status = "no_runner"
    # The copy is soon gone, and its files are known by their names in the project.
    output = result.output.replace(f"{folder}/", "").replace(str(own_files), OWN_FILES)
    return CheckRun(
        name=check.name,
        status=status,
        exit_code=result.exit_code,
        output=tail_of(output, TAIL_CHARACTERS),
        seconds=result.seconds,
        tests=report.tests,
        early_exits=report.early_exits,
    )
