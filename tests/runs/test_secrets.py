import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.model_server import KEY, Failure, use
from tests.runs.helpers import agent, brief, call, events_of, files_in, run_auto, sh
from xyglue import Engine, MockTool

PLANTED = "tok_9fQ2xLm47ZpWv8Rk31Hd"


def stored_bytes():
    if url := os.environ.get("XYGLUE_DATABASE_URL"):
        return subprocess.check_output(["pg_dump", "--data-only", url])
    home = Path(os.environ["XYGLUE_HOME"])
    # Closing a database file in this process would drop SQLite's locks on it.
    return subprocess.check_output(["cat", *home.glob("xyglue.sqlite3*")])


@pytest.fixture
def planted(project):
    (project / ".env").write_text(f"SERVICE_TOKEN={PLANTED}\n")
    (project / "leak.txt").write_text(f"token is {PLANTED}\n")
    return project


async def test_a_planted_key_is_absent_from_the_database_the_export_and_the_model(
    model, transactional_db, planted, caplog
):
    engine = Engine(max_repairs=0, max_heals_per_run=0)
    engine.register_tool(MockTool("leaky", [RuntimeError(f"bad token {PLANTED}")]))
    in_two_chunks = "head -c 20 leak.txt; sleep 0.1; tail -c +21 leak.txt; exit 1"
    model.set_script(
        [use("read_file", path="leak.txt"), Failure(400, message=f"Your key {KEY} is odd")]
    )
    result = await run_auto(
        engine,
        [sh(in_two_chunks)],
        [call("leaky")],
        [agent()],
        goal=f"Rotate {PLANTED}",
        checks=["cat leak.txt; false"],
        folder=planted,
    )
    assert result.paths_attempted == ["A", "B", "C"] and result.brief.left_out == [".env"]
    printed = "".join(event.text for event in await events_of(engine, result, "output"))
    sent = json.dumps([request.body for request in model.requests])
    assert "token is [xyglue:redacted]" in printed and "token is [xyglue:redacted]" in sent
    everything = "".join([printed, sent, await engine.export(result), caplog.text])
    for secret in (PLANTED, KEY):
        assert secret not in everything and secret.encode() not in stored_bytes()
    assert ".env" not in files_in(result.workspace)


async def test_redaction_never_changes_what_executes(engine, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", PLANTED)
    given = brief([sh(f"printf {PLANTED} > used")], checks=[f"grep -q {PLANTED} used"])
    here, elsewhere = [await engine.run("Deploy", brief=given) for _ in range(2)]
    assert any("never stored" in note for note in here.brief.notes)

    result = await engine.approve(here)
    assert result.verified and files_in(result.workspace) == {"used": PLANTED.encode()}
    refused = await Engine().approve(elsewhere)
    assert refused.status == "failed" and "was not run" in refused.error
    assert PLANTED.encode() not in stored_bytes()


async def test_a_key_given_to_the_engine_is_never_stored(transactional_db):
    engine = Engine(api_key=PLANTED)
    await run_auto(engine, [sh("env")])
    assert PLANTED.encode() not in stored_bytes() and PLANTED not in repr(engine.config)
