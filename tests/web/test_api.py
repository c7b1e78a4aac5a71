import json
import subprocess
import sys

import pytest

from runs.web.views.home import EXAMPLES
from tests.web.processes import ROOT, brief_of

WRITES = brief_of(["echo first > notes.txt; exit 1"], ["echo second > notes.txt; echo wrote"])


def refusal(response, status):
    assert response.status_code == status, response.text
    assert set(response.json()) == {"code", "detail", "files"}
    return response.json()["detail"]


@pytest.fixture(scope="module")
def finished(shared_server):
    fields = {"mode": "auto", "brief": WRITES, "checks": ["grep second notes.txt"]}
    return shared_server.start_run(**fields, until="success")


def test_a_run_is_approved_once_and_only_at_the_revision_named(server):
    run = server.start_run(brief=brief_of(["touch a"]), until="pending")
    approve = f"/api/runs/{run['id'][:8]}/approve"
    assert "no path 'Z'" in refusal(server.api.post(approve, json={"path": "Z"}), 422)
    assert "has changed" in refusal(server.api.post(approve, json={"revision": 9}), 409)
    assert server.api.post(approve).status_code == 200
    refusal(server.api.post(approve, json={"path": "A"}), 409)
    assert server.wait_for(run["id"], "success")["verified"] is False
    for action in ("cancel", "resume", "undo"):
        refusal(server.api.post(f"/api/runs/{run['id']}/{action}"), 409)


def test_a_question_is_answered_by_its_id(server):
    (server.home / "config.toml").write_text('[permissions]\nshell_exec = "ask"\n')
    run = server.start_run(mode="auto", brief=brief_of(["touch a"]), until="pending")
    answer, question = f"/api/runs/{run['id']}/answer", run["waiting_for"]["id"]
    refusal(server.api.post(answer, json={"id": "stale", "decision": "allow"}), 409)
    refusal(server.api.post(answer, json={"id": question, "decision": "perhaps"}), 422)
    assert server.api.post(answer, json={"id": question, "decision": "allow"}).status_code == 200
    server.wait_for(run["id"], "success")


def test_every_paths_diff_can_be_read_and_a_conflict_names_its_files(
    server, owner, finished, tmp_path
):
    base = f"/api/runs/{finished['id']}"
    assert (finished["path_used"], finished["verified"]) == ("B", True)
    assert "+second" in server.api.get(f"{base}/diff").text
    assert "+first" in server.api.get(f"{base}/diff?path=A").text
    assert "<td>first</td>" in owner.get(f"/runs/{finished['id']}/changes/?path=A").text
    assert "==> B step: step 1\nwrote\n" in owner.get(f"/runs/{finished['id']}/output/").text
    notes, there = tmp_path / "notes.txt", {"to": str(tmp_path)}
    notes.write_text("mine\n")
    conflict = server.api.post(f"{base}/apply", json=there)
    assert (conflict.status_code, conflict.json()["files"]) == (409, ["notes.txt"])
    notes.unlink()
    assert server.api.post(f"{base}/apply", json=there).json()["applied"]
    assert notes.read_text() == "second\n"
    assert not server.api.post(f"{base}/undo").json()["applied"] and not notes.exists()


def test_a_steps_change_and_the_output_can_be_read_and_searched(server, finished):
    base = f"/api/runs/{finished['id']}"
    assert "+first" in server.api.get(f"{base}/diff?path=A&step=step 1").text
    [change] = server.api.get(f"{base}/changes?step=step 1").json()["items"]
    assert (change["path"], change["status"], change["additions"]) == ("notes.txt", "added", 1)
    refusal(server.api.get(f"{base}/changes?step=nothing"), 404)
    assert "==> B step: step 1\nwrote\n" in server.api.get(f"{base}/output").text
    [match] = server.api.get(f"{base}/output/matches?q=ROT").json()["items"]
    assert list(match.values()) == ["B step: step 1", 1, "w", "rot", "e"]


def test_a_brief_is_edited_compared_followed_up_and_deleted(server):
    run = server.start_run(brief=WRITES, until="pending")
    base, checks = f"/api/runs/{run['id']}", [{"name": "noted", "run": "test -e notes.txt"}]
    assert "checks[0].run" in refusal(
        server.api.patch(f"{base}/brief", json={"checks": [{"name": "x"}]}), 422
    )
    edited = server.api.patch(f"{base}/brief", json={"revision": 1, "checks": checks}).json()
    assert edited["brief"]["revision"] == 2
    for action in ("approve", "reject", "rethink"):
        assert "has changed" in refusal(
            server.api.post(f"{base}/{action}", json={"revision": 1}), 409
        )
    refusal(server.api.post(f"{base}/model", json={"model": "nobody:nothing"}), 422)
    refusal(server.api.delete(base), 409)
    assert server.api.post(f"{base}/approve", json={"compare": True}).json()["compare"]
    attempts = server.wait_for(run["id"], "success")["attempts"]
    assert {a["path"]: a["verified"] for a in attempts} == {"A": False, "B": True}

    reads = brief_of(["grep second notes.txt"])
    server.start_run(follows=run["id"], brief=reads, mode="auto", until="success")
    found = server.api.get("/api/runs", params={"q": run["id"][:8], "show": "verified"}).json()
    assert [item["id"] for item in found["items"]] == [run["id"]]
    assert "never applied" in refusal(server.api.delete(base), 409)
    assert server.api.delete(f"{base}?force=true").status_code == 204
    refusal(server.api.get(base), 404)


