"""An installed agent does an `agent` step."""

import asyncio
import json
import signal
import subprocess

import pytest

from tests.acp.fake import runs, says, writes
from tests.model_server import use
from tests.runs.helpers import (
    XYGLUE,
    agent,
    brief,
    brief_file,
    events_of,
    eventually,
    files_in,
    is_running,
    run_auto,
    sh,
    until_output,
    until_released,
)
from xyglue import Engine, MockTool

MADE = ["grep -q hello out.txt"]
DOES_IT = [writes("hello\n"), says("Wrote the greeting.")]
NO_HEALS = {"max_repairs": 0, "max_heals_per_run": 0}


async def test_its_work_is_verified_and_becomes_the_runs_events(fake, project):
    (project / "AGENTS.md").write_text("Greet in lower case.")
    plan = ["plan", {"Look": "completed", "Greet": "in_progress"}]
    fake.set_script([says("Looking."), runs("cat notes.txt"), plan, *DOES_IT, ["cost", 0.25]])
    engine = Engine()
    result = await run_auto(engine, [agent("Greet.")], checks=MADE, folder=project)
    assert (result.verified, result.output) == (True, "Wrote the greeting.")
    assert (result.usage.model_calls, result.usage.cost_usd) == (3, 0.25)
    assert "Greet in lower case." in fake.prompts[0] and MADE[0] in fake.prompts[0]
    assert fake.logged("answer") == ["allow_once"] * 2
    started = await events_of(engine, result, "call_started")
    assert [(call.tool, call.params, call.by) for call in started] == [
        ("shell_exec", {"command": "cat notes.txt"}, fake.spec),
        ("edit_file", {"path": "out.txt"}, fake.spec),
    ]
    read, wrote = await events_of(engine, result, "call_finished")
    assert "three" in read.output and "+hello" in wrote.output
    [planned] = await events_of(engine, result, "plan_updated")
    assert planned.entries[1] == {"text": "Greet", "status": "in_progress"}
    assert not (project / "out.txt").exists()


async def test_its_word_proves_nothing_and_the_next_path_is_told(fake):
    fake.set_script([says("I created out.txt, and all is well.")], DOES_IT)
    result = await run_auto(Engine(**NO_HEALS), [agent()], [agent()], checks=MADE)
    assert [attempt.status for attempt in result.attempts] == ["failed", "success"]
    assert "What failed on earlier plans" in fake.prompts[1]
    assert fake.sessions[0] != fake.sessions[1]


@pytest.mark.parametrize("running_cost", [0.75, 0.25])
async def test_a_repair_goes_on_in_the_same_conversation(fake, running_cost):
    first = [writes("goodbye\n"), says("Done."), ["cost", 0.5]]
    fake.set_script(first, [*DOES_IT, ["cost", running_cost]])
    engine = Engine()
    result = await run_auto(engine, [agent()], checks=MADE)
    assert (result.verified, result.heal_count, result.usage.cost_usd) == (True, 1, 0.75)
    assert fake.sessions[0] == fake.sessions[1]
    assert "The user's goal" not in fake.prompts[1] and MADE[0] in fake.prompts[1]
    assert "replayed history" not in str(await events_of(engine, result))


async def test_an_agent_that_cannot_load_a_session_is_told_everything_again(fake):
    fake.set_script([says("Done.")], [["quietly", "echo hello > out.txt"]], loads=False)
    assert (await run_auto(Engine(), [agent()], checks=MADE)).verified
    assert fake.sessions[0] != fake.sessions[1] and "The user's goal" in fake.prompts[1]


async def test_a_repair_is_held_to_healings_rules(fake):
    fake.set_script([runs("sudo true"), *DOES_IT])
    result = await run_auto(Engine(), [sh("cat out.txt; grep hello out.txt")], checks=MADE)
    assert result.verified and fake.logged("answer") == ["reject_once", "allow_once"]


async def test_a_cost_that_is_not_reported_is_unknown_and_turns_bind_it(fake):
    fake.set_script([runs("true")] * 20)
    result = await run_auto(Engine(max_turns=3, budget=0.01), [agent()], checks=MADE)
    assert "budget of 3 model turns is spent" in result.error
    assert (result.usage.model_calls, result.usage.cost_usd) == (3, None)
    assert len(fake.logged("ran")) == 3 and fake.logged("cancelled")


async def test_a_cost_past_the_budget_stops_it(fake):
    fake.set_script(
        [runs("true"), ["cost", 0.4], runs("true"), ["cost", 1.5], runs("true"), *DOES_IT]
    )
    result = await run_auto(Engine(budget=1), [agent()], checks=MADE)
    assert "budget of $1 is spent" in result.error and result.usage.cost_usd == 1.5
    assert len(fake.logged("ran")) == 2


