"""Reads where a person wants an entry of memory kept, which may name a run or a session."""

import os
from dataclasses import replace

from runs.models import Run
from xyglue_apps.learning.memory.entries import MemoryScope
from xyglue_apps.sessions.models import Conversation
from xyglue_core.errors import InputError


def typed_scope(scope: str, owner: str, folder: str) -> MemoryScope:
    """Checked for the slips that would leave a person's entry where nothing recalls it."""
    place, folder = MemoryScope(scope, owner, folder).checked(), folder.strip()
    if place.scope == "run":
        place = replace(place, owner=_run_or_session(place.owner))
    if folder and not (folder.startswith(("/", "~")) and os.path.isdir(place.folder)):  # noqa: PTH112
        raise InputError(f"{folder!r:.200} is not the full path of a folder.")
    return place


def _run_or_session(typed: str) -> str:
    if "/" in typed:
        sessions = Conversation.objects.only("agent", "name")
        found = [typed for session in sessions if session.memory_scope == typed]
    else:
        runs = Run.objects.filter(pk__startswith=typed.lower())
        found = list(runs.values_list("pk", flat=True)[:2])
    if len(found) > 1:
        raise InputError(f"More than one run's id starts with {typed!r}. Give more of it.")
    if not found:
        raise InputError(f"There is no run {typed!r:.60}. Give the id that its page shows.")
    return found[0]
