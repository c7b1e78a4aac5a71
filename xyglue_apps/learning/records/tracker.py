"""Writes a run's ground record, and adds it to the running totals."""

from collections.abc import Iterator
from datetime import UTC
from typing import Any

from django.db.models import F

from xyglue_apps.learning.finished import FinishedRun, Saving
from xyglue_apps.learning.models import GroundRecord, Tally
from xyglue_apps.learning.promotion import PathOutcome
from xyglue_apps.learning.template_specs.goals import read_goal
from xyglue_apps.learning.template_specs.slots import masked
from xyglue_apps.learning.template_specs.spec import digest
from xyglue_core.brief.model import Brief, Path

_Key = tuple[str, str, str]
# A cancellation, an outage and an unchecked success say nothing of whether a path works.
_TELLING = (PathOutcome.PROVEN, PathOutcome.LOW_SCORE, PathOutcome.FAILED)


def subject_of(name: str) -> str:
    return " ".join(name.casefold().split())[:200]


def plan_subjects(brief: Brief, path: Path) -> dict[str, str]:
    """What a plan's record is kept under, by topic. A letter stands for another in each Brief."""
    goal = read_goal(brief.goal)
    steps = [[step.tool, step.params, step.files] for step in path.steps]
    # A model follows the summary as closely as its instruction.
    plan = masked([steps, path.summary if path.needs_model else ""], dict(enumerate(goal.values)))
    if brief.playbook:
        # It writes the steps anew for each goal and project.
        plan = [brief.playbook, path.id]
    return {
        "goal plan": digest([goal.shape, plan]),
        "domain plan": digest([subject_of(brief.domain), plan]),
    }


def add_record(run: FinishedRun, saving: Saving) -> None:
    record_of(run, saving).save(force_insert=True)
    names = [run.brief.domain, *(name for path in run.brief.paths for name in path.breaks)]
    labels = {subject_of(name): " ".join(name.split())[:200] for name in names}
    # In one order, so that two runs that end together cannot deadlock.
    for (topic, subject, path), amounts in sorted(tallies_of(run, saving), key=lambda t: t[0]):
        key = {"topic": topic, "subject": subject, "path": path}
        more = {name: F(name) + amount for name, amount in amounts.items()}
        if not Tally.objects.filter(**key).update(**more):
            new = Tally(**key, label=labels.get(subject, ""))
            Tally.objects.bulk_create([new], ignore_conflicts=True)
            Tally.objects.filter(**key).update(**more)


def record_of(run: FinishedRun, saving: Saving) -> GroundRecord:
    trials = {trial.path: trial for trial in run.trials}
    paths = []
    for path in run.brief.paths:
        trial = trials.get(path.id)
        paths.append(
            {
                "path": path.id,
                "label": path.label,
                "breaks": path.breaks,
                "worker": trial.worker if trial else "",
                "outcome": trial.outcome if trial else "not_tried",
                "quality": trial.quality if trial else None,
                "error": trial.error if trial else "",
            }
        )
    return GroundRecord(
        run_id=run.id,
        goal=run.goal,
        domain=run.brief.domain,
        status=run.status,
        verified=run.verified,
        path_used=run.path_used,
        error=run.error,
        benchmark=run.brief.benchmark.model_dump(),
        constraints=[constraint.model_dump() for constraint in run.brief.constraints],
        paths=paths,
        heal_count=run.heal_count,
        heals=run.heals,
        seconds=run.seconds,
        model_calls=run.model_calls,
        cost_usd=run.cost_usd,
        calls_saved=saving.calls,
        usd_saved=saving.usd,
        finished_at=run.finished_at,
    )


def tallies_of(run: FinishedRun, saving: Saving) -> Iterator[tuple[_Key, dict[str, Any]]]:
    healed = run.heal_count > 0
    whole_run = {
        "runs": 1,
        "wins": int(run.verified),
        "heals": run.heal_count,
        "healed_runs": int(healed),
        "healed_successes": int(healed and run.status == "success"),
        "model_calls": run.model_calls,
        "cost_usd": run.cost_usd or 0,
        "unpriced_runs": int(run.cost_usd is None),
        "calls_saved": saving.calls,
        "usd_saved": saving.usd or 0,
    }
    yield ("status", run.status, ""), whole_run
    yield ("day", run.finished_at.astimezone(UTC).date().isoformat(), ""), whole_run
    for trial in run.trials:
        won = trial.verified or (run.verified and trial.path == run.path_used)
        if not won and (trial.outcome not in _TELLING or trial.path == run.path_used):
            continue
        tried = {"runs": 1, "wins": int(won)}
        yield ("path", "", trial.path), tried
        if trial.worker:
            usage = trial.usage
            spent = {"cost_usd": usage.cost_usd or 0, "unpriced_runs": int(usage.cost_usd is None)}
            yield (
                ("worker", trial.worker[:200], ""),
                tried | spent | {"model_calls": usage.model_calls},
            )
        for topic, subject in plan_subjects(run.brief, run.brief.path(trial.path)).items():
            yield (topic, subject, ""), tried
        yield ("domain", subject_of(run.brief.domain), trial.path), tried
        for habit in {subject_of(name) for name in run.brief.path(trial.path).breaks}:
            yield ("habit", habit, ""), tried
