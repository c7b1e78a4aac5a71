"""The page that edits a waiting Brief: one path's steps, or the checks."""

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from runs.journal.reading import brief_of
from runs.models import Run
from runs.revisions import revision_of
from runs.service import RunService
from runs.web.editing import FormRow, TextBox, checks_from, path_from, rows_of
from runs.web.presenters.problems import in_page_words
from runs.web.statuses import status_for
from runs.web.views.common import lines_of, of_run, revision_seen, service_for
from xyglue_core.brief.model import Brief, Path
from xyglue_core.errors import StateError, XyglueError


@of_run
def edit(request: HttpRequest, run: Run) -> HttpResponse:
    typed = request.POST if request.method == "POST" else None
    if typed is None and (run.waiting_for or {}).get("kind") != "brief":
        raise StateError(f"Run {run} has no Brief waiting for approval, so none to edit.")
    # A form's rows are places in the revision that it was drawn from.
    brief = brief_of(run) if typed is None else revision_of(run, revision_seen(typed))
    assert brief is not None
    path = brief.path(request.GET["path"]) if request.GET.get("path") else None
    rows, problem = rows_of(path.steps if path else brief.checks, typed), None
    if typed is not None:
        try:
            _save(run, brief, path, rows, typed, service_for(request))
            return redirect("run", run.pk)
        except XyglueError as error:
            problem = error
    names = [row.name or getattr(row.original, "id", "") for row in rows if not row.is_removed]
    context = {
        "run": run,
        "brief": brief,
        "path": path,
        "rows": rows,
        "blank": FormRow(f"new{len(typed or ())}", boxes=[TextBox("", "")]),
        "protect": "\n".join(brief.protect) if typed is None else typed.get("protect", ""),
        "problem": problem and in_page_words(str(problem), names),
    }
    status = status_for(problem) if problem else 200
    return render(request, "runs/editor.html", context, status=status)


def _save(
    run: Run,
    brief: Brief,
    path: Path | None,
    rows: list[FormRow],
    typed: QueryDict,
    service: RunService,
) -> None:
    checks, paths, protect = None, None, None
    if path:
        paths = [
            path_from(p, rows) if p is path else p.model_dump(mode="json") for p in brief.paths
        ]
    else:
        checks, protect = checks_from(rows), lines_of(typed.get("protect", ""))
    service.edit(run, revision=brief.revision, checks=checks, paths=paths, protect=protect)
