import pytest

from tests.model_server import Failure, use
from tests.programs import require
from tests.runs.helpers import agent, events_of, files_in, run_auto, sh
from xyglue import Engine, MockTool

MADE = ["grep -q hello out.txt"]
WRITES_IT = use("write_file", path="out.txt", content="hello\n")


@pytest.fixture
def connected(model, transactional_db):
    return Engine(max_repairs=0, max_heals_per_run=0)


async def test_with_no_model_any_other_goal_fails_and_says_how_to_connect_one(engine):
    pending = await engine.run("Translate the manual into French")
    assert {step.tool for path in pending.brief.paths for step in path.steps} == {"agent"}
    assert "need a model" in pending.brief.format()
    result = await engine.approve(pending, "A")
    assert (result.status, result.verified) == ("failed", False)
    assert result.error.count("ANTHROPIC_API_KEY") == 1


async def test_with_no_model_a_run_falls_through_only_to_paths_that_need_none(engine):
    agent = {"id": "work", "tool": "agent", "params": {"instruction": "Write a note"}}
    plain = {"id": "work", "tool": "write_file", "params": {"path": "note", "content": "x"}}
    steps = {"A": agent, "B": agent, "C": plain}
    brief = {"paths": [{"id": letter, "steps": [step]} for letter, step in steps.items()]}
    result = await engine.run("Write a note", brief=brief, mode="auto")
    begun = [event.path async for event in engine.events(result) if event.type == "path_started"]
    assert (result.status, begun) == ("success", ["A", "C"])


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
async def test_a_models_work_is_verified_by_the_checks(
    model, transactional_db, monkeypatch, project, provider
):
    for name, value in model.env(provider).items():
        monkeypatch.setenv(name, value)
    (project / "AGENTS.md").write_text("Greet in lower case.")
    model.set_script([use("read_file", path="notes.txt"), WRITES_IT, "Wrote the greeting."])
    result = await run_auto(Engine(), [agent("Greet.")], checks=MADE, folder=project)
    assert (result.verified, result.output) == (True, "Wrote the greeting.")
    assert result.usage.model_calls == 3 and result.usage.input_tokens > 0
    assert (result.usage.cost_usd is None) == (provider == "openai")
    assert "Greet in lower case." in model.requests[0].texts[0]
    assert "three" in model.requests[1].texts[-1]


async def test_done_with_nothing_done_fails(connected, model):
    model.set_script(["I created out.txt, and all the checks pass."])
    result = await run_auto(connected, [agent()], checks=MADE)
    assert (result.status, result.verified) == ("failed", False)


async def test_a_later_path_starts_afresh_and_is_told_what_failed(connected, model):
    model.set_script([use("give_up", reason="The moon is too far."), WRITES_IT, "Done."])
    result = await run_auto(connected, [agent()], [agent()], checks=MADE)
    assert result.path_used == "B" and "The moon is too far." in result.attempts[0].error
    assert model.requests[1].turn == 0 and "The moon is too far." in model.requests[1].texts[0]


async def test_bad_and_denied_calls_go_back_to_the_model(connected, model):
    calls = [use("read_file"), use("read_file", path="../x"), use("teleport"), WRITES_IT]
    model.set_script([*calls, "Done."])
    assert (await run_auto(connected, [agent()], checks=MADE)).verified
    missing, denied, unknown = (request.texts[-1] for request in model.requests[1:4])
    assert "path" in missing and "Denied" in denied and "no tool 'teleport'" in unknown


async def test_a_question_inside_a_step_pays_for_no_reply_twice(model, transactional_db):
    model.set_script([use("shell_exec", command="echo hello >> out.txt"), "Done."])
    asking = await run_auto(Engine(sandbox="off"), [agent()], checks=MADE)
    assert asking.waiting_for.tool == "shell_exec"
    result = await Engine().answer(asking, "allow")
    assert files_in(result.workspace) == {"out.txt": b"hello\n"}
    assert result.usage.model_calls == len(model.requests) == 2


async def test_approving_an_agent_step_does_not_approve_its_network_use(connected, model):
    require("bwrap")
    model.set_script(
        [use("shell_exec", command="true"), use("shell_exec", command=":", network=True)]
    )
    asking = await run_auto(connected, [agent()])
    assert asking.waiting_for.params == {"command": ":"}
    model.set_script(["I will do without."])
    await connected.answer(asking, "deny", "work offline")
    assert "work offline" in model.requests[-1].texts[-1]


async def test_registered_tools_are_offered_unless_the_run_names_others(connected, model):
    wanted, other = MockTool("wanted", output="42"), MockTool("other")
    connected.register_tool(wanted)
    connected.register_tool(other)
    model.set_script([use("wanted", size=2), "It is 42."])
    await run_auto(connected, [agent()], tools=["wanted"])
    assert wanted.calls == [{"size": 2}] and "other" not in model.requests[0].tools


async def test_one_budget_covers_all_paths_and_denials_count(connected, model):
    model.set_script(lambda _: use("read_file", path=f"../{len(model.requests)}"))
    result = await run_auto(connected, [agent()], [agent()], [agent()], max_turns=4)
    assert result.status == "failed" and "budget of 4 model turns" in result.error
    assert len(model.requests) == 4


async def test_a_refused_key_pauses_the_run_until_it_is_resumed(connected, model):
    model.set_script([WRITES_IT, Failure(401, "authentication_error")])
    paused = await run_auto(connected, [agent()], [sh("true")], checks=MADE)
    assert (paused.waiting_for.kind, paused.paths_attempted) == ("provider", ["A"])
    assert "ANTHROPIC_API_KEY" in paused.brief.format() and len(model.requests) == 2
    model.set_script(["Done."])
    result = await connected.resume(paused)
    assert result.verified and len(await events_of(connected, result, "call_started")) == 1


async def test_an_empty_account_pauses_the_thinking_too(connected, model):
    model.set_script([Failure(402, "billing_error")])
    paused = await connected.run("Translate the manual into French")
    assert paused.waiting_for.kind == "provider" and len(model.requests) == 1
    model.set_script(lambda _: "Not what was asked for.")
    pending = await connected.resume(paused)
    assert pending.waiting_for.kind == "brief"
    assert all(author.form == "rules" and author.note for author in pending.brief.voices)
