"""The pages of schedules."""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils import timezone as clock
from django.views.decorators.http import require_http_methods, require_safe

from runs.models import Run
from runs.web.presenters.badge import Badge, badge_of
from runs.web.presenters.folders import recent_folders
from runs.web.statuses import status_for
from runs.web.views.common import lines_of, number_of, problem_page, text_of
from xyglue_apps.automation.schedules import managing, timing
from xyglue_apps.automation.schedules.firing import fire_now
from xyglue_apps.automation.schedules.schedule_object import (
    FiringObject,
    ScheduleObject,
    all_schedules,
    object_of,
)
from xyglue_apps.learning.models import Template
from xyglue_core.errors import InputError, XyglueError

_USUAL_TIMES = {
    "0 9 * * mon": "Mondays at 09:00",
    "0 7 * * mon-fri": "Weekdays at 07:00",
    "0 3 * * *": "Every night at 03:00",
    "0 9 1 * *": "The first of each month",
}
_LISTS = ("checks", "protect", "allow")
_MOST_TEMPLATES = 100
_TIMES_PREVIEWED = 3


@require_http_methods(["GET", "HEAD", "POST"])
def library(request: HttpRequest) -> HttpResponse:
    problem = None
    if request.method == "POST":
        try:
            template = number_of(request.POST, "template", int)
            schedule = managing.create_schedule(
                by=request.user.get_username(), template=template, **_fields(request.POST)
            )
            return redirect("schedule", schedule.pk)
        except XyglueError as error:
            problem = error
    schedules = all_schedules()
    badges = _badges([firing for s in schedules for firing in s.firings])
    usable = Template.objects.exclude(status__in=["rejected", "retired"]).order_by("-updated_at")
    context = {
        "rows": [(s, badges[s.firings[0].run] if s.firings else None) for s in schedules],
        "templates": usable.values("pk", "goal")[:_MOST_TEMPLATES],
        "typed": request.POST or {"cron": "0 9 * * mon", "template": request.GET.get("template")},
    }
    return _form_page(request, "automation/schedules.html", context, problem)


@require_http_methods(["GET", "HEAD", "POST"])
def page(request: HttpRequest, number: int) -> HttpResponse:
    try:
        schedule = object_of(managing.find_schedule(number))
    except XyglueError as error:
        return problem_page(request, error)
    problem = None
    if request.method == "POST":
        try:
            return _act(request, number)
        except XyglueError as error:
            problem = error
    badges = _badges(schedule.firings)
    is_editing = request.POST.get("action") == "save"
    context = {
        "schedule": schedule,
        "firings": [(firing, badges[firing.run]) for firing in schedule.firings],
        "can_dismiss": any(firing.needs_you for firing in schedule.firings),
        "is_editing": is_editing,
        "typed": request.POST if is_editing else _as_typed(schedule),
    }
    return _form_page(request, "automation/schedule.html", context, problem)


@require_safe
def preview(request: HttpRequest) -> HttpResponse:
    """What the form's cron expression means, as it is typed."""
    try:
        cron = timing.clean_cron(request.GET.get("cron", ""))
        zone = timing.clean_zone(request.GET.get("timezone"))
    except InputError as error:
        return render(request, "automation/preview.html", {"mistake": error})
    times = [clock.now()]
    for _ in range(_TIMES_PREVIEWED):
        times.append(timing.next_after(cron, zone, times[-1]))
    coming = [timing.on_the_clock(time, zone) for time in times[1:]]
    return render(
        request, "automation/preview.html", {"when": timing.in_words(cron), "coming": coming}
    )


def _act(request: HttpRequest, number: int) -> HttpResponse:
    by = request.user.get_username()
    match request.POST.get("action"):
        case "run":
            return redirect("run", fire_now(number, by=by).pk)
        case "delete":
            managing.delete_schedule(number, by=by)
            messages.info(request, f"Schedule {number} is deleted. Its runs stay.")
            return redirect("schedules")
        case "pause" | "resume" as action:
            managing.change_schedule(number, by=by, paused=action == "pause")
        case "dismiss":
            managing.dismiss(number, by=by)
        case "save":
            fields = _fields(request.POST)
            managing.change_schedule(number, by=by, **fields)
            messages.info(request, "Saved.")
        case _:
            raise InputError("The form does not say what to do.")
    return redirect("schedule", number)


def _fields(typed: QueryDict) -> dict[str, Any]:
    budget = number_of(typed, "budget", float)
    return {
        "goal": text_of(typed, "goal").strip() if "goal" in typed else None,
        "budget": "" if budget is None else budget,
        **{
            n: typed.get(n, "").strip()
            for n in ("cron", "timezone", "folder", "mode", "path", "ending")
        },
        **{name: lines_of(typed.get(name, "")) for name in _LISTS},
    }


def _as_typed(schedule: ScheduleObject) -> dict[str, Any]:
    fields = {name: value or "" for name, value in schedule}
    return fields | {name: "\n".join(fields[name]) for name in _LISTS}


def _badges(firings: list[FiringObject]) -> dict[str | None, Badge]:
    """By the run's id, which is None where no run could start."""
    ids = [firing.run for firing in firings if firing.run]
    runs = Run.objects.defer("options").in_bulk(ids)
    deleted = Badge("deleted", "Deleted", "skipped")
    found: dict[str | None, Badge] = {None: Badge("failed", "Could not start", "failed")}
    return found | {id: badge_of(runs[id]) if id in runs else deleted for id in ids}


def _form_page(
    request: HttpRequest, name: str, context: Mapping[str, Any], problem: XyglueError | None
) -> HttpResponse:
    for_the_form = {
        "problem": problem,
        "usual_times": _USUAL_TIMES,
        "zones": timing.zone_names().values(),
        "recent_folders": recent_folders(),
    }
    status = status_for(problem) if problem else 200
    return render(request, name, {**context, **for_the_form}, status=status)
