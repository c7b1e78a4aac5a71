"""What users stored with a release opens, whole, and what waited there can be finished."""

import json
import re
from pathlib import Path

import pytest

from tests.model_server import ModelServer
from tests.releases.filling import (
    EDITED_SEED,
    NOTES,
    PASSWORD,
    PATTERNS,
    TEMPLATES,
    WORKING_STATES,
    Filling,
    needing_a_stamp,
    writing,
)
from tests.releases.history import assert_upgrade_step
from tests.releases.installation import differences
from tests.releases.reading import answers_of, routes_of, tables_of
from tests.web.processes import brief_of

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]

# What an upgrade is meant to change, with the words of its step in the changelog.
CHANGED_ON_PURPOSE = {
    r".*template.* source was 'project', and is 'import'": ["`project`", "`import`"],
    r"activity.* subject was '(?P<id>\d+)', and is '(?P=id): ": ["/api/activity", "`ID: name`"],
    r"activity.* url was .*, and is None": ["/api/activity", "`url` is null"],
}
# The tables that only Telegram and Django's own permissions fill.
LEFT_EMPTY = {"away_bookmark", "auth_group_permissions", "auth_user_user_permissions"}


def assert_kept(old, new, *except_for):
    # Django's own list of the models follows a class that is renamed.
    known = "|".join([*CHANGED_ON_PURPOSE, r"django_content_type \d+ model was", *except_for])
    found = [line for line in differences(old, new) if not re.match(known, line)]
    assert not found, "\n".join(found[:40])


@pytest.fixture(scope="module")
def fake():
    with ModelServer() as server:
        yield server
    assert server.refused == []


@pytest.fixture(scope="module")
def stored(released, fake, tmp_path_factory):
    """A data folder that the release filled and backed up, with what it said was there."""
    home = tmp_path_factory.mktemp("stored") / "home"
    user = released.at(home, OPENAI_BASE_URL=f"{fake.url}/v1", NO_PROXY="127.0.0.1")
    with user.serving() as server:
        stored = Filling(user, server, fake).fill()
        stored.answers = answers_of(server, routes_of(server))
        stored.brief_file = server.api.get(f"/api/runs/{stored.runs['compared']}/brief").text
    stored.backup = home.with_name("backup.tar.gz")
    user.xyglue("backup", stored.backup)
    stored.tables = tables_of(home)
    return stored


def finish(server, run, action, **body):
    server.call("POST", f"runs/{run}/{action}", **body)
    return server.wait_for(run, "success")


def notes_of(run):
    return Path(run["workspace"], "notes.txt").read_text()


def test_the_release_stored_some_of_everything(stored, released):
    runs = stored.answers["runs?limit=100"]["items"]
    lifecycle = (released.source / "runs/lifecycle.py").read_text().partition("class Status")[0]
    assert {run["state"] for run in runs} == set(re.findall(r'= "(\w+)"', lifecycle))
    waits = {run["waiting_for"]["kind"] for run in runs if run["waiting_for"]}
    assert waits == {"brief", "permission", "provider"}
    types = re.findall(r'Literal\["(\w+)"\] = ', (released.source / "runs/events.py").read_text())
    assert {event["type"] for event in stored.tables["runs_eventrecord"].values()} == set(types)
    empty = {table for table, rows in stored.tables.items() if not rows}
    assert empty <= LEFT_EMPTY, empty


def test_what_an_upgrade_changes_on_purpose_is_in_the_changelog():
    for phrases in CHANGED_ON_PURPOSE.values():
        assert_upgrade_step(*phrases)


@pytest.fixture(scope="class")
def user(today, stored):
    user = today.at(stored.user.home, **stored.user.variables)
    user.listed = json.loads(user.xyglue("list", "--json", "--limit", "100"))
    # Any other command leaves the tables of the accounts for later.
    user.accounts = json.loads(user.xyglue("user", "list", "--json"))
    user.tables = tables_of(user.home)
    return user


@pytest.fixture(scope="class")
def server(user, stored):
    """Its answers are taken before any test has changed something."""
    with user.serving() as server:
        server.answers = answers_of(server, stored.answers)
        yield server


