"""/patterns/: how each pattern has fared."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.core.paginator import Paginator
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from healing.library import curation
from healing.library.confidence import WEAK_BELOW
from healing.models import Pattern, PatternUse
from healing.stats import pattern_counts
from healing.web import changes
from xyglue_core.yaml_files import dump_yaml

_POINTS = 60
_USES_A_PAGE = 50


@dataclass(frozen=True)
class PatternRow:
    pattern: Pattern
    # Newest first.
    uses: Sequence[PatternUse]

    @property
    def line(self) -> str:
        """Confidence after each use, as points in a box of 100 by 100."""
        uses = self.uses[::-1]
        values = [uses[0].confidence_before, *(use.confidence for use in uses)] if uses else []
        values = values or [self.pattern.confidence] * 2
        step = 100 / (len(values) - 1)
        return " ".join(f"{n * step:.1f},{100 - 100 * v:.1f}" for n, v in enumerate(values))

    @property
    def runs(self) -> list[str]:
        return list(dict.fromkeys(use.run_id for use in self.uses if use.run_id))[:3]


def _shown(patterns: QuerySet[Pattern]) -> list[PatternRow]:
    latest = Prefetch("uses", PatternUse.objects.order_by("-id")[:_POINTS], to_attr="latest")
    return [PatternRow(pattern, pattern.latest) for pattern in patterns.prefetch_related(latest)]


@require_safe
def library(request: HttpRequest) -> HttpResponse:
    shown = _shown(curation.library())
    shown.sort(key=lambda s: (s.pattern.status != "pending", -(s.uses[0].pk if s.uses else 0)))
    return render(request, "healing/library.html", {"shown": shown, "counts": pattern_counts()})


@require_safe
def pattern(request: HttpRequest, key: str) -> HttpResponse:
    found = get_object_or_404(curation.library(), key=key)
    context = {
        "pattern": found,
        "item": _shown(Pattern.objects.filter(pk=found.pk))[0],
        "fix": dump_yaml(found.fix),
        "uses": Paginator(found.uses.order_by("-id"), _USES_A_PAGE).get_page(
            request.GET.get("page")
        ),
        "weak": round(100 * WEAK_BELOW),
        "weak_line": round(100 - 100 * WEAK_BELOW),
    }
    return render(request, "healing/pattern.html", context)


@require_POST
def curate(request: HttpRequest, key: str) -> HttpResponse:
    chosen = curation.library().filter(pk=get_object_or_404(Pattern, key=key).pk)
    if "approve" in request.POST:
        changes.curate(request, "approve", chosen)
    elif "disable" in request.POST:
        changes.curate(request, "disable", chosen)
    return redirect("pattern", key)
