"""Runs one check, and learns all that it can about the tests behind it."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from xyglue_core.brief.model import Check
from xyglue_core.checks.listings import lines_of, listed_tests, tally
from xyglue_core.checks.observer.reports import observing, read_reports
from xyglue_core.checks.places import Places
from xyglue_core.checks.results import CheckRun, CheckStatus
from xyglue_core.checks.runners import lacks_runner
from xyglue_core.environment.environment import CommandResult, Environment
from xyglue_core.environment.own_files import write_own_files
from xyglue_core.limits import DEFAULT_CHECK_SECONDS

__all__ = ["CheckRun", "run_check"]

TAIL_CHARACTERS = 8_000
MOST_CHARACTERS_READ = 32 * 1024 * 1024


async def run_check(
    check: Check, shell: Environment, scratch: Path, on_output: Callable[[str], None] | None = None
) -> CheckRun:
    """Run the check's command as written. `scratch` lies outside the copy and its home; each call
    works in a new folder there and removes it, so no run can meet another's files."""
    scratch.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="check-", dir=scratch)).resolve()
    own_files, code, reports = folder / "files", folder / "observer", folder / "reports"
    chunks: list[str] = []
    size = 0

    def hear(text: str) -> None:
        # The shell keeps only part of a long output, and a list of tests is needed whole.
        nonlocal size
        size += len(text)
        if size <= MOST_CHARACTERS_READ:
            chunks.append(text)
        if on_output:
            on_output(text)

    try:
        write_own_files(check.files, own_files, f"The check '{check.name}'")
        reports.mkdir()
        with observing(shell.folder, shell.home, code, reports) as env:
            result = await shell.allowing(check.network).run(
                check.run,
                timeout=check.timeout or DEFAULT_CHECK_SECONDS,
                env={**env, "XYGLUE_CHECKS": str(own_files)},
                readable=(own_files, code),
                writable=(reports,),
                on_output=hear,
            )
        places = Places(shell.folder, own_files)
        return await asyncio.to_thread(_read, check, result, "".join(chunks), reports, places)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _read(
    check: Check, result: CommandResult, output: str, reports: Path, places: Places
) -> CheckRun:
    observed = read_reports(reports, places)
    lines = lines_of(places.neutral(output))
    tests = listed_tests(lines) | observed.tests
    # When tests failed, a "not found" in the output is theirs, and not the runner's.
    tests_failed = any(case.outcome == "failed" for case in tests.values())
    status: CheckStatus = "failed"
    if result.timed_out:
        status = "timed_out"
    elif result.exit_code == 0:
        status = "passed"
    elif not tests_failed and lacks_runner(lines):
        status = "no_runner"
    return CheckRun(
        name=check.name,
        status=status,
        exit_code=result.exit_code,
        output=result.output[-TAIL_CHARACTERS:],
        seconds=result.seconds,
        tests=tests,
        tally=tally(lines),
        observed=sorted(observed.runners),
        plugins=sorted(observed.plugins),
    )
