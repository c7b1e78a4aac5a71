"""Creates, changes and deletes schedules. Bad input is refused before anything is stored."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone as clock

from runs.actions.starting import start_run
from runs.runtime import Runtime
from thinking.goal import goal_from
from xyglue_apps.automation.models import Schedule
from xyglue_apps.automation.schedules.outcomes import needing_a_person
from xyglue_apps.automation.schedules.timing import clean_cron, clean_zone, next_after
from xyglue_apps.learning.activity import record
from xyglue_apps.learning.library.storage import users_checks
from xyglue_apps.learning.models import Template
from xyglue_core.errors import InputError, NotFoundError, StateError, quoted
from xyglue_core.workspace.repository import Repository

# The keywords of a run that a schedule can keep, and what becomes of a verified diff.
OPTIONS = ("folder", "mode", "path", "checks", "protect", "allow", "budget", "ending")
ENDINGS = ("branch", "pull-request")


def find_schedule(number: int, *, lock: bool = False) -> Schedule:
    schedules = Schedule.objects.select_for_update() if lock else Schedule.objects.all()
    if schedule := schedules.filter(pk=number).first():
        return schedule
    raise NotFoundError(f"There is no schedule {number}. `xyglue schedule list` shows them.")


def create_schedule(
    *,
    by: str,
    cron: str,
    goal: str | None = None,
    template: int | None = None,
    timezone: str | None = None,
    paused: bool = False,
    **options: Any,
) -> Schedule:
    if (template is None) == (not goal):
        raise InputError("A schedule takes either a goal or a template.")
    defaults = {"mode": "auto", "folder": None if template is None else _template(template).folder}
    schedule = Schedule(
        goal=goal_from(goal) if goal else "",
        template=template,
        cron=clean_cron(cron),
        timezone=clean_zone(timezone),
        options=_set_ones(defaults) | _set_ones(options),
        created_by=by,
    )
    _rehearse(schedule)
    _reckon(schedule, paused)
    with transaction.atomic():
        schedule.save()
        note(by, "Added", schedule)
    return schedule


def change_schedule(number: int, *, by: str, **changes: Any) -> Schedule:
    """None leaves a field as it is, and an empty value clears it."""
    given = {name: value for name, value in changes.items() if value is not None}
    # Before the transaction, since it may wait for GitHub.
    if given.get("goal") and given["goal"] != find_schedule(number).goal:
        given["goal"] = goal_from(given["goal"])
    return _change(number, by, given)


@transaction.atomic
def _change(number: int, by: str, given: dict[str, Any]) -> Schedule:
    schedule = find_schedule(number, lock=True)
    before, was_paused = _terms_of(schedule), schedule.next_at is None
    timing = (schedule.cron, schedule.timezone, was_paused)
    paused = given.pop("paused", was_paused)
    if "cron" in given:
        schedule.cron = clean_cron(given.pop("cron"))
    if "timezone" in given:
        schedule.timezone = clean_zone(given.pop("timezone"))
    # One whose folder or template has gone can still be paused.
    if given:
        goal = given.pop("goal", schedule.goal)
        if schedule.template is not None and goal != schedule.goal:
            raise InputError(f"{schedule} takes its goal from template {schedule.template}.")
        schedule.goal = goal
        schedule.options = {"mode": schedule.options["mode"]} | _set_ones(schedule.options | given)
        _rehearse(schedule)
        # What kept it from starting was said of its earlier terms.
        schedule.firings.filter(run_id="").update(dismissed=True, announced=True)
    if timing != (schedule.cron, schedule.timezone, paused):
        _reckon(schedule, paused)
    schedule.changed_by = by
    schedule.save()
    after = _terms_of(schedule)
    if edited := [name for name in before | after if before.get(name) != after.get(name)]:
        note(by, "Edited", schedule, ", ".join(edited))
    if paused != was_paused:
        note(by, "Paused" if paused else "Resumed", schedule)
    return schedule


@transaction.atomic
def delete_schedule(number: int, *, by: str) -> None:
    """Its runs stay."""
    schedule = find_schedule(number, lock=True)
    note(by, "Deleted", schedule)
    schedule.delete()


@transaction.atomic
def dismiss(number: int, *, by: str) -> None:
    """Take its results and failures off "Needs you". A run that has not ended is still to come."""
    schedule = find_schedule(number)
    seen = list(needing_a_person().filter(schedule=schedule).values_list("pk", flat=True))
    if schedule.firings.filter(pk__in=seen).update(dismissed=True):
        note(by, "Dismissed", schedule)


def note(by: str, what: str, schedule: Schedule, detail: str = "") -> None:
    record(by, what, "schedule", schedule.pk, schedule.goal, detail)


def _terms_of(schedule: Schedule) -> dict[str, Any]:
    own = {"goal": schedule.goal, "time": schedule.cron, "time zone": schedule.timezone}
    return {**own, **schedule.options}


def run_request(schedule: Schedule) -> dict[str, Any]:
    """The arguments of `start_run`."""
    options = {name: value for name, value in schedule.options.items() if name != "ending"}
    if schedule.template is None:
        return {"goal": schedule.goal, **options}
    template = _template(schedule.template)
    checks = [*users_checks(template), *schedule.options.get("checks", [])]
    return {"goal": template.goal, "path": template.path, **options, "checks": checks}


def _template(number: int) -> Template:
    template = Template.objects.filter(pk=number).first()
    if template is None:
        raise NotFoundError(f"There is no template {number}.")
    if template.status in ("rejected", "retired"):
        raise StateError(f"{template} is {template.status}. Reinstate it, or schedule its goal.")
    return template


def _set_ones(options: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := options.keys() - OPTIONS:
        raise InputError(f"A schedule has no setting '{min(unknown)}'.")
    listed = {name: list(v) if isinstance(v, tuple) else v for name, v in options.items()}
    return {name: value for name, value in listed.items() if value not in (None, "", [])}


def _rehearse(schedule: Schedule) -> None:
    """Start its run and take that back, so that it is judged by the very rules of a run."""
    runtime = Runtime()
    with transaction.atomic():
        run = start_run(runtime, **run_request(schedule))
        transaction.set_rollback(True)
    if runtime.unredacted:
        raise InputError(
            "The goal or a check holds a secret. A schedule is stored, and secrets never are."
        )
    config = run.options["config"]
    tidy = {"folder": run.folder, "mode": config["mode"], "budget": config["budget"]}
    tidy |= {name: run.options[name] for name in ("path", "protect", "allow")}
    if "ending" in schedule.options:
        tidy["ending"] = _checked_ending(schedule.options["ending"], run.folder)
    schedule.goal = run.goal
    schedule.options = {name: tidy.get(name, given) for name, given in schedule.options.items()}


def _checked_ending(written: str, folder: str) -> str:
    ending = "-".join(str(written).lower().replace("_", " ").split())
    if ending not in ENDINGS:
        raise InputError(
            f"A schedule can end in a branch or a pull-request, not {quoted(written)}."
        )
    if not folder:
        raise InputError("A schedule that ends in a branch or a pull request needs a folder.")
    Repository.required(Path(folder))
    return ending


def _reckon(schedule: Schedule, paused: bool) -> None:
    now = schedule.reckoned_at = clock.now()
    schedule.next_at = None if paused else next_after(schedule.cron, schedule.timezone, now)
