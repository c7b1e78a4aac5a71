"""Transcripts in memory, in files and in the database."""

import asyncio
import signal
import subprocess
import sys

import pytest
from django.db import connection

from tests import postgres
from tests.agent.sessions import scripted, users_environment
from xyglue import Agent, ScriptedProvider, SetupError, StateError, tool_call
from xyglue_apps.sessions.store import _query
from xyglue_core.agents.sessions.store import SessionKey
from xyglue_core.models.messages import Message

ANOTHER_PROCESS = """
import asyncio, sys
from xyglue import Agent, ScriptedProvider, tool_call

def work() -> str:
    print("working", flush=True)
    return sys.stdin.readline().strip()

model = ScriptedProvider([tool_call("work"), "theirs done", tool_call("work")])
session = Agent(model, [work], store=sys.argv[1]).session("shared")
asyncio.run(session.prompt("theirs"))
sys.stdin.readline()
asyncio.run(session.prompt("doomed"))
"""


DATABASE = pytest.param("database", marks=pytest.mark.django_db(transaction=True))


@pytest.fixture(params=["memory", "files", DATABASE])
def store(request, tmp_path):
    return tmp_path / "kept" if request.param == "files" else request.param


def repeating(store, **keywords):
    model = ScriptedProvider(lambda request: f"re {request.messages[-1].text}")
    return Agent(model, store=store, **keywords)


async def texts_of(session):
    return [message.text for message in await session.messages()]


async def test_prompts_made_together_take_turns_in_order(store):
    agent = repeating(store)
    await asyncio.gather(*(agent.session("a").prompt(text) for text in "123"))
    assert await texts_of(agent.session("a")) == ["1", "re 1", "2", "re 2", "3", "re 3"]


@pytest.mark.parametrize("store", ["files", DATABASE], indirect=True)
async def test_another_process_carries_on_takes_turns_and_may_die_mid_turn(
    store, monkeypatch, tmp_path
):
    agent, model = scripted("first done", "ours done", "after done", store=store)
    session = agent.session("shared")
    await session.prompt("first")
    monkeypatch.setattr("xyglue_core.agents.sessions.session._SLOW_SECONDS", 0.01)
    told_to_wait = asyncio.Event()
    session.subscribe(lambda event: "Waiting" in event.text and told_to_wait.set())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    command = [sys.executable, "-c", ANOTHER_PROCESS, str(store)]
    environment = users_environment()
    if store == "database" and connection.vendor == "postgresql":
        # The same database with another data folder is as good as another machine.
        environment["XYGLUE_HOME"] = str(tmp_path)
        environment["XYGLUE_DATABASE_URL"] += "?application_name=another"
    with subprocess.Popen(command, env=environment, **pipes) as other:
        try:
            assert other.stdout.readline() == "working\n"
            ours = asyncio.create_task(session.prompt("ours"))
            await asyncio.wait_for(told_to_wait.wait(), 30)
            await asyncio.wait([ours], timeout=0.2)
            assert not ours.done()
            other.stdin.write("worked\n")
            await ours
            other.stdin.write("\n")
            assert other.stdout.readline() == "working\n"
        finally:
            other.send_signal(signal.SIGKILL)
    await session.prompt("after")
    assert [message.text.partition(".")[0] for message in model.requests[-1].messages] == [
        *("first", "first done", "theirs", "", "worked", "theirs done", "ours", "ours done"),
        *("doomed", "", "Interrupted", "after"),
    ]


async def test_any_names_and_any_text_stay_apart_and_come_back(store, tmp_path):
    agent = repeating(store)
    other = agent.changed(name="../Other", store=agent.store)
    names = ["a", "A", "../../a", "a.lock", "日本" * 100]
    for name in names:
        await agent.session(name).prompt(f"{name}\u2028\r\n")
    await other.session("a").prompt("nul \0 and lone \ud800")
    for name in names:
        assert (await texts_of(agent.session(name)))[0] == f"{name}\u2028\r\n"
    assert sorted(found.name for found in await agent.sessions()) == sorted(names)
    assert [(found.agent, found.prompts) for found in await other.sessions()] == [("../Other", 1)]
    assert {path.name for path in tmp_path.iterdir()} <= {"kept"}


async def test_a_search_finds_the_sessions_with_every_word(store):
    def look_up(place: str) -> str:
        return "Closed on Mondays"

    script = [tool_call("look_up", place="Ölmühle"), "It is 100% shut.", "Fine."]
    agent, _ = scripted(*script, tools=[look_up], store=store)
    await agent.session("trip").prompt("When is the café open?")
    await agent.session("other").prompt("Is the CAFE cheap?")

    async def names(text, **options):
        return [found.name for found in await agent.sessions(text, **options)]

    assert await names("cafe") == await names("") == ["other", "trip"]
    assert await names("cafe", limit=1) == ["other"]
    for text in ("CAFÉ monday", "ÖLMÜHLE", "%", '"100% shut"', "look_up"):
        assert await names(text) == ["trip"]
    for text in ("cheap monday", "c_fe", "cafe OR x'\0\ud800"):
        assert await names(text) == []
    assert (await agent.sessions("monday"))[0].excerpt == "Closed on Mondays"

    await agent.session("trip").delete()
    assert (await names(""), await agent.session("trip").messages()) == (["other"], [])


@pytest.mark.parametrize(
    ("saved_again", "kept"),
    [
        (lambda data: data[:-9], ["é"]),
        (lambda data: data[:20], []),
        (lambda data: data + b'{"role":"user","text":"\xc3', ["é", "re é"]),
        (lambda data: data.replace(b"\n", b"\r"), ["é", "re é"]),
        (lambda data: data.rstrip(), ["é", "re é"]),
        (lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"), ["é", "re é"]),
    ],
)
async def test_a_file_cut_short_or_saved_by_an_editor_carries_on(saved_again, kept, tmp_path):
    session, file = repeating(tmp_path).session("a"), tmp_path / "agent/a.jsonl"
    await session.prompt("é")
    assert file.stat().st_mode & 0o077 == 0
    file.write_bytes(saved_again(file.read_bytes()))
    await session.prompt("next")
    assert await texts_of(session) == [*kept, "next", "re next"]


async def test_a_damaged_file_is_named_and_left_alone(tmp_path):
    session, file = repeating(tmp_path).session("a"), tmp_path / "agent/a.jsonl"
    await session.prompt("one")
    file.write_text(damaged := file.read_text().replace('"user"', '"usr"'))
    with pytest.raises(StateError, match=r"a\.jsonl, line 2: role"):
        await session.prompt("two")
    assert file.read_text() == damaged


async def test_a_folder_that_cannot_hold_transcripts_is_named(project):
    with pytest.raises(SetupError, match=r"notes\.txt"):
        await repeating(project / "notes.txt").session().prompt("Hello")


async def test_the_database_refuses_a_writer_who_lost_the_session(transactional_db):
    agent = repeating("database")
    await agent.session("a").prompt("one")
    with pytest.raises(StateError, match="someone else"):
        await agent.store.append(SessionKey("agent", "a"), 1, Message.user("late"))
    assert await texts_of(agent.session("a")) == ["one", "re one"]


@pytest.mark.skipif(not postgres.SERVER, reason="Only a server can drop a connection.")
async def test_a_session_outlives_a_connection_that_the_server_dropped(transactional_db):
    session = repeating("database").session("a")
    await session.prompt("one")
    backend = await _query(lambda: connection.connection.info.backend_pid)
    postgres.execute("SELECT pg_terminate_backend(%s, 10000)", backend)
    assert (await session.prompt("two")).text == "re two"
