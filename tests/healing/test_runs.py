"""What healing may and may not do in a run."""

import asyncio
import subprocess

import pytest

from tests.healing.helpers import heals_of, pattern, patterns, story
from tests.healing.provoked import context_overflow, get
from tests.model_server import Failure, use
from tests.programs import require
from tests.runs.helpers import (
    XYGLUE,
    brief_file,
    call,
    files_in,
    run_auto,
    sh,
    until_released,
    write,
)
from xyglue import MockTool, ToolResult, tool

SCRIPT = "#!/bin/sh\necho 42 > out.txt\n"
IMPORTS = "python -c 'import tinylib'"


def post(service, **more):
    return call("http_request", params={"url": service.url, "method": "POST"}, **more)


async def test_a_plain_failure_falls_through_at_once(scene):
    model = scene.model([])
    result = await run_auto(scene.engine(), [sh("exit 1")], [sh("true")])
    assert (result.path_used, result.heal_count, model.requests) == ("B", 0, [])


async def test_the_failed_try_is_rolled_back_before_the_retry(scene):
    result = await scene.run(sh("echo a >> log"), sh("echo b >> log; echo c > new/c"))
    assert files_in(result.workspace) == {"log": b"a\nb\n", "new/c": b"c\n"}


async def test_a_new_conversation_starts_from_before_the_step(scene):
    assert set(files_in((await scene.run(context_overflow(scene))).workspace)) == {"out.txt"}


async def test_a_wait_longer_than_the_limit_is_not_cut_short(scene):
    service = scene.service((429, {"Retry-After": 3600}, b""), 200)
    assert (await scene.run(get(service))).status == "failed" and len(service.requests) == 1


@pytest.mark.parametrize("status", [501, 505])
async def test_what_a_server_will_never_serve_is_not_waited_for(scene, status):
    service = scene.service(status, 200)
    result = await scene.run(get(service, fallback={"tool": "list_dir"}))
    assert await story(result) == [("step-fallback", "worked")] and len(service.requests) == 1


@pytest.mark.parametrize(("status", "advice"), [(401, "valid ones"), (402, "Add credit")])
async def test_auth_and_quota_are_never_retried_and_say_what_to_do(scene, status, advice):
    service = scene.service(status, 200)
    result = await scene.run(get(service, fallback={"tool": "list_dir"}))
    assert advice in result.error and len(service.requests) == 1 and not result.heal_count


async def test_a_post_that_timed_out_is_repeated_only_when_a_person_says_so(scene):
    service = scene.service("stall", 200)
    asking = await scene.run(post(service, timeout=1.5), allow=["http_request"])
    assert "may already have happened" in asking.waiting_for.reason and len(service.requests) == 1
    assert (await scene.engine().answer(asking, "allow")).status == "success"
    assert (await pattern("step-timeout")).successes == 1


@pytest.mark.parametrize(("idempotent", "status"), [(None, "failed"), (True, "success")])
async def test_a_tool_that_timed_out_is_repeated_only_if_that_is_safe(scene, idempotent, status):
    calls = []

    @tool(timeout=0.3, idempotent=idempotent)
    async def oven():
        calls.append(1)
        await asyncio.sleep(60 if len(calls) == 1 else 0)

    scene.tools.append(oven)
    assert (await scene.run(call("oven"))).status == status and len(calls) == 1 + bool(idempotent)


async def test_a_refused_repeat_fails_the_path_and_costs_the_pattern_nothing(scene):
    service = scene.service(502, 200)
    result = await scene.engine().answer(await scene.run(post(service)), "deny")
    assert await story(result) == [("server-error", "declined")] and len(service.requests) == 1
    assert (await pattern("server-error")).confidence == 0.8


async def test_a_post_that_was_turned_away_is_repeated_unasked(scene):
    assert (await scene.run(post(scene.service(429, 200)))).status == "success"


async def test_heals_are_bounded_per_step_and_per_run(scene):
    scene.tools.append(oven := MockTool("oven", [ToolResult.fail("Warming up", retryable=True)]))
    scene.settings |= {"max_heals_per_step": 2, "max_heals_per_run": 3}
    result = await run_auto(scene.engine(), *[[call("oven")]] * 3)
    assert (result.heal_count, len(oven.calls)) == (3, 6)


async def test_the_same_fix_is_not_tried_twice_for_one_failure(scene):
    result = await scene.run(sh("sleep 30", timeout=0.05))
    assert await story(result) == [("step-timeout", "failed")]
    assert (await pattern("step-timeout")).confidence == 0.74