async def test_the_policy_answers_its_requests_and_it_is_told_why(fake):
    fake.set_script([writes("x", "../outside"), writes("x", ".env"), runs("touch ran")], DOES_IT)
    engine = Engine(permissions={"shell_exec": "deny"})
    result = await run_auto(engine, [agent()], checks=[])
    assert fake.logged("answer") == [*["reject_once"] * 3, "allow_once"]
    assert fake.prompts[1].startswith("Denied: Your configuration denies shell_exec.")
    assert files_in(result.workspace) == {"out.txt": b"hello\n"}
    errors = [call.error for call in await events_of(engine, result, "call_finished")]
    assert "outside the working copy" in errors[0] and "secret file" in errors[1]


async def test_a_request_of_no_known_kind_counts_as_a_command(fake):
    fake.set_script([["ask", {"title": "Deploy it"}], says("No.")])
    await run_auto(Engine(permissions={"shell_exec": "deny"}), [agent()])
    assert fake.logged("answer") == ["reject_once"]


async def test_a_question_holds_no_process_and_one_answer_covers_one_call(fake):
    greet = runs("echo hello >> out.txt")
    fake.set_script([writes("kept", "first"), greet], [greet, greet], [says("Done.")])
    engine = Engine(permissions={"shell_exec": "ask"})
    asking = await run_auto(engine, [agent()])
    assert asking.waiting_for.params == {"command": "echo hello >> out.txt"}
    await eventually(lambda: not is_running(str(fake.folder)), seconds=5)
    again = await engine.answer(asking, "allow")
    assert again.waiting_for.id != asking.waiting_for.id
    result = await engine.answer(again, "deny", "Once is enough.")
    assert files_in(result.workspace) == {"first": b"kept", "out.txt": b"hello\n"}
    assert len(set(fake.sessions)) == 1
    assert "Make it again" in fake.prompts[1] and "Once is enough." in fake.prompts[2]


async def test_it_is_served_the_checks_and_the_users_own_tools(fake):
    moves = [["list_tools"], ["tool", "run_checks", {}], writes("hello\n")]
    fake.set_script([*moves, ["tool", "run_checks", {}], ["tool", "weather", {}], says("Done.")])
    engine = Engine()
    engine.register_tool(MockTool("weather", output="Sunny"))
    assert (await run_auto(engine, [agent()], checks=MADE)).verified
    assert {"run_checks", "give_up", "weather", "shell_exec"} < {*fake.logged("tools")[0]}
    before, after, weather = fake.logged("tool")
    assert "broken" in before.lower() and "verified" in after.lower() and weather == "Sunny"


async def test_a_served_command_that_needs_the_network_is_asked_about(fake):
    install = ["tool", "shell_exec", {"command": "echo hello > out.txt", "network": "packages"}]
    fake.set_script([install], [install, says("Done.")])
    engine = Engine()
    asking = await run_auto(engine, [agent()], checks=MADE)
    assert "network for packages" in asking.waiting_for.reason
    assert (await engine.answer(asking, "allow")).verified


@pytest.mark.parametrize(
    ("move", "said"),
    [
        (["tool", "give_up", {"reason": "The moon is too far."}], "gave up: The moon is too far."),
        (["stop", "refusal"], "refused the work"),
        (["die", "Segmentation fault"], "exited with 3. It said: Segmentation fault"),
        (["quietly", "yes Loading"], "wrote text that is not the Agent Client Protocol"),
        (["quietly", "head -c 40000000 /dev/zero"], "wrote a line of over 32 MB"),
        (["hang"], "said nothing for 3 s"),
        (["stop", "bored"], "gave an answer that the protocol does not allow"),
        (["fail", -32603, "Out of cheese"], "failed: Out of cheese"),
    ],
)
async def test_an_agent_that_fails_leaves_no_process_and_the_next_path_runs(fake, move, said):
    fake.set_script([["quietly", "setsid sleep 7621 >/dev/null 2>&1 &"], move])
    paths = [agent()], [sh("echo hello > out.txt")]
    result = await run_auto(Engine(step_timeout=3), *paths, checks=MADE)
    assert result.path_used == "B" and said in result.attempts[0].error
    await eventually(lambda: not is_running("sleep 7621") and not is_running(str(fake.folder)))


async def test_one_that_dies_as_it_starts_says_why(fake):
    fake.set_script(initialize=[["die", "Needs Node 22"]])
    assert "Needs Node 22" in (await run_auto(Engine(), [agent()])).error


async def test_a_banner_and_an_unknown_update_are_passed_over(fake):
    fake.set_script(
        [["update", "horoscope"], *DOES_IT], initialize=[["quietly", "echo Hi; echo 4"]]
    )
    assert (await run_auto(Engine(), [agent()], checks=MADE)).verified


async def test_a_steps_timeout_stops_it(fake):
    fake.set_script([says("begun"), ["hang"]])
    result = await run_auto(Engine(**NO_HEALS), [agent(timeout=4)])
    assert "Timed out after 4 s" in result.error
    await eventually(lambda: not is_running(str(fake.folder)))


