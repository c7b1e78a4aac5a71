"""What a server or a worker keeps running beside the runs. Any number of processes may do so.

With no schedule and no Telegram token, that is two small queries a second.
"""

import logging
import os
import threading
from collections.abc import Callable

from django.db import connection

from xyglue_apps.automation import background
from xyglue_apps.automation.assistant.settings import TELEGRAM_TOKEN
from xyglue_apps.automation.assistant.telegram.supervisor import BotSupervisor
from xyglue_apps.automation.schedules.ending import end_due
from xyglue_apps.automation.schedules.firing import fire_due

logger = logging.getLogger(__name__)

_TICK_SECONDS = 1.0

_stopping = threading.Event()
_threads: list[threading.Thread] = []


def start_services() -> None:
    """Returns at once."""
    if not _threads:
        _stopping.clear()
        _start("schedules", fire_due)
        # Apart, so that a slow push holds up no firing.
        _start("schedules' endings", end_due)
        if token := os.environ.get(TELEGRAM_TOKEN, "").strip():
            supervisor = BotSupervisor(token)
            _start("Telegram", supervisor.keep_running, supervisor.stop)


def stop_services() -> None:
    """Returns once they have stopped."""
    _stopping.set()
    while _threads:
        _threads.pop().join()
    background.stop()


def _start(
    name: str, tick: Callable[[], object], at_last: Callable[[], None] = lambda: None
) -> None:
    def keep_going() -> None:
        fault = _attempt(name, tick, "")
        while not _stopping.wait(_TICK_SECONDS):
            fault = _attempt(name, tick, fault)
        _attempt(name, at_last, fault)
        connection.close()

    _threads.append(threading.Thread(target=keep_going, name=f"xyglue-{name}", daemon=True))
    _threads[-1].start()


def _attempt(name: str, work: Callable[[], object], last_fault: str) -> str:
    """The fault, if there is one. It is logged once, and not each second that it lasts."""
    try:
        work()
    except Exception as error:
        if repr(error) != last_fault:
            logger.exception("Could not look after %s. Trying again.", name)
        connection.close()
        return repr(error)
    return ""
