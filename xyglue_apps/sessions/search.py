"""Finds sessions by their words, for Python, the command line and the page."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from xyglue_apps.sessions.models import Conversation, SessionMessage
from xyglue_core.agents.sessions.store import SessionInfo
from xyglue_core.agents.sessions.words import excerpt, searched_text, words_of

_MOST_ENTRIES_WEIGHED = 20


def conversations_with(text: str, agent: str | None = None) -> QuerySet[Conversation]:
    """Those whose names or entries hold every word, the latest first."""
    found = Conversation.objects.order_by("-updated", "-pk")
    for word in words_of(text):
        matching = SessionMessage.objects.filter(conversation=OuterRef("pk"), words__contains=word)
        found = found.filter(Q(words__contains=word) | Exists(matching))
    return found if agent is None else found.filter(agent=agent)


def describe(conversation: Conversation, text: str = "") -> SessionInfo:
    words = words_of(text)
    entries = entries_with(conversation, words)[: _MOST_ENTRIES_WEIGHED if words else 1]
    texts = [searched_text(entry.message) for entry in entries or conversation.entries.all()[:1]]
    passage = excerpt(texts, words)
    return SessionInfo(*conversation.key, conversation.updated, conversation.prompts, passage)


def entries_with(conversation: Conversation, words: Sequence[str]) -> QuerySet[SessionMessage]:
    """Those that hold any of the words. With no words, all."""
    any_word = Q(*(("words__contains", word) for word in words), _connector=Q.OR)
    return conversation.entries.filter(any_word)
