"""How a command ends: what it prints about the run, and its exit status."""

import json
from contextlib import suppress
from pathlib import Path

import click

from runs.actions.results import diff_of
from runs.journal.reading import find_run
from runs.lifecycle import Status
from runs.redaction import redactor_for
from runs.run_object import RunResult, UsageTotal, WaitingFor
from xyglue.cli.brief import print_brief
from xyglue.cli.proof import GRADE_COLOURS, print_findings, print_short_diff
from xyglue.cli.terminal import say
from xyglue_core.agents.acp.status import agents_found
from xyglue_core.config import EngineConfig
from xyglue_core.delivery.branch import is_under_git
from xyglue_core.delivery.model import Delivery
from xyglue_core.errors import XyglueError
from xyglue_core.proof.wording import counted
from xyglue_core.text import decode

NEEDS_A_PERSON = 3


def exit_status(result: RunResult) -> int:
    if result.waiting_for:
        # A Brief has a reason where `auto` mode had to stop at it.
        is_as_asked = result.waiting_for.kind == "brief" and not result.waiting_for.reason
        return 0 if is_as_asked else NEEDS_A_PERSON
    return 0 if result.status == Status.SUCCESS else 1


def report(result: RunResult, as_json: bool, *, already_asked: bool = False) -> None:
    if as_json:
        click.echo(json.dumps(result.to_dict(), indent=2))
        return
    if result.waiting_for and not already_asked:
        if result.waiting_for.kind == "brief":
            print_brief(result)
        elif result.waiting_for.kind == "permission":
            print_question(result.waiting_for)
    colour = "green" if result.verified else "red" if result.status == Status.FAILED else "yellow"
    if result.proof and result.finished_at:
        colour = GRADE_COLOURS[result.proof.grade]
    is_asking = result.waiting_for and result.waiting_for.kind == "permission"
    # The question has just been printed, and the headline would only repeat it.
    say(f"\n{'Waiting for your answer.' if is_asking else result.headline()}", fg=colour, bold=True)
    _print_outcome(result)
    for command in _next_commands(result):
        say(f"  {command}", fg="cyan")


def print_question(question: WaitingFor) -> None:
    say(
        f"\nPermission needed to call {question.tool}{question.where}. {question.reason}", bold=True
    )
    for name, value in (question.params or {}).items():
        say(f"  {name}: {value if isinstance(value, str) else json.dumps(value)}", fg="cyan")


def _print_outcome(result: RunResult) -> None:
    if result.compare and result.finished_at and result.attempts:
        _print_comparison(result)
    elif result.finished_at and not result.proof:
        _print_checks(result)
    if result.finished_at and result.proof:
        print_findings(result.proof, [check.name for check in result.checks if not check.required])
        if result.is_proof or result.proof.unneeded:
            print_short_diff(_redacted_diff(result), result.proof.unneeded)
        say()
    if result.status == Status.SUCCESS and not result.is_proof:
        for attempt in result.attempts:
            if attempt.error:
                say(f"Path {attempt.path} failed: {attempt.error}")
        say(result.output or "")
    if calls := result.usage.model_calls:
        price = cost_in_words(result.usage)
        tokens = result.usage.input_tokens + result.usage.output_tokens
        # An installed agent reports no tokens.
        in_tokens = f" {tokens:,} tokens," if tokens else ""
        say(f"{counted(calls, 'model call')},{in_tokens} {price}.", dim=True)
    if result.learned:
        say(result.learned, dim=True)
    if result.applied:
        which = "" if result.applied_path == result.path_used else f" path {result.applied_path}"
        say(f"Applied{which} to {result.applied_to}.")
    if result.delivery:
        print_delivery(result.delivery)


def print_delivery(delivery: Delivery) -> None:
    say(f"Branch {delivery.branch}: {delivery.commit[:8]} {delivery.subject}")
    if delivery.pull_request:
        say(f"Pull request: {delivery.pull_request}")
    for note in delivery.notes:
        say(note, fg="yellow")


