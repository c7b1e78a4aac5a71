"""Hands a result over as a branch, or as a pull request."""

import os
from typing import Any

from runs.actions.following import whole_lineage_of
from runs.actions.results import (
    apply_result,
    attempt_to_take,
    record,
    refuse_to_lose_a_file,
    target_of,
)
from runs.events import Delivered
from runs.models import Run
from xyglue_core.delivery.branch import committing
from xyglue_core.delivery.lineage import Lineage, own_changes
from xyglue_core.delivery.model import Delivery
from xyglue_core.errors import InputError
from xyglue_core.workspace.files import printable


def take(
    run: Run,
    *,
    branch: str | bool | None = None,
    message: str | None = None,
    **choices: Any,
) -> None:
    """Apply a result in the way that was asked for. `branch` is a name, or True for the usual."""
    if branch not in (None, False):
        name = branch if isinstance(branch, str) else None
        deliver(run, branch=name, message=message, **choices)
    elif message is not None:
        raise InputError("A message is for a commit. Ask for a branch or a pull request too.")
    else:
        apply_result(run, **choices)


def deliver(
    run: Run,
    *,
    by: str,
    branch: str | None = None,
    message: str | None = None,
    to: str | os.PathLike[str] | None = None,
    path: str | None = None,
    force: bool = False,
) -> Delivery:
    """Commit the result on a new branch, which is named after the goal unless `branch` names it."""
    if message is not None and not (message.strip() and "\0" not in message):
        raise InputError("The commit's message should be some text.")
    attempt = attempt_to_take(run, path or run.path_taken or None, force=force)
    folder = target_of(run, to)
    refuse_to_lose_a_file(run, attempt)
    with committing(folder, run.workspace, whole_lineage_of(run)) as committer:
        suffix = run.short_id if attempt.path == run.path_used else f"{run}-{attempt.path.lower()}"
        name = (branch or "").strip() or committer.name_for(run.goal, suffix)
        committer.require_free(name)
        draft = committer.draft(own_changes(run.workspace, attempt.tree))
        commit = committer.commit(draft.plan, _goal_of(run, committer.lineage, draft.held), message)
        committer.create(name, commit)
        delivery = Delivery(
            path=attempt.path,
            folder=str(folder),
            branch=name,
            commit=commit,
            subject=printable(
                committer.git("log", "-1", "--no-show-signature", "--format=%s", commit)
            ),
            notes=draft.notes,
        )
    record(run, Delivered(**dict(delivery), by=by), delivery=delivery.model_dump())
    return delivery


def _goal_of(run: Run, lineage: Lineage, held: int) -> str:
    """The goals of all the results that go into one commit, the first one first."""
    ids = [earlier.run for earlier in lineage.earlier[held:]]
    earlier = Run.objects.filter(pk__in=ids).order_by("created_at").values_list("goal", flat=True)
    return "\n\n".join(dict.fromkeys([*earlier, run.goal]))
