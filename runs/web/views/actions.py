"""The forms of a run's page. Each is an ordinary POST, answered with the page."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse

from runs.models import Run
from runs.service import RunService
from runs.web.views.common import (
    View,
    lines_of,
    number_of,
    of_run,
    revision_seen,
    service_for,
    text_of,
)
from runs.web.views.run import render_run
from xyglue_core.brief.model import PATH_IDS
from xyglue_core.errors import StateError, XyglueError


def _form(act: Callable[[Run, QueryDict, RunService], str | None]) -> View:
    """`act` may name the page to go to next; by default that is the run's."""

    @of_run
    def view(request: HttpRequest, run: Run) -> HttpResponse:
        # After a refusal this address stays in the browser, which may later GET it.
        if request.method == "POST":
            try:
                if elsewhere := act(run, request.POST, service_for(request)):
                    return redirect(elsewhere)
            except XyglueError as error:
                run.refresh_from_db()
                return render_run(request, run, error)
        return redirect("run", run.pk)

    return view


@_form
def approve(run: Run, typed: QueryDict, service: RunService) -> None:
    if unsent := _unsent(typed):
        raise StateError(
            f"Nothing was approved, because this Brief was made without {' and '.join(unsent)}. "
            "Press Think again for one that follows what you asked, or clear that and approve."
        )
    if chosen := _new_model(typed):
        service.choose_model(run, chosen, revision=revision_seen(typed))
    compare = "compare" in typed
    service.approve(
        run,
        path=None if compare else typed.get("path", ""),
        revision=revision_seen(typed),
        fall_through=compare or "alone" not in typed,
        compare=compare,
        workers={path: spec for path in PATH_IDS if (spec := typed.get(f"worker-{path}"))},
    )


@_form
def rethink(run: Run, typed: QueryDict, service: RunService) -> None:
    service.rethink(
        run,
        revision=revision_seen(typed),
        remark=text_of(typed, "remark"),
        take_back=typed.getlist("take_back"),
        kinds=_flips(typed),
        model=_new_model(typed),
    )


def _flips(typed: QueryDict) -> dict[str, str]:
    """A flip is sent as the kind that it should become, with the constraint's name."""
    return {name: kind for kind in ("physics", "habit") for name in typed.getlist(kind)}


def _unsent(typed: QueryDict) -> list[str]:
    """What the Brief's form holds that only thinking again can take in."""
    unsent = [f"“{name}” as {kind}" for name, kind in _flips(typed).items()]
    if typed.get("remark", "").strip():
        unsent.append("your remark")
    if "take_back" in typed:
        unsent.append("taking a remark back")
    return unsent


def _new_model(typed: QueryDict) -> str | None:
    model = typed.get("model", "").strip()
    return model if model and model != typed.get("model_seen") else None


@_form
def restore(run: Run, typed: QueryDict, service: RunService) -> None:
    to = number_of(typed, "to", int) or 0
    service.restore(run, to=to, revision=revision_seen(typed))


@_form
def model(run: Run, typed: QueryDict, service: RunService) -> None:
    service.choose_model(run, typed.get("model", ""))


@_form
def reject(run: Run, typed: QueryDict, service: RunService) -> None:
    service.reject(run, revision=revision_seen(typed), reason=text_of(typed, "reason"))


@_form
def follow(run: Run, typed: QueryDict, service: RunService) -> str:
    start: dict[str, Any] = {"follows": run.pk, "follows_path": typed.get("path") or None}
    checks = lines_of(typed.get("checks", ""))
    return reverse("run", args=[service.start(text_of(typed, "goal"), checks=checks, **start).pk])


@_form
def amend(run: Run, typed: QueryDict, service: RunService) -> str:
    """A line's comment comes in a field that is named `comment SIDE LINE FILE`."""
    comments = []
    for name in typed:
        kind, *place = name.split(" ", 3)
        if kind == "comment" and (text := text_of(typed, name).strip()):
            comments.append(
                {"text": text, **dict(zip(("side", "line", "file"), place, strict=False))}
            )
    review = {"comments": comments, "drop": typed.getlist("drop"), "path": typed.get("path")}
    return reverse("run", args=[service.amend(run, **review).pk])


@_form
def delete(run: Run, typed: QueryDict, service: RunService) -> str:
    service.delete(run, force="force" in typed)
    return reverse("home")


@_form
def answer(run: Run, typed: QueryDict, service: RunService) -> None:
    reason = typed.get("reason", "").strip()
    service.answer(run, typed.get("decision", ""), question=typed.get("id", ""), reason=reason)


@_form
def cancel(run: Run, typed: QueryDict, service: RunService) -> None:
    service.cancel(run)


@_form
def resume(run: Run, typed: QueryDict, service: RunService) -> None:
    service.resume(run)


@_form
def apply(run: Run, typed: QueryDict, service: RunService) -> None:
    to = typed.get("to", "").strip() or None
    service.apply(run, to=to, path=typed.get("path"), force="force" in typed)


@_form
def deliver(run: Run, typed: QueryDict, service: RunService) -> None:
    service.apply(
        run,
        branch=typed.get("branch", ""),
        pull_request="pull_request" in typed,
        path=typed.get("path"),
        force="force" in typed,
    )


@_form
def undo(run: Run, typed: QueryDict, service: RunService) -> None:
    service.undo(run)
