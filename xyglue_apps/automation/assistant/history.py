"""Writes the one history. Nothing enters it unredacted, and nothing enters it twice."""

from dataclasses import asdict, dataclass, field
from typing import Any

from django.db import transaction

from runs.models import Run
from runs.redaction import redactor_for
from xyglue_apps.automation.assistant.settings import Tier
from xyglue_apps.automation.models import Followed, HistoryLine, JobLock
from xyglue_core.config import EngineConfig
from xyglue_core.redaction import Redactor


@dataclass(frozen=True)
class Button:
    """Pressing it is the same as typing `command`, which names exactly what it answers."""

    label: str
    command: str
    tier: Tier


@dataclass(frozen=True)
class Post:
    """Something to say."""

    text: str
    details: str = ""
    run: Run | None = None
    about: str = ""
    buttons: list[Button] = field(default_factory=list)


def add(
    kind: HistoryLine.Kind, post: Post, *, key: str | None = None, **fields: Any
) -> HistoryLine | None:
    """None if a line with this key is there already."""
    redactor = redactor_of(post.run)
    with transaction.atomic():
        # Writers take turns, so lines commit in the order of their ids and no reader misses one.
        JobLock.objects.select_for_update().get_or_create(name="history")
        if key and HistoryLine.objects.filter(key=key).exists():
            return None
        if post.run and not post.run.is_finished:
            Followed.objects.get_or_create(run_id=post.run.pk)
        return HistoryLine.objects.create(
            kind=kind,
            key=key,
            text=redactor.text(post.text),
            details=redactor.text(post.details),
            run_id=post.run.pk if post.run else "",
            about=post.about,
            buttons=[asdict(button) for button in post.buttons],
            is_open=bool(post.buttons),
            **redactor.value(fields),
        )


def tell(asked: HistoryLine, post: Post, kind: HistoryLine.Kind = HistoryLine.Kind.REPLY) -> None:
    add(kind, post, reply_to=asked.pk, channel=asked.channel, address=asked.address)


@transaction.atomic
def answer(asked: HistoryLine, post: Post, kind: HistoryLine.Kind = HistoryLine.Kind.REPLY) -> None:
    """The last word on a person's line. Only the first to give it is heard."""
    if HistoryLine.objects.filter(pk=asked.pk).exclude(owner="").update(owner=""):
        tell(asked, post, kind)


def redactor_of(run: Run | None) -> Redactor:
    return redactor_for(run.folder if run else "", EngineConfig())
