"""The page that finds runs, and the form that starts a template's."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from runs.search.query import search_with_excerpts
from runs.web.presenters.badge import badge_of
from runs.web.views.common import problem_page, service_for
from xyglue_apps.learning.models import Template
from xyglue_apps.sessions.search import conversations_with
from xyglue_core.agents.sessions.words import words_of
from xyglue_core.errors import XyglueError

_MOST_HITS = 50


@require_POST
def run_again(request: HttpRequest, template_id: int) -> HttpResponse:
    template = get_object_or_404(Template, pk=template_id)
    try:
        run = service_for(request).start_template(template, request.POST.get("folder"))
    except XyglueError as error:
        return problem_page(request, error)
    return redirect("run", run.pk)


@require_safe
def search_page(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "")
    hits = [(hit, badge_of(hit.run)) for hit in search_with_excerpts(text, _MOST_HITS)]
    context = {"text": text, "hits": hits, "is_cut": len(hits) == _MOST_HITS}
    context["sessions"] = conversations_with(text).count() if words_of(text) else 0
    return render(request, "learning/search.html", context)


urlpatterns = [
    path("search/", search_page, name="search"),
    path("templates/<int:template_id>/run/", run_again, name="template-run"),
]
