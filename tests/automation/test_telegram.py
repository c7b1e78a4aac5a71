import logging
import sys

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.automation.support import run_of
from tests.automation.telegram_server import CHAT, TOKEN
from tests.web.processes import eventually
from xyglue_apps.automation import job_locks, services
from xyglue_apps.automation.assistant import history
from xyglue_apps.automation.assistant.channel import Channel
from xyglue_apps.automation.assistant.history import Post
from xyglue_apps.automation.assistant.settings import TELEGRAM_JOB, TELEGRAM_TOKEN
from xyglue_apps.automation.assistant.telegram import adapter
from xyglue_apps.automation.assistant.telegram.parts import parts_of
from xyglue_apps.automation.assistant.telegram.supervisor import BotSupervisor, bot_status
from xyglue_apps.automation.models import Bookmark, HistoryLine, JobLock

GROUP = -1001234567890


@pytest.fixture
def start(configure, telegram, monkeypatch):
    monkeypatch.setattr(adapter, "_LOOK_SECONDS", 0.03)
    monkeypatch.setattr(adapter, "_FIRST_WAIT_SECONDS", 0.05)
    monkeypatch.setattr(services, "_TICK_SECONDS", 0.05)

    def start(chats=(CHAT,), token=TOKEN):
        services.stop_services()
        polls = telegram.calls.count("getUpdates")
        configure(f'[telegram]\nchats = {list(chats)}\napi_url = "{telegram.url}"')
        monkeypatch.setenv(TELEGRAM_TOKEN, token)
        services.start_services()
        eventually(lambda: token != TOKEN or telegram.calls.count("getUpdates") > polls)

    return start


def settle(telegram, chat=CHAT):
    """Returns when all that was said before has been answered and sent."""
    seen = len(telegram.messages("There is no command", chat))
    telegram.write("/nothing", chat)
    eventually(lambda: len(telegram.messages("There is no command", chat)) > seen)


