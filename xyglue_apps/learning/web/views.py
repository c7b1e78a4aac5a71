"""The template library's pages, and the insights page."""

import json
from collections.abc import Iterator
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Case, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from xyglue_apps.learning.library.matching import MOST_SETBACKS
from xyglue_apps.learning.library.storage import spec_of
from xyglue_apps.learning.models import Template
from xyglue_apps.learning.promotion import QUALITY_BAR, TemplateStatus
from xyglue_apps.learning.records.stats import DAYS, run_totals, template_counts
from xyglue_apps.learning.web import changes
from xyglue_apps.learning.web.charts import DailyChart, QualityChart
from xyglue_core.brief.model import Path, Step
from xyglue_core.brief.outline import BriefOutline
from xyglue_core.errors import StateError, XyglueError

_TEMPLATES_A_PAGE = 50
_ENTRIES_A_PAGE = 100
# Those that wait for a person come first.
_ORDER = (
    TemplateStatus.NEEDS_REVIEW,
    TemplateStatus.PROMOTED,
    TemplateStatus.CANDIDATE,
    TemplateStatus.RETIRED,
    TemplateStatus.REJECTED,
)


@require_safe
def library(request: HttpRequest) -> HttpResponse:
    counts, shown = template_counts(), request.GET.get("status", "")
    rank = Case(*(When(status=status.value, then=place) for place, status in enumerate(_ORDER)))
    templates = Template.objects.defer("brief", "files").order_by(rank, "-updated_at", "pk")
    if shown in _ORDER:
        templates = templates.filter(status=shown)
    context = {
        "page": Paginator(templates, _TEMPLATES_A_PAGE).get_page(request.GET.get("page")),
        "total": counts["total"],
        "shown": shown if shown in _ORDER else "",
        "tabs": [(status, status.label, counts[status]) for status in _ORDER if counts[status]],
    }
    return render(request, "learning/library.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def template(request: HttpRequest, template_id: int) -> HttpResponse:
    found, problem = get_object_or_404(Template, pk=template_id), None
    if request.method == "POST":
        try:
            return redirect(changes.curate(request, request.POST.get("action", ""), found.pk))
        except XyglueError as error:
            problem = error
    spec = spec_of(found)
    history = Paginator(found.history.order_by("-pk"), _ENTRIES_A_PAGE)
    page = history.get_page(request.GET.get("page"))
    context = {
        "template": found,
        "brief": spec.brief,
        "view": BriefOutline(spec.brief),
        "steps": list(_steps(spec.path)),
        "others": [path for path in spec.brief.paths if path.id != found.path],
        "recordings": found.recordings.count(),
        "page": page,
        "chart": QualityChart(list(page)[::-1]),
        "bar": QUALITY_BAR,
        "has_failed_too_often": found.setbacks_in_a_row >= MOST_SETBACKS,
        "problem": problem,
    }
    status = 409 if isinstance(problem, StateError) else 400 if problem else 200
    return render(request, "learning/template.html", context, status=status)


@require_safe
def insights(request: HttpRequest) -> HttpResponse:
    ground = run_totals()
    context = {
        "ground": ground,
        "templates": template_counts(),
        "domains": [
            (name, [(letter, paths.get(letter)) for letter in "ABC"])
            for name, paths in ground["by_domain"].items()
        ],
        "days": DAYS,
        "cost": DailyChart(ground["by_day"], "cost_usd"),
        "healing": DailyChart(ground["by_day"], "heal_rate", most=1),
    }
    return render(request, "learning/insights.html", context)


def subject_of(step: Step) -> Any:
    return next(
        (step.params[k] for k in ("command", "path", "instruction") if k in step.params), ""
    )


def _steps(path: Path) -> Iterator[dict[str, Any]]:
    """Every parameter is shown, because a person who promotes a template approves them all."""

    def fields(params: dict[str, Any]) -> dict[str, list[tuple[str, str]]]:
        return {
            "fields": [(k, v if isinstance(v, str) else json.dumps(v)) for k, v in params.items()]
        }

    for step in (step for layer in path.layers() for step in layer):
        subject = subject_of(step)
        fallback = step.fallback and fields(step.fallback.params)
        yield {"step": step, "subject": subject, "call": fields(step.params), "fallback": fallback}
