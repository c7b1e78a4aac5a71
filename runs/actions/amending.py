"""Sends a reviewed diff back: its comments to the worker, and its dropped parts out of it.

That is a follow-up with the earlier run's own start and checks, so the whole change is proven anew.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from pydantic import TypeAdapter, ValidationError

from runs.actions.activity import note
from runs.actions.following import attempt_to_follow
from runs.actions.starting import start_run
from runs.journal.reading import brief_of
from runs.journal.store import write
from runs.models import Run
from runs.runtime import Runtime
from thinking.warnings import how_to_connect
from xyglue_core.brief.model import AGENT_TOOL, Brief, Path, Step
from xyglue_core.delivery.dropping import ResultDiff
from xyglue_core.delivery.model import Comment
from xyglue_core.errors import InputError, StateError, describe_invalid
from xyglue_core.limits import MAX_GOAL_CHARACTERS
from xyglue_core.models.selection import resolve_models
from xyglue_core.prompt_text import fenced
from xyglue_core.proof.wording import counted, some
from xyglue_core.redaction import Redactor

_ASKED = (
    "The user has reviewed the diff, which is already in these files. Deal with every comment "
    "below, change nothing else, and say in your report what you did about each. Lines are "
    "numbered as in the diff that was reviewed."
)


def amend(
    runtime: Runtime,
    earlier: Run,
    *,
    by: str,
    comments: Sequence[Mapping[str, Any] | Comment] = (),
    drop: str | Sequence[str] = (),
    path: str | None = None,
    model: str | Sequence[str] | None = None,
    for_server: bool = False,
) -> Run:
    """Store the follow-up, ready for `advance`. It needs no approval: the user wrote its step."""
    try:
        said = TypeAdapter(list[Comment]).validate_python(comments)
        dropped = TypeAdapter(list[str]).validate_python([drop] if isinstance(drop, str) else drop)
    except ValidationError as error:
        raise InputError(describe_invalid(error)) from None
    if not said and not dropped:
        raise InputError("There is nothing to amend. Write a comment, or drop a file or a hunk.")
    attempt, before = attempt_to_follow(earlier, path), brief_of(earlier) or Brief()
    if any(Redactor.holds_marker([check.run, check.files]) for check in before.checks):
        raise StateError(
            f"A check of run {earlier} holds a secret, which was never stored, so its change "
            "cannot be proven again. Follow it up, and give that check anew."
        )
    diff, taken = ResultDiff(earlier.workspace, attempt.tree), before.path(attempt.path)
    if not diff.without(dropped) and not said:
        raise InputError("That would drop the whole diff. To do without it, leave it unapplied.")
    instruction = _instruction(diff, said) if said else ""
    workers = earlier.options.get("workers", {}).get(attempt.path)
    models = model or workers or earlier.options["config"]["model"] or runtime.config.model
    if said and not resolve_models(
        runtime.config.changed(model=models).model, api_key=runtime.config.api_key
    ):
        raise StateError(f"Comments need a model, and none is connected. {how_to_connect()}")
    brief = Brief(
        domain=before.domain,
        constraints=before.constraints,
        paths=[_path(taken, instruction, len(said), dropped)],
    )
    limits = {name: earlier.options["config"][name] for name in ("budget", "max_turns")}
    # With no comment to work on, a heal could only bring back what was dropped.
    settings = limits | ({"tools": earlier.options["tools"]} if said else {"max_heals_per_run": 0})
    with transaction.atomic():
        run = start_run(
            runtime,
            earlier.goal,
            follows=earlier.pk,
            follows_path=attempt.path,
            dropped=dropped,
            brief=brief,
            mode="auto",
            model=models,
            for_server=for_server,
            **settings,
        )
        # The checks are the ones that a person approved then.
        if earlier.approved_by:
            write(run, approved_by=by)
        note(by, "Sent a review back", earlier, f"as run {run}")
        note(by, "Started", run, f"to amend run {earlier}")
    return run


def _path(taken: Path, instruction: str, count: int, dropped: Sequence[str]) -> Path:
    done = [f"{counted(count, 'comment')} went back to the worker."] if count else []
    done += [f"Dropped: {some(dropped)}."] if dropped else []
    # A path must have a step, though a drop leaves no work to do.
    step = Step(id="review", label="List what remains", tool="list_dir")
    if instruction:
        network = next((each.network for each in taken.steps if each.is_for_an_agent), False)
        label, params = "Work on the comments", {"instruction": instruction}
        step = Step(id="review", label=label, tool=AGENT_TOOL, params=params, network=network)
    summary = "\n".join(filter(None, [taken.summary, " ".join(["Amended after review.", *done])]))
    return Path(id=taken.id, label=taken.label, summary=summary, steps=[step])


def _instruction(diff: ResultDiff, comments: Sequence[Comment]) -> str:
    parts = [_ASKED]
    for comment in comments:
        if comment.file is None:
            place = "On the whole change:"
        elif comment.line is None:
            place = f"On {diff.name_of(comment.file)}:"
        else:
            is_old = comment.side == "old"
            line = diff.line(comment.file, comment.line, old=is_old)[:500]
            which = f"{diff.name_of(comment.file)}:{comment.line}"
            place = (
                f"On {which}{', as it was before the change' if is_old else ''}:\n{fenced(line)}"
            )
        parts.append(f"{place}\n{comment.text}")
    if len(instruction := "\n\n".join(parts)) > MAX_GOAL_CHARACTERS:
        raise InputError(f"The comments are past the limit of {MAX_GOAL_CHARACTERS:,} characters.")
    return instruction
