"""The one interface behind which the terminal, the page, the API and Telegram stand.

An adapter passes what a person says to `hear`, and shows them what `read` returns.
"""

import logging
from dataclasses import dataclass

from django.db.models import Q

from runs.journal.lease import status_of
from runs.journal.owners import this_process
from runs.lifecycle import Status
from runs.models import Run
from runs.worker import server_runtime
from xyglue_apps.automation import background
from xyglue_apps.automation.assistant import commands, history
from xyglue_apps.automation.assistant.announcing import catch_up
from xyglue_apps.automation.assistant.history import Post
from xyglue_apps.automation.assistant.messages import MessageList, MessageObject
from xyglue_apps.automation.assistant.settings import Tier, assistant_config, reaches
from xyglue_apps.automation.models import Followed, HistoryLine
from xyglue_core.errors import InputError, XyglueError
from xyglue_core.limits import MAX_GOAL_CHARACTERS
from xyglue_core.models.selection import HOW_TO_CONNECT, resolve_models

logger = logging.getLogger(__name__)

NO_MODEL = (
    "No model is connected, so I understand only commands: /help lists them, and /run GOAL starts "
    f"a run. {HOW_TO_CONNECT}"
)


@dataclass(frozen=True)
class Channel:
    """`name` picks the tier. With an `address`, it reads only notices and its own answers."""

    name: str
    address: str = ""

    @property
    def tier(self) -> Tier:
        tier: Tier = getattr(assistant_config().tiers, self.name)
        return tier

    def hear(
        self,
        text: str,
        *,
        by: str,
        key: str | None = None,
        seen: int = 0,
        timezone: str | None = None,
    ) -> MessageObject | None:
        """A command is answered before this returns, and anything else when the model is done.

        A message whose `key` has been heard before is dropped. `seen` is the last message that
        the person has been shown, and `timezone` is theirs.
        """
        text, tier = text.replace("\r\n", "\n").strip("\ufeff").strip(), self.tier
        if not text:
            raise InputError("The message is empty.")
        if len(text) > MAX_GOAL_CHARACTERS:
            raise InputError(
                f"The message has {len(text):,} characters; the limit is {MAX_GOAL_CHARACTERS:,}."
            )
        origin = {"channel": self.name, "address": self.address, "by": by}
        line = history.add(
            HistoryLine.Kind.PERSON, Post(text), key=key, owner=this_process(), **origin
        )
        if line is None:
            return None
        # A chat with an address is sent each message as it comes.
        sender = commands.Sender(line, tier, line.pk if self.address else seen, timezone)
        try:
            if commands.is_a_command(text):
                history.answer(line, commands.obey(sender, text))
            else:
                _pass_to_the_model(sender)
        except XyglueError as error:
            history.answer(line, Post(str(error)))
        except Exception as error:
            logger.exception("The assistant met a fault in XYGLUE itself.")
            history.answer(line, Post(f"Internal error: {type(error).__name__}: {error}"))
        return _shown(line, tier)

    def read(self, after: int | None = None, limit: int = 50) -> MessageList:
        """The messages that follow `after`; without it, the latest."""
        # These first: whatever they no longer list has its message among those read below.
        unanswered = list(HistoryLine.objects.exclude(owner="").values_list("pk", flat=True))
        working = _runs_at_work()
        catch_up()
        lines = HistoryLine.objects.order_by("pk")
        if self.address:
            own = Q(channel=self.name, address=self.address) & ~Q(kind=HistoryLine.Kind.PERSON)
            lines = lines.filter(Q(kind=HistoryLine.Kind.NOTICE) | own)
        if after is None:
            found = list(lines.reverse()[:limit])[::-1]
        else:
            found = list(lines.filter(pk__gt=after)[:limit])
        tier = self.tier
        return MessageList(
            items=[_shown(line, tier) for line in found],
            after=found[-1].pk if found else after or 0,
            unanswered=sorted(unanswered),
            working=working,
        )


def has_a_model() -> bool:
    config = server_runtime().config
    return bool(assistant_config().model or resolve_models(config.model, api_key=config.api_key))


def _pass_to_the_model(sender: commands.Sender) -> None:
    if not has_a_model():
        raise InputError(NO_MODEL)
    from xyglue_apps.automation.assistant.turn import answer

    settings = assistant_config()
    settings = settings.model_copy(update={"timezone": sender.timezone or settings.timezone})
    background.start(answer(sender.line, sender.tier, settings, server_runtime().config), "turn")


def _runs_at_work() -> list[str]:
    busy = (Status.QUEUED, Status.RUNNING)
    runs = Run.objects.filter(pk__in=Followed.objects.values("pk"), status__in=busy)
    return sorted(r.pk for r in runs.defer("options") if status_of(r) in busy and not r.requires)


def _shown(line: HistoryLine, tier: Tier) -> MessageObject:
    buttons = [button for button in line.buttons if line.is_open and reaches(tier, button["tier"])]
    return MessageObject(
        id=line.pk,
        kind=line.kind,
        text=line.text,
        details=line.details,
        at=line.at,
        channel=line.channel or None,
        by=line.by or None,
        reply_to=line.reply_to,
        run=line.run_id or None,
        buttons=buttons,
    )
