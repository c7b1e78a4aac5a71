import pytest

from tests.programs import require
from tests.runs.helpers import brief, call, events_of, files_in, run_auto, sh, write
from xyglue import Allow, Ask, DefaultPolicy, Deny, Engine, ProposedCall, StateError


@pytest.fixture
def unsandboxed(transactional_db):
    return Engine(sandbox="off")


@pytest.mark.parametrize(
    ("reach", "facts", "decision"),
    [
        ("command", {"vouched": True, "network": True}, Allow),
        ("network", {"vouched": True, "network": True}, Allow),
        ("files", {}, Allow),
        ("program", {}, Allow),
        ("command", {"sandboxed": True}, Allow),
        ("command", {"sandboxed": True, "network": True}, Ask),
        ("command", {}, Ask),
        ("network", {"sandboxed": True}, Ask),
    ],
)
def test_the_default_policy(reach, facts, decision):
    assert isinstance(DefaultPolicy().decide(ProposedCall("x", {}, reach, **facts)), decision)


async def test_a_model_written_command_needs_no_permission_in_the_sandbox(engine):
    require("bwrap")
    result = await run_auto(engine, [sh("echo hi")], source="model")
    assert (result.status, result.sandboxed) == ("success", True)


async def test_with_no_sandbox_it_asks_and_one_answer_covers_one_call(unsandboxed):
    asking = await run_auto(unsandboxed, [sh("touch a"), sh("touch b")], source="model")
    assert (asking.status, asking.waiting_for.params) == ("pending", {"command": "touch a"})
    assert files_in(asking.workspace) == {}
    # The question is in the database, so another engine can take it up.
    second = await Engine().answer(asking.id, "allow")
    assert second.waiting_for.params == {"command": "touch b"}
    with pytest.raises(StateError, match="another question"):
        await unsandboxed.answer(asking, "allow")
    assert set(files_in((await unsandboxed.answer(second, "allow")).workspace)) == {"a", "b"}


async def test_allow_all_and_the_allow_option_answer_for_the_whole_run(unsandboxed):
    steps = [sh("true"), sh("true")]
    asking = await run_auto(unsandboxed, steps, source="model")
    assert (await unsandboxed.answer(asking, "allow-all")).status == "success"
    allowed = await run_auto(unsandboxed, steps, source="model", allow=["shell_exec"])
    assert allowed.status == "success"


async def test_a_refusal_fails_the_path_with_its_reason(unsandboxed):
    asking = await run_auto(unsandboxed, [sh("touch a")], [write("b", "b")], source="model")
    result = await unsandboxed.answer(asking, "deny", "not on my laptop")
    assert result.path_used == "B" and "not on my laptop" in result.attempts[0].error
    assert files_in(result.attempts[0].workspace) == {}


async def test_approval_covers_the_paths_that_it_falls_through_to(unsandboxed):
    given = brief([sh("false")], [sh("true", network=True)], source="model")
    result = await unsandboxed.approve(await unsandboxed.run("Go", brief=given), "A")
    assert result.path_used == "B"


async def test_a_model_written_check_is_asked_about_once_before_the_baseline(unsandboxed):
    check = {"name": "made", "run": "test -f a", "source": "model"}
    asking = await run_auto(unsandboxed, [write("b", "b")], [write("a", "a")], checks=[check])
    assert await events_of(unsandboxed, asking, "check_started") == []
    assert (await unsandboxed.answer(asking, "allow")).verified


async def test_a_refused_check_fails_the_run(unsandboxed):
    check = {"name": "made", "run": "test -f a", "source": "model"}
    asking = await run_auto(unsandboxed, [write("a", "a")], checks=[check])
    result = await unsandboxed.answer(asking, "deny")
    assert result.status == "failed" and "'made' could not run" in result.error


@pytest.mark.parametrize("path", ["../outside.txt", ".env"])
async def test_allow_never_lifts_a_denial(engine, path):
    result = await run_auto(engine, [write(path, "x")], allow=["write_file"])
    assert result.status == "failed" and "Denied" in result.error


async def test_rules_by_tool_come_before_the_usual_decision(transactional_db):
    engine = Engine(permissions={"shell_exec": "deny", "write_file": "ask"})
    result = await run_auto(engine, [sh("true")], [write("a", "a")], allow=["shell_exec"])
    assert "denies shell_exec" in result.attempts[0].error
    assert result.waiting_for.tool == "write_file"


async def test_a_hosts_policy_sees_every_call_and_cannot_be_sidestepped(transactional_db):
    class ReadOnly:
        def __init__(self):
            self.seen = set()

        def decide(self, proposed):
            self.seen.add(proposed.tool)
            return Deny("read only") if proposed.tool == "write_file" else Allow()

    policy = ReadOnly()
    engine = Engine(policy=policy)
    given = brief([write("a", "a")], [call("list_dir", params={"path": "."})], checks=["true"])
    pending = await engine.run("Go", brief=given)
    with pytest.raises(StateError, match="permission policy ReadOnly"):
        await Engine().approve(pending)
    assert (await engine.approve(pending)).path_used == "B"
    assert policy.seen == {"write_file", "list_dir", "shell_exec"}


async def test_the_brief_points_out_a_misspelt_rule(transactional_db):
    rules = {"shel_exec": "deny", "write_file": "deny", "jira__*": "ask"}
    result = await Engine(permissions=rules).run("Go", brief=brief([sh("true")]))
    (note,) = [note for note in result.brief.notes if "permission rule" in note]
    assert "'shel_exec'" in note and "shell_exec" in note