async def test_steps_that_ran_together_are_each_healed(scene):
    for name in "ab":
        scene.tools.append(MockTool(name, [ToolResult.fail("Busy now", retryable=True), "ok"]))
    result = await scene.run(call("a", needs=[]), call("b", needs=[]))
    assert (result.status, result.heal_count) == ("success", 2)


async def test_no_fix_touches_a_protected_file(scene):
    scene.file("build.sh", SCRIPT)
    result = await scene.run(sh("./build.sh"), protect=["build.sh"])
    assert (result.status, result.heal_count) == ("failed", 0)


async def test_a_fix_does_not_pass_round_the_policy(scene):
    scene.settings["permissions"] = {"shell_exec": "deny"}
    result = await scene.run(sh("true", fallback={"tool": "list_dir"}))
    assert (result.status, result.heal_count) == ("failed", 0)


async def test_a_guessed_package_is_asked_about_even_if_commands_are_allowed(scene):
    scene.virtualenv()
    asking = await scene.run(sh(IMPORTS), allow=["shell_exec"])
    assert "guessed" in asking.waiting_for.reason
    assert await story(await scene.engine().answer(asking, "deny")) == [
        ("missing-python-package", "declined")
    ]


async def test_a_check_that_imports_unwritten_code_installs_nothing(scene):
    scene.virtualenv()
    result = await scene.run(write("a", "a"), checks=[IMPORTS])
    assert (result.status, result.heal_count) == ("failed", 0)


@pytest.mark.parametrize(("wrote", "verified"), [("unrelated", False), ("made", True)])
async def test_fixing_a_checks_surroundings_earns_no_proof(scene, wrote, verified):
    check = "echo x > logs/check.log" + " && test -f made" * verified
    result = await scene.run(write(wrote, "x"), checks=[check])
    assert await story(result) == [("missing-folder", "worked")]
    assert (result.status, result.verified) == ("success", verified)
    assert result.checks[0].baseline == ("failed" if verified else "passed")


async def test_a_check_is_never_altered(scene):
    result = await scene.run(write("a", "a"), checks=["mkdir ."])
    assert (result.status, result.heal_count) == ("failed", 0)


async def test_a_failed_check_goes_to_the_model_with_its_evidence(scene):
    model = scene.model([use("write_file", path="n", content="2"), "Mended."])
    check = "grep -q 2 n || { echo 'AssertionError: wanted two'; exit 1; }"
    result = await scene.run(write("n", "1"), checks=[check])
    assert result.verified and await story(result) == [("model", "worked")]
    assert "classed as check_failed" in model.requests[0].texts[0]
    assert (await patterns(origin="learned"))[0].project == str(scene.folder)


async def test_repairs_are_bounded(scene):
    scene.model(lambda r: "Done." if r.turn else use("shell_exec", command="echo x >> n"))
    result = await scene.run(write("n", "1"), checks=["grep -q 2 n"])
    assert result.status == "failed" and await story(result) == [("model", "failed")] * 2
    assert not await patterns(origin="learned")


async def test_a_path_that_broke_protect_is_not_repaired(scene):
    scene.file("a.txt", "x")
    model = scene.model([])
    result = await scene.run(write("a.txt", "y"), checks=["false"], protect=["a.txt"])
    assert "protected" in result.error and model.requests == []


async def test_a_repair_is_held_to_the_rules_and_taken_back_if_it_breaks_one(scene):
    scene.file("wanted", "2")
    unsafe = use("shell_exec", command="GIT_SSL_NO_VERIFY=1 touch ran")
    model = scene.model([unsafe, use("shell_exec", command="echo -n 1 > wanted"), "Done."])
    result = await scene.run(write("n", "1"), checks=["cmp n wanted"], protect=["wanted"])
    assert "turns off TLS checks" in model.requests[1].texts[-1]
    assert result.status == "failed" and files_in(result.workspace) == {"n": b"1", "wanted": b"2"}


async def test_a_refused_key_pauses_a_repair_which_then_carries_on(scene):
    repair_calls = use("write_file", path="n", content="2")
    scene.model([Failure(401, "authentication_error"), repair_calls, "Mended."])
    paused = await scene.run(write("n", "1"), checks=["grep -q 2 n"])
    assert paused.waiting_for.kind == "provider"
    assert await story(await scene.engine().resume(paused)) == [("model", "worked")]


