"""The routes for schedules and the assistant."""

from django.http import HttpRequest
from ninja import P, QueryEx, Router, Status
from pydantic import BaseModel, Field

from runs.result import result_of
from runs.run_object import RunResult
from runs.web.api.schemas import RequestBody
from xyglue_apps.automation.assistant.channel import Channel
from xyglue_apps.automation.assistant.messages import MessageList, MessageObject
from xyglue_apps.automation.models import Schedule
from xyglue_apps.automation.schedules import managing
from xyglue_apps.automation.schedules.firing import fire_now
from xyglue_apps.automation.schedules.schedule_object import (
    ScheduleObject,
    all_schedules,
    object_of,
)

router = Router(tags=["schedules"])


class ScheduleFields(RequestBody):
    goal: str | None = None
    timezone: str | None = Field(None, description="Default: the server's.")
    folder: str | None = Field(None, description="Default: the template's, else an empty one.")
    mode: str | None = Field(None, description="`auto` (default), or `semi` to stop at the Brief.")
    path: str | None = Field(None, examples=["A", "B", "C"])
    checks: list[str] | None = Field(None, description="Shell commands.")
    protect: list[str] | None = None
    allow: list[str] | None = None
    budget: float | None = Field(None, description="Dollars, for each run.")
    ending: str | None = Field(None, description="`branch` or `pull-request`, if it is verified.")


class NewSchedule(ScheduleFields):
    cron: str = Field(examples=["0 9 * * mon"])
    template: int | None = Field(None, description="In place of `goal`.")
    paused: bool = False


class ScheduleChange(ScheduleFields):
    """What is not given stays as it is. An empty text or list clears an option."""

    cron: str | None = None
    paused: bool | None = None


class ScheduleList(BaseModel):
    items: list[ScheduleObject]
    count: int


class NewMessage(RequestBody):
    text: str = Field(examples=["/help"])
    seen: int = Field(0, ge=0, lt=2**63, description="The last message that the person has read.")


@router.get("/schedules", response=ScheduleList)
def list_schedules(
    request: HttpRequest,
    limit: QueryEx[int, P(ge=1, le=100)] = 100,
    offset: QueryEx[int, P(ge=0, le=2**31)] = 0,
) -> ScheduleList:
    items = all_schedules(slice(offset, offset + limit))
    return ScheduleList(items=items, count=Schedule.objects.count())


@router.post("/schedules", response={201: ScheduleObject})
def create_schedule(request: HttpRequest, body: NewSchedule) -> Status[ScheduleObject]:
    schedule = managing.create_schedule(by=request.user.get_username(), **dict(body))
    return Status(201, object_of(schedule))


@router.get("/schedules/{id}", response=ScheduleObject)
def get_schedule(request: HttpRequest, id: int) -> ScheduleObject:
    return object_of(managing.find_schedule(id))


@router.patch("/schedules/{id}", response=ScheduleObject)
def change_schedule(request: HttpRequest, id: int, body: ScheduleChange) -> ScheduleObject:
    return object_of(managing.change_schedule(id, by=request.user.get_username(), **dict(body)))


@router.delete("/schedules/{id}", response={204: None})
def delete_schedule(request: HttpRequest, id: int) -> Status[None]:
    """Its runs stay."""
    managing.delete_schedule(id, by=request.user.get_username())
    return Status(204, None)


@router.post("/schedules/{id}/run", response={201: RunResult})
def run_schedule(request: HttpRequest, id: int) -> Status[RunResult]:
    """An extra firing, now. 409 while its last run has not ended."""
    return Status(201, result_of(fire_now(id, by=request.user.get_username())))


@router.post("/schedules/{id}/dismiss", response=ScheduleObject)
def dismiss_schedule(request: HttpRequest, id: int) -> ScheduleObject:
    """Takes its diffs and failures off "Needs you"."""
    managing.dismiss(id, by=request.user.get_username())
    return object_of(managing.find_schedule(id))


@router.get("/assistant/messages", response=MessageList, tags=["assistant"])
def list_messages(
    request: HttpRequest,
    after: QueryEx[int | None, P(ge=0, le=2**63 - 1)] = None,
    limit: QueryEx[int, P(ge=1, le=200)] = 50,
) -> MessageList:
    """The messages of every channel that follow `after`, in order. Without it, the latest."""
    return Channel("api").read(after, limit)


@router.post("/assistant/messages", response={201: MessageObject}, tags=["assistant"])
def send_message(request: HttpRequest, body: NewMessage) -> Status[MessageObject | None]:
    """Gives the stored message. Its answer follows in the history, with its id as `reply_to`."""
    heard = Channel("api").hear(body.text, by=request.user.get_username(), seen=body.seen)
    return Status(201, heard)
