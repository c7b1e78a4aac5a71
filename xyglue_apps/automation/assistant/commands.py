"""The plain commands. They need no model, and only a person can give them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import Q

from runs.journal.reading import find_run
from runs.models import Run
from runs.service import RunService
from xyglue_apps.automation.assistant import actions, history
from xyglue_apps.automation.assistant.history import Post
from xyglue_apps.automation.assistant.settings import Tier, reaches
from xyglue_apps.automation.assistant.wording import clipped, post_of
from xyglue_apps.automation.models import Bookmark, HistoryLine
from xyglue_apps.automation.schedules.managing import change_schedule, delete_schedule
from xyglue_apps.automation.schedules.schedule_object import object_of
from xyglue_apps.learning.memory import entries
from xyglue_apps.learning.memory.recall import MemoryView
from xyglue_core.errors import InputError, StateError, did_you_mean
from xyglue_core.text import decode

_LONGEST_DIFF = 7000
_MOST_RECALLED = 30
# Phones turn two hyphens into a dash.
_FLAG = r"(?:--|[—–])"
_FOLDER = rf"(?:\s+{_FLAG}folder[ =]\s*(?P<folder>[^\n]+))?"
# Before a goal, a name with spaces needs quotes.
_FOLDER_FIRST = rf"(?:{_FLAG}folder[ =]\s*(?P<first>[\"“'][^\"”']+[\"”']|\S+)\s+)?"
_RUN = r"(?P<run>\S+)"
_REVISION = r"(?:\s+(?P<revision>[0-9]{1,9}))?"


@dataclass(frozen=True)
class Sender:
    line: HistoryLine
    tier: Tier
    # The last message that they have been shown, and their time zone, where the channel knows.
    seen: int = 0
    timezone: str | None = None

    def revision_seen(self, run: Run, given: str) -> int:
        """A Brief that the chat has not shown them counts as read only while it is unchanged."""
        if given:
            return int(given)
        lines = HistoryLine.objects.filter(
            run_id=run.pk, about__startswith="brief:", pk__lte=self.seen
        )
        if address := self.line.address:
            lines = lines.filter(Q(kind=HistoryLine.Kind.NOTICE) | Q(address=address))
        shown = lines.order_by("pk").last()
        return int(shown.about.removeprefix("brief:")) if shown else 1

    @property
    def by(self) -> str:
        return self.line.by

    @property
    def service(self) -> RunService:
        return RunService(self.by)

    def require(self, tier: Tier, what: str) -> None:
        if not reaches(self.tier, tier):
            raise StateError(
                f"{what} takes the tier `{tier}`, and {self.line.channel} has `{self.tier}`. "
                "Tiers are set under [assistant.tiers] in config.toml."
            )


@dataclass(frozen=True)
class Command:
    usage: str
    pattern: str
    tier: Tier
    summary: str
    act: Callable[..., Post]


COMMANDS: dict[str, Command] = {}


def is_a_command(text: str) -> bool:
    """A message that begins with a path, such as /srv/shop, is not one."""
    return bool(re.match(r"/[A-Za-z_]+(\s|$)", text))


def obey(sender: Sender, text: str) -> Post:
    name, *rest = text[1:].split(None, 1)
    # Telegram sends /start when a chat is opened.
    name = {"start": "help"}.get(name.lower(), name.lower())
    if name not in COMMANDS:
        hint = did_you_mean(name, [*COMMANDS])
        raise InputError(f"There is no command /{name[:40]}.{hint} /help lists them.")
    command = COMMANDS[name]
    sender.require(command.tier, f"/{name}")
    given = re.fullmatch(command.pattern, "".join(rest), re.DOTALL | re.IGNORECASE)
    if given is None:
        raise InputError(f"Write it as: {command.usage}")
    return command.act(sender, **{k: v for k, v in given.groupdict().items() if v is not None})


def _command(usage: str, pattern: str, tier: Tier) -> Callable[[Callable[..., Post]], None]:
    def register(act: Callable[..., Post]) -> None:
        COMMANDS[usage.split()[0][1:]] = Command(usage, pattern, tier, act.__doc__ or "", act)

    return register


@_command("/help", ".*", "read")
def _help(sender: Sender) -> Post:
    """This list"""
    usable = [command for command in COMMANDS.values() if reaches(sender.tier, command.tier)]
    lines = [f"{command.usage} – {command.summary}" for command in usable]
    return Post("\n".join([*lines, "", "Anything else goes to the model, if one is connected."]))


@_command("/runs [WORDS]", "(?P<words>.*)", "read")
def _runs(sender: Sender, words: str) -> Post:
    """The newest runs, or those that hold the words"""
    return Post(actions.list_runs(words))


@_command("/show RUN", _RUN, "read")
def _show(sender: Sender, run: str) -> Post:
    """Its Brief, question or result, with the buttons"""
    return post_of(find_run(run))


@_command("/diff RUN", _RUN, "read")
def _diff(sender: Sender, run: str) -> Post:
    """What it changed"""
    found = find_run(run)
    patch = history.redactor_of(found).text(decode(sender.service.diff(found)))
    mark = f"\n… This is cut short. `xyglue diff {found}` prints it all."
    return Post(clipped(patch, _LONGEST_DIFF, mark) or f"Run {found} changed no file.")


@_command("/run GOAL [--folder DIR]", rf"{_FOLDER_FIRST}(?P<goal>.*?\S){_FOLDER}", "start")
def _run(sender: Sender, goal: str, folder: str = "", first: str = "") -> Post:
    """Start a run, which stops at its Brief"""
    return actions.start_run(goal, _folder(goal, folder, first), by=sender.by)


@_command("/approve RUN A|B|C [REVISION]", rf"{_RUN}\s+(?P<path>[a-z]){_REVISION}", "approve")
def _approve(sender: Sender, run: str, path: str, revision: str = "") -> Post:
    """Approve a path"""
    found = find_run(run)
    seen = sender.revision_seen(found, revision)
    found = sender.service.approve(found, path, revision=seen)
    text = f"Approved path {found.first_path} of run {found}."
    if found.requires:
        text += f" It needs {' and '.join(found.requires)}, so its own program must carry it on."
    return Post(text, run=found)


@_command("/reject RUN [REVISION]", _RUN + _REVISION, "approve")
def _reject(sender: Sender, run: str, revision: str = "") -> Post:
    """Turn a Brief down"""
    found = find_run(run)
    found = sender.service.reject(found, revision=sender.revision_seen(found, revision))
    return Post(f"Rejected the Brief of run {found}.", run=found)


@_command(
    "/answer RUN allow|allow-all|deny QUESTION",
    rf"{_RUN}\s+(?P<decision>\S+)\s+(?P<question>\S+)",
    "approve",
)
def _answer(sender: Sender, run: str, decision: str, question: str) -> Post:
    """Answer a permission question"""
    found = sender.service.answer(run, decision, question=question)
    return Post(f"Answered run {found}: {decision.lower()}.", run=found)


@_command("/resume RUN", _RUN, "approve")
def _resume(sender: Sender, run: str) -> Post:
    """Carry on a run that is paused or was interrupted"""
    found = sender.service.resume(run)
    return Post(f"Resumed run {found}.", run=found)


@_command("/cancel RUN", _RUN, "approve")
def _cancel(sender: Sender, run: str) -> Post:
    """Stop a run"""
    found = sender.service.cancel(run)
    return Post(f"Run {found} has ended: {found.status}.", run=found)


@_command(
    "/apply RUN [--folder DIR]",
    rf"{_RUN}(?:\s+(?:{_FLAG}(?:folder|to)[ =]\s*|(?=[/~\"“']))(?P<folder>[^\n]+))?",
    "apply",
)
def _apply(sender: Sender, run: str, folder: str = "") -> Post:
    """Merge its result into its own folder, or another"""
    found, to = find_run(run), _unquoted(folder)
    if not (to or found.folder):
        raise InputError(
            f"Run {found} started from an empty folder. Name one: /apply {found} --folder DIR"
        )
    sender.service.apply(found, to=to or None)
    undo = f"`xyglue apply {found} --undo` takes it back."
    return Post(f"Applied run {found} to {found.applied_to}. {undo}", run=found)


@_command("/schedules", "", "read")
def _schedules(sender: Sender) -> Post:
    """The schedules"""
    return Post(actions.list_schedules())


@_command(
    "/schedule [auto] CRON GOAL [--folder DIR]",
    r"(?P<auto>auto\s+)?(?P<cron>@\w+|[\"“][^\"”]+[\"”]|\S+(?:\s+\S+){4})"
    rf"\s+{_FOLDER_FIRST}(?P<goal>.*?\S){_FOLDER}",
    "start",
)
def _schedule(
    sender: Sender, cron: str, goal: str, folder: str = "", first: str = "", auto: str = ""
) -> Post:
    """Add a schedule. Without `auto`, its runs stop at the Brief"""
    if auto:
        sender.require("approve", "A schedule that runs by itself")
    mode = "auto" if auto else "semi"
    return actions.add_schedule(
        goal,
        _unquoted(cron),
        _folder(goal, folder, first),
        by=sender.by,
        mode=mode,
        timezone=sender.timezone,
    )


@_command("/pause SCHEDULE", "(?P<number>[0-9]{1,18})", "approve")
def _pause(sender: Sender, number: str) -> Post:
    """Pause a schedule"""
    return Post(object_of(change_schedule(int(number), by=sender.by, paused=True)).describe())


@_command("/unpause SCHEDULE", "(?P<number>[0-9]{1,18})", "approve")
def _unpause(sender: Sender, number: str) -> Post:
    """Let it fire again"""
    return Post(object_of(change_schedule(int(number), by=sender.by, paused=False)).describe())


@_command("/unschedule SCHEDULE", "(?P<number>[0-9]{1,18})", "approve")
def _unschedule(sender: Sender, number: str) -> Post:
    """Delete a schedule"""
    delete_schedule(int(number), by=sender.by)
    return Post(f"Schedule {int(number)} is deleted. Its runs stay.")


@_command("/remember TEXT", "(?P<text>.+)", "start")
def _remember(sender: Sender, text: str) -> Post:
    """Keep a fact for later conversations"""
    entries.add(text, entries.MemoryScope("agent", actions.AGENT), by=sender.by)
    return Post("Remembered.")


@_command("/recall [WORDS]", "(?P<words>.*)", "read")
def _recall(sender: Sender, words: str) -> Post:
    """What is remembered"""
    found = MemoryView(actions.AGENT).entries(words)[:_MOST_RECALLED]
    nothing = "No entry has those words." if words else "Nothing is remembered yet."
    return Post("\n".join(f"- {entry.text}" for entry in found) or nothing)


@_command("/new", "", "start")
def _new(sender: Sender) -> Post:
    """Give the model a fresh conversation"""
    place = {"created_at": sender.line.at, "after": sender.line.pk}
    Bookmark.objects.update_or_create(name=actions.AGENT, defaults=place)
    return Post("The model starts afresh. The history, and what is remembered, stay.")


def _folder(goal: str, last: str, first: str) -> str:
    if (last and first) or re.search(rf"^{_FLAG}folder\b|\s{_FLAG}folder$", goal):
        raise InputError("Give the goal and one folder, as: GOAL --folder DIR")
    return _unquoted(last or first)


def _unquoted(text: str | None) -> str:
    return (text or "").strip().strip("\"'“”")
