"""The tools with which an agent remembers and recalls."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from xyglue_apps.learning.memory import entries
from xyglue_apps.learning.memory.entries import SCOUT, MemoryScope, Scope
from xyglue_apps.learning.memory.recall import MemoryView
from xyglue_core.errors import InputError, ToolError
from xyglue_core.tools.base import Tool
from xyglue_core.tools.function import tool

_MOST_RECALLED = 30


def memory_tools(viewpoint: MemoryView) -> list[Tool]:
    """`remember` and `recall`. No argument lets a model name another agent or run."""

    @tool(writes_files=False, idempotent=True)
    def remember(text: str, scope: Scope = "agent") -> str:
        """Keep one short fact or preference that will matter again.

        Scope `run` is for this conversation alone, and `agent` for all of yours. `profile` is for
        all of the user's agents and runs, and counts once the user has accepted it.
        """
        with _own_connection():
            return note(viewpoint, text, scope)

    @tool(writes_files=False, idempotent=True)
    def recall(query: str = "") -> str:
        """Look up what is remembered, by a few words. With no query, list it all."""
        with _own_connection():
            matches = viewpoint.entries(query)
            found = matches or viewpoint.entries()
        lines = [f"- ({entry.scope}) {entry.text}" for entry in found[:_MOST_RECALLED]]
        if found and not matches:
            lines.insert(0, "No entry has those words. These are remembered:")
        if len(found) > _MOST_RECALLED:
            lines.append(f"There are {len(found) - _MOST_RECALLED} more. Ask by other words.")
        return "\n".join(lines) or "Nothing is remembered yet."

    return [remember, recall]


def note(viewpoint: MemoryView, text: str, scope: Scope) -> str:
    """What the Scout or the profile holds becomes physics, so a model can only propose it."""
    agent = viewpoint.agent.strip().lower()
    place = MemoryScope(scope, {"run": viewpoint.run, "agent": agent, "profile": ""}[scope])
    by = f"agent {agent}"
    if scope == "run" or (scope == "agent" and agent != SCOUT):
        entries.add(text, place, by=by)
        return "Remembered."
    entry = entries.propose(text, place, by=by)
    if entry is None:
        raise InputError("Not kept: the user deleted this before, or too many proposals wait.")
    return "Remembered." if entry.accepted else "Proposed. It counts once the user accepts it."


@contextmanager
def _own_connection() -> Iterator[None]:
    """A plain function's call runs on a pool's thread, which would keep its connection open."""
    try:
        yield
    except InputError as error:
        raise ToolError(str(error)) from None
    finally:
        connection.close()
