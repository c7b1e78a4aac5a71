"""The routes under /api/memory."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import P, QueryEx, Router, Schema, Status
from pydantic import ConfigDict

from runs.learning.memory_scopes import typed_scope
from xyglue_apps.learning.memory import entries
from xyglue_apps.learning.memory.entries import Scope
from xyglue_apps.learning.models import Memory

router = Router(tags=["memory"])


class MemoryText(Schema):
    model_config = ConfigDict(extra="forbid")

    text: str


class NewMemory(MemoryText):
    scope: Scope = "profile"
    owner: str = ""
    folder: str = ""


class MemoryEntry(Schema):
    id: int
    text: str
    scope: Scope
    owner: str
    folder: str
    accepted: bool
    reason: str
    source_run: str
    added_by: str
    accepted_by: str
    edited_by: str
    created_at: datetime
    updated_at: datetime


class MemoryList(Schema):
    items: list[MemoryEntry]
    count: int


@router.get("/memory", response=MemoryList)
def list_memory(
    request: HttpRequest,
    scope: Scope | None = None,
    owner: str = "",
    accepted: bool | None = None,
    limit: QueryEx[int, P(ge=1, le=100)] = 20,
    offset: QueryEx[int, P(ge=0, lt=2**31)] = 0,
) -> dict[str, Any]:
    """Proposed entries first, then the newest."""
    found = entries.listed(scope or "", owner, accepted)
    return {"items": found[offset : offset + limit], "count": found.count()}


@router.post("/memory", response={201: MemoryEntry})
def add_memory(request: HttpRequest, entry: NewMemory) -> Status[Memory]:
    """It counts at once. `owner` is a run's id or an agent's name."""
    place = typed_scope(entry.scope, entry.owner, entry.folder)
    return Status(201, entries.add(entry.text, place, by=request.user.get_username()))


@router.get("/memory/{id}", response=MemoryEntry)
def get_memory(request: HttpRequest, id: int) -> Memory:
    return entries.find(id)


@router.patch("/memory/{id}", response=MemoryEntry)
def edit_memory(request: HttpRequest, id: int, change: MemoryText) -> Memory:
    """Only the text can change. A proposed entry stays proposed."""
    return entries.edit(id, change.text, by=request.user.get_username())


@router.post("/memory/{id}/accept", response=MemoryEntry)
def accept_memory(request: HttpRequest, id: int) -> Memory:
    return entries.accept(id, by=request.user.get_username())


@router.delete("/memory/{id}", response={204: None})
def delete_memory(request: HttpRequest, id: int) -> Status[None]:
    entries.delete(id, by=request.user.get_username())
    return Status(204, None)
