"""The pages of evaluations."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_safe

from runs.evaluation import actions, store
from runs.evaluation.trials import RESULT_DIFF
from runs.web.presenters.evaluation import badge_of, page_of
from runs.web.presenters.folders import recent_folders
from runs.web.statuses import status_for
from runs.web.views.common import lines_of, number_of, problem_page
from runs.worker import server_runtime
from xyglue_apps.learning.activity import record
from xyglue_core.errors import InputError, NotFoundError, XyglueError
from xyglue_core.evaluation.model import STRATEGIES, Evaluation
from xyglue_core.limits import DEFAULT_EVALUATION_DOLLARS, DEFAULT_EVALUATION_TASKS

Action = Callable[[str, str | None, actions.Tell], Coroutine[Any, Any, Evaluation]]


@require_http_methods(["GET", "HEAD", "POST"])
def library(request: HttpRequest) -> HttpResponse:
    problem = None
    if request.method == "POST":
        try:
            evaluation = actions.begin(server_runtime().config, **_fields(request.POST))
            _note(request, "Added", evaluation)
            _in_the_background(actions.plan, evaluation)
            return redirect("evaluation", evaluation.id)
        except XyglueError as error:
            problem = error
    context = {
        "rows": [(each, badge_of(each)) for each in store.all_evaluations()],
        "typed": request.POST,
        "chosen": request.POST.getlist("strategies") or STRATEGIES,
        "usual": {"limit": DEFAULT_EVALUATION_TASKS, "budget": DEFAULT_EVALUATION_DOLLARS},
        "recent_folders": recent_folders(),
        "problem": problem,
    }
    status = status_for(problem) if problem else 200
    return render(request, "evaluation/library.html", context, status=status)


@require_http_methods(["GET", "HEAD", "POST"])
def page(request: HttpRequest, reference: str) -> HttpResponse:
    try:
        evaluation = store.find(reference)
        if request.method == "POST":
            return _act(request, evaluation)
    except XyglueError as error:
        return problem_page(request, error)
    context = page_of(evaluation)
    # Nothing is swapped, and no focus lost, until there is news.
    if request.GET.get("seen") == context["version"]:
        return HttpResponse(status=204)
    return render(request, "evaluation/page.html", context)


@require_safe
def report(request: HttpRequest, reference: str) -> HttpResponse:
    try:
        evaluation = store.find(reference)
    except XyglueError as error:
        return problem_page(request, error)
    saved_as = {"Content-Disposition": f'attachment; filename="evaluation-{evaluation.id}.json"'}
    return JsonResponse(evaluation.to_dict(), json_dumps_params={"indent": 2}, headers=saved_as)


@require_safe
def diff(request: HttpRequest, reference: str, number: int) -> HttpResponse:
    try:
        evaluation = store.find(reference)
        with suppress(IndexError, FileNotFoundError):
            file = store.folder_of(evaluation.id) / evaluation.trials[number].folder / RESULT_DIFF
            return HttpResponse(file.read_bytes(), content_type="text/plain; charset=utf-8")
        raise NotFoundError("That run has no diff.")
    except XyglueError as error:
        return problem_page(request, error)


def _act(request: HttpRequest, evaluation: Evaluation) -> HttpResponse:
    match request.POST.get("action"):
        case "start":
            # A search that was cut short ends at the sum again, so nothing is spent unseen.
            action = actions.carry_on if evaluation.search.summary else actions.plan
            _in_the_background(action, evaluation)
            _note(request, "Started", evaluation)
        case "stop":
            actions.stop(evaluation.id)
            _note(request, "Stopped", evaluation)
        case "delete":
            actions.delete(evaluation.id)
            _note(request, "Deleted", evaluation)
            messages.info(request, f"Evaluation {evaluation.id} is deleted.")
            return redirect("evaluations")
        case _:
            raise InputError("The form does not say what to do.")
    return redirect("evaluation", evaluation.id)


def _note(request: HttpRequest, what: str, evaluation: Evaluation) -> None:
    folder = str(evaluation.terms.folder)
    record(request.user.get_username(), what, "evaluation", evaluation.id, folder)


def _in_the_background(action: Action, evaluation: Evaluation) -> None:
    """Returns once the work has begun. It ends with the server, and can then be carried on."""
    begun, key = threading.Event(), server_runtime().config.api_key

    def work() -> None:
        try:
            # The evaluation keeps its own error, and its page shows that.
            with suppress(XyglueError):
                asyncio.run(action(evaluation.id, key, lambda text: begun.set()))
        finally:
            begun.set()

    threading.Thread(target=work, name=f"evaluation {evaluation.id}", daemon=True).start()
    begun.wait()


def _fields(typed: QueryDict) -> dict[str, Any]:
    if not typed.getlist("strategies"):
        raise InputError("Choose at least one strategy.")
    return {
        "folder": typed.get("folder", "").strip(),
        "models": lines_of(typed.get("models", "")),
        "strategies": typed.getlist("strategies"),
        "limit": number_of(typed, "limit", int),
        "budget": number_of(typed, "budget", float),
        "suite": typed.get("suite", "").strip() or None,
        "keep": lines_of(typed.get("keep", "")),
    }


urlpatterns = [
    path("evaluations/", library, name="evaluations"),
    path("evaluations/<slug:reference>/", page, name="evaluation"),
    path("evaluations/<slug:reference>/report.json", report, name="evaluation-report"),
    path("evaluations/<slug:reference>/runs/<int:number>.diff", diff, name="evaluation-diff"),
]