async def test_its_words_are_live_and_cancelling_stops_it(fake):
    fake.set_script([says("It has begun. " * 9), ["cost", 0.5], ["wait"]])
    engine = Engine()
    run = await engine.start("Go", brief=brief([agent()]), mode="auto")
    await until_output(engine, run, "begun")
    result = await engine.cancel(run)
    assert (result.status, result.usage.cost_usd) == ("cancelled", 0.5)
    assert fake.logged("cancelled")
    await eventually(lambda: not is_running(str(fake.folder)), seconds=5)


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        ([-32000, "Authentication required"], "is not signed in"),
        ([-32603, "Your access token has expired"], "is not signed in"),
        ([-32003, "No more today"], "has used up its quota"),
        ([-32603, "You've hit your usage limit."], "has used up its quota"),
    ],
)
async def test_a_refused_sign_in_or_a_spent_quota_pauses_the_run(fake, error, remedy):
    fake.set_script([writes("kept", "first"), ["fail", *error]], DOES_IT)
    engine = Engine()
    paused = await run_auto(engine, [agent()], checks=MADE)
    assert paused.waiting_for.kind == "provider" and remedy in paused.waiting_for.reason
    result = await engine.resume(paused)
    assert result.verified and "first" in files_in(result.workspace)
    assert fake.sessions[0] == fake.sessions[1]


async def test_a_missing_program_pauses_the_run_until_it_is_installed(fake, installed):
    fake.set_script(DOES_IT)
    installed.set("fake", command=["no-such-agent"])
    engine = Engine()
    paused = await run_auto(engine, [agent()], checks=MADE)
    assert "there is no program 'no-such-agent'" in paused.waiting_for.reason
    installed.set("fake", **fake.table)
    assert (await engine.resume(paused)).verified


async def test_an_overloaded_provider_is_healed_by_waiting(fake):
    fake.set_script([["fail", -32004, "Overloaded"]], DOES_IT)
    result = await run_auto(Engine(first_heal_wait=0.01), [agent()], checks=MADE)
    assert (result.verified, result.heal_count) == (True, 1)


async def test_a_model_stands_in_for_an_agent_that_cannot_work(fake, model):
    fake.set_script([["fail", -32003, "No more today"]])
    model.set_script([use("write_file", path="out.txt", content="hello\n"), "Done."])
    engine = Engine(model=[fake.spec, "anthropic:claude-opus-5-6"])
    assert (await run_auto(engine, [agent()], checks=MADE)).verified


async def test_after_a_crash_it_carries_on_in_its_conversation(fake, tmp_path):
    half = [["quietly", "echo half > unreported"], says("It has begun. " * 9), ["hang"]]
    fake.set_script([writes("kept", "first"), runs("true"), runs("true"), *half], DOES_IT)
    engine = Engine()
    pending = await engine.run("Go", brief=brief_file(tmp_path, [agent()], checks=MADE))
    with subprocess.Popen([*XYGLUE, "approve", pending.id, "--json"]) as process:
        while (await engine.result(pending)).status == "pending":
            await asyncio.sleep(0.02)
        await until_output(engine, pending, "begun")
        process.send_signal(signal.SIGKILL)
    await until_released()
    await eventually(lambda: not is_running(str(fake.folder)))
    result = await engine.resume(pending)
    assert result.verified and files_in(result.workspace)["first"] == b"kept"
    assert fake.sessions[0] == fake.sessions[1] and "interrupted" in fake.prompts[1]
    assert result.usage.cost_usd is None


async def test_secrets_are_redacted_from_all_that_it_says_and_is_told(fake, installed, monkeypatch):
    monkeypatch.setenv("FAKE_API_KEY", secret := "made-up-9f3K2m8Q7x1Z")
    installed.set("fake", env=["FAKE_API_KEY"])
    plan = ["plan", {f"Use {secret}": "pending"}]
    moves = [says(secret[:9]), says(secret[9:]), runs("echo $FAKE_API_KEY"), plan]
    fake.set_script([*moves, ["die", secret]])
    engine = Engine()
    result = await run_auto(engine, [agent()], goal=f"Try {secret}")
    assert fake.logged("ran") == [f"{secret}\n"] and secret not in fake.prompts[0]
    stored = json.dumps([event.to_dict() for event in await events_of(engine, result)])
    assert "[xyglue:redacted]" in stored and secret not in stored + result.error


async def test_its_calls_are_never_replayed_from_a_template(fake, project):
    fake.set_script(*[DOES_IT] * 4)
    engine = Engine(learning="auto", promote_after=2)
    for _ in range(3):
        result = await run_auto(engine, [agent()], checks=MADE, folder=project, goal="Greet them")
    assert result.template_status == "promoted"
    assert (await engine.run("Greet them", folder=project, mode="auto")).verified
    assert len(fake.prompts) == 4 and "How this step was done" not in fake.prompts[3]
