"""The command that proves anyone's change."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

import click

from runs import events as e
from runs.run_object import RunResult
from xyglue.cli.check_options import check_option, protect_option, suite_option
from xyglue.cli.foreground import Foreground
from xyglue.cli.goals import given_goal, goal_file_option
from xyglue.cli.options import json_option
from xyglue.cli.progress import ProgressPrinter
from xyglue.cli.report import NEEDS_A_PERSON, report
from xyglue.cli.terminal import has_a_person, say
from xyglue.engine import Engine
from xyglue_core.errors import InputError, XyglueError
from xyglue_core.limits import MAX_DIFF_BYTES
from xyglue_core.proof.markdown import proof_as_markdown
from xyglue_core.proof.outline import status_in_words

_GRADES = click.Choice(["verified", "tested", "unproven"], case_sensitive=False)


class _ProofPrinter(ProgressPrinter):
    """On standard error and without the tests' output, so that the proof stands alone."""

    def show(self, event: e.Event) -> None:
        code = "old" if getattr(event, "path", "") == e.BASELINE else "new"
        if isinstance(event, e.CheckStarted):
            say(f"▸ {event.name}, on the {code} code", err=True, dim=True)
        elif isinstance(event, e.CheckFinished):
            outcome = f"{status_in_words(event.status)} in {event.seconds:.1f} s"
            say(f"· {event.name}, on the {code} code: {outcome}", err=True, dim=True)
        elif isinstance(event, e.ThinkingStarted):
            say(f"▸ {event.name} writes checks, and is not shown the change", err=True, dim=True)
        elif isinstance(event, e.ProofProgressed | e.Notice):
            say(f"▸ {event.text}", err=True, dim=True)


@click.command()
@click.argument("ref", required=False)
@click.option("--base", metavar="REF", help="Default: HEAD, or for REF the default branch.")
@click.option("--diff", metavar="FILE|-", help="Prove this diff, applied to the folder.")
@click.option("--folder", metavar="DIR", default=".", help="The repository. Default: this folder.")
@check_option
@protect_option
@suite_option
@click.option(
    "--goal", metavar="TEXT|-", help="What the change should do. A model writes checks for that."
)
@goal_file_option
@click.option("--model", metavar="SPEC", multiple=True, help="The model for --goal.")
@click.option(
    "--require",
    type=_GRADES,
    default="unproven",
    show_default=True,
    help="Exit 1 below this grade.",
)
@click.option("--github", is_flag=True, help="In a GitHub job: comment on its pull request.")
@json_option
@click.option("--markdown", is_flag=True, help="Print the proof as Markdown.")
def prove(require: Any, github: bool, as_json: bool, markdown: bool, **given: Any) -> int:
    """Show by experiment what a change does: uncommitted work, the branch REF, or a diff.

    The folder is only read. Only --goal needs a model.
    """
    if given["diff"] == "-" and "-" in (given["goal"], given["goal_file"]):
        raise InputError("Standard input can hold the diff or the goal, not both.")
    given["goal"] = given_goal(given["goal"], given.pop("goal_file"))
    given["model"] = list(given["model"]) or None
    if as_json and markdown:
        raise InputError("--json does not go with --markdown.")
    pull = None
    if github:
        from xyglue_apps.automation.review.github import ReviewedPullRequest, post_proof

        if any(given[name] is not None for name in ("ref", "base", "diff")):
            raise InputError(
                "--github proves the job's pull request: give no REF, --base or --diff."
            )
        pull = ReviewedPullRequest.of_this_job()
        title = f"pull request {pull.number} at {pull.head[:8]}"
        given |= {"ref": pull.head, "base": pull.base, "title": title}
    if given["diff"] == "-":
        given["diff"] = sys.stdin.buffer.read(MAX_DIFF_BYTES + 1)
    elif given["diff"] is not None:
        given["diff"] = Path(given["diff"])
    engine = Engine()
    created = asyncio.run(engine.create_proof(**given))
    result = Foreground(engine, as_json, _ProofPrinter()).run(created.id, engine.resume)
    if result.waiting_for:
        report(result, as_json, already_asked=has_a_person())
        return NEEDS_A_PERSON
    if result.proof is None:
        raise XyglueError(result.error or result.headline())
    _print(result, as_json, markdown)
    if pull:
        say(post_proof(pull, result.proof, result.goal), err=True)
    return 0 if result.proof.reaches(require) else 1


def _print(result: RunResult, as_json: bool, markdown: bool) -> None:
    assert result.proof
    if as_json:
        click.echo(json.dumps(result.proof.to_dict(), indent=2))
    elif markdown:
        say(proof_as_markdown(result.proof, result.goal).strip())
    else:
        report(result, as_json=False)