async def test_a_command_that_the_model_altered_is_shown_and_not_vouched(scene):
    scene.file("data/a", "42")
    scene.model(["It needs -r.\n```retry\ncp -r data copy\n```"])
    scene.settings |= {"permissions": {}, "sandbox": "off"}
    asking = await scene.run(sh("cp data copy"))
    assert asking.waiting_for.params == {"command": "cp -r data copy"}
    result = await scene.engine().answer(asking, "allow")
    assert result.status == "success"
    assert (await heals_of(result))[0].applied.command == "cp -r data copy"


def needs_stamp(path, number):
    complaint = f"echo 'gateway error: the stamp {path} must hold port {number}'"
    return sh(f"grep -qs {number} {path} || {{ {complaint}; exit 3; }}")


@pytest.mark.parametrize("learning", ["auto", "supervised"])
async def test_a_learned_fix_heals_the_next_such_failure_with_no_model_call(scene, learning):
    stamp = use("shell_exec", command="mkdir -p run && echo 8001 > run/a.stamp")
    model = scene.model([use("shell_exec", command="ls"), stamp, "Done."])
    scene.settings["learning"] = learning
    assert (await scene.run(needs_stamp("run/a.stamp", 8001))).status == "success"
    [learned] = await patterns(origin="learned")
    model.set_script([use("give_up", reason="No idea.")])
    second = await run_auto(scene.engine(), [needs_stamp("var/x/b.stamp", 9002)])
    if learning == "supervised":
        assert learned.status == "pending" and await story(second) == [("model", "failed")]
    else:
        assert await story(second) == [(learned.key, "worked")] and not second.usage.model_calls
        assert files_in(second.workspace) == {"var/x/b.stamp": b"9002\n"}


async def test_what_the_rules_diagnose_is_learned_too(scene):
    scene.file("build.sh", SCRIPT)
    result = await scene.run(sh("python3 -c \"import subprocess as s; s.run('./build.sh')\""))
    assert await story(result) == [("rule", "worked")]
    assert [p.fix for p in await patterns(origin="learned")] == [{"kind": "make_executable"}]


async def test_a_kill_in_the_middle_of_a_heal_resumes_and_counts_once(scene):
    service = scene.service((503, {"Retry-After": 2}, b""), 200)
    engine = scene.engine()
    pending = await engine.run("Go", brief=brief_file(scene.root, [get(service)]))
    with subprocess.Popen([*XYGLUE, "approve", pending.id, "--json"]) as process:
        while not await heals_of(pending):
            await asyncio.sleep(0.02)
        process.kill()
    await until_released()
    result = await engine.resume(pending)
    assert await story(result) == [("server-error", "worked")] and result.heal_count == 1
    assert service.requests[1][1] - service.requests[0][1] >= 2
    assert (await pattern("server-error")).confidence == 0.83


# A command's own loopback is otherwise spared the proxy.
BY_PROXY = "export no_proxy= NO_PROXY=; "


@pytest.mark.parametrize(
    "client",
    ["curl -fsS http", "curl -fs http", "curl -fsS https", "git clone https"],
)
async def test_a_refused_host_is_neither_waited_for_nor_taken_for_bad_credentials(scene, client):
    require("bwrap"), require(client.split()[0])
    host = scene.service(200).url.removeprefix("http://")
    result = await scene.run(sh(f"{BY_PROXY}{client}://{host}/a", network="packages"))
    assert result.error.count(f'add "{host}" to `network`') == 1
    assert "credentials" not in result.error and not result.heal_count


async def test_a_refused_host_leaves_the_fallback_and_hides_no_other_cause(scene):
    require("bwrap"), require("curl")
    fetch = f"{BY_PROXY}curl -fsS {scene.service(200).url}"
    result = await scene.run(sh(fetch, network="packages", fallback={"tool": "list_dir"}))
    assert await story(result) == [("step-fallback", "worked")]
    result = await scene.run(sh(f"{fetch} 2>/dev/null; echo a > new/a", network="packages"))
    assert result.status == "success" and result.heal_count == 1


@pytest.mark.parametrize("network", [False, "packages"])
async def test_a_service_that_the_sandbox_hides_says_how_to_reach_it(scene, network):
    require("bwrap"), require("curl")
    result = await scene.run(sh(f"curl -fsS {scene.service(200).url}", network=network))
    assert "name the `host:port`" in result.error
