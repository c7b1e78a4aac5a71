"""Talks to Telegram: one long poll for what people say, and a sender for each listed chat."""

import asyncio
import logging
import re
import traceback
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from telegram import (
    Bot,
    Chat,
    ChatMember,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    Update,
    User,
)
from telegram.error import (
    BadRequest,
    ChatMigrated,
    Conflict,
    Forbidden,
    InvalidToken,
    RetryAfter,
    TelegramError,
)
from telegram.request import HTTPXRequest
from telegram.warnings import PTBDeprecationWarning

from xyglue_apps.automation import job_locks
from xyglue_apps.automation.assistant.channel import Channel
from xyglue_apps.automation.assistant.commands import is_a_command
from xyglue_apps.automation.assistant.settings import TELEGRAM_JOB, TELEGRAM_TOKEN, TelegramConfig
from xyglue_apps.automation.assistant.telegram.outbox import Outbox, OutgoingMessage
from xyglue_apps.automation.background import on_a_thread
from xyglue_core.errors import XyglueError
from xyglue_core.redaction import MARKER, Redactor

logger = logging.getLogger(__name__)

_POLL_SECONDS = 25
_LOOK_SECONDS = 0.5
_FIRST_WAIT_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 60.0
_SEND_TIMEOUT_SECONDS = 5.0
_PRIVACY_SECONDS = 60.0
_MOST_STRANGERS = 5
_BUTTONS_IN_A_ROW = 3
_PRIVACY = (
    "In chat {}, privacy mode hides plain messages from the bot. It hears replies to it, and "
    "commands that name it. Make it an admin of the group, or turn that mode off with BotFather's "
    "/setprivacy and add the bot to the group again."
)


