"""The history as channels and the API are given it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field


class ButtonObject(BaseModel):
    label: str
    command: str = Field(description="Send this as a message to press it.")


class MessageObject(BaseModel):
    id: int
    kind: Literal["person", "model", "reply", "notice"] = Field(
        description="`reply` and `notice` are XYGLUE's own words: to one person, and to everyone."
    )
    text: str
    details: str
    at: datetime
    channel: str | None
    by: str | None
    reply_to: int | None
    run: str | None
    buttons: list[ButtonObject] = Field(description="Those that still work, on this channel.")


class MessageList(BaseModel):
    items: list[MessageObject]
    after: int = Field(description="Send this as `after` to get what follows.")
    unanswered: list[int] = Field(description="Messages whose answer is still to come.")
    working: list[str] = Field(description="Runs at work, of which more will be heard.")
