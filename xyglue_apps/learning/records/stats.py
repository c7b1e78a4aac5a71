"""The figures behind the insights page and `engine.stats`."""

from datetime import UTC, timedelta
from typing import Any

from django.db.models import Count, Sum
from django.utils import timezone

from xyglue_apps.learning.models import Tally, Template
from xyglue_apps.learning.promotion import TemplateStatus

DAYS = 30
_MOST_ROWS = 20
_AMOUNTS = (
    *("runs", "wins", "heals", "healed_runs", "healed_successes", "model_calls", "cost_usd"),
    *("unpriced_runs", "calls_saved", "usd_saved"),
)


def run_totals() -> dict[str, Any]:
    """A win is a verified success. `cost_usd` leaves out the `unpriced_runs`."""
    by_status = {tally.subject: tally for tally in Tally.objects.filter(topic="status")}
    total = {name: sum(getattr(t, name) for t in by_status.values()) for name in _AMOUNTS}
    counts = {name: tally.runs for name, tally in by_status.items()}
    paths = Tally.objects.filter(topic="path").order_by("path")
    habits = Tally.objects.filter(topic="habit", wins__gt=0).order_by("-wins")[:_MOST_ROWS]
    return {
        **{status: counts.get(status, 0) for status in ("success", "failed", "cancelled")},
        "verified": total.pop("wins"),
        **total,
        "heal_rate": _heal_rate(total["healed_successes"], total["healed_runs"]),
        "by_path": {tally.path: _record(tally) for tally in paths},
        "by_domain": _by_domain(),
        "by_worker": _by_worker(),
        "habits_broken": {tally.label or tally.subject: _record(tally) for tally in habits},
        "by_day": _by_day(),
    }


def template_counts() -> dict[str, int]:
    counts = dict(Template.objects.values_list("status").annotate(Count("pk")))
    return {"total": sum(counts.values())} | {
        s.value: counts.get(s.value, 0) for s in TemplateStatus
    }


def _record(tally: Tally) -> dict[str, int]:
    return {"won": tally.wins, "tried": tally.runs}


def _heal_rate(successes: int, healed: int) -> float | None:
    """Of the runs that needed healing, the share that went on to succeed."""
    return successes / healed if healed else None


def _by_domain() -> dict[str, dict[str, dict[str, int]]]:
    tallies = Tally.objects.filter(topic="domain")
    busiest = tallies.values_list("subject").annotate(tried=Sum("runs")).order_by("-tried")
    domains: dict[str, dict[str, dict[str, int]]] = {name: {} for name, _ in busiest[:_MOST_ROWS]}
    labels: dict[str, str] = {}
    for tally in tallies.filter(subject__in=list(domains)).order_by("path"):
        domains[tally.subject][tally.path] = _record(tally)
        labels.setdefault(tally.subject, tally.label or tally.subject)
    return {labels[subject]: paths for subject, paths in domains.items()}


def _by_worker() -> dict[str, dict[str, Any]]:
    """`mean_cost_usd` is of the tries whose cost is known, and None if there was none."""
    workers = {}
    for tally in Tally.objects.filter(topic="worker").order_by("-runs", "subject")[:_MOST_ROWS]:
        priced = tally.runs - tally.unpriced_runs
        workers[tally.subject] = _record(tally) | {
            "mean_model_calls": tally.model_calls / tally.runs,
            "mean_cost_usd": tally.cost_usd / priced if priced else None,
        }
    return workers


def _by_day() -> list[dict[str, Any]]:
    today = timezone.now().astimezone(UTC).date()
    days = [(today - timedelta(ago)).isoformat() for ago in reversed(range(DAYS))]
    found = {t.subject: t for t in Tally.objects.filter(topic="day", subject__gte=days[0])}
    return [
        {"day": day, "heal_rate": _heal_rate(tally.healed_successes, tally.healed_runs)}
        | {name: getattr(tally, name) for name in _AMOUNTS}
        for day in days
        for tally in [found.get(day) or Tally()]
    ]
