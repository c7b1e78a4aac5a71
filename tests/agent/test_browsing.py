"""Stored sessions at the command line and on their pages."""

import asyncio
import json
import threading

import pytest
from click.testing import CliRunner

from tests.agent.sessions import scripted
from xyglue import InputError, NotFoundError, tool_call
from xyglue.cli.sessions import sessions
from xyglue_apps.sessions.models import Conversation

MARKUP = "<img src=x onerror=alert(1)>\x1b[2J"


def look_up(place: str) -> str:
    return f"The Observatory {MARKUP}"


@pytest.fixture
def stored(transactional_db):
    script = [tool_call("look_up", place=MARKUP), f"Found {MARKUP}"]
    planner, _ = scripted(*script, name="planner", tools=[look_up], store="database")
    asyncio.run(planner.session("launch").prompt(f"Find the venue {MARKUP}"))
    cook, _ = scripted("Soup.", name="<cook>", store="database")
    asyncio.run(cook.session("launch").prompt("What do we eat?"))
    return Conversation.objects.get(agent="planner")


def command(*arguments):
    return CliRunner().invoke(sessions, arguments, catch_exceptions=False).stdout


def test_the_command_lists_searches_shows_and_deletes(stored):
    assert [found["agent"] for found in json.loads(command("--json"))] == ["<cook>", "planner"]
    assert command("search", "observatory", "VENUE").startswith("launch  planner")
    assert json.loads(command("--json", "--agent", "<cook>", "search", "venue")) == []
    with pytest.raises(InputError, match="<cook>, planner"):
        command("show", "launch")
    shown = command("show", "launch", "--agent", "planner")
    assert ("The Observatory" in shown, "call look_up" in shown, "\x1b" in shown) == (1, 1, 0)

    command("delete", "launch", "--agent", "planner")
    assert [m["text"] for m in json.loads(command("show", "launch", "--json"))][-1] == "Soup."
    with pytest.raises(NotFoundError, match="no session 'lunch'"):
        command("delete", "lunch")


def test_the_pages_find_a_passage_and_show_all_text_as_text(stored, admin_client):
    listed = admin_client.get("/sessions/").text
    found = admin_client.get("/sessions/", {"q": "observatory"}).text
    transcript = admin_client.get(f"/sessions/{stored.pk}/", {"q": "observatory"}).text
    assert ("What do we eat?" in listed, "What do we eat?" in found) == (True, False)
    assert "<mark>Observatory</mark>" in found
    assert f"/sessions/{stored.pk}/?q=observatory&amp;page=1#entry-2" in found
    assert transcript.count("<details open>") == 1
    assert transcript.count("&lt;img src=x") == 4
    assert not any(tag in listed + found + transcript for tag in ("<img src=x", "<cook>"))
    assert "venue" not in admin_client.get("/sessions/", {"agent": "<cook>"}).text
    odd = admin_client.get("/sessions/", {"q": "\0'%", "agent": "\0", "page": "x"})
    assert "No session holds" in odd.text


def test_the_pages_need_an_account(stored, client):
    for response in (client.get("/sessions/"), client.post(f"/sessions/{stored.pk}/delete/")):
        assert "sign-in" in response.url
    assert Conversation.objects.count() == 2


def test_the_page_deletes_a_session_unless_it_is_at_work(stored, admin_client):
    at_work, may_end = threading.Event(), threading.Event()

    def work() -> None:
        at_work.set()
        may_end.wait()

    agent, _ = scripted(tool_call("work"), "Done.", name="planner", tools=[work], store="database")
    thread = threading.Thread(target=asyncio.run, args=[agent.session("launch").prompt("Work")])
    thread.start()
    try:
        assert at_work.wait(60)
        assert "at work" in admin_client.post(f"/sessions/{stored.pk}/delete/", follow=True).text
    finally:
        may_end.set()
        thread.join()
    assert "is deleted" in admin_client.post(f"/sessions/{stored.pk}/delete/", follow=True).text
    assert admin_client.get(f"/sessions/{stored.pk}/").status_code == 404
    assert admin_client.get("/activity/?q=session+planner/launch").text.count("Deleted") == 1
