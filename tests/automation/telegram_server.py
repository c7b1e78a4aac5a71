"""A loopback server that fakes Telegram's Bot API, as its published document describes it.

A request that the real service would refuse gets the same refusal, and a place in `refused`.
"""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

TOKEN = "7000000001:AAloopback-token_0123456789abcdefXYZ"
BOT = {"id": 7000000001, "is_bot": True, "first_name": "XYGLUE", "username": "xyglue_bot"}
PERSON = {"id": 501, "is_bot": False, "first_name": "Owner", "username": "owner"}
CHAT = 501


class Refusal(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


class TelegramServer:
    def __init__(self):
        self.sent, self.refused, self.acknowledged, self.calls = [], [], [], []
        self.blocked_by = set()
        self.upgraded, self.admin_of, self.has_privacy_mode = {}, set(), False
        self.next_update = 1000
        self._updates, self._poll = [], None
        self._flood_seconds, self._flood_ends = 0, 0
        self._changed = threading.Condition()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.fake = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        with self._changed:
            self._poll = None
            self._changed.notify_all()
        self._http.shutdown()
        self._http.server_close()

    # What people do.

    def write(self, text, chat=CHAT):
        content = {"text": text} if text else {"dice": {"emoji": "🎲", "value": 3}}
        return self._happen(message=_message(1, chat, PERSON) | content)

    def press(self, message, label, chat=None):
        data = message["buttons"][label]
        shown = _message(message["id"], chat or message["chat"], BOT)
        query = {"id": f"q{self.next_update}", "from": PERSON, "chat_instance": "1"}
        return self._happen(callback_query=query | {"message": shown, "data": data})

    def upgrade(self, group, supergroup, *, tells=True):
        """Telegram keeps updates for a day, so a bot that was off may not be told."""
        self.upgraded[group] = supergroup
        if tells:
            self._happen(message=_message(1, supergroup, PERSON) | {"migrate_from_chat_id": group})
            self._happen(message=_message(1, group, PERSON) | {"migrate_to_chat_id": supergroup})

    def deliver_again(self, update):
        """As for a bot that stopped before it confirmed the update."""
        with self._changed:
            self._updates.append(update)
            self._changed.notify_all()

    def flood(self, seconds):
        self._flood_seconds = seconds

    def messages(self, holding="", chat=CHAT):
        return [m for m in self.sent if holding in m["text"] and m["chat"] == chat]

    @property
    def unconfirmed(self):
        return len(self._updates)

    def _happen(self, **content):
        update = {"update_id": self.next_update, **content}
        self.next_update += 1
        self.deliver_again(update)
        return update

    # The API's methods.

    def getMe(self):
        return BOT | {"can_read_all_group_messages": not self.has_privacy_mode}

    def getChatMemberCount(self, chat_id):
        self._current(chat_id)
        return 2

    def getChatMember(self, chat_id, user_id):
        if int(chat_id) not in self.admin_of:
            return {"status": "member", "user": BOT}
        rights = "be_edited manage_chat delete_messages manage_video_chats restrict_members"
        rights += (
            " promote_members change_info invite_users post_stories edit_stories delete_stories"
        )
        member = {"status": "administrator", "user": BOT, "is_anonymous": False}
        return member | {f"can_{right}": False for right in rights.split()}

    def getUpdates(self, offset=None, timeout=0, limit=100, allowed_updates=None):
        with self._changed:
            mine = self._poll = object()
            self._changed.notify_all()
            if offset is not None:
                self._updates = [u for u in self._updates if u["update_id"] >= int(offset)]
            self._changed.wait_for(lambda: self._updates or self._poll is not mine, float(timeout))
            if self._poll is not mine:
                raise Refusal(
                    409,
                    "Conflict: terminated by other getUpdates request; "
                    "make sure that only one bot instance is running",
                )
            return self._updates[: int(limit)]

    def sendMessage(self, chat_id, text="", reply_markup="{}", **options):
        chat = self._current(chat_id)
        if time.monotonic() < self._flood_ends:
            self.refused.append("It did not wait for retry_after")
        if seconds := self._flood_seconds:
            self._flood_seconds, self._flood_ends = 0, time.monotonic() + seconds
            raise Refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)
        if chat in self.blocked_by:
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        keys = [key for row in json.loads(reply_markup).get("inline_keyboard", []) for key in row]
        self._require(text.strip(), "message text is empty")
        self._require(len(text.encode("utf-16-le")) // 2 <= 4096, "message is too long")
        for key in keys:
            self._require(1 <= len(key["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID")
        buttons = {key["text"]: key["callback_data"] for key in keys}
        number = len(self.sent) + 1
        self.sent.append({"id": number, "chat": chat, "text": text, "buttons": buttons, **options})
        return _message(number, chat, BOT) | {"text": text}

    def editMessageReplyMarkup(self, chat_id, message_id):
        message = self.sent[int(message_id) - 1]
        self._require(message["chat"] == int(chat_id), "message to edit not found")
        self._require(not message.get("buttons_removed"), "message is not modified")
        message["buttons_removed"] = True
        return _message(message["id"], message["chat"], BOT)

    def answerCallbackQuery(self, callback_query_id):
        self.acknowledged.append(callback_query_id)
        return True

    def sendChatAction(self, chat_id, action):
        self._require(action == "typing", "wrong parameter action in request")
        return True

    def _current(self, chat_id):
        if new := self.upgraded.get(int(chat_id)):
            complaint = "Bad Request: group chat was upgraded to a supergroup chat"
            raise Refusal(400, complaint, migrate_to_chat_id=new)
        return int(chat_id)

    def _require(self, holds, complaint):
        if not holds:
            self.refused.append(complaint)
            raise Refusal(400, f"Bad Request: {complaint}")


def _message(number, chat, sender):
    where = {"type": "private", "username": "owner"} if chat > 0 else {"type": "group"}
    return {"message_id": number, "date": 1790000000, "chat": {"id": chat, **where}, "from": sender}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        fake = self.server.fake
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        bot, _, method = self.path.rpartition("/")
        fake.calls.append(method)
        try:
            if bot != f"/bot{TOKEN}":
                raise Refusal(401, "Unauthorized")
            answer = {"ok": True, "result": getattr(fake, method)(**dict(parse_qsl(form)))}
        except Refusal as refusal:
            answer = refusal.body
        body = json.dumps(answer).encode()
        with suppress(ConnectionError):
            self.send_response(answer.get("error_code", 200))
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
