"""The journal as the run's owner writes it. Whatever passes through here is redacted first."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from typing import Any, TypeVar

from django.db import transaction

from runs import transitions
from runs.events import Event
from runs.journal import store
from runs.journal.history import RunHistory
from runs.journal.thread import in_database
from runs.lifecycle import State
from runs.models import Run
from xyglue_core.redaction import Redactor

E = TypeVar("E", bound=Event)

_FLUSH_AFTER_SECONDS = 0.005
# Names by which a resumed run finds its place again; they come from the stored Brief.
_IDENTIFIERS = {"type", "path", "step", "name", "call", "id", "checkpoint", "transcript"}


class JournalWriter:
    def __init__(self, run: Run, history: RunHistory, redactor: Redactor) -> None:
        self.run = run
        self.history = history
        self.redactor = redactor
        self._noted: list[Event] = []
        self._timer: asyncio.TimerHandle | None = None
        self._flushes: set[asyncio.Task[None]] = set()

    def note(self, event: E) -> E:
        """Record an event with the next commit, or within a few milliseconds.

        This lets "the step finished" and "the next one started" share one write to the disk.
        """
        event = self._redacted(event)
        self.history.absorb(event)
        self._noted.append(event)
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_FLUSH_AFTER_SECONDS, self._flush)
        return event

    async def commit(
        self,
        *events: Event,
        move: State | None = None,
        also: Callable[[], object] | None = None,
        **fields: Any,
    ) -> None:
        """Durably store the events, the run's new `fields`, a `move`, and what `also` writes."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if "error" in fields:
            fields["error"] = self.redactor.text(fields["error"])
        redacted = [self._redacted(event) for event in events]
        await in_database(self._write, redacted, move, also, fields)
        for event in redacted:
            self.history.absorb(event)

    def drop_noted_output(self) -> None:
        """For when there is no room to store it."""
        self._noted[:] = [event for event in self._noted if event.type != "output"]

    def _write(
        self,
        events: Sequence[Event],
        move: State | None,
        also: Callable[[], object] | None,
        fields: dict[str, Any],
    ) -> None:
        if not self.run.owner:
            raise store.LeaseLost(f"This process no longer holds run {self.run}.")
        noted = self._noted[:]
        stored = dict(vars(self.run))
        try:
            # `store.write` is a transaction in itself.
            with transaction.atomic() if also or move else nullcontext():
                if also:
                    also()
                if move:
                    transitions.move(self.run, move, [*noted, *events], **fields)
                else:
                    store.write(self.run, [*noted, *events], **fields)
        except BaseException:
            # The commit itself can fail, after the row in memory was changed to match.
            vars(self.run).update(stored)
            raise
        del self._noted[: len(noted)]

    def _flush(self) -> None:
        async def flush() -> None:
            # The events stay noted, so the next commit retries them and reports the cause.
            with suppress(Exception):
                await self.commit()

        task = asyncio.create_task(flush())
        self._flushes.add(task)
        task.add_done_callback(self._flushes.discard)

    def _redacted(self, event: E) -> E:
        changes = {
            name: clean
            for name, value in vars(event).items()
            if name not in _IDENTIFIERS
            and type(value) in (str, dict, list)
            and (clean := self.redactor.value(value)) != value
        }
        return event.model_copy(update=changes) if changes else event  # type: ignore[return-value]
