"""A run's events as server-sent events."""

import json
import time
from collections.abc import AsyncIterator
from functools import partial

from runs.events import Event
from runs.journal.reading import events_of
from runs.models import Run
from runs.web.live.tail import JournalWatch, read

_KEEP_ALIVE_SECONDS = 15


async def server_sent_events(run: Run, after: int) -> AsyncIterator[str]:
    """Stays open while the run waits for a person, and ends with the run."""
    with JournalWatch(run.pk) as watch:
        spoke_at = 0.0
        while True:
            try:
                batch = await read(partial(_read_on, run, after))
            except Run.DoesNotExist:
                # Deleted under a slow reader.
                return
            if batch:
                after, spoke_at = batch[-1].seq, time.monotonic()
                yield "".join(map(_framed, batch))
            elif run.is_finished:
                return
            elif time.monotonic() - spoke_at > _KEEP_ALIVE_SECONDS:
                spoke_at = time.monotonic()
                yield ": waiting\n\n"
            else:
                await watch.changed()


def _read_on(run: Run, after: int) -> list[Event]:
    # The row comes first: if it says finished, the last event is already there to read.
    run.refresh_from_db()
    return events_of(run.pk, after, limit=200)


def _framed(event: Event) -> str:
    return f"id: {event.seq}\nevent: {event.type}\ndata: {json.dumps(event.to_dict())}\n\n"
