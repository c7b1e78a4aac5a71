"""Builds the run object from the journal."""

from collections.abc import Iterable
from copy import copy

from django.db.models import prefetch_related_objects

from runs.journal.lease import status_of
from runs.journal.reading import brief_of, briefs_of
from runs.lifecycle import Status
from runs.models import Attempt, Run
from runs.run_object import AttemptResult, RunBrief, RunResult, Saved, UsageTotal
from runs.warnings import with_present_warnings
from xyglue_apps.learning.models import GroundRecord
from xyglue_core.brief.model import Brief


def result_of(run: Run) -> RunResult:
    brief = brief_of(run)
    return _result(run, brief, _savings([run] if brief and brief.template else []))


def as_taken(run: Run) -> Run:
    """For showing only: the run as if the path that the user took had won."""
    if run.path_taken in ("", run.path_used):
        return run
    attempt, shown = run.attempts.get(path=run.path_taken), copy(run)
    shown.path_used, shown.status, shown.error = attempt.path, attempt.status, attempt.error
    shown.verified, shown.grade = attempt.verified, attempt.grade
    return shown


def results_of(runs: Iterable[Run]) -> list[RunResult]:
    """With the same few queries, however many there are."""
    runs = list(runs)
    prefetch_related_objects(runs, "attempts")
    briefs, savings = briefs_of(runs), _savings(runs)
    return [_result(run, briefs.get(run.pk), savings) for run in runs]


def _result(run: Run, stored: Brief | None, savings: dict[str, Saved]) -> RunResult:
    brief = with_present_warnings(run, stored) if stored else Brief(revision=0)
    rows = list(run.attempts.all())
    attempts = [_attempt_result(run, attempt) for attempt in rows]
    shown = next((a for a in reversed(rows) if run.path_used in ("", a.path)), None)
    verdict = (shown.verdict if shown else None) or {}
    succeeded = run.status == Status.SUCCESS
    result = RunResult(
        id=run.id,
        goal=run.goal,
        folder=run.folder or None,
        follows=run.follows or None,
        compare=run.options.get("compare", False),
        is_proof=run.is_proof,
        pruned=run.pruned,
        status=status_of(run).value,
        waiting_for=run.waiting_for,
        state=str(run.state),
        path_used=run.path_used or None,
        paths_attempted=[attempt.path for attempt in attempts],
        verified=run.verified,
        verified_by=verdict["verified_by"] if run.verified else [],
        unverified_because=verdict["unverified_because"] if succeeded else None,
        proof=shown.proof if shown else None,
        quality_score=verdict.get("quality"),
        applied=bool(run.applied_to),
        applied_to=run.applied_to or None,
        applied_path=run.applied_path or None,
        delivery=run.delivery,
        checks=verdict.get("checks", []),
        attempts=attempts,
        heal_count=run.heal_count,
        template_status=run.template_status or None,
        usage=UsageTotal.model_validate(run.usage),
        saved=savings.get(run.pk) if brief.template and succeeded else None,
        sandboxed=run.sandboxed,
        workspace=str(run.workspace.copy(shown.path).path) if shown and not run.is_proof else None,
        output=shown.output if shown and succeeded else None,
        error=run.error or None,
        cancelled_by=(run.cancelled_by or None) if run.status == Status.CANCELLED else None,
        created_at=run.created_at,
        finished_at=run.finished_at,
        brief=RunBrief.model_construct(**dict(brief)),
    )
    result.brief._shows_paths = not run.is_finished
    result.brief._status_lines = _status_lines(result)
    return result


def _savings(runs: list[Run]) -> dict[str, Saved]:
    records = GroundRecord.objects.filter(pk__in=[run.pk for run in runs])
    return {
        run_id: Saved(model_calls=calls, cost_usd=usd)
        for run_id, calls, usd in records.values_list("pk", "calls_saved", "usd_saved")
    }


def _attempt_result(run: Run, attempt: Attempt) -> AttemptResult:
    verdict = attempt.verdict or {}
    return AttemptResult(
        path=attempt.path,
        worker=attempt.worker or None,
        status=attempt.status,
        error=attempt.error or None,
        checks=verdict.get("checks", []),
        verified=attempt.verified,
        proof=attempt.proof,
        quality_score=verdict.get("quality"),
        seconds=attempt.seconds,
        usage=UsageTotal.model_validate(attempt.usage),
        files_changed=attempt.files_changed,
        additions=attempt.additions,
        deletions=attempt.deletions,
        workspace=str(run.workspace.copy(attempt.path).path),
    )


def _status_lines(result: RunResult) -> list[str]:
    lines = [f"Run {result.id[:8]}: {' '.join(result.goal.split())[:200]}", result.headline()]
    if result.status == Status.PENDING:
        lines += [f"Note: {note}" for note in result.brief.notes]
    if result.status == Status.SUCCESS:
        lines += [f"Path {a.path} failed: {a.error}" for a in result.attempts if a.error]
        lines += [result.output] if result.output else []
    return lines
