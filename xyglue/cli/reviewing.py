"""The branch reviewer's command."""

import asyncio
import sys
from typing import Any

import click

from runs.actions.folders import folder_named
from runs.journal.reading import find_run
from runs.lifecycle import Status
from xyglue.cli.foreground import Foreground
from xyglue.cli.options import path_option
from xyglue.cli.report import cost_in_words, exit_status, report
from xyglue.cli.terminal import has_a_person, say
from xyglue.engine import Engine
from xyglue_apps.automation.review.change import ReviewedChange, ReviewedRepository, of_run
from xyglue_apps.automation.review.findings import Review
from xyglue_apps.automation.review.github import ReviewedPullRequest, post_review
from xyglue_apps.automation.review.markdown import as_markdown, gaps_in
from xyglue_apps.automation.review.reviewer import review_change
from xyglue_core.agents.sessions.events import SessionEvent
from xyglue_core.errors import InputError
from xyglue_core.proof.wording import counted
from xyglue_site.startup import open_database

_THRESHOLDS = click.Choice(["critical", "high", "medium", "low", "never"], case_sensitive=False)
_COLOURS = {"critical": "red", "high": "red", "medium": "yellow", "low": "cyan"}
# What each of these cannot be given with.
_CLASHES = {
    "--run": ("BRANCH", "--base", "--folder", "--pre-push", "--github"),
    "--github": ("BRANCH", "--base", "--pre-push", "--fix"),
    "--pre-push": ("BRANCH", "--fix", "--json"),
    "--json": ("--markdown", "--fix"),
}


@click.command()
@click.argument("branch", required=False)
@click.option("--base", metavar="REF", help="Default: the remote's default branch, or main.")
@click.option("--folder", metavar="DIR", help="The repository. Default: this folder.")
@click.option("--run", metavar="RUN", help="Review a run's diff instead of a branch.")
@path_option("With --run. Default: the path that won.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Files to pass over.")
@click.option(
    "--fail-on",
    type=_THRESHOLDS,
    default="high",
    show_default=True,
    help="Exit 1 at this severity or worse.",
)
@click.option("--fix", is_flag=True, help="Start a run that fixes the findings.")
@click.option("--pre-push", is_flag=True, help="As a git hook: review what is being pushed.")
@click.option("--github", is_flag=True, help="In a GitHub job: comment on its pull request.")
@click.option("--model", metavar="SPEC", multiple=True, help="provider:model, in failover order.")
@click.option("--max-turns", type=int, metavar="N", help="The most model calls to make.")
@click.option("--budget", type=float, metavar="USD", help="The most to spend.")
@click.option("--json", is_flag=True, help="Print only JSON.")
@click.option("--markdown", is_flag=True, help="Print the review as Markdown.")
def review(**options: Any) -> int:
    """Review the commits of BRANCH (by default this one) against its base, or a run's diff."""
    _refuse_clashes(options)
    settings = {name: options[name] for name in ("max_turns", "budget")}
    engine = Engine(model=options["model"] or None, **settings)
    pull = ReviewedPullRequest.of_this_job() if options["github"] else None
    if pull:
        subject = f"pull request {pull.number} at {pull.head[:8]}"
        options |= {"branch": pull.head, "base": pull.base, "subject": subject}
    changes, fix_from = _run_to_review(options) if options["run"] else _branches_to_review(options)
    listeners = [] if options["json"] else [_show_progress]
    failed = False
    for change in changes:
        found = asyncio.run(
            review_change(change, engine.config, exclude=options["exclude"], subscribers=listeners)
        )
        _print(found, options)
        if pull:
            say(post_review(pull, found), err=True)
        if options["fix"] and found.findings:
            result = Foreground(engine, quiet=False).start(found.fix_block, fix_from)
            report(result, as_json=False, already_asked=has_a_person())
            return exit_status(result)
        failed |= found.fails(options["fail_on"])
    if failed and options["pre_push"]:
        say("\nThe push was stopped. To push all the same: git push --no-verify", err=True)
    return int(failed)


def _refuse_clashes(options: dict[str, Any]) -> None:
    def is_given(name: str) -> bool:
        return options[name.strip("-").replace("-", "_").lower()] not in (None, False)

    for name in ("BRANCH", "--base", "--run"):
        if is_given(name) and not options[name.strip("-").lower()].strip():
            raise InputError(f"{name} is empty.")
    for name, others in _CLASHES.items():
        if is_given(name) and (other := next(filter(is_given, others), None)):
            raise InputError(f"{name} does not go with {other}.")
    if is_given("--path") and not is_given("--run"):
        raise InputError("--path goes with --run.")


def _run_to_review(options: dict[str, Any]) -> tuple[list[ReviewedChange], dict[str, Any]]:
    """The change, and where a run that fixes it starts from."""
    open_database()
    run = find_run(options["run"])
    change = of_run(run, options["path"])
    won = (options["path"] or run.path_used).strip().upper() == run.path_used
    if options["fix"] and not (won and run.status == Status.SUCCESS and not run.pruned):
        raise InputError("--fix can start only from the winning path of a run that kept its copy.")
    return [change], {"follows": run.id}


def _branches_to_review(options: dict[str, Any]) -> tuple[list[ReviewedChange], dict[str, Any]]:
    repository = ReviewedRepository(
        folder_named("." if options["folder"] is None else options["folder"])
    )
    if options["pre_push"]:
        if sys.stdin.isatty():
            raise InputError("--pre-push is for git's pre-push hook, which says what is pushed.")
        return list(repository.pushed(sys.stdin.read(), options["base"])), {}
    name = options["branch"] or "HEAD"
    change = repository.branch(name, options["base"], options.get("subject", ""))
    if options["fix"] and change.after != repository.commit("HEAD"):
        raise InputError(f"--fix works on the folder as it is. Check out {name} first.")
    if name == "HEAD" and repository.has_uncommitted_work:
        say("Uncommitted work is not part of the review.", err=True, dim=True)
    return [change], {"folder": repository.folder}


def _show_progress(event: SessionEvent) -> None:
    if event.type == "tool_call":
        subject = event.params.get("pattern") or event.params.get("path") or ""
        say(f"  → {event.tool} {' '.join(str(subject).split())[:100]}", err=True, dim=True)
    elif event.type == "notice":
        say(f"  ! {event.text}", err=True, fg="yellow")


def _print(found: Review, options: dict[str, Any]) -> None:
    if options["json"]:
        click.echo(found.model_dump_json(indent=2, ensure_ascii=True))
        return
    if options["markdown"]:
        say(as_markdown(found).strip())
        return
    colour = "red" if found.fails("high") else "green" if found.verdict == "clean" else "yellow"
    say(found.headline, fg=colour, bold=True)
    say(f"Review of {found.subject}. {found.summary}".strip())
    for line in gaps_in(found):
        say(line, fg="yellow")
    for finding in found.findings:
        say(f"\n{finding.severity.upper()}  {finding.place}", fg=_COLOURS[finding.severity])
        say(f"  {finding.title}", bold=True)
        say(click.wrap_text(finding.detail, 100, "  ", "  "))
    if found.findings and not options["fix"]:
        say("\nTo fix: paste this into a coding agent, or run the review with --fix.", bold=True)
        say(f"\n{found.fix_block}")
    if calls := found.usage.model_calls:
        price = cost_in_words(found.usage)
        say(f"\n{counted(calls, 'model call')}, {price}.", err=True, dim=True)
