"""The pages that list, search and show sessions."""

import json
from collections.abc import Iterable
from typing import Any

from asgiref.sync import async_to_sync
from django.contrib import messages
from django.contrib.admin.models import DELETION, LogEntry
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from xyglue_apps.sessions.models import Conversation, SessionMessage
from xyglue_apps.sessions.search import conversations_with, describe, entries_with
from xyglue_apps.sessions.store import delete_if_idle
from xyglue_core.agents.sessions.words import folded, searched_text, words_of
from xyglue_core.errors import StateError

_SESSIONS_A_PAGE = 30
_ENTRIES_A_PAGE = 100


@require_safe
def sessions(request: HttpRequest) -> HttpResponse:
    text, agent = request.GET.get("q", "").strip(), request.GET.get("agent")
    agents = list(Conversation.objects.order_by("agent").values_list("agent", flat=True).distinct())
    agent = agent if agent in agents else None
    paginator = Paginator(conversations_with(text, agent), _SESSIONS_A_PAGE)
    page, words = paginator.get_page(request.GET.get("page")), words_of(text)
    rows = [_row(conversation, text, words) for conversation in page]
    context = {"text": text, "agent": agent, "agents": agents, "page": page, "rows": rows}
    return render(request, "sessions/sessions.html", context)


@require_safe
def session(request: HttpRequest, pk: int) -> HttpResponse:
    conversation = get_object_or_404(Conversation, pk=pk)
    entries = conversation.entries.defer("words")
    page = Paginator(entries, _ENTRIES_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "conversation": conversation,
        "page": page,
        "entries": _shown(page, words_of(request.GET.get("q", ""))),
    }
    return render(request, "sessions/session.html", context)


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    conversation = get_object_or_404(Conversation, pk=pk)
    try:
        async_to_sync(delete_if_idle)(conversation.key)
    except StateError as error:
        messages.error(request, str(error))
        return redirect("session", pk)
    LogEntry.objects.log_actions(request.user.pk or 0, [conversation], DELETION)
    messages.success(request, f"The session '{conversation.name}' is deleted.")
    return redirect("sessions")


def _row(conversation: Conversation, text: str, words: list[str]) -> dict[str, Any]:
    place = entries_with(conversation, words).values_list("place", flat=True).first() or 0
    parts = describe(conversation, text).excerpt.split()
    return {
        "conversation": conversation,
        "excerpt": [(part, _holds(part, words)) for part in parts],
        "place": place,
        "page": place // _ENTRIES_A_PAGE + 1,
    }


def _shown(entries: Iterable[SessionMessage], words: list[str]) -> list[dict[str, Any]]:
    shown = []
    tools: dict[str, str] = {}
    for entry in entries:
        message = entry.message
        tools |= {call.id: call.name for call in message.calls}
        calls = [{"name": call.name, "fields": _fields(call.params)} for call in message.calls]
        if message.text or calls:
            shown.append(
                {
                    "entry": entry,
                    "message": message,
                    "calls": calls,
                    "tool": tools.get(message.call_id, "a tool"),
                    "found": bool(words) and _holds(searched_text(message), words),
                }
            )
    return shown


def _fields(params: dict[str, Any]) -> list[tuple[str, str]]:
    return [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in params.items()
    ]


def _holds(text: str, words: list[str]) -> bool:
    return any(map(folded(text).__contains__, words))