class TestTheSameFolder:
    def test_every_row_of_every_table_survives(self, stored, user):
        assert_kept(stored.tables, user.tables)

    def test_the_api_and_the_command_line_tell_what_the_release_told(self, stored, user, server):
        assert_kept(stored.answers, server.answers)
        assert_kept(stored.answers["runs?limit=100"]["items"], user.listed)

    def test_every_page_shows_what_it_is_about(self, stored, server):
        def rows(table):
            return stored.tables[table].values()

        pages = {
            "/": "mid-step",
            "/templates/": "Count to five",
            "/patterns/": "Our own name for it",
            "/memory/": "We never use an ORM",
            "/sessions/?q=rhubarb": "gardener",
            "/schedules/": "greeting for Grace",
            "/assistant/": "/schedules",
            "/search/?q=broke": stored.runs["failed"],
            "/insights/": f">{stored.answers['stats']['ground']['runs']}<",
            "/settings/": "Magpie",
            "/activity/": "No schema",
            "/account/": "owner",
            "/admin/runs/run/": "mid-step",
            "/admin/capture/groundrecord/": "deleted",
            "/admin/team/apitoken/": "Nightly",
            PATTERNS: "pattern",
            TEMPLATES: "Count to six",
        }
        pages |= {f"/runs/{run['id']}/": run["goal"] for run in rows("runs_run")}
        pages |= {f"/templates/{row['id']}/": row["goal"] for row in rows("capture_template")}
        pages |= {f"/schedules/{row['id']}/": row["cron"] for row in rows("away_schedule")}
        pages |= {
            f"/sessions/{row['id']}/": "Rhubarb" for row in rows("conversations_conversation")
        }
        used = {row["pattern_id"] for row in rows("healing_patternuse")}
        for row in rows("healing_pattern"):
            if row["id"] in used or row["origin"] != "seeded" or row["key"] == EDITED_SEED:
                pages[f"/patterns/{row['key']}/"] = row["key"]
        for run in rows("runs_run"):
            for file in stored.answers.get(f"runs/{run['id']}/changes", {"items": []})["items"][:1]:
                pages[f"/runs/{run['id']}/changes/?path={run['path_used']}"] = file["path"]
        for name in ("service", "thought", "repaired"):
            pages[f"/runs/{stored.runs[name]}/read/"] = "Path"
            pages[f"/runs/{stored.runs[name]}/brief/?format=markdown"] = "Path"

        shown = {page: server.pages.get(page) for page in pages}
        assert {p: r.status_code for p, r in shown.items() if r.status_code != 200} == {}
        lacking = {page: words for page, words in pages.items() if words not in shown[page].text}
        assert not lacking, lacking

    def test_a_password_and_both_kinds_of_token_still_sign_in(self, stored, user, server):
        assert server.token == stored.server.token
        with server.client(headers={"Authorization": f"Bearer {stored.token}"}) as ada:
            assert_kept({"name": "ada", "role": "approver"}, ada.get("/api/account").json())
        with server.client(follow_redirects=True) as ada:
            assert (
                "Sign out"
                in server.submit("/sign-in/", client=ada, name="ada", password=PASSWORD).text
            )
        assert [account["name"] for account in user.accounts] == ["ada", "owner"]

    def test_an_apply_is_undone_and_results_are_applied(self, stored, server):
        applied, completed = (
            stored.project(name) / "notes.txt" for name in ("applied", "completed")
        )
        assert applied.read_text() == f"{NOTES}three\n"
        applied.write_text(f"zero\n{NOTES}three\n")
        server.call("POST", f"runs/{stored.runs['applied']}/undo")
        assert applied.read_text() == f"zero\n{NOTES}"

        for name in ("completed", "follow-up"):
            server.call("POST", f"runs/{stored.runs[name]}/apply")
        assert completed.read_text() == f"{NOTES}three\nfour\n"

    def test_a_result_is_followed_up(self, stored, server):
        brief = brief_of(["echo four >> notes.txt"], check="grep four notes.txt")
        fields = {"follows": stored.runs["healed"], "brief": brief, "mode": "auto"}
        assert notes_of(server.start_run("Go on", "success", **fields)) == f"{NOTES}three\nfour\n"

    @pytest.mark.parametrize("name", ["edited", "own playbook", "service"])
    def test_a_waiting_brief_is_approved_and_verified(self, stored, server, name):
        done = finish(server, stored.runs[name], "approve", path="A")
        assert (done["path_used"], done["verified"]) == ("A", True), done["unverified_because"]

    @pytest.mark.network
    def test_a_waiting_chore_installs_what_its_old_scripts_need(self, stored, server):
        assert finish(server, stored.runs["command"], "approve")["verified"]

    def test_the_search_for_a_breaking_commit_works_after_its_upgrade_step(self, stored, server):
        assert_upgrade_step("playbook's Brief", "breaking commit", "xyglue rethink")
        run = stored.runs["culprit"]
        server.call("POST", f"runs/{run}/rethink")
        server.wait_for(run, "pending")
        assert stored.culprit[:7] in finish(server, run, "approve")["output"]

    def test_a_question_is_answered(self, stored, server):
        run = stored.runs["question"]
        question = stored.answers[f"runs/{run}"]["waiting_for"]
        assert question["params"]["path"] == "three.txt"
        assert finish(server, run, "answer", id=question["id"], decision="allow")["verified"]

    def test_a_brief_that_a_model_wrote_is_carried_out(self, stored, server, fake):
        fake.set_script([writing("thought"), "Written."])
        assert finish(server, stored.runs["thought"], "approve")["verified"]

    @pytest.mark.parametrize("name", ["paused", "mid-conversation"])
    def test_a_models_conversation_goes_on_where_it_stopped(self, stored, server, fake, name):
        fake.set_script([writing("whole"), "Written."])
        done = finish(server, stored.runs[name], "resume")
        assert done["verified"] and Path(done["workspace"], "half.txt").exists()
        assert any("half.txt" in text for text in fake.requests[-2].texts[1:])

    @pytest.mark.parametrize("state", ["created", *WORKING_STATES])
    def test_a_run_is_resumed_from_each_working_state(self, stored, server, state):
        assert stored.answers[f"runs/{stored.runs[state]}"]["state"] == state
        done = finish(server, stored.runs[state], "resume")
        assert notes_of(done) == f"{NOTES}three\n"
        assert done["verified"], done["unverified_because"]

    def test_a_step_that_was_killed_is_rolled_back_and_repeated(self, stored, user, server):
        run = stored.runs["mid-step"]
        assert notes_of(stored.answers[f"runs/{run}"]) == f"{NOTES}first\nhalf\n"
        done = json.loads(user.xyglue("resume", run, "--json"))
        assert done["verified"] and notes_of(done) == f"{NOTES}first\nhalf\nwhole\n"

    def test_a_promoted_template_replays_its_recording(self, stored, server, fake):
        asked = len(fake.requests)
        run = server.call("POST", f"templates/{stored.templates['Write a poem']}/run")["id"]
        server.wait_for(run, "pending")
        assert finish(server, run, "approve")["verified"] and len(fake.requests) == asked

    def test_learned_and_written_patterns_still_heal(self, server):
        schema = brief_of(["test -f book.schema || { echo 'error: no schema for book'; exit 1; }"])
        for brief in (needing_a_stamp("var/b.stamp", 9002), schema):
            assert server.start_run("Heal", "success", brief=brief, mode="auto")["heal_count"] == 1

    def test_a_schedule_fires_with_the_users_playbook_and_settings(self, stored, server):
        server.call("POST", f"schedules/{stored.schedule}/run")
        [fired] = server.call("GET", "runs?limit=1")["items"]
        done = server.wait_for(fired["id"], "success")
        assert done["verified"] and done["id"] != stored.runs["scheduled"]
        assert Path(done["workspace"], "greeting.txt").read_text() == "Hello, Grace"

    def test_memory_is_recalled(self, stored, server):
        folder = str(stored.project("remembering"))
        brief = server.start_run("greeting for Alan", "pending", folder=folder)["brief"]
        assert [entry["text"] for entry in brief["recalled"]] == ["We never use an ORM"]
        assert brief["voices"][0]["name"] == "Magpie"

    def test_sessions_go_on_in_the_database_and_in_files(self, stored, user, server):
        for store, now in user.program("sessions", "And in bed 4?", "Leeks").items():
            before = stored.sessions[store]["held"]
            assert now["held"][: len(before)] == before and len(before) >= 4
            assert {"What grows in bed 3?", "Rhubarb"} <= set(now["sent"])


