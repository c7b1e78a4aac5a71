import re
import shutil
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.utils import timezone

from runs.actions.revising import edit_brief
from runs.models import Run
from runs.worker import server_runtime
from tests.automation.support import GOAL, rested, run_of
from tests.model_server import Failure, Reply, use
from tests.web.processes import ROOT, eventually
from xyglue.cli.chat import Chat, chat
from xyglue_apps.automation.assistant.channel import Channel
from xyglue_apps.automation.assistant.commands import COMMANDS
from xyglue_apps.automation.assistant.remote import RemoteChannel
from xyglue_apps.automation.assistant.settings import Tiers, assistant_config, telegram_config
from xyglue_apps.automation.assistant.tools import MOST_STARTS
from xyglue_apps.automation.models import HistoryLine, Schedule
from xyglue_apps.automation.schedules.firing import fire_due
from xyglue_apps.automation.schedules.managing import create_schedule
from xyglue_apps.automation.templatetags.assistant import with_headings
from xyglue_apps.sessions.models import SessionMessage
from xyglue_core.errors import InputError

TERMINAL, PHONE = Channel("terminal"), Channel("telegram", "1")


def say(text, channel=TERMINAL):
    """The last word on it."""
    asked = channel.hear(text, by="tester")
    eventually(lambda: asked.id not in channel.read().unanswered)
    return [m for m in channel.read().items if m.reply_to == asked.id][-1]


def notices(channel=TERMINAL):
    return [message for message in channel.read().items if message.kind == "notice"]


def buttons(message):
    return {button.label: button.command for button in message.buttons}


def test_with_no_model_a_run_goes_from_a_command_to_an_applied_result(home, project):
    assert "No model is connected" in say("hello").text
    run = rested(say(f"/RUN  {GOAL} —folder “{project}”").run)
    (brief,) = notices()
    assert "revision 1" in brief.text
    assert "$ sort -o notes.txt notes.txt" in brief.details
    assert list(buttons(brief)) == ["A", "B", "C", "Reject"]
    say(buttons(brief)["B"])
    assert rested(run.pk).approved_by == "tester"
    brief, result = notices()
    assert "Verified on path B by: the notes are in order." in result.text
    assert brief.buttons == notices(PHONE)[1].buttons == []
    assert "-two\n three\n+two" in say(f"/diff {run}").text
    say(buttons(result)["Apply"])
    assert (project / "notes.txt").read_text() == "one\nthree\ntwo\n"
    assert [notice.buttons for notice in notices()] == [[], []]


def test_a_button_approves_only_the_revision_that_it_was_sent_with(home):
    run = run_of("touch one")
    old = buttons(notices()[0])["A"]
    edit_brief(
        run.pk, server_runtime(), by="tester", revision=1, checks=[{"name": "new", "run": "true"}]
    )
    assert "The Brief has changed" in say(old).text
    assert "The Brief has changed" in say(f"/approve {run} a").text
    first, second = notices()
    assert (first.buttons, "revision 2" in second.text) == ([], True)
    assert "Approved path A" in say(buttons(second)["A"]).text
    rested(run.pk)
    assert "unverified" in notices()[-1].text


def test_a_permission_question_is_sent_and_only_its_own_button_answers_it(configure):
    configure('[permissions]\nshell_exec = "ask"')
    run = run_of("touch made", mode="auto")
    (question,) = notices(PHONE)
    assert "command: touch made" in question.text
    assert all(len(command.encode()) <= 64 for command in buttons(question).values())
    assert "another question" in say(f"/answer {run} allow 0123", PHONE).text
    say(buttons(question)["Deny"], PHONE)
    rested(run.pk)
    assert "Denied by the user" in notices(PHONE)[-1].text


@pytest.mark.parametrize(
    ("tier", "refused", "allowed"),
    [
        ("read", ["/run x", "/remember x", "/schedule @daily x", "/new"], "/runs"),
        ("start", ["/approve x A", "/answer x allow y", "/schedule auto @daily x"], "/remember x"),
        ("approve", ["/apply x"], "/schedule auto @daily x"),
    ],
)
def test_a_channel_is_held_to_its_own_tier(configure, tier, refused, allowed):
    configure(f'[assistant.tiers]\ntelegram = "{tier}"')
    for text in refused:
        assert f"telegram has `{tier}`" in say(text, PHONE).text
    assert Run.objects.count() == Schedule.objects.count() == 0
    assert "tier" not in say(allowed, PHONE).text + say("/apply x").text


