"""Lets a model learn how its work stands while it can still mend it. A trial decides nothing."""

import asyncio
from collections.abc import Callable

from runs.events import BASELINE, Notice
from runs.runner.checking import check_runs, clear_checks
from runs.runner.lane import Lane
from xyglue_core.agent.trial import breach_warning, trial_report
from xyglue_core.checks.results import CheckRun
from xyglue_core.checks.running import run_check
from xyglue_core.checks.verdict import judge, violations
from xyglue_core.tools.base import ToolResult


async def try_checks(lane: Lane, emit: Callable[[str], None]) -> ToolResult:
    """Checks that use the network are left to the end, since no rollback undoes them."""
    context, brief, redactor = lane.context, lane.context.brief, lane.context.journal.redactor
    tree = await lane.checkpoint()
    if warning := await warning_about(lane, tree):
        return ToolResult.fail(warning)
    clear_checks(context, lane.environment)
    await context.journal.commit(Notice(path=lane.path.id, text="The model tries the checks."))
    checks, runs = [check for check in brief.checks if not check.network], []
    for check in checks:
        timed = check.model_copy(update={"timeout": check.timeout or context.config.check_timeout})
        scratch = context.workspace.root / "checks" / f"{lane.path.id}-trial"
        run = await run_check(timed, lane.environment, scratch, emit)
        # As the baseline was, and before the report shortens it: half a secret is not recognised.
        runs.append(CheckRun.model_validate(redactor.value(run.model_dump(mode="json"))))
    await lane.roll_back(tree)
    before = check_runs(context, BASELINE)
    verdict = await asyncio.to_thread(
        judge, checks, brief.protect, before, runs, context.workspace, tree
    )
    return ToolResult.ok(trial_report(brief.checks, runs, verdict))


async def warning_about(lane: Lane, tree: str) -> str:
    """Empty, unless the files as they stand would fail the path whatever the checks say."""
    brief, workspace = lane.context.brief, lane.context.workspace
    if not (brief.checks or brief.protect) or tree == workspace.start_tree:
        return ""
    found = await asyncio.to_thread(violations, brief.checks, brief.protect, workspace, tree)
    return breach_warning(found) if found else ""