def test_a_backup_is_restored_once_its_folder_is_lost(today, stored, tmp_path):
    lost, user = stored.user.home, today.at(tmp_path / "home")
    aside = lost.rename(lost.with_name("aside"))
    try:
        user.xyglue("restore", stored.backup)
        # A backup leaves out the working copies of runs that have ended.
        assert_kept(stored.tables, tables_of(user.home), r"runs_run \w+ pruned|django_migr")
        with user.serving() as server:
            answers = answers_of(server, stored.answers)
            assert_kept(stored.answers, answers, r".* (workspace|pruned) was")
            assert finish(server, stored.runs["edited"], "approve")["verified"]
            server.call("POST", f"runs/{stored.runs['completed']}/apply", to=str(tmp_path / "to"))
            assert (tmp_path / "to/notes.txt").read_text() == f"{NOTES}three\n"
        for file in ("config.toml", "playbooks/greeting.yaml", "api-token"):
            assert (user.home / file).read_bytes() == (aside / file).read_bytes()
    finally:
        aside.rename(lost)


def test_exported_files_are_read_by_a_new_installation(today, stored, tmp_path):
    user = today.at(tmp_path / "home")
    with user.serving() as server:
        for page, text in stored.exports.items():
            server.import_library(page, text)
        for route, fields in [
            ("templates?limit=100", ["goal", "path"]),
            ("patterns?limit=500", ["key", "name", "match", "fix", "status"]),
        ]:
            then, now = (
                {str([item[name] for name in fields]) for item in answer["items"]}
                for answer in (stored.answers[route], server.call("GET", route))
            )
            assert then - now == set()
    (tmp_path / "brief.yaml").write_text(stored.brief_file)
    folder = stored.project("compared")
    done = user.xyglue(
        "run", "--brief", "brief.yaml", "--folder", folder, "--mode", "auto", "--json"
    )
    assert json.loads(done)["verified"]
