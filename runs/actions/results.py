"""Reading a run's result, and putting it in a folder."""

import os
from pathlib import Path
from typing import Any

from django.db import transaction

from runs.actions.activity import note_change_of_folder
from runs.actions.folders import folder_named
from runs.actions.interrupted_applies import changing_a_folder
from runs.actions.lineage import missing_from, path_applied_to, require_no_follow_up_in, root_of
from runs.events import Applied, Event, Undone
from runs.journal.history import RunHistory
from runs.journal.reading import brief_of, events_of
from runs.journal.store import write
from runs.lifecycle import Status
from runs.models import Attempt, Run
from runs.warnings import with_present_warnings
from xyglue_core.brief.files import ExportFormat, dump_brief
from xyglue_core.errors import InputError, NotFoundError, StateError
from xyglue_core.proof.model import Proof
from xyglue_core.workspace.changes import FileChange
from xyglue_core.workspace.files import printable
from xyglue_core.workspace.patch import Patch

_NO_CHECKPOINTS = ["output", "check_finished", "thinking_finished", "message_added"]


class PathFailed(StateError):
    def __init__(self, warning: str) -> None:
        super().__init__(f"{warning}\nTo take them all the same, use force (`--force`).")
        self.warning = warning


def attempt_of(run: Run, path: str | None = None) -> Attempt:
    """The attempt at `path`; by default the one that won, else the last. It has a tree."""
    attempts = list(run.attempts.all())
    brief = brief_of(run) if path and not run.is_proof else None
    letter = brief.path(path).id if brief and path else run.path_used
    attempt = next((a for a in reversed(attempts) if letter in ("", a.path)), None)
    if attempt is None or not attempt.tree:
        which = f"Path {letter} of run {run}" if letter else f"Run {run}"
        raise StateError(f"{which} has no result{'' if run.is_finished else ' yet'}.")
    return attempt


def proof_of(run: Run, path: str | None = None) -> Proof:
    attempt = attempt_of(run, path)
    if attempt.proof is None:
        raise StateError(f"Path {attempt.path} of run {run} has no proof.")
    return Proof.model_validate(attempt.proof)


def changes_of(run: Run, path: str | None = None) -> list[FileChange]:
    return run.workspace.changes(attempt_of(run, path).tree)


def diff_of(run: Run, path: str | None = None) -> bytes:
    """A patch that `git apply` takes. A failed path has one too, for inspection."""
    return run.workspace.diff(attempt_of(run, path).tree)


def step_changes(run: Run, path: str, step: str) -> list[FileChange]:
    """What one step changed, its heals included."""
    return run.workspace.changes(*_trees_around(run, path, step))


def step_diff(run: Run, path: str, step: str) -> bytes:
    return run.workspace.diff(*_trees_around(run, path, step))


def _trees_around(run: Run, path: str, step: str) -> tuple[str, str]:
    """The checkpoints after and before a step."""
    letter = path.strip().upper()
    history = RunHistory(events_of(run.pk, without=_NO_CHECKPOINTS)).paths[letter]
    if step not in history.began_at:
        raise NotFoundError(f"No step {step!r:.80} has run on path {letter:.10} of run {run}.")
    if step not in history.finished:
        raise StateError(f"Step '{step}' has not finished.")
    before, finished = history.began_at[step] or run.workspace.start_tree, history.finished[step]
    # A failed step has no checkpoint, but what it left is the last thing that its path did.
    after = finished.checkpoint or (before if finished.success else attempt_of(run, letter).tree)
    return after, before


def archive_of(run: Run, path: str | None = None) -> bytes:
    """The whole resulting folder, as a zip file."""
    return run.workspace.archive(attempt_of(run, path).tree)


def export_brief(run: Run, form: ExportFormat = "yaml") -> str:
    brief = brief_of(run)
    if brief is None or (run.is_proof and not brief.checks):
        raise StateError(f"Run {run} has no Brief{'' if run.is_finished else ' yet'}.")
    return dump_brief(with_present_warnings(run, brief), form)


