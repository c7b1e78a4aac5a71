"""The routes under /api/templates."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest
from ninja import P, QueryEx, Router, Schema, Status
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from xyglue_apps.learning.library import exchange
from xyglue_apps.learning.models import Template
from xyglue_apps.learning.promotion import TemplateStatus
from xyglue_apps.learning.web import changes
from xyglue_core.brief.files import brief_from_data
from xyglue_core.errors import InputError, NotFoundError, describe_invalid

_MOST_HISTORY = 500
router = Router(tags=["templates"])


class TemplateSummary(Schema):
    id: int
    goal: str
    domain: str
    stack: str
    path: str
    label: str
    playbook: str
    slot_words: list[str]
    status: TemplateStatus
    streak: int
    needed: int
    promoted_by: str
    calls_saved: int
    usd_saved: float
    updated_at: datetime


class HistoryEntry(Schema):
    run_id: str
    run_deleted: bool
    by: str
    what: str
    effect: str
    quality: float | None
    streak: int
    detail: str
    at: datetime


class TemplateDetail(TemplateSummary):
    brief: dict[str, Any]
    history: list[HistoryEntry] = Field(description=f"The latest {_MOST_HISTORY}, oldest first.")

    @staticmethod
    def resolve_history(template: Template) -> Any:
        return list(template.history.order_by("-pk")[:_MOST_HISTORY])[::-1]


class TemplateEdit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    brief: dict[str, Any] = Field(description="A Brief file's content, with a `goal`.")
    slots: list[str] = Field([], description="Words of the goal that another word may replace.")


class NewTemplate(TemplateEdit):
    """An entry of a template file."""

    slots: list[str] | None = None  # type: ignore[assignment]
    path: str = "A"
    stack: str = ""
    playbook: str = ""
    status: str = Field("", description="`rejected` or `retired`, to keep it out of use.")
    setbacks: int = 0
    files: dict[str, str] = {}
    patterns: dict[str, str] = {}


class TemplateList(Schema):
    items: list[TemplateSummary]
    count: int


@router.get("/templates", response=TemplateList)
def list_templates(
    request: HttpRequest,
    status: TemplateStatus | None = None,
    limit: QueryEx[int, P(ge=1, le=100)] = 20,
    offset: QueryEx[int, P(ge=0, lt=2**31)] = 0,
) -> dict[str, Any]:
    """The most recently changed first."""
    templates = Template.objects.defer("brief", "files").order_by("-updated_at", "pk")
    if status:
        templates = templates.filter(status=status)
    return {"items": templates[offset : offset + limit], "count": templates.count()}


@router.get("/templates/{id}", response=TemplateDetail)
def get_template(request: HttpRequest, id: int) -> Template:
    if template := Template.objects.filter(pk=id).first():
        return template
    raise NotFoundError(f"There is no template {id}.")


@router.post("/templates", response={201: TemplateSummary})
def import_template(request: HttpRequest, body: NewTemplate) -> Status[Template]:
    """It starts with no proof. 409 if the library has it already."""
    try:
        entry = exchange.ExportedTemplate.model_validate(
            dict(body, brief=brief_from_data(body.brief))
        )
    except ValidationError as error:
        raise InputError(describe_invalid(error)) from None
    return Status(201, changes.add(request, entry))


@router.put("/templates/{id}", response=TemplateSummary)
def edit_template(request: HttpRequest, id: int, body: TemplateEdit) -> Template:
    """A change to its steps, checks, goal or slots starts its proof again."""
    return changes.edit(request, id, brief_from_data(body.brief), body.slots)


@router.delete("/templates/{id}", response={204: None})
def delete_template(request: HttpRequest, id: int) -> Status[None]:
    changes.delete(request, get_template(request, id))
    return Status(204, None)


@router.post("/templates/{id}/{action}", response=TemplateSummary)
def curate_template(
    request: HttpRequest, id: int, action: Literal["promote", "reject", "retire", "reinstate"]
) -> Template:
    """409 where the rules forbid it, such as promoting a template that is not proven."""
    return changes.curate(request, action, id)