def cost_in_words(usage: UsageTotal) -> str:
    if usage.cost_usd is not None:
        return f"${usage.cost_usd:.2f}"
    if usage.assumed_usd:
        return f"cost unknown, ${usage.assumed_usd:.2f} assumed for the budget"
    return "cost unknown"


def _redacted_diff(result: RunResult) -> bytes:
    """A proof is often printed into a log. One whose files are gone is still worth reading."""
    with suppress(XyglueError, OSError):
        patch = decode(diff_of(find_run(result.id)))
        return redactor_for(result.folder or "", EngineConfig()).text(patch).encode()
    return b""


def _print_checks(result: RunResult) -> None:
    for check in result.checks:
        before = (check.baseline or "not run").replace("_", " ")
        after = "passed" if check.passed else "failed"
        optional = "" if check.required else " (optional)"
        say(f"  {check.name}{optional}: {before} before, {after} after")


def _print_comparison(result: RunResult) -> None:
    last = f"{'Cost':<9}Worker" if any(attempt.worker for attempt in result.attempts) else "Cost"
    say(f"  {'Path':<6}{'Result':<12}{'Checks':<8}{'Diff':<24}{'Time':<10}{last}", bold=True)
    for attempt in result.attempts:
        outcome = attempt.status
        if outcome == Status.SUCCESS:
            outcome = (
                attempt.proof.grade
                if attempt.proof
                else "verified"
                if attempt.verified
                else "unverified"
            )
        checks = f"{sum(check.passed for check in attempt.checks)}/{len(result.brief.checks)}"
        diff = f"{attempt.files_changed} changed +{attempt.additions} −{attempt.deletions}"
        cost = "unknown" if attempt.usage.cost_usd is None else f"${attempt.usage.cost_usd:.2f}"
        time = f"{attempt.seconds:.1f} s"
        last = f"{cost:<9}{attempt.worker or ''}".rstrip()
        say(f"  {attempt.path:<6}{outcome:<12}{checks:<8}{diff:<24}{time:<10}{last}")


def _next_commands(result: RunResult) -> list[str]:
    run = result.id[:8]
    if result.waiting_for:
        offers = [f"xyglue rethink {run} --model {spec}" for spec in agents_to_offer(result)]
        manner = "--compare" if result.compare else f"--path {result.brief.recommended_path}"
        afresh = [f"xyglue rethink {run}"] if result.brief.template else []
        return {
            "brief": [*offers, f"xyglue approve {run} {manner}", *afresh],
            "permission": [f"xyglue answer {run} allow|allow-all|deny"],
            "provider": [f"xyglue resume {run}"],
        }[result.waiting_for.kind]
    if result.status == Status.INTERRUPTED:
        return [f"xyglue resume {run}"]
    if result.is_proof:
        return [f"xyglue diff {run}"] if result.proof else []
    if result.applied:
        return [f"xyglue apply {run} --undo"]
    if result.status == Status.SUCCESS and _has_something_to_apply(result):
        which = f"{run} --path {result.path_used}" if result.compare else run
        commands = [
            f"xyglue diff {which}",
            f"xyglue apply {which}" if result.folder else f"xyglue apply {which} --to DIR",
        ]
        if result.folder and is_under_git(Path(result.folder)):
            ways = ["--pull-request"] if result.delivery else ["--branch", "--pull-request"]
            commands += [f"xyglue apply {which} {way}" for way in ways]
        return commands
    if result.status == Status.FAILED:
        changed = [attempt.path for attempt in result.attempts if attempt.files_changed]
        return [f"xyglue diff {run} --path {letter}" for letter in changed]
    return []


def agents_to_offer(result: RunResult) -> list[str]:
    """The installed agents, where a Brief that was thought out without a model needs one."""
    options = find_run(result.id).options
    has_worker = options["config"]["model"] or options.get("workers") or options["from_file"]
    if has_worker or not any(path.needs_model for path in result.brief.paths):
        return []
    return [agent.spec for agent in agents_found()]


def _has_something_to_apply(result: RunResult) -> bool:
    # Applied to an empty folder, a follow-up also brings the result that it started from.
    return bool(result.follows) or any(
        attempt.files_changed for attempt in result.attempts if attempt.path == result.path_used
    )
