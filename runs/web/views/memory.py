"""The page on which a person reads, adds, edits, accepts and deletes entries."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from runs.learning.memory_scopes import typed_scope
from xyglue_apps.learning.memory import entries
from xyglue_apps.learning.memory.entries import MOST_CHARACTERS, SCOPES
from xyglue_core.errors import InputError, NotFoundError

_ENTRIES_A_PAGE = 50


@require_safe
def memory(request: HttpRequest) -> HttpResponse:
    draft = {"scope": request.GET.get("scope"), "owner": request.GET.get("owner")}
    return _page(request, draft=draft)


@require_POST
def add(request: HttpRequest) -> HttpResponse:
    form = request.POST
    scope = form.get("scope", "profile")
    # The form hides that field for the profile, and may still hold what was typed in it.
    owner = "" if scope == "profile" else form.get("owner", "")
    try:
        place = typed_scope(scope, owner, form.get("folder", ""))
        entry = entries.add(form.get("text", ""), place, by=request.user.get_username())
    except InputError as error:
        return _page(request, error, draft=form)
    return redirect(f"{reverse('memory')}#entry-{entry.id}")


@require_POST
def change(request: HttpRequest, entry_id: int, action: str) -> HttpResponse:
    text, by = request.POST.get("text", ""), request.user.get_username()
    try:
        if action == "edit":
            entries.edit(entry_id, text, by=by)
        elif action == "accept":
            entries.accept(entry_id, by=by)
        elif action == "delete":
            entries.delete(entry_id, by=by)
        else:
            raise Http404
    except NotFoundError as error:
        # Someone deleted it meanwhile. What was typed can still be added anew.
        return _page(request, error, draft={"text": text})
    except InputError as error:
        return _page(request, error, rewording={"id": entry_id, "text": text})
    return redirect(reverse("memory", query=request.GET))


def _page(request: HttpRequest, problem: InputError | None = None, **typed: Any) -> HttpResponse:
    """`typed` is shown again beside the reason why it was refused."""
    scope = request.GET.get("scope", "")
    scope = scope if scope in SCOPES else ""
    accepted = entries.listed(scope, accepted=True)
    context = {
        "proposed": entries.proposed(),
        "page": Paginator(accepted, _ENTRIES_A_PAGE).get_page(request.GET.get("page")),
        "shown": scope,
        "tabs": [(name, entries.listed(name, accepted=True).count()) for name in SCOPES[::-1]],
        "most": MOST_CHARACTERS,
        "problem": problem,
    }
    status = 404 if isinstance(problem, NotFoundError) else 400 if problem else 200
    return render(request, "learning/memory.html", context | typed, status=status)
