"""The routes that say who is calling, and who did what."""

from typing import Literal, cast

from django.http import HttpRequest
from ninja import P, QueryEx, Router, Schema

from xyglue_apps.team import activity
from xyglue_apps.team.roles import role_of

RoleName = Literal["viewer", "approver", "admin"]
router = Router(tags=["team"])


class Caller(Schema):
    name: str
    role: RoleName


class ActivityList(Schema):
    items: list[activity.ActivityEntry]
    count: int


@router.get("/account")
def get_account(request: HttpRequest) -> Caller:
    """Whose the token is."""
    return Caller(name=request.user.get_username(), role=cast(RoleName, str(role_of(request.user))))


@router.get("/activity")
def list_activity(
    request: HttpRequest,
    q: str = "",
    limit: QueryEx[int, P(ge=1, le=500)] = 50,
    offset: QueryEx[int, P(ge=0, lt=2**31)] = 0,
) -> ActivityList:
    """Who changed what, newest first. Only an admin sees changes to accounts."""
    found = activity.entries(q, with_accounts=request.user.is_superuser)
    items = activity.changes_of(found[offset : offset + limit])
    return ActivityList(items=items, count=found.count())
