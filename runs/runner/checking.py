"""Runs the Brief's checks: once on the untouched copy, then after each path."""

import asyncio

from runs.events import BASELINE, CheckFinished, CheckStarted
from runs.journal.output import OutputStream
from runs.runner import gate
from runs.runner.context import RunContext
from xyglue_core.checks.results import CheckRun
from xyglue_core.checks.running import run_check
from xyglue_core.environment.environment import Environment
from xyglue_core.errors import XyglueError


async def take_baseline(context: RunContext) -> None:
    """Checks get their permission here, for the whole run."""
    if len(context.history.paths[BASELINE].checks) == len(context.brief.checks):
        return
    clear_checks(context, context.environment_in(context.workspace.copy(BASELINE)))
    copy = await asyncio.to_thread(context.workspace.fresh_copy, BASELINE)
    await run_checks(context, BASELINE, context.environment_in(copy))
    await asyncio.to_thread(context.workspace.remove_copy, BASELINE)


async def run_checks(context: RunContext, path: str, shell: Environment) -> None:
    clear_checks(context, shell)
    for number, check in enumerate(context.brief.checks):
        await context.journal.commit(CheckStarted(path=path, name=check.name))
        timed = check.model_copy(update={"timeout": check.timeout or context.config.check_timeout})
        scratch = context.workspace.root / "checks" / f"{path}-{number}"
        with OutputStream(context.journal, "check", check.name, path) as emit:
            run = await run_check(timed, shell, scratch, emit)
        report = run.model_dump(mode="json")
        context.journal.note(
            CheckFinished(
                path=path, name=check.name, status=run.status, seconds=run.seconds, report=report
            )
        )


def check_runs(context: RunContext, path: str) -> list[CheckRun]:
    """As the journal has them, so that a resumed run judges the same evidence."""
    finished = context.history.paths[path].checks
    return [
        CheckRun.model_validate(finished[check.name].report)
        for check in context.brief.checks
        if check.name in finished
    ]


def clear_checks(context: RunContext, shell: Environment) -> None:
    tool = context.host.toolbox.get("shell_exec")
    for check in context.brief.checks:
        params = {"command": check.run} | ({"files": check.files} if check.files else {})
        vouched = context.is_vouched(check.source, "checks")
        call = gate.Call(
            f"check/{check.name}", tool, params, vouched, shell.allowing(check.network)
        )
        if refusal := gate.why_refused(context, call):
            raise XyglueError(f"The check '{check.name}' could not run. {refusal}")