def test_commands_keep_schedules_and_memories(configure, project):
    configure(f'[assistant]\nfolder = "{project}"\ntimezone = "Asia/Tokyo"')
    made = say(f"/schedule 0 9 * * mon {GOAL}").text
    assert f"At 09:00 on Monday (Asia/Tokyo), in {project}.\n  Stops at the Brief." in made
    assert "Paused" in say(f"/pause {Schedule.objects.get().pk}").text
    say("/remember The shop lives in /srv/shop")
    assert say("/recall shop", PHONE).text == "- The shop lives in /srv/shop"
    assert "Did you mean 'approve'" in say("/aprove").text
    assert say("/approve").text == "Write it as: /approve RUN A|B|C [REVISION]"
    with pytest.raises(InputError, match="the limit is"):
        TERMINAL.hear("x" * 100_001, by="tester")


def test_a_schedule_that_cannot_start_is_reported_once_and_the_far_past_is_not(home, project):
    schedule = create_schedule(by="tester", goal=GOAL, cron="@hourly", folder=str(project))
    schedule.firings.create(error="long ago", fired_at=timezone.now() - timedelta(days=30))
    shutil.rmtree(project)
    fire_due(schedule.next_at)
    notices()
    fire_due(schedule.next_at + timedelta(hours=1))
    (notice,) = notices()
    assert notice.text.startswith(f"{schedule} could not start: {GOAL}")


def test_a_message_that_a_dead_process_left_is_owned_up_to_and_not_acted_on(home):
    HistoryLine.objects.create(
        kind="person", text=f"/run {GOAL}", channel="terminal", owner="0" * 32
    )
    TERMINAL.read()
    _, reply = TERMINAL.read().items
    assert "stopped before it had answered" in reply.text
    assert Run.objects.count() == 0


def test_the_model_starts_runs_and_schedules_but_they_all_wait_for_a_person(configure, model):
    configure('mode = "auto"')
    calls = [("start_run", {"goal": GOAL}), ("add_schedule", {"goal": GOAL, "cron": "@daily"})]

    def script(request):
        if "start_run" not in request.tools:
            return Failure(400, "invalid_request_error", "Only the assistant is faked")
        return "Done." if request.turn else Reply(calls=calls)

    model.set_script(script)
    assert say("Sort my notes, now and daily").kind == "model"
    run = rested(Run.objects.get().pk)
    assert (run.waiting_for["kind"], Schedule.objects.get().options["mode"]) == ("brief", "semi")
    assert any(f"Started run {run}" in m.text for m in TERMINAL.read().items if m.kind == "reply")

    command = buttons(notices()[0])["A"]
    model.set_script([use("approve", run=run.pk, path="A"), command])
    answer = say("Approve it for me")
    assert (answer.text, answer.buttons) == (command, [])
    assert Run.objects.get().status == "pending"
    assert "waits for approval" in model.requests[-2].texts[-1]
    assert sorted(model.requests[-1].tools) == [
        *("add_schedule", "list_runs", "list_schedules", "read_run"),
        *("recall", "remember", "send_run", "start_run"),
    ]


def test_the_model_is_held_to_the_tier_and_to_a_few_starts(configure, model):
    configure('[assistant.tiers]\ntelegram = "read"')
    calls = [("add_schedule", {"goal": f"goal {n}", "cron": "@daily"}) for n in range(8)]
    model.set_script(
        [Reply(calls=[("start_run", {"goal": GOAL}), calls[0]]), "No.", Reply(calls=calls), "."]
    )
    say("Start things", PHONE)
    assert Run.objects.count() == Schedule.objects.count() == 0
    say("Start things")
    assert Schedule.objects.count() == MOST_STARTS


def test_channels_share_one_conversation_and_memory_outlives_it(home, model):
    secret = "ghp_" + "a1B2" * 9
    model.set_script([use("remember", text="They deploy on Fridays"), "Noted.", "Yes.", "Fridays."])
    say(f"We deploy on Fridays, with {secret}", PHONE)
    say("Do you know?")
    assert "We deploy on Fridays" in model.requests[-1].texts[0]
    say("/new")
    say("When?")
    (prompt,) = model.requests[-1].texts
    assert "Remembered: They deploy on Fridays" in prompt
    assert "Do you know?" not in prompt
    stored = [*HistoryLine.objects.values(), *SessionMessage.objects.values()]
    assert secret not in str(stored) + str([request.body for request in model.requests])


