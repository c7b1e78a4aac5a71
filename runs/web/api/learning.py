"""The routes that find runs, count them, and start a template's."""

from django.http import HttpRequest
from ninja import P, QueryEx, Router, Schema, Status

from runs.learning.stats import all_stats
from runs.learning.stats_schema import Stats
from runs.result import result_of, results_of
from runs.run_object import RunResult
from runs.search.query import search
from runs.web.api.schemas import RunList
from runs.web.views.common import service_for
from xyglue_apps.learning.models import Template
from xyglue_core.errors import NotFoundError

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
    run = service_for(request).start_template(template, body.folder if body else None)
    return Status(201, result_of(run))
