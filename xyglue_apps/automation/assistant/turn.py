"""The model's answer to one message: a prompt to a session, which all channels share."""

import logging
from pathlib import Path

from django.utils import timezone

from xyglue_apps.automation.assistant import actions, history
from xyglue_apps.automation.assistant.history import Post
from xyglue_apps.automation.assistant.settings import AssistantConfig, Tier, reaches
from xyglue_apps.automation.assistant.tools import NEEDS, tools_for
from xyglue_apps.automation.assistant.wording import clipped
from xyglue_apps.automation.background import on_a_thread
from xyglue_apps.automation.models import Bookmark, HistoryLine
from xyglue_apps.automation.schedules.timing import clean_zone, on_the_clock
from xyglue_apps.learning.memory.recall import MemoryView
from xyglue_apps.learning.memory.tools import memory_tools
from xyglue_apps.sessions.store import DatabaseStore
from xyglue_core.agents.sessions.agent import BaseAgent
from xyglue_core.config import EngineConfig
from xyglue_core.errors import XyglueError

logger = logging.getLogger(__name__)

_MOST_MODEL_CALLS = 12
_MOST_SECONDS = 300
_MOST_NEWS = 12
_LONGEST_NEWS = 800
_MOST_MEMORIES = 30


async def answer(
    asked: HistoryLine, tier: Tier, settings: AssistantConfig, config: EngineConfig
) -> None:
    kind = HistoryLine.Kind.REPLY
    try:
        name, prompt = await on_a_thread(_session_and_prompt, asked, settings)
        reply = await _agent(asked, tier, name, settings, config).session(name).prompt(prompt)
        kind, text = HistoryLine.Kind.MODEL, reply.text.strip() or "(The model said nothing.)"
    except XyglueError as error:
        text = f"The model could not answer. {error}"
    except Exception as error:
        logger.exception("The assistant met a fault in XYGLUE itself.")
        text = f"Internal error: {type(error).__name__}: {error}"
    await on_a_thread(history.answer, asked, Post(text), kind)


def _agent(
    asked: HistoryLine, tier: Tier, session: str, settings: AssistantConfig, config: EngineConfig
) -> BaseAgent:
    """Instructions and tools are the same for every message, as a stored conversation needs."""
    denied = {name: "deny" for name, needed in NEEDS.items() if not reaches(tier, needed)}
    return BaseAgent(
        settings.model,
        [*tools_for(asked, settings.timezone), *memory_tools(MemoryView(actions.AGENT, session))],
        name=actions.AGENT,
        instructions=Path(__file__).with_name("instructions.md").read_text(encoding="utf-8"),
        guidance=False,
        store=DatabaseStore(),
        config=config,
        permissions=config.permissions | denied,
        max_turns=_MOST_MODEL_CALLS,
        budget=settings.budget,
        max_seconds=_MOST_SECONDS,
    )


def _session_and_prompt(asked: HistoryLine, settings: AssistantConfig) -> tuple[str, str]:
    """The model is told what it has not seen: commands, notices and new memories."""
    bookmark, _ = Bookmark.objects.get_or_create(name=actions.AGENT)
    session = f"chat of {bookmark.created_at:%Y-%m-%d %H:%M:%S.%f}"
    last = HistoryLine.objects.filter(pk=bookmark.after, at__gt=bookmark.created_at).first()
    memories = MemoryView(actions.AGENT, session).entries()
    memories = [entry for entry in memories if last is None or entry.updated_at > last.at]
    unseen = HistoryLine.objects.filter(pk__gt=bookmark.after, pk__lt=asked.pk).order_by("-pk")
    news = list(
        unseen.exclude(kind=HistoryLine.Kind.MODEL).exclude(reply_to=bookmark.after)[:_MOST_NEWS]
    )
    Bookmark.objects.filter(name=actions.AGENT, after__lt=asked.pk).update(after=asked.pk)

    zone = clean_zone(settings.timezone)
    block = [
        f"It is {on_the_clock(timezone.now(), zone)} ({zone}).",
        f"{asked.by} writes, through {asked.channel}.",
        f"The default folder: {settings.folder or 'an empty one'}.",
        *(f"Remembered: {entry.text}" for entry in memories[:_MOST_MEMORIES]),
        *(f"{n.by or 'XYGLUE'} said: {clipped(n.text, _LONGEST_NEWS)!r}" for n in reversed(news)),
    ]
    return session, "\n".join(["<xyglue>", *block, "</xyglue>", "", asked.text])