def test_thinking_again_takes_a_remark_and_kinds(server):
    run = server.start_run("A REST API for tasks (title, done)", until="pending")
    habit = next(c["name"] for c in run["brief"]["constraints"] if c["kind"] == "habit")
    rethink = f"/api/runs/{run['id']}/rethink"
    assert "'x'" in refusal(server.api.post(rethink, json={"kinds": {"x": "habit"}}), 422)
    server.api.post(rethink, json={"remark": "Keep it small", "kinds": {habit: "physics"}})
    constraints = server.wait_for(run["id"], "pending")["brief"]["constraints"]
    assert {c["name"]: c["kind"] for c in constraints}[habit] == "physics"


def test_events_page_as_json_and_resume_as_a_stream(server, finished):
    address = f"/api/runs/{finished['id']}/events"
    first = server.api.get(address, params={"limit": 5}).json()
    rest = server.api.get(address, params={"after": first["after"]}).json()
    assert (first["more"], rest["more"]) == (True, False)
    numbers = [event["seq"] for event in first["items"] + rest["items"]]
    assert numbers == list(range(1, rest["after"] + 1))
    stream = server.api.get(address, headers={"Accept": "text/event-stream", "Last-Event-ID": "5"})
    data = [line[6:] for line in stream.text.splitlines() if line.startswith("data: ")]
    assert list(map(json.loads, data)) == rest["items"]


def test_a_stream_waits_with_its_run_and_ends_with_it(server):
    run = server.start_run(brief=brief_of(["true"]))
    base, last = f"/api/runs/{run['id']}", ""
    with server.api.stream("GET", f"{base}/events", headers={"Accept": "text/event-stream"}) as sse:
        for line in sse.iter_lines():
            if line == "event: brief_ready":
                server.api.post(f"{base}/cancel")
            last = line or last
    assert '"state": "cancelled"' in last


def test_the_list_is_paged_newest_first(server, finished):
    newest = server.start_run(brief=WRITES)
    one, two = (server.api.get(f"/api/runs?limit=1&offset={n}").json() for n in (0, 1))
    assert [run["id"] for run in one["items"]] == [newest["id"]] != [two["items"][0]["id"]]
    assert one["count"] >= 2


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "goal"),
        ({"goal": "  "}, "goal"),
        ({"goal": "\ud800"}, "goal"),
        ({"goal": "x" * 100_001}, "100,000"),
        ({"goal": "x", "mode": "sem"}, "mode"),
        ({"goal": "x", "mood": "auto"}, "mood"),
        ({"goal": "x", "folder": "/no/such/folder"}, "/no/such/folder"),
        ({"goal": "x", "brief": "brief.yaml"}, "brief"),
        ({"goal": "x", "brief": {"paths": []}}, "no paths"),
        ({"goal": "x", "tools": ["teleport"]}, "teleport"),
        ({"goal": "x", "checks": [{"run": "true", "weight": 0}]}, "weight"),
    ],
)
def test_bad_input_is_named_and_starts_nothing(server, body, named):
    before = server.api.get("/api/runs?limit=1").json()["count"]
    assert named in refusal(server.api.post("/api/runs", content=json.dumps(body)), 422)
    assert server.api.get("/api/runs?limit=1").json()["count"] == before


def test_every_other_error_has_the_same_shape(server):
    assert "line 1 column 2" in refusal(server.api.post("/api/runs", content=b"{"), 400)
    refusal(server.api.get("/api/runs/nothing"), 404)
    refusal(server.api.get("/api/nothing"), 404)
    refusal(server.api.delete("/api/runs"), 405)
    assert "limit" in refusal(server.api.get("/api/runs?limit=0"), 422)


def test_the_schema_describes_the_run_object(server, finished):
    schemas = server.api.get("/api/openapi.json").json()["components"]["schemas"]
    assert set(schemas["RunResult"]["properties"]) == set(finished)


@pytest.mark.parametrize("goal", EXAMPLES["From nothing"])
def test_the_example_goals_need_no_model(server, goal):
    paths = server.start_run(goal, until="pending")["brief"]["paths"]
    assert len(paths) == 3
    assert "agent" not in {step["tool"] for path in paths for step in path["steps"]}


def test_a_run_that_needs_a_scripts_own_tool_stays_queued_and_says_why(server, owner):
    script = """
import asyncio
from xyglue import Engine, MockTool
engine = Engine()
engine.register_tool(MockTool("deploy"))
print(asyncio.run(engine.run("Ship it", tools=["deploy"])).id)
"""
    command = [sys.executable, "-c", script]
    run_id = subprocess.check_output(command, env=server.environment, cwd=ROOT, text=True).strip()
    assert server.api.post(f"/api/runs/{run_id}/approve").json()["status"] == "queued"
    assert "needs the tool deploy, which this server" in owner.get(f"/runs/{run_id}/").text
    assert f'id="waiting-{run_id}"' in owner.get("/").text