def test_a_model_that_fails_is_reported_and_commands_go_on(home, model):
    model.set_script([Failure(401, "authentication_error", "invalid key")])
    answer = say("Hello")
    assert (answer.kind, answer.text[:27]) == ("reply", "The model could not answer.")
    assert say("/runs").text == "No runs yet."


def test_the_page_the_api_and_the_terminal_have_one_history(pages, api, project):
    asked = api("post", "/assistant/messages", text="/remember <b>bold</b>").json()
    (reply,) = api("get", "/assistant/messages", after=asked["id"]).json()["items"]
    assert (asked["by"], reply["reply_to"], reply["text"]) == ("owner", asked["id"], "Remembered.")
    assert api("post", "/assistant/messages", text=" ").status_code == 422
    typed = f"/run {GOAL} --folder {project}\nc\n"
    printed = CliRunner().invoke(chat, input=typed, catch_exceptions=False).output
    assert "Verified on path C" in printed
    page = pages.post("/assistant/", {"text": "/recall"}, follow=True)
    assert "- &lt;b&gt;bold&lt;/b&gt;" in page.text
    assert "Verified on path C" in page.text
    assert pages.get("/assistant/latest/", {"version": page.context["version"]}).status_code == 204


def test_a_script_presses_no_button_of_a_run_that_is_not_its_own(home, monkeypatch, capsys):
    def script():
        run_of("touch one")
        yield from ("/runs", "A")

    monkeypatch.setattr("xyglue.cli.chat.has_a_person", lambda: False)
    monkeypatch.setattr("sys.stdin", script())
    Chat(TERMINAL, carries_runs=True).run()
    assert "waits for approval" in capsys.readouterr().out
    assert Run.objects.get().status == "pending"


def test_a_terminal_takes_a_label_for_the_brief_that_it_has_shown(home, monkeypatch):
    monkeypatch.setattr("xyglue.cli.chat.has_a_person", lambda: True)
    first, second = run_of("touch one"), run_of("sleep 0.5")
    typed = f"a\n/reject {first}\na\n"
    printed = CliRunner().invoke(chat, input=typed, catch_exceptions=False).output
    assert "Several runs have that button" in printed
    assert (rested(first.pk).status, rested(second.pk).status) == ("cancelled", "success")


@pytest.mark.parametrize(
    ("url", "cause"), [("http://example.test", "takes an https"), ("https://example.test", "TOKEN")]
)
def test_the_owners_token_is_not_offered_to_another_machine(url, cause):
    with pytest.raises(InputError, match=cause):
        RemoteChannel(url, "the owner's token")


def test_settings_are_read_as_people_write_them_and_a_mistake_is_named(home, configure, pages):
    written = '\ufeff[telegram]\r\nChats = "42"\r\n[assistant.tiers]\r\nTelegram = "Read"\r\n'
    (home / "config.toml").write_bytes(written.encode())
    assert (telegram_config().chats, assistant_config().tiers.telegram) == ([42], "read")
    assert "no running server or worker has XYGLUE_TELEGRAM_TOKEN" in pages.get("/assistant/").text
    configure('[assistant.tiers]\ndashboard = "all"\n[telegram]\ntoken = "1:kept-out"')
    refused = pages.post("/assistant/", {"text": "/help me"})
    assert (refused.status_code, "/help me" in refused.text) == (422, True)
    assert "tiers.dashboard" in refused.text
    assert "kept-out" not in refused.text


def test_the_manual_has_each_command_at_its_tier_and_its_settings_load(configure):
    page = (ROOT / "docs/assistant.md").read_text()
    rows = dict(re.findall(r"^\| `(\w+)` \| (`/.*)", page, re.M))
    assert [
        name for name, c in COMMANDS.items() if not re.search(rf"`/{name}\b", rows[c.tier])
    ] == []
    configure("\n".join(re.findall(r"^```toml\n(.*?)^```", page, re.M | re.S)))
    assert (assistant_config().tiers, telegram_config().chats) == (Tiers(), [123456789])


def test_a_briefs_titles_are_bold_on_the_page_and_stay_text():
    shown = with_headings("Run 1: <i>\n\nA: <b>Bold\nIt is A: plain")
    assert shown == (
        "<strong>Run 1: &lt;i&gt;</strong>\n\n<strong>A: &lt;b&gt;Bold</strong>\nIt is A: plain"
    )
