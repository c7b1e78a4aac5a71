"""The page, the API and the command."""

import json

import pytest
from click.testing import CliRunner

from xyglue.cli.remembering import memory
from xyglue_apps.learning.memory import entries
from xyglue_apps.learning.memory.entries import MemoryScope
from xyglue_apps.learning.models import Forgotten, Memory
from xyglue_apps.learning.web.needs_you import entries as needs_you
from xyglue_core.errors import NotFoundError
from xyglue_site.tokens import api_token


@pytest.fixture
def owner(admin_client, settings):
    settings.ALLOWED_HOSTS = ["testserver"]
    return admin_client


@pytest.fixture
def proposal(db):
    return entries.propose(
        "<b>No</b> ORM", MemoryScope(), by="reflection", reason="The goal said so."
    )


def test_the_page_accepts_edits_and_deletes_and_records_who(owner, proposal):
    def post(action, **form):
        return owner.post(f"/memory/{proposal.pk}/{action}/", form)

    assert "&lt;b&gt;No&lt;/b&gt; ORM" in owner.get("/memory/").text
    assert [line["title"] for line in needs_you(5)] == [proposal.text]
    assert post("edit", text="No ORM").status_code == post("accept").status_code == 302
    entry = entries.find(proposal.pk)
    assert (entry.text, entry.edited_by, entry.accepted_by) == ("No ORM", "admin", "admin")
    assert needs_you(5) == []
    assert [post("delete").status_code, post("delete").status_code] == [302, 404]
    assert not Memory.objects.exists() and Forgotten.objects.get(key=entry.key).by == "admin"


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"scope": "agent"}, "Say which agent"),
        ({"scope": "run", "owner": "1a2b3c4d"}, "no run"),
        ({"scope": "world"}, "run, agent or profile"),
        ({"folder": "/no/such"}, "not the full path of a folder"),
        ({"text": "Typed with care\0"}, "control character"),
        ({"text": "Typed with care" * 100}, "the limit is 1,000"),
    ],
)
def test_a_refused_entry_is_explained_and_not_lost(owner, form, message):
    answer = owner.post("/memory/add/", {"text": "Typed with care"} | form)
    assert answer.status_code == 400 and not Memory.objects.exists()
    assert message in answer.text and "Typed with care" in answer.text


def test_the_api_does_what_the_page_does(client, settings, proposal):
    settings.ALLOWED_HOSTS = ["testserver"]
    assert client.get("/api/memory").status_code == 401

    def send(method, route="", **body):
        headers = {"Authorization": f"Bearer {api_token()}"}
        data = json.dumps(body) if body else ""
        return client.generic(
            method, f"/api/memory{route}", data, "application/json", headers=headers
        )

    made = send("POST", text="Be brief", scope="agent", owner="Assistant")
    assert (made.status_code, made.json()["accepted"]) == (201, True) and made.json()["added_by"]
    assert [e["id"] for e in send("GET", "?owner=assistant").json()["items"]] == [made.json()["id"]]
    route = f"/{proposal.pk}"
    assert send("PATCH", route, text="No ORM").json()["accepted"] is False
    assert send("PATCH", route, text="No ORM", scope="run").status_code in (400, 422)
    assert send("POST", f"{route}/accept").json()["accepted_by"] == made.json()["added_by"]
    assert send("GET", "?accepted=false").json()["count"] == 0
    assert [send(how, route).status_code for how in ("DELETE", "GET")] == [204, 404]


def test_the_command_does_too(proposal, tmp_path, monkeypatch):
    def xyglue(*words):
        return CliRunner().invoke(memory, [*map(str, words)], catch_exceptions=False).output

    monkeypatch.chdir(tmp_path)
    assert f"xyglue memory accept {proposal.pk}" in xyglue()
    assert f"agent scout, only in {tmp_path}" in xyglue(
        "add", "Use", "tabs", "--agent", "scout", "--folder", "."
    )
    with pytest.raises(NotFoundError):
        xyglue("delete", proposal.pk, 10**9)
    xyglue("edit", proposal.pk, "No ORM")
    xyglue("accept", proposal.pk)
    listed = json.loads(xyglue("list", "--json"))
    assert [(e["text"], e["accepted"]) for e in listed] == [("Use tabs", True), ("No ORM", True)]
    xyglue("delete", *(entry["id"] for entry in listed))
    assert xyglue() == "Nothing is remembered.\n"
