"""How the runner stops for a person."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from runs.events import Event, Notice
from xyglue_core.models.provider import ProviderError


class Pause(Exception):
    """The run cannot go on without a person. It waits, and holds no worker."""

    # Spans do not count it as an error.
    is_a_pause = True

    def __init__(self, waiting_for: dict[str, Any], events: tuple[Event, ...] = ()) -> None:
        self.waiting_for = waiting_for
        self.events = events


@contextmanager
def pausing_for_the_provider() -> Iterator[None]:
    """A refused key or an empty account is no fault of the path, so the run waits."""
    try:
        yield
    except ProviderError as error:
        if not error.needs_person:
            raise
        waiting_for = {"kind": "provider", "id": error.kind, "reason": str(error)}
        raise Pause(waiting_for, (Notice(text=str(error)),)) from None