def apply_result(
    run: Run,
    *,
    by: str,
    to: str | os.PathLike[str] | None = None,
    path: str | None = None,
    force: bool = False,
) -> list[str]:
    """Merge a result into `to` (by default the folder that it belongs to); the files changed."""
    attempt = attempt_to_take(run, path, force=force)
    target, missing = target_of(run, to), {}
    # An empty folder is given the whole result, and has nothing to lose.
    if target.is_dir() and any(target.iterdir()):
        if any(entry.name not in (".git", ".DS_Store") for entry in target.iterdir()):
            missing = missing_from(target, run)
        refuse_to_lose_a_file(run, attempt)
    applied = Applied(path=attempt.path, to=str(target), files=attempt.files_changed, by=by)
    with changing_a_folder(run, applied):
        files = run.workspace.apply(attempt.tree, target, missing)
        applied = applied.model_copy(update={"files": len(files)})
        record(run, applied, applied_to=str(target), applied_path=attempt.path)
    return files


def undo_result(run: Run, *, by: str) -> list[str]:
    """Take the last apply back, keeping edits made since; the files changed."""
    target = run.workspace.applied_to()
    if target is None:
        raise StateError(f"Run {run} is not applied, so there is nothing to undo.")
    folder_named(target)  # The allowed folders may have changed since.
    require_no_follow_up_in(target, run)
    undone = Undone(to=str(target), by=by)
    with changing_a_folder(run, undone):
        files = run.workspace.undo()
        applied_to = str(run.workspace.applied_to() or "")
        record(run, undone, applied_to=applied_to, applied_path=path_applied_to(applied_to, run))
    return files


def attempt_to_take(run: Run, path: str | None, *, force: bool) -> Attempt:
    """One that failed takes `force`, and the refusal is the warning."""
    if run.is_proof:
        raise StateError(
            f"{run} is the proof of a change that you have. There is nothing to apply."
        )
    if not run.has_a_result:
        why = f"its status is {run.status}"
        if (run.waiting_for or {}).get("kind") == "brief":
            why = "its Brief is still waiting for approval"
        raise StateError(f"Run {run} has no result to apply: {why}.")
    attempt = attempt_of(run, path)
    if attempt.status != Status.SUCCESS and not force:
        reason = attempt.error.partition("\n")[0]
        raise PathFailed(
            f"Path {attempt.path} of run {run} failed, so its changes may be broken or half done. "
            f"{reason:.300}"
        )
    return attempt


def target_of(run: Run, to: str | os.PathLike[str] | None) -> Path:
    if to is None and not run.folder:
        raise InputError(f"Run {run} started from an empty folder. Name a folder to apply it to.")
    if to is not None and str(target := folder_named(to)) not in (run.folder, root_of(run)):
        # A package's result may be given that package in another checkout of its monorepo.
        package = Path(run.folder).relative_to(root_of(run)).parts if run.folder else ()
        is_the_package = package and target.parts[-len(package) :] == package and target.is_dir()
        return folder_named(target.parents[len(package) - 1]) if is_the_package else target
    target = folder_named(root_of(run))
    if not target.exists():
        raise StateError(
            f"The folder {target} no longer exists. Put it back, or apply the whole result to "
            "another folder."
        )
    return target


def refuse_to_lose_a_file(run: Run, attempt: Attempt) -> None:
    if moved := Patch(run.workspace, attempt.tree).moved_out_of_the_diff():
        old, new = map(printable, moved)
        raise StateError(
            f"Nothing was applied: that would delete {old} and leave out {new}, which is ignored "
            f"or too large. To delete it all the same, use the patch: `xyglue diff {run}`."
        )


@transaction.atomic
def record(run: Run, event: Event, **fields: Any) -> None:
    run.refresh_from_db(from_queryset=Run.objects.select_for_update())
    write(run, [event], **fields)
    if isinstance(event, Applied | Undone):
        note_change_of_folder(run, event)
