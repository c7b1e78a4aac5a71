"""What a follow-up builds on, and whether a folder has that."""

from collections.abc import Container, Iterator
from pathlib import Path

from runs.events import Applied
from runs.journal.reading import event_of
from runs.models import Attempt, Run
from xyglue_core.delivery.dropping import ResultDiff
from xyglue_core.delivery.lineage import EarlierResult, Lineage, own_changes
from xyglue_core.errors import StateError, XyglueError
from xyglue_core.workspace.changes import Changes
from xyglue_core.workspace.merge import Merge
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.target import Target


def applies_of(run: Run) -> list[Applied]:
    """Those that stand. They stack, and an undo takes back the last."""
    applies: list[Applied] = []
    for row in run.events.filter(type__in=["applied", "undone"]).order_by("seq"):
        event = event_of(row)
        applies = [*applies, event] if isinstance(event, Applied) else applies[:-1]
    return applies


def path_applied_to(target: str, run: Run) -> str:
    return next((each.path for each in reversed(applies_of(run)) if each.to == target), "")


def followed_by(run: Run) -> Attempt | None:
    """The attempt that a follow-up starts from, unless its run was deleted."""
    earlier = Run.objects.filter(pk=run.follows).first() if run.follows else None
    letter = run.options.get("follows_path") or (earlier and earlier.path_used)
    return earlier.attempts.get(path=letter) if earlier else None


def lineage_of(run: Run) -> Lineage:
    """Where a run has none on disk, it is worked out from the runs that it follows."""
    if lineage := Lineage.load(run.workspace):
        return lineage
    if attempt := followed_by(run):
        run.workspace.origin()
        return inherit(run, attempt, lineage_of(attempt.run))
    return Lineage(folder=run.folder, is_whole=not run.follows)


def root_of(run: Run) -> str:
    """The folder that its diff's paths start from. For a monorepo's package, that is the root."""
    lineage = Lineage.load(run.workspace)
    return lineage.folder if lineage else run.folder


def inherit(run: Run, attempt: Attempt, before: Lineage) -> Lineage:
    """Gives a captured follow-up its own record of the attempt that it starts from."""
    earlier, seed = attempt.run, None
    if run.options.get("amends"):
        seed = ResultDiff(earlier.workspace, attempt.tree).without(run.options["dropped"])
    own = own_changes(earlier.workspace, attempt.tree)
    lineage = before.followed(earlier.pk, attempt.path, own, seed)
    lineage.copy_contents(earlier.workspace, run.workspace)
    lineage.save(run.workspace)
    return lineage


def missing_from(target: Path, run: Run) -> Changes:
    """What must be applied with the run's own diff: the results that cannot be applied apart."""
    lineage = whole_lineage_of(run)
    runs = Run.objects.in_bulk([earlier.run for earlier in lineage.earlier])

    def path_applied(earlier: EarlierResult) -> str:
        if earlier.run in runs:
            return path_applied_to(str(target), runs[earlier.run])
        return earlier.path if str(target) in earlier.applied_to else ""

    def holds(changes: Changes) -> bool:
        merge = Merge(changes, Target(target), Layout(run.workspace.root).store)
        return not merge.edits and not merge.conflicts

    # What else builds on a result that this one replaces would be left half right.
    for earlier in lineage.earlier:
        if earlier.is_amended and earlier.run in runs:
            require_no_follow_up_in(target, runs[earlier.run], but={*runs, run.pk})
    held = lineage.count_held(holds, lambda earlier: earlier.path == path_applied(earlier))
    for number, earlier in list(enumerate(lineage.earlier))[held:]:
        name = earlier.run[:8]
        if other := path_applied(earlier):
            raise StateError(
                f"Run {run} builds on path {earlier.path} of run {name}, but {target} has path "
                f"{other}. Undo that first, or follow up path {other} instead."
            )
        if earlier.run in runs and not earlier.is_amended and lineage.added_by(number):
            which = (
                "" if earlier.path == runs[earlier.run].path_used else f"path {earlier.path} of "
            )
            raise StateError(
                f"Run {run} builds on {which}run {name}. Apply that one to {target} first."
            )
    return lineage.missing(held)


def whole_lineage_of(run: Run) -> Lineage:
    lineage = lineage_of(run)
    if not lineage.is_whole:
        raise StateError(
            f"Run {run} builds on a run that was deleted, so its diff may be half of a result. "
            f"Apply it to an empty folder for the whole, or take the patch: `xyglue diff {run}`."
        )
    return lineage


def require_no_follow_up_in(target: Path, run: Run, but: Container[str] = ()) -> None:
    for later, _ in _follow_ups(run):
        if later.pk not in but and path_applied_to(str(target), later):
            raise StateError(
                f"Run {later} builds on run {run}, and is applied to {target}. "
                f"Undo the follow-up first: `xyglue apply {later} --undo`."
            )


def tell_follow_ups(deleted: Run) -> None:
    """Leaves with them what only this run knows: where the path that they build on is applied."""
    applies = applies_of(deleted)
    for later, lineage in _follow_ups(deleted):
        for earlier in lineage.earlier:
            if earlier.run == deleted.pk:
                earlier.applied_to = [each.to for each in applies if each.path == earlier.path]
        lineage.save(later.workspace)


def _follow_ups(run: Run) -> Iterator[tuple[Run, Lineage]]:
    """At any remove, the latest first."""
    later = Run.objects.filter(folder=run.folder, created_at__gt=run.created_at)
    for other in later.exclude(follows="").exclude(finished_at=None).order_by("-created_at"):
        try:
            lineage = lineage_of(other)
        except XyglueError:  # It ended before its capture, or its files are gone.
            continue
        if any(earlier.run == run.pk for earlier in lineage.earlier):
            yield other, lineage