def problems():
    return " ".join(bot_status()[1])


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(["a", "😀", "\n", " ", "ab\n"]), st.integers(1, 5000))))
def test_parts_fit_a_message_and_lose_nothing(pieces):
    text = "".join(piece * times for piece, times in pieces)
    parts = list(parts_of(text))
    assert all(part.strip() and len(part.encode("utf-16-le")) <= 2 * 4096 for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_only_listed_chats_are_heard_or_answered(start, telegram):
    run = run_of("touch one")
    start()
    (brief,) = eventually(lambda: telegram.messages("waits for approval"))
    telegram.write("/remember a stranger's words", chat=777)
    telegram.press(brief, "A", chat=777)
    settle(telegram)
    run.refresh_from_db()
    assert run.status == "pending"
    assert telegram.messages(chat=777) == telegram.acknowledged == []
    assert not HistoryLine.objects.filter(text__contains="stranger").exists()
    assert "Chat 777" in problems()


def test_a_long_message_arrives_whole_and_as_plain_text_after_a_429(start, telegram):
    start()
    telegram.flood(1)
    text = "<b>*_😀" * 1500
    history.add(HistoryLine.Kind.NOTICE, Post(f"{text}\u202e"))
    settle(telegram)
    *parts, _ = telegram.sent
    assert "".join(part["text"] for part in parts) == f"{text}<U+202E>"
    assert telegram.calls.count("sendMessage") == len(telegram.sent) + 1
    assert not any("parse_mode" in part for part in parts)


def test_nothing_is_sent_or_done_twice_across_a_restart(start, telegram):
    history.add(HistoryLine.Kind.NOTICE, Post("From before the chat was listed"))
    start()
    update = telegram.write("/schedule @daily sort the notes")
    eventually(lambda: telegram.messages("Stops at the Brief") and not telegram.unconfirmed)
    services.stop_services()
    history.add(HistoryLine.Kind.NOTICE, Post("While it was down"))
    telegram.deliver_again(update)
    # After a quiet week, updates are numbered anew.
    telegram.next_update = 5
    start()
    eventually(lambda: not telegram.unconfirmed)
    start()
    settle(telegram)
    assert [message["text"][:8] for message in telegram.sent] == [
        "Schedule",
        "While it",
        "There is",
    ]


def test_a_blocked_chat_holds_up_no_other_and_catches_up_later(start, telegram):
    telegram.blocked_by.add(CHAT)
    start([CHAT, GROUP])
    history.add(HistoryLine.Kind.NOTICE, Post("For everyone"))
    for text in ("/runs@other_bot", "/schedules@XYGLUE_bot", None):
        telegram.write(text, GROUP)
    settle(telegram, GROUP)
    texts = [message["text"] for message in telegram.messages(chat=GROUP)]
    assert texts[:-1] == ["For everyone", "No schedules yet."]
    eventually(lambda: "press Start" in problems())
    telegram.blocked_by.clear()
    eventually(lambda: not problems())
    assert [message["text"] for message in telegram.messages()] == ["For everyone"]


def test_the_model_answers_only_in_the_chat_that_asked(start, telegram, model):
    model.set_script(["Hello from the model."])
    start([CHAT, GROUP])
    telegram.write("Hello")
    eventually(lambda: telegram.messages("Hello from the model."))
    telegram.write(None)
    eventually(lambda: telegram.messages("only text"))
    settle(telegram, GROUP)
    assert len(telegram.messages(chat=GROUP)) == 1
    assert "@owner (Telegram 501) writes, through telegram" in model.requests[0].texts[0]


@pytest.mark.parametrize("tells", [True, False])
def test_a_group_is_followed_to_its_supergroup_and_misses_nothing(start, telegram, tells):
    start([-77])
    history.add(HistoryLine.Kind.NOTICE, Post("Before"))
    settle(telegram, -77)
    telegram.upgrade(-77, GROUP, tells=tells)
    if tells:
        settle(telegram, GROUP)
    history.add(HistoryLine.Kind.NOTICE, Post("Notice 1"))
    eventually(lambda: telegram.messages("Notice 1", GROUP))
    assert f"has become the supergroup {GROUP}" in problems() and "failed" not in problems()
    for number, chats in enumerate([[-77], [-77, GROUP], [GROUP]], 2):
        start(chats)
        settle(telegram, GROUP)
        services.stop_services()
        history.add(HistoryLine.Kind.NOTICE, Post(f"Notice {number}"))
    start([GROUP])
    settle(telegram, GROUP)
    told = [m["text"] for m in telegram.messages(chat=GROUP) if "no command" not in m["text"]]
    assert told == [f"Notice {number}" for number in (1, 2, 3, 4)] and not problems()


def test_an_unlisted_group_gains_nothing_by_an_upgrade(start, telegram):
    start()
    telegram.upgrade(-77, GROUP)
    telegram.write("/runs", GROUP)
    settle(telegram)
    assert not telegram.messages(chat=GROUP) and f"Chat {GROUP}" in problems()


def test_privacy_mode_is_pointed_out_while_it_hides_messages(start, telegram, monkeypatch):
    monkeypatch.setattr(adapter, "_PRIVACY_SECONDS", 0.05)
    telegram.has_privacy_mode = True
    start([CHAT, GROUP])
    assert problems().count("privacy mode") == 1 and f"In chat {GROUP}" in problems()
    telegram.admin_of.add(GROUP)
    eventually(lambda: not problems())


def test_another_poller_is_named_and_outlasted(start, telegram, caplog):
    start()
    httpx2.post(f"{telegram.url}/bot{TOKEN}/getUpdates", trust_env=False)
    eventually(lambda: "Something else takes this bot's messages" in caplog.text)
    settle(telegram)


def test_it_stays_out_while_another_process_runs_the_bot(configure, telegram, monkeypatch):
    configure(f'[telegram]\napi_url = "{telegram.url}"')
    JobLock.objects.create(name=TELEGRAM_JOB, owner="another")
    supervisor = BotSupervisor(TOKEN)
    with monkeypatch.context() as patch:
        patch.setattr(job_locks, "is_alive", lambda owner: owner == "another")
        supervisor.keep_running()
    assert (JobLock.objects.get(name=TELEGRAM_JOB).owner, telegram.calls) == ("another", [])
    supervisor.keep_running()
    eventually(lambda: "getUpdates" in telegram.calls)
    supervisor.stop()


def test_a_chat_is_dropped_as_soon_as_it_is_no_longer_listed(start, configure, telegram):
    start()
    configure(f'[telegram]\napi_url = "{telegram.url}"')
    eventually(lambda: telegram.calls.count("getMe") == 2)
    telegram.write("/help")
    eventually(lambda: f"Chat {CHAT}" in problems())
    assert telegram.sent == []


def test_the_token_is_never_stored_or_logged(start, telegram, caplog):
    caplog.set_level(logging.DEBUG)
    wrong = TOKEN.replace("AA", "BB")
    start(token=wrong)
    eventually(lambda: "does not know the token" in problems())
    stored = list(JobLock.objects.values())
    start()
    telegram.write(f"/{TOKEN}")
    settle(telegram)
    stored += [*HistoryLine.objects.values(), *Bookmark.objects.values(), *telegram.sent]
    assert "loopback-token" not in str(stored) + caplog.text
    assert Channel("terminal").read().items[0].text == "/[xyglue:redacted]"


def test_a_missing_library_is_said_plainly(home, monkeypatch, caplog):
    monkeypatch.setenv(TELEGRAM_TOKEN, TOKEN)
    monkeypatch.setitem(sys.modules, "telegram", None)
    supervisor = BotSupervisor(TOKEN)
    supervisor.keep_running()
    supervisor.keep_running()
    assert "pip install '.[telegram]'" in problems()
    assert caplog.text.count("It needs python-telegram-bot") == 1
