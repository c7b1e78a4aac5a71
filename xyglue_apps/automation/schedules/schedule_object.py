"""The schedule object, as the API and the CLI show it."""

from datetime import datetime

from pydantic import BaseModel, Field

from runs.journal.lease import status_of
from runs.models import Run
from xyglue_apps.automation.models import Firing, Schedule
from xyglue_apps.automation.schedules.obstacles import obstacles_of
from xyglue_apps.automation.schedules.outcomes import needing_a_person
from xyglue_apps.automation.schedules.timing import in_words, on_the_clock

FIRINGS_SHOWN = 20


class FiringObject(BaseModel):
    due_at: datetime | None = Field(description="Null when a person asked for it.")
    fired_at: datetime
    by: str | None
    run: str | None
    goal: str | None = Field(None, description="The run's. The schedule's may have changed since.")
    status: str = Field(description="The run's; `failed` if none could start; or `deleted`.")
    verified: bool
    error: str | None
    branch: str | None = None
    pull_request: str | None = None
    skipped: int = Field(description="Later times that it stood for.")
    needs_you: bool

    @property
    def outcome(self) -> str:
        if self.status == "success":
            return "verified" if self.verified else "unverified"
        return self.status if self.run else "could not start"


class ScheduleObject(BaseModel):
    id: int
    goal: str
    template: int | None
    cron: str
    timezone: str
    when: str = Field(description="`cron`, in words.")
    paused: bool
    next_at: datetime | None
    mode: str
    folder: str | None = None
    path: str | None = None
    checks: list[str] = []
    protect: list[str] = []
    allow: list[str] = []
    budget: float | None = None
    ending: str | None = None
    created_by: str
    changed_by: str | None
    created_at: datetime
    firings: list[FiringObject] = Field(description="The newest first; in a list, only that one.")
    warnings: list[str] | None = Field(
        None, description="Why its runs cannot work. Null in a list."
    )

    @property
    def next_on_the_clock(self) -> str:
        return on_the_clock(self.next_at, self.timezone) if self.next_at else ""

    @property
    def manner(self) -> str:
        ending = f", and ends in a {self.ending.replace('-', ' ')}" if self.ending else ""
        return ("Runs by itself" if self.mode == "auto" else "Stops at the Brief") + ending

    def describe(self) -> str:
        status = "Paused" if self.paused else f"Next: {self.next_on_the_clock}"
        last = f" Last: {self.firings[0].outcome}." if self.firings else ""
        return (
            f"Schedule {self.id}: {' '.join(self.goal.split())[:200]}\n"
            f"  {self.when} ({self.timezone}), in {self.folder or 'an empty folder'}.\n"
            f"  {self.manner}. {status}.{last}"
        ) + "".join(f"\n  Warning: {warning}" for warning in self.warnings or ())


def object_of(schedule: Schedule) -> ScheduleObject:
    return _object(schedule, FIRINGS_SHOWN).model_copy(update={"warnings": obstacles_of(schedule)})


def _object(schedule: Schedule, most_firings: int) -> ScheduleObject:
    firings = list(schedule.firings.order_by("-pk")[:most_firings])
    runs = Run.objects.defer("options").in_bulk([firing.run_id for firing in firings])
    waiting = set(needing_a_person().filter(schedule=schedule))
    return ScheduleObject(
        id=schedule.pk,
        goal=schedule.goal,
        template=schedule.template,
        cron=schedule.cron,
        timezone=schedule.timezone,
        when=in_words(schedule.cron),
        paused=schedule.next_at is None,
        next_at=schedule.next_at,
        created_by=schedule.created_by,
        changed_by=schedule.changed_by or None,
        created_at=schedule.created_at,
        firings=[_firing_object(f, runs.get(f.run_id), f in waiting) for f in firings],
        **schedule.options,
    )


def all_schedules(part: slice = slice(None)) -> list[ScheduleObject]:
    return [_object(schedule, 1) for schedule in Schedule.objects.order_by("pk")[part]]


def _firing_object(firing: Firing, run: Run | None, needs_you: bool) -> FiringObject:
    delivery = (run and run.delivery) or {}
    return FiringObject(
        due_at=firing.due_at,
        fired_at=firing.fired_at,
        by=firing.by or None,
        run=firing.run_id or None,
        goal=run.goal if run else None,
        status=status_of(run).value if run else "deleted" if firing.run_id else "failed",
        verified=bool(run and run.verified),
        error=(run and run.error) or firing.error or None,
        branch=delivery.get("branch"),
        pull_request=delivery.get("pull_request"),
        skipped=firing.skipped,
        needs_you=needs_you,
    )
