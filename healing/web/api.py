"""The routes under /api/patterns."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import P, QueryEx, Router, Schema
from ninja import Status as Answer
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from healing.library import curation
from healing.models import Pattern
from healing.pattern import Origin, PatternSpec, Status
from healing.web import changes
from healing.web.trying import try_on
from xyglue_core.errors import InputError, NotFoundError, describe_invalid

_MOST_USES = 500
router = Router(tags=["patterns"])


class PatternDefinition(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    category: str = ""
    match: str = Field("", description="An RE2 expression, found anywhere in the error.")
    fix: str | dict[str, Any] = Field(description="As in a pattern file.", examples=["backoff"])
    project: str = ""


class PatternSummary(Schema):
    key: str
    name: str
    category: str
    match: str
    fix: dict[str, Any]
    project: str
    origin: Origin
    status: Status
    is_vouched: bool
    confidence: float
    successes: int
    failures: int
    last_used_at: datetime | None


class PatternHistoryEntry(Schema):
    run_id: str
    worked: bool | None
    confidence: float
    at: datetime


class PatternDetail(PatternSummary):
    example: str
    uses: list[PatternHistoryEntry] = Field(description=f"The latest {_MOST_USES}, oldest first.")

    @staticmethod
    def resolve_uses(pattern: Pattern) -> Any:
        return list(pattern.uses.order_by("-id")[:_MOST_USES])[::-1]


class PatternList(Schema):
    items: list[PatternSummary]
    count: int


@router.get("/patterns", response=PatternList)
def list_patterns(
    request: HttpRequest,
    status: Status | None = None,
    origin: Origin | None = None,
    fits: str | None = None,
    limit: QueryEx[int, P(ge=1, le=500)] = 100,
    offset: QueryEx[int, P(ge=0, lt=2**31)] = 0,
) -> dict[str, Any]:
    """The oldest first. With `fits`, only those that match this error text."""
    filters = {name: value for name, value in (("status", status), ("origin", origin)) if value}
    patterns = curation.library().filter(**filters)
    if fits is not None:
        patterns = patterns.filter(pk__in=[found.pk for found, _ in try_on(fits, patterns).matches])
    return {"items": patterns[offset : offset + limit], "count": patterns.count()}


@router.get("/patterns/{key}", response=PatternDetail)
def get_pattern(request: HttpRequest, key: str) -> Pattern:
    if pattern := curation.library().filter(key=key).first():
        return pattern
    raise NotFoundError(f"There is no pattern {key!r:.90}.")


@router.put("/patterns/{key}", response={200: PatternSummary, 201: PatternSummary})
def define_pattern(request: HttpRequest, key: str, body: PatternDefinition) -> Answer[Pattern]:
    """Adds a pattern, or replaces what it matches and does. Its record is kept."""
    try:
        spec = PatternSpec.model_validate(dict(body, key=key))
    except ValidationError as error:
        raise InputError(describe_invalid(error)) from None
    is_new = changes.define(request, spec)
    return Answer(201 if is_new else 200, get_pattern(request, spec.key))


@router.delete("/patterns/{key}", response={204: None})
def delete_pattern(request: HttpRequest, key: str) -> Answer[None]:
    """409 for a seed, which can only be disabled."""
    changes.delete(request, get_pattern(request, key))
    return Answer(204, None)


@router.post("/patterns/{key}/{action}", response=PatternSummary)
def curate_pattern(request: HttpRequest, key: str, action: changes.Action) -> Pattern:
    changes.curate(request, action, curation.library().filter(key=key))
    return get_pattern(request, key)
