"""Keeps the bot running in one process: Telegram allows a bot one poller at a time."""

import logging
import os
import re
from importlib.util import find_spec

from xyglue_apps.automation import background, job_locks
from xyglue_apps.automation.assistant.settings import (
    TELEGRAM_JOB,
    TELEGRAM_TOKEN,
    TelegramConfig,
    assistant_config,
    telegram_config,
)
from xyglue_core.errors import SetupError, XyglueError

logger = logging.getLogger(__name__)


class BotSupervisor:
    def __init__(self, token: str) -> None:
        self._token = token
        self._running_with: TelegramConfig | None = None
        self._obstacle = ""

    def keep_running(self) -> None:
        """Follows `config.toml`. While that cannot be read, no chat counts as listed."""
        try:
            config = _ready(self._token)
        except XyglueError as error:
            if str(error) != self._obstacle:
                logger.error("Telegram is off. %s", error)
            self._obstacle = str(error)
            self.stop()
            return
        self._obstacle = ""
        if config != self._running_with:
            self.stop()
        if not job_locks.take(TELEGRAM_JOB):
            self.stop()
        elif self._running_with is None:
            from xyglue_apps.automation.assistant.telegram.adapter import Adapter

            background.start(Adapter(self._token, config).run(), TELEGRAM_JOB)
            self._running_with = config

    def stop(self) -> None:
        if self._running_with is not None:
            background.stop(TELEGRAM_JOB)
            self._running_with = None
            job_locks.give_up(TELEGRAM_JOB)


def bot_status() -> tuple[str, list[str]]:
    """A few words on Telegram, and whatever is wrong with it."""
    try:
        count = len(telegram_config().chats)
        if (problems := job_locks.problems_of(TELEGRAM_JOB)) is not None:
            return f"Telegram is on, for {count} chat{'s' if count != 1 else ''}.", problems
        if token := os.environ.get(TELEGRAM_TOKEN, "").strip():
            _ready(token)
            return "Telegram is starting.", []
    except XyglueError as error:
        return "Telegram is off.", [str(error)]
    no_token = f"Telegram chats are listed, but no running server or worker has {TELEGRAM_TOKEN}."
    return "Telegram is off.", [no_token] if count else []


def _ready(token: str) -> TelegramConfig:
    if find_spec("telegram") is None:
        raise SetupError(
            "It needs python-telegram-bot. In XYGLUE's checkout, run `pip install '.[telegram]'`."
        )
    if not re.fullmatch(r"[0-9]+:[A-Za-z0-9_-]+", token):
        raise SetupError(
            f"{TELEGRAM_TOKEN} should be what BotFather gave you: digits, a colon, then letters."
        )
    assistant_config()
    return telegram_config()
