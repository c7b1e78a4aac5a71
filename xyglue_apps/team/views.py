"""One's own account, and the page of who did what."""

import secrets
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from runs.web.statuses import status_for
from xyglue_apps.team import accounts, activity, api_tokens
from xyglue_apps.team.passwords import authenticate
from xyglue_apps.team.throttle import TooManyAttempts
from xyglue_core.errors import InputError, XyglueError

_ENTRIES_A_PAGE = 50
_FORMS_REMEMBERED = 50

# After a refusal a form's address stays in the browser, which may later GET it.
_a_form = require_http_methods(["GET", "POST"])


def _page(request: HttpRequest, error: XyglueError | None = None, **context: Any) -> HttpResponse:
    context |= {"problem": error, "is_owner": request.user.get_username() == accounts.OWNER}
    context["form_id"] = secrets.token_hex(8)
    status = 429 if isinstance(error, TooManyAttempts) else status_for(error) if error else 200
    return render(request, "team/account.html", context, status=status)


@require_safe
def account(request: HttpRequest) -> HttpResponse:
    return _page(request)


@_a_form
def password(request: HttpRequest) -> HttpResponse:
    user, typed = cast(User, request.user), request.POST
    if request.method == "POST":
        try:
            if not authenticate(request, user.username, typed.get("old", "")):
                raise InputError("That is not your present password.")
            if typed.get("new") != typed.get("again"):
                raise InputError("The two new passwords differ.")
            accounts.set_password(user, typed.get("new", ""), by=user)
        except XyglueError as error:
            return _page(request, error)
        # This session goes on, under a new key.
        update_session_auth_hash(request, user)
        messages.success(
            request, "Your password is changed. Your other sessions and your API tokens have ended."
        )
    return redirect("account")


@_a_form
def new_token(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if request.method != "POST":
        return redirect("account")
    # Reloading the page that shows a token sends its form again.
    form_id, used = request.POST.get("form_id", "")[:16], request.session.get("token_forms", [])
    if form_id and form_id in used:
        messages.info(request, "That token was already made. It cannot be shown again.")
        return redirect("account")
    try:
        token = api_tokens.issue(user, request.POST.get("label", ""), by=user)
    except XyglueError as error:
        return _page(request, error)
    request.session["token_forms"] = [*used, form_id][-_FORMS_REMEMBERED:]
    # Shown in this answer, since a redirect would have to store it.
    return _page(request, token=token)


@_a_form
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    user = cast(User, request.user)
    if request.method == "POST":
        token = get_object_or_404(user.api_tokens, pk=token_id)
        api_tokens.revoke(token, by=user)
        messages.success(request, f"The token “{token.label}” no longer works.")
    return redirect("account")


@require_safe
def activity_page(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "")
    found = activity.entries(text, with_accounts=request.user.is_superuser)
    page = Paginator(found, _ENTRIES_A_PAGE).get_page(request.GET.get("page"))
    context = {"text": text, "page": page, "changes": activity.changes_of(page)}
    return render(request, "team/activity.html", context)
