"""What the views of one run share."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from runs.journal.reading import find_run
from runs.service import RunService
from runs.web.statuses import status_for
from xyglue_core.errors import InputError, XyglueError

View = Callable[..., HttpResponseBase]


def service_for(request: HttpRequest) -> RunService:
    return RunService(request.user.get_username())


def problem_page(request: HttpRequest, error: XyglueError) -> HttpResponse:
    status = status_for(error)
    context = {"title": "Not found" if status == 404 else "That did not work", "problem": error}
    return render(request, "problem.html", context, status=status)


def of_run(view: View) -> View:
    """Hands the view its run, and shows the product's errors as a page."""

    def with_run(request: HttpRequest, reference: str, **rest: Any) -> HttpResponseBase:
        try:
            return view(request, find_run(reference), **rest)
        except XyglueError as error:
            return problem_page(request, error)

    return with_run


def reads_run(view: View) -> View:
    return require_safe(of_run(view))


def revision_seen(typed: QueryDict) -> int:
    """Every form of a Brief names its revision, so that a stale tab cannot act on a newer one."""
    seen = typed.get("revision", "")
    if not (seen.isdecimal() and len(seen) < 10):
        raise InputError("The form does not say which revision of the Brief it saw.")
    return int(seen)


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def text_of(typed: QueryDict, name: str) -> str:
    """Browsers send a line break as CRLF."""
    return typed.get(name, "").replace("\r\n", "\n")


def number_of(typed: QueryDict, name: str, kind: type[int] | type[float]) -> Any:
    text = typed.get(name, "").strip()
    try:
        return kind(text) if text else None
    except ValueError:
        raise InputError(f"The {name} should be a number, not {text!r:.40}.") from None
