"""Changes that a signed-in person makes to templates.

Each goes into the admin's log as well as the template's history, which is deleted with it.
"""

from collections.abc import Sequence

from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.db import transaction
from django.http import HttpRequest

from xyglue_apps.learning.library import curation, exchange
from xyglue_apps.learning.models import Template
from xyglue_core.brief.model import Brief
from xyglue_core.errors import InputError, StateError


@transaction.atomic
def curate(request: HttpRequest, action: str, template_id: int) -> Template:
    if action not in curation.ACTIONS:
        raise InputError(f"The action should be one of: {', '.join(curation.ACTIONS)}.")
    template = curation.ACTIONS[action](template_id, by=request.user.get_username())
    _log(request, template, CHANGE, f"{action.removesuffix('e')}ed".capitalize())
    return template


@transaction.atomic
def edit(request: HttpRequest, template_id: int, brief: Brief, slots: Sequence[str]) -> Template:
    template = curation.edit(template_id, brief, slots, by=request.user.get_username())
    _log(request, template, CHANGE, "Edited")
    return template


@transaction.atomic
def add(request: HttpRequest, entry: exchange.ExportedTemplate) -> Template:
    template = exchange.template_from(entry)
    if not exchange.add_imported(template, by=request.user.get_username()):
        raise StateError("The library already has this template.")
    _log(request, template, ADDITION, "Imported")
    return template


@transaction.atomic
def delete(request: HttpRequest, template: Template) -> None:
    _log(request, template, DELETION, "")
    template.delete()


def _log(request: HttpRequest, template: Template, flag: int, what: str) -> None:
    LogEntry.objects.log_actions(request.user.pk, [template], flag, what)  # type: ignore[arg-type]
