"""Finished runs as plain values, for tests of the library that need no runner."""

import uuid

from asgiref.sync import sync_to_async

from tests.runs.helpers import brief, write
from xyglue_apps.learning.finished import FinishedRun, PathTrial
from xyglue_apps.learning.intake import take_in
from xyglue_apps.learning.models import Template
from xyglue_apps.learning.promotion import PathOutcome
from xyglue_apps.learning.template_specs.spec import TemplateSpec
from xyglue_core.brief.model import Brief


def listing(word="books"):
    """A Brief file for `goal_for(word)`."""
    steps = [write(f"{word}.txt", f"{word.capitalize()}\n")]
    return brief(steps, checks=[f"grep -q {word.capitalize()} {word}.txt"])


def goal_for(word="books"):
    return f"Write a list for {word}"


def brief_for(word="books", **changes):
    return Brief.model_validate(listing(word) | {"goal": goal_for(word)} | changes)


def finished(outcome=PathOutcome.PROVEN, given=None, path="A", model_checked=False, **fields):
    given = given or brief_for()
    won = outcome == PathOutcome.PROVEN
    quality = {PathOutcome.PROVEN: 1.0, PathOutcome.LOW_SCORE: 0.8, PathOutcome.FAILED: 0.0}.get(
        outcome
    )
    trial = PathTrial(
        path, outcome, quality, model_checked=model_checked, spec=TemplateSpec(given, path)
    )
    ended = {
        PathOutcome.FAILED: "failed",
        PathOutcome.OUTAGE: "failed",
        PathOutcome.CANCELLED: "cancelled",
    }
    defaults = {
        "id": uuid.uuid4().hex,
        "goal": given.goal,
        "status": ended.get(outcome, "success"),
        "verified": won,
        "path_used": "" if outcome in ended else path,
    }
    return FinishedRun(brief=given, trials=[trial], **defaults | fields)


def template_after(*outcomes, **fields):
    for outcome in outcomes:
        take_in(finished(outcome, **fields))
    return Template.objects.latest("updated_at")


async def db(work, *args, **kwargs):
    return await sync_to_async(work)(*args, **kwargs)


async def templates():
    return await db(lambda: list(Template.objects.order_by("pk")))
