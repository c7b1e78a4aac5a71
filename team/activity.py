"""Who changed what. It is the admin's own log, to which the pages and the API add their changes.

A run's journal also names who approved and applied it, but goes when the run is deleted.
"""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlsplit

from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import User
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import Resolver404, get_script_prefix, resolve
from django.utils.text import Truncator, capfirst

from runs.models import Run

# These keep a record of their own, in better words, or change nothing that others share.
_NOT_BY_ADDRESS = re.compile(
    r"/(admin|account|sign-in|sign-out)/|(/api)?/(assistant|patterns|templates)(?!/[^/]+/run/?$)"
)
_DONE = {
    "accept": "Accepted",
    "add": "Added",
    "amend": "Sent a review back",
    "answer": "Answered a question",
    "apply": "Applied",
    "approve": "Approved",
    "brief": "Edited the Brief",
    "cancel": "Cancelled",
    "delete": "Deleted",
    "deliver": "Made a branch or a pull request",
    "dismiss": "Dismissed",
    "edit": "Edited",
    "follow": "Followed up",
    "model": "Chose the model",
    "pause": "Paused",
    "reject": "Rejected",
    "resume": "Resumed",
    "rethink": "Asked for a new Brief",
    "run": "Fired",
    "save": "Edited",
    "start": "Started",
    "stop": "Stopped",
    "undo": "Undid the apply",
}


@dataclass(frozen=True)
class Change:
    at: datetime
    by: str
    what: str
    kind: str
    subject: str
    url: str | None


def record(by: User, what: str, subject: Model) -> None:
    LogEntry.objects.log_actions(by.pk, [subject], CHANGE, what)


def record_request(request: HttpRequest, response: HttpResponseBase) -> None:
    """Notes a changing request that was carried out, so that no route has to remember to."""
    if response.status_code >= 400 or _NOT_BY_ADDRESS.match(request.path_info):
        return
    kind, key, action = _parts(request.path_info)
    if request.method == "DELETE":
        action = "delete"
    elif kind == "templates" or (not key and action in ("", "add")):
        kind, key = _what_was_made("runs" if kind in ("templates", "proofs") else kind, response)
        action = "start" if kind == "runs" else "add"
    elif kind == "runs":
        # The address may hold only the start of the id.
        key = _id_in(response) or key
    action = action or request.POST.get("action", "edit")
    what = _DONE.get(action) or capfirst(re.sub(r"[\W_]+", " ", action)[:100])
    LogEntry.objects.create(
        user_id=request.user.pk or 0,
        object_id=f"/{kind}/{key}/" if key else f"/{kind}/",
        object_repr=(_run_in_words(key) if kind == "runs" else key)[:200],
        action_flag=CHANGE,
        change_message=what,
    )


def _run_in_words(run_id: str) -> str:
    goal = Run.objects.filter(pk=run_id).values_list("goal", flat=True).first()
    return f"{run_id[:8]}: {Truncator(' '.join(goal.split())).chars(60)}" if goal else run_id[:8]


def _parts(path: str) -> tuple[str, str, str]:
    """`/api/runs/4f2a/apply` is the kind `runs`, the key `4f2a` and the action `apply`."""
    kind, key, action = [*path.removeprefix("/api").strip("/").split("/", 2), "", ""][:3]
    has_a_key = kind in ("runs", "evaluations") or key.isdecimal()
    return (kind, key, action) if has_a_key else (kind, "", key)


def _what_was_made(kind: str, response: HttpResponseBase) -> tuple[str, str]:
    """A page redirects to it, and the API answers with it."""
    if response.has_header("Location"):
        address = urlsplit(response["Location"])
        kind, key, _ = _parts(address.path.removeprefix(get_script_prefix()))
        return kind, key or address.fragment.removeprefix("entry-")
    return kind, _id_in(response)


def _id_in(response: HttpResponseBase) -> str:
    if isinstance(response, HttpResponse) and response.content[:1] == b"{":
        return str(json.loads(response.content).get("id", ""))
    return ""


def entries(text: str = "", *, with_accounts: bool) -> QuerySet[LogEntry]:
    """Newest first: those that hold every word of `text`."""
    found = LogEntry.objects.select_related("user", "content_type").order_by("-pk")
    if not with_accounts:
        found = found.exclude(content_type__app_label="team")
    places = ("user__username", "change_message", "object_repr", "object_id", "content_type__model")
    for word in text[:200].split():
        found = found.filter(Q(*((f"{p}__icontains", word) for p in places), _connector=Q.OR))
    return found


def change_of(entry: LogEntry) -> Change:
    what = "Deleted" if entry.is_deletion() else entry.get_change_message().rstrip(".")
    what = "Imported" if what.endswith(" through import_export") else what
    if entry.content_type:
        kind = entry.content_type.name
        url = f"/templates/{entry.object_id}/" if kind == "template" else None
    else:
        url = entry.object_id or "/"
        kind = _parts(url)[0].removesuffix("s")
        if kind == "memory" and entry.object_repr:
            # Entries have no page of their own.
            url = f"/memory/#entry-{entry.object_repr}"
    subject = entry.object_repr.removeprefix(f"{capfirst(kind)} ")
    url = get_script_prefix() + url[1:] if url and what != "Deleted" and _is_a_page(url) else None
    return Change(entry.action_time, entry.user.username, what, kind, subject, url)


def _is_a_page(url: str) -> bool:
    try:
        return bool(resolve(urlsplit(url).path))
    except Resolver404:
        return False
