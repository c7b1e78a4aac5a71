"""The baseline before approval. The run reuses it, since `Experiments` keeps what it has run."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from runs.events import BASELINE, ProofProgressed
from runs.runner import permissions
from runs.runner.context import RunContext
from runs.runner.criteria import criteria_of
from runs.runner.setup import set_up, setup_notes
from runs.runner.unattended import why_not_unattended
from thinking.language.intent import asks_to_fix_tests
from thinking.language.words import words_of
from xyglue_core.brief.model import Baseline, Brief, Check
from xyglue_core.errors import XyglueError
from xyglue_core.proof.experiments import Runs
from xyglue_core.proof.model import Criteria
from xyglue_core.proof.outlook import baseline_of
from xyglue_core.proof.states import kept_baseline, take_baseline
from xyglue_core.proof.withheld import find_wants
from xyglue_core.proof.wording import error_in
from xyglue_core.quotations import own_words


async def run_before_approval(context: RunContext, criteria: Criteria) -> Runs:
    """Those commands that need nobody's permission: in a sandbox, and with no network.

    What the user or the project wrote also gets the network of the project's trusted settings.
    """
    if not await set_up(context, criteria.checks, preapproved=None):
        return {}

    def is_trusted(check: Check) -> bool:
        return check.source != "model" and context.project.has_trusted_network(check)

    def allowed(checks: Sequence[Check]) -> list[Check]:
        environment = context.environments.of(context.workspace.copy(BASELINE))
        return [
            check
            for check in checks
            if not why_not_unattended(
                context,
                "shell_exec",
                check.as_params,
                environment.allowing(check.network),
                preapproved=permissions.is_preapproved(context, check.source, "checks")
                or is_trusted(check),
                with_network=is_trusted(check),
            )
        ]

    runnable = await asyncio.to_thread(
        lambda: replace(criteria, checks=allowed(criteria.checks), suite=allowed(criteria.suite))
    )
    return await take_baseline(context.environments.experiments, runnable)


async def baseline_for(context: RunContext) -> tuple[Baseline, list[str]]:
    """With what the Brief should say of how the copy is set up, and of what it still lacks."""
    criteria = await asyncio.to_thread(criteria_of, context)
    is_set_up = await set_up(context, criteria.checks, preapproved=None)
    kept = await asyncio.to_thread(kept_baseline, context.environments.experiments, criteria, ())
    if (
        context.environments.sandbox
        and is_set_up
        and any(c.name not in kept for c in criteria.commands)
    ):
        text = "Running the checks and the suite on the untouched code."
        context.journal.note(ProofProgressed(path=BASELINE, text=text))
    runs = await run_before_approval(context, criteria)
    wants = await find_wants(
        context.environments.experiments, criteria, runs, context.project.original.withheld
    )
    notes = await asyncio.to_thread(setup_notes, context, is_set_up)
    has_failed = bool(context.project.origin.setup_failures)
    baseline = baseline_of(context.brief, criteria, runs, wants, is_set_up=not has_failed)
    return baseline, [*filter(None, [wants.advice]), *notes]


def why_stopped(brief: Brief, baseline: Baseline) -> str | None:
    """Why no path should be paid for: none of the suite loads, and the goal is something else."""
    errors = [command.load_error for command in baseline.suite]
    if not errors or not all(errors) or _is_about_the_suite(brief, baseline, errors):
        return None
    return (
        f"The suite cannot load, so nothing would show what a path breaks. "
        f"`{baseline.suite[0].command}` says: {errors[0].rstrip('.')}. Give it what it lacks, or "
        "name the right command with --suite (false for none), and run the goal again."
    )


def ask_if_the_suite_cannot_load(context: RunContext) -> None:
    """For a suite that could run only after approval, of which the Brief said nothing."""
    brief, criteria = context.brief, criteria_of(context)
    if context.attempts or (brief.baseline and why_stopped(brief, brief.baseline)):
        return
    runs = kept_baseline(context.environments.experiments, criteria, ())
    baseline = baseline_of(
        brief, criteria, runs, is_set_up=not context.project.origin.setup_failures
    )
    if reason := why_stopped(brief, baseline):
        environment = context.environments.of(context.workspace.copy(BASELINE))
        params = {"command": baseline.suite[0].command}
        call = permissions.PendingCall(
            "suite", context.runtime.toolbox.get("shell_exec"), params, False, environment
        )
        if permissions.ask(
            context, call, f"{reason} Allow this to go on all the same.", "cannot load"
        ):
            raise XyglueError(reason)


def _is_about_the_suite(brief: Brief, baseline: Baseline, errors: Sequence[str]) -> bool:
    goal = own_words(brief.goal)
    checks = [
        (c, seen) for c, seen in zip(brief.checks, baseline.checks, strict=True) if c.required
    ]
    # As when a test imports what the goal asks to write.
    missing = (
        name for error in errors for name in re.findall(r"['\"`]([\w./-]+)['\"`]", error)[:1]
    )
    return (
        any(check.proves_setup for check, _ in checks)
        or any(seen.status == "failed" and error_in(seen.output) in errors for _, seen in checks)
        or any(re.search(rf"\b{re.escape(name.lstrip('./'))}\b", goal) for name in missing)
        or asks_to_fix_tests(words_of(goal))
    )
