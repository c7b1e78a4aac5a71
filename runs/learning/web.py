"""The pages and routes of capture that start or find runs."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe
from ninja import P, QueryEx, Router, Schema, Status

from runs.learning.stats import all_stats
from runs.learning.stats_schema import Stats
from runs.models import Run
from runs.result import result_of, results_of
from runs.run_object import RunResult
from runs.search.query import search, search_with_excerpts
from runs.web import steering
from runs.web.api.schemas import RunList
from runs.web.presenters.standing import standing_of
from runs.web.views.common import problem_page
from xyglue_apps.learning.library.storage import recipe_of
from xyglue_apps.learning.models import Template
from xyglue_apps.sessions.search import conversations_with
from xyglue_core.agents.sessions.words import words_of
from xyglue_core.errors import NotFoundError, XyglueError

_MOST_HITS = 50
router = Router(tags=["runs"])


@router.get("/search")
def search_runs(
    request: HttpRequest, q: str = "", limit: QueryEx[int, P(ge=1, le=100)] = 20
) -> RunList:
    """The runs whose goal, Brief, errors or transcript hold every word. Any text will do.

    It gives the best `limit`. `/api/runs?q=` is the paged form.
    """
    items = results_of(search(q, limit))
    return RunList(items=items, count=len(items))


@router.get("/stats")
def get_stats(request: HttpRequest) -> Stats:
    """The figures of `engine.stats`."""
    return Stats.model_validate(all_stats())


class RunAgain(Schema):
    folder: str | None = None


@router.post("/templates/{id}/run", response={201: RunResult}, tags=["templates"])
def run_template(request: HttpRequest, id: int, body: RunAgain | None = None) -> Status[RunResult]:
    """Starts its goal and stops at the Brief: by default, in the folder where it last worked."""
    template = Template.objects.filter(pk=id).first()
    if template is None:
        raise NotFoundError(f"There is no template {id}.")
    return Status(201, result_of(_start(request, template, body.folder if body else None)))


@require_POST
def run_again(request: HttpRequest, template_id: int) -> HttpResponse:
    template = get_object_or_404(Template, pk=template_id)
    try:
        run = _start(request, template, request.POST.get("folder"))
    except XyglueError as error:
        return problem_page(request, error)
    return redirect("run", run.pk)


def _start(request: HttpRequest, template: Template, folder: str | None) -> Run:
    return steering.start(
        template.goal,
        by=request.user.get_username(),
        folder=(template.folder if folder is None else folder).strip() or None,
        checks=[check for check in recipe_of(template).brief.checks if check.source == "user"],
        path=template.path,
        mode="semi",
    )


@require_safe
def search_page(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "")
    hits = [(hit, standing_of(hit.run)) for hit in search_with_excerpts(text, _MOST_HITS)]
    context = {"text": text, "hits": hits, "is_cut": len(hits) == _MOST_HITS}
    context["sessions"] = conversations_with(text).count() if words_of(text) else 0
    return render(request, "learning/search.html", context)


urlpatterns = [
    path("search/", search_page, name="search"),
    path("templates/<int:template_id>/run/", run_again, name="template-run"),
]
