"""A run's page, whole and by region."""

from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from runs.actions.results import attempt_of
from runs.models import Run
from runs.web.presenters.output import search_output
from runs.web.presenters.page import RunPage, diff_for
from runs.web.statuses import status_for
from runs.web.views.common import reads_run
from xyglue_core.errors import XyglueError
from xyglue_core.workspace.git import GitError


def render_run(request: HttpRequest, run: Run, error: XyglueError | None = None) -> HttpResponse:
    """With an error, the page says it, and its forms keep what was typed."""
    context: dict[str, Any] = {
        "run": run,
        "page": RunPage(run),
        "problem": error,
        "typed": request.POST,
    }
    context["flipped"] = [*request.POST.getlist("physics"), *request.POST.getlist("habit")]
    context["taken_back"] = [
        text.replace("\r\n", "\n") for text in request.POST.getlist("take_back")
    ]
    return render(request, "runs/run.html", context, status=status_for(error) if error else 200)


page = reads_run(render_run)


@reads_run
def region(request: HttpRequest, run: Run, name: str) -> HttpResponse:
    shown = RunPage(run)
    if name not in shown.versions:
        raise Http404
    return render(request, f"runs/regions/{name}.html", {"run": run, "page": shown})


@reads_run
def brief(request: HttpRequest, run: Run) -> HttpResponse:
    """A Brief that no longer waits is folded away, and drawn only when it is opened."""
    is_part = request.headers.get("HX-Request")
    template = "runs/brief/approved.html" if is_part else "runs/brief.html"
    return render(request, template, {"run": run, "page": RunPage(run)})


@reads_run
def changes(request: HttpRequest, run: Run) -> HttpResponse:
    """One path's diff or one step's: as a page, or for htmx as a whole or a file at a time."""
    step = request.GET.get("step")
    attempt = attempt_of(run, request.GET.get("path")) if step is None else None
    letter = attempt.path if attempt else request.GET.get("path", "").strip().upper()
    query = urlencode({"path": letter} | ({} if step is None else {"step": step}))
    context: dict[str, Any] = {
        "run": run,
        "attempt": attempt,
        "letter": letter,
        "step": step,
        "query": query,
        "page": RunPage(run),
        "can_amend": attempt and run.has_a_result and not (run.is_proof or run.pruned),
    }
    is_part = bool(request.headers.get("HX-Request"))
    try:
        diff = diff_for(run, letter, step)
    except (GitError, OSError):
        diff = None
    wanted = request.GET.get("file", "")
    file = next((f for f in diff.files if str(f.number) == wanted), None) if diff else None
    part = "runs/diff/lines.html" if file else "runs/diff/whole.html"
    context |= {"diff": diff, "file": file, "wanted": file}
    return render(request, part if is_part else "runs/changes.html", context)


@reads_run
def find(request: HttpRequest, run: Run) -> HttpResponse:
    text = request.GET.get("q", "")
    context = {"run": run, "text": text, "matches": search_output(run, text)}
    is_part = request.headers.get("HX-Request")
    return render(request, "runs/matches.html" if is_part else "runs/find.html", context)
