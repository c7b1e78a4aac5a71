"""What one chat has yet to be sent. Its place is stored after each message, so restarts go on."""

from dataclasses import dataclass

from xyglue_apps.automation.assistant.channel import Channel
from xyglue_apps.automation.assistant.messages import ButtonObject, MessageObject
from xyglue_apps.automation.assistant.telegram.parts import parts_of
from xyglue_apps.automation.models import Bookmark, HistoryLine


@dataclass(frozen=True)
class OutgoingMessage:
    line: int
    number: int
    is_last: bool
    text: str
    buttons: list[ButtonObject]


class Outbox:
    """`listed` is the chat's id in the settings, and `chat` its id at Telegram."""

    def __init__(self, bot: str, listed: int, chat: int) -> None:
        self._channel = Channel("telegram", str(listed))
        self._bot, self._chat = bot, chat

    def open(self) -> Bookmark:
        return Bookmark.objects.get_or_create(name=f"telegram:{self._bot}:{self._chat}")[0]

    def move_to(self, chat: int) -> None:
        """Its place goes along. The ids of its messages do not hold in the new chat."""
        place = self.open()
        kept = {name: getattr(place, name) for name in ("created_at", "after", "parts_sent")}
        Bookmark.objects.get_or_create(name=f"telegram:{self._bot}:{chat}", defaults=kept)

    def next(self) -> OutgoingMessage | None:
        place = self.open()
        while messages := self._channel.read(place.after, limit=1).items:
            # A chat that has just been listed is spared the past, except for what still waits.
            if messages[0].at >= place.created_at or messages[0].buttons:
                return _parcel(messages[0], place.parts_sent)
            place.after, place.parts_sent = messages[0].id, 0
            place.save()
        return None

    def sent(self, parcel: OutgoingMessage, message_id: int | None) -> None:
        place = self.open()
        place.parts_sent = parcel.number + 1
        if parcel.is_last:
            place.after, place.parts_sent = parcel.line, 0
        if parcel.buttons and message_id:
            place.showing[str(parcel.line)] = message_id
        place.save()

    def stale_buttons(self) -> dict[str, int]:
        """For each line that has been settled since it was sent, the id of its message."""
        showing = self.open().showing
        settled = HistoryLine.objects.filter(pk__in=list(showing), is_open=False).order_by("pk")
        return {str(pk): showing[str(pk)] for pk in settled.values_list("pk", flat=True)}

    def removed_buttons(self, line: str) -> None:
        place = self.open()
        place.showing.pop(line, None)
        place.save()


def _parcel(message: MessageObject, number: int) -> OutgoingMessage:
    # The details go first, so that the buttons are what a person sees on opening the chat.
    parts = [*parts_of(message.details), *parts_of(message.text)] or ["…"]
    is_last = number >= len(parts) - 1
    text = parts[-1] if is_last else parts[number]
    return OutgoingMessage(message.id, number, is_last, text, message.buttons if is_last else [])