class Adapter:
    def __init__(self, token: str, config: TelegramConfig) -> None:
        # Below this level they log each address, and the token is a part of it.
        for name in ("httpx", "telegram"):
            logging.getLogger(name).setLevel(logging.WARNING)
        warnings.filterwarnings("ignore", ".*retry_after", PTBDeprecationWarning)
        self._id, self._secret = token.split(":")
        # Each listed chat's id as it is now. A group gets a new one when it becomes a supergroup.
        self._chats = {chat: chat for chat in config.chats}
        self._requests = (HTTPXRequest(read_timeout=30), HTTPXRequest())
        self._bot = Bot(
            token,
            f"{config.api_url}/bot",
            request=self._requests[0],
            get_updates_request=self._requests[1],
        )
        self._name: str | None = None
        # Never stored: after a quiet week Telegram numbers its updates anew, from anywhere.
        self._offset: int | None = None
        self._problems: dict[str, str] = {}
        self._strangers: set[int] = set()

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                for chat in self._chats:
                    deliver = partial(self._deliver, chat)
                    group.create_task(self._keep(f"Sending to chat {chat}", deliver))
                group.create_task(self._keep("Looking at the groups", self._watch_groups))
                group.create_task(self._keep("Listening", self._listen))
        finally:
            for request in self._requests:
                await request.shutdown()

    async def _keep(self, subject: str, work: Callable[[], Awaitable[None]]) -> None:
        wait = _FIRST_WAIT_SECONDS
        while True:
            try:
                await work()
                await self._report(subject, None)
                wait = _FIRST_WAIT_SECONDS
            except RetryAfter as error:
                asked = error.retry_after
                await asyncio.sleep(
                    asked.total_seconds() if isinstance(asked, timedelta) else asked
                )
            except Exception as error:
                await self._report(subject, f"{subject} failed. {_explained(error)}")
                await asyncio.sleep(wait)
                wait = min(wait * 2, _LONGEST_WAIT_SECONDS)

    async def _listen(self) -> None:
        if self._name is None:
            name = (await self._bot.get_me()).username
            for chat in self._chats:
                # Before anything is heard, or its answer could be taken for the chat's past.
                await on_a_thread(self._outbox(chat).open)
            # And before a group's new id could be taken for a stranger's.
            await self._look_at_groups()
            self._name = name
        updates = await self._bot.get_updates(
            self._offset, timeout=_POLL_SECONDS, allowed_updates=["message", "callback_query"]
        )
        # This call has confirmed all below the offset, and the next update may have any number.
        self._offset = None
        for update in updates:
            await self._take(update)
            self._offset = update.update_id + 1

    async def _take(self, update: Update) -> None:
        chat, user, press = update.effective_chat, update.effective_user, update.callback_query
        if chat is None or user is None:
            return
        if update.message and (old := update.message.migrate_from_chat_id or 0) in self._chats:
            await self._follow(old, chat.id)
        if update.message and (new := update.message.migrate_to_chat_id):
            if chat.id in self._chats:
                await self._follow(chat.id, new)
            return
        listed = next((listed for listed, now in self._chats.items() if now == chat.id), None)
        if listed is None:
            await self._note_stranger(chat)
            return
        text = (press.data if press else update.message and update.message.text) or ""
        # In a group, a command may name the bot that it is meant for.
        if named := re.match(r"(/\w+)@(\w+)", text):
            is_ours = named[2].lower() == (self._name or "").lower()
            text = named[1] + text[named.end() :] if is_ours else ""
        if text.strip("\ufeff").strip():
            hear = Channel("telegram", str(chat.id if chat.id in self._chats else listed)).hear
            key = f"telegram:{self._id}:{update.update_id}"
            await on_a_thread(hear, text, by=_who(user), key=key)
        # These are courtesies, and a press that waited out a restart is too old to acknowledge.
        with suppress(TelegramError):
            if press:
                await self._bot.answer_callback_query(press.id)
            elif not text and not named and chat.type == Chat.PRIVATE:
                await self._bot.send_message(chat.id, "I can read only text.")
            elif text and not is_a_command(text):
                await self._bot.send_chat_action(chat.id, "typing")

    async def _note_stranger(self, chat: Chat) -> None:
        """It gets no answer, and its words are not kept. Its id is how an owner lists their own."""
        if len(self._strangers) < _MOST_STRANGERS:
            self._strangers.add(chat.id)
            await self._report(
                f"chat {chat.id}",
                f"Chat {chat.id} ({chat.username or chat.effective_name!r:.60}) wrote, and was not "
                "answered. If it is yours, add it to `chats` under [telegram] in config.toml.",
            )

    async def _watch_groups(self) -> None:
        await asyncio.sleep(_PRIVACY_SECONDS)
        await self._look_at_groups()

    async def _look_at_groups(self) -> None:
        """Privacy mode keeps messages from the bot, so nothing else would show that it is on."""
        groups = [chat for chat in self._chats if chat < 0]
        hears_all = groups and (await self._bot.get_me()).can_read_all_group_messages
        for chat in groups:
            try:
                # Only a question about the others says that a group has moved.
                await self._bot.get_chat_member_count(self._chats[chat])
                member = await self._bot.get_chat_member(self._chats[chat], int(self._id))
            except ChatMigrated as moved:
                await self._follow(chat, moved.new_chat_id)
            except (BadRequest, Forbidden):
                continue  # Sending reports what is wrong with the chat.
            else:
                is_deaf = not hears_all and member.status == ChatMember.MEMBER
                await self._report(f"privacy {chat}", _PRIVACY.format(chat) if is_deaf else None)

    async def _follow(self, listed: int, new: int) -> None:
        if self._chats[listed] != new:
            await on_a_thread(self._outbox(listed).move_to, new)
            self._chats[listed] = new
            await self._report(
                f"moved {listed}",
                f"Chat {listed} has become the supergroup {new}, and the bot has followed it. "
                "Put that id in its place, in `chats` under [telegram] in config.toml.",
            )

    def _outbox(self, listed: int) -> Outbox:
        return Outbox(self._id, listed, self._chats[listed])

    async def _deliver(self, listed: int) -> None:
        chat = self._chats[listed]
        try:
            # A supergroup that is listed too has a sender of its own.
            if chat == listed or chat not in self._chats:
                await self._send_all(chat, self._outbox(listed))
        except ChatMigrated as moved:
            await self._follow(listed, moved.new_chat_id)
        await asyncio.sleep(_LOOK_SECONDS)

    async def _send_all(self, chat: int, outbox: Outbox) -> None:
        while parcel := await on_a_thread(outbox.next):
            sending = asyncio.create_task(self._send(chat, outbox, parcel))
            try:
                await asyncio.shield(sending)
            except asyncio.CancelledError:
                # Stopped between sending and noting it, we would send it again at the next start.
                with suppress(Exception):
                    await asyncio.wait_for(sending, _SEND_TIMEOUT_SECONDS)
                raise
        for line, message in (await on_a_thread(outbox.stale_buttons)).items():
            # The message may have been deleted, or the bot removed.
            with suppress(BadRequest, Forbidden):
                await self._bot.edit_message_reply_markup(chat, message)
            await on_a_thread(outbox.removed_buttons, line)

    async def _send(self, chat: int, outbox: Outbox, parcel: OutgoingMessage) -> None:
        keys = [InlineKeyboardButton(b.label, callback_data=b.command) for b in parcel.buttons]
        rows = [keys[n : n + _BUTTONS_IN_A_ROW] for n in range(0, len(keys), _BUTTONS_IN_A_ROW)]
        try:
            message = await self._bot.send_message(
                chat,
                parcel.text,
                reply_markup=InlineKeyboardMarkup(rows) if rows else None,
                disable_notification=not parcel.is_last,
                # A preview would have Telegram fetch any address that a model or a command names.
                link_preview_options=LinkPreviewOptions(is_disabled=True),
            )
        except BadRequest as error:
            if "chat" in error.message.lower():
                raise
            # This one message will never be taken, and must not hold up those behind it.
            await self._report("refused", f"Chat {chat} missed a message. {_explained(error)}")
            await on_a_thread(outbox.sent, parcel, None)
        else:
            await on_a_thread(outbox.sent, parcel, message.message_id)

    async def _report(self, subject: str, problem: str | None) -> None:
        """To the log once, and to the Assistant page for as long as it lasts."""
        if problem:
            problem = Redactor().text(problem.replace(self._secret, MARKER))
        if problem == self._problems.get(subject):
            return
        if problem:
            self._problems[subject] = problem
            logger.error("Telegram: %s", problem)
        else:
            del self._problems[subject]
        # The database may be the very problem.
        with suppress(Exception):
            await on_a_thread(job_locks.report, TELEGRAM_JOB, dict(self._problems))


def _who(user: User) -> str:
    return f"{user.name} (Telegram {user.id})"


def _explained(error: Exception) -> str:
    match error:
        case InvalidToken():
            return f"Telegram does not know the token in {TELEGRAM_TOKEN}."
        case Conflict():
            return f"Something else takes this bot's messages. Give each its own bot. ({error})"
        case Forbidden() if "group" in error.message:
            return f"Add the bot to the group, or take the group out of `chats`. ({error})"
        case Forbidden():
            return f"Open the chat with the bot, and press Start. ({error})"
        case TelegramError() | XyglueError():
            return str(error)
    return "".join(traceback.format_exception(error, chain=False))
