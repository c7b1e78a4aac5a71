"""Who changed what: the actions that record themselves, and the admin's log, as one list.

The admin's log holds the libraries and the accounts, and all entries of XYGLUE 0.1.0.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import User
from django.db.models import F, Model, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils.text import capfirst

from runs.evaluation import store as evaluations
from runs.models import Run
from xyglue_apps.automation.models import Schedule
from xyglue_apps.learning.activity import shortened
from xyglue_apps.learning.models import Action, Memory, Template
from xyglue_core.errors import XyglueError

# The subjects that have a page: their table, and the column that names them.
_TABLES: dict[str, tuple[type[Model], str]] = {
    "run": (Run, "goal"),
    "schedule": (Schedule, "goal"),
    "template": (Template, "goal"),
    "memory": (Memory, "text"),
}


@dataclass(frozen=True)
class ActivityEntry:
    at: datetime
    by: str
    what: str
    kind: str
    subject: str
    url: str | None
    detail: str = ""


def record(by: User, what: str, subject: Model) -> None:
    LogEntry.objects.log_actions(by.pk, [subject], CHANGE, what)


def entries(text: str = "", *, with_accounts: bool) -> QuerySet[Any]:
    """Newest first: those that hold every word of `text`. Give a part of them to `changes_of`."""
    actions, logged = Action.objects.all(), LogEntry.objects.order_by()
    if not with_accounts:
        logged = logged.exclude(content_type__app_label="team")
    columns = (
        "user__username",
        "change_message",
        "object_repr",
        "object_id",
        "content_type__model",
    )
    for word in text[:200].replace("\0", "").split():
        actions = actions.filter(_in_any(word, "by", "what", "detail", "kind", "key", "name"))
        templates = Template.objects.filter(goal__icontains=word).values(
            key=Cast("pk", TextField())
        )
        as_shown = Q(content_type__model="template", object_id__in=templates)
        if word.lower() in "session":
            as_shown |= Q(content_type__model="conversation")
        logged = logged.filter(_in_any(word, *columns) | as_shown)
    return (
        actions.values(time=F("at"), is_logged=Value(False), number=F("pk"))
        .union(
            logged.values(time=F("action_time"), is_logged=Value(True), number=F("pk")), all=True
        )
        .order_by("-time", "-number")
    )


def changes_of(found: Iterable[dict[str, Any]]) -> list[ActivityEntry]:
    places = [(bool(entry["is_logged"]), entry["number"]) for entry in found]
    own = Action.objects.in_bulk([number for is_logged, number in places if not is_logged])
    logged = LogEntry.objects.select_related("user", "content_type").in_bulk(
        [number for is_logged, number in places if is_logged]
    )
    actions = [_as_action(logged[n]) if is_logged else own[n] for is_logged, n in places]
    names = _present_names(actions)
    return [_change(action, names.get((action.kind, action.key))) for action in actions]


def _in_any(word: str, *columns: str) -> Q:
    return Q(*((f"{column}__icontains", word) for column in columns), _connector=Q.OR)


def _as_action(entry: LogEntry) -> Action:
    what = "Deleted" if entry.is_deletion() else entry.get_change_message().rstrip(".")
    what = "Imported" if what.endswith(" through import_export") else what
    if entry.content_type:
        kind = entry.content_type.name.replace("conversation", "session")
        key = (entry.object_id or "") if kind in _TABLES else ""
    else:
        # Such an entry holds its subject's address.
        kind, _, key = (entry.object_id or "").strip("/").partition("/")
        kind = kind.removesuffix("s")
    name = entry.object_repr.removeprefix(f"{capfirst(kind)} ")
    name = name.partition(": ")[2] if key else name
    return Action(
        at=entry.action_time, by=entry.user.username, what=what, kind=kind, key=key, name=name
    )


def _present_names(actions: list[Action]) -> dict[tuple[str, str], str]:
    """By kind and key, for the subjects that still exist."""
    names: dict[tuple[str, str], str] = {}
    for kind, (table, column) in _TABLES.items():
        keys = {a.key for a in actions if a.kind == kind and (kind == "run" or a.key.isdecimal())}
        rows = table._default_manager.filter(pk__in=keys).values_list("pk", column)
        names |= {(kind, str(key)): name for key, name in rows}
    for key in {action.key for action in actions if action.kind == "evaluation"}:
        try:
            names["evaluation", key] = str(evaluations.find(key).terms.folder)
        except XyglueError:
            continue
    return names


def _change(action: Action, present_name: str | None) -> ActivityEntry:
    kind, key = action.kind, action.key
    url = None
    if kind == "settings":
        url = reverse("settings")
    elif present_name is not None:
        # Entries of the memory have no page of their own.
        url = f"{reverse(kind)}#entry-{key}" if kind == "memory" else reverse(kind, args=[key])
    name = action.name or shortened(present_name or "")
    subject = ": ".join(filter(None, [key[:8] if kind == "run" else key, name]))
    return ActivityEntry(action.at, action.by, action.what, kind, subject, url, action.detail)


@receiver(pre_delete, sender=Template)
def _keep_its_name(instance: Template, **_: Any) -> None:
    """The admin's log knows a template by its number, which will soon tell nothing."""
    own = LogEntry.objects.filter(content_type__model="template", object_id=str(instance.pk))
    own.update(object_repr=f"{instance}: {shortened(instance.goal)}")
