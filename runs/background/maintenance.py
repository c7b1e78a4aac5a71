"""Finds what a dead process left undone."""

import logging
import threading
from collections.abc import Callable, Collection

from django.db import connection

from runs.journal.lease import can_claim
from runs.journal.thread import reconnecting
from runs.lifecycle import Status
from runs.models import Run

logger = logging.getLogger(__name__)


def abandoned(provides: Collection[str], taken: Collection[str]) -> list[Run]:
    """The server's runs that nobody is carrying on, in the order in which they should go on."""
    unfinished = [Status.QUEUED, Status.RUNNING, Status.INTERRUPTED]
    runs = Run.objects.filter(for_server=True, status__in=unfinished).order_by("queued_at")
    light = runs.only("state", "status", "owner", "epoch", "requires")
    found = [run for run in light if run.pk not in taken and can_claim(run, provides)]
    return sorted(found, key=lambda run: run.status == Status.QUEUED)


def repeat_every(task: Callable[[], object], seconds: float, stop: threading.Event) -> None:
    """Now, and again every so many seconds. A fault that lasts is logged once."""

    def repeat() -> None:
        reported = None
        while True:
            try:
                with reconnecting():
                    task()
                reported = None
            except Exception as error:
                if str(error) != reported:
                    logger.exception("Maintenance failed in %s.", task.__name__)
                reported = str(error)
            if stop.wait(seconds):
                return connection.close()

    threading.Thread(target=repeat, name=f"xyglue-{task.__name__}", daemon=True).start()
