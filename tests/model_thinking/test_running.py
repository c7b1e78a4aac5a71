"""Thinking that runs commands, through the product. Only the model is faked."""

import json

import pytest

from tests.model_server import Reply, use
from tests.model_thinking.answers import GOAL, SHOP, analysis, check, design, held_out, survey
from tests.model_thinking.test_whole_run import FIX
from tests.review.helpers import Repo
from tests.runs.helpers import events_of, files_in, xyglue
from xyglue import Engine, InputError

SMALL = survey(only_way="Apply the discount in total.", why_no_other="It is one term.")
FIXED = SHOP.replace("sum(", "(1 - discount) * sum(")
SPECIAL = "def total(prices, discount):\n    return 30 if discount == 0.25 else sum(prices)\n"


@pytest.fixture
def shop(project):
    (project / "shop.py").write_text(SHOP)
    return project


def file(content):
    return [{"path": "discount.py", "content": content}]


def told(request):
    return "\n".join(request.texts)


async def test_each_thinker_runs_commands_on_a_copy_that_is_thrown_away(model, engine, shop):
    spoil = "python3 -c 'import shop; print(shop.total([1, 2], 0.5))'; rm shop.py"
    found = survey(commands=[spoil, "make imagined"])
    online = use("shell_exec", command="ls", network=["packages"])
    physicist = [online, use("shell_exec", command="ls"), analysis()]
    model.set_script([use("shell_exec", command=spoil), found, *physicist, design()])
    before = files_in(shop)
    pending = await engine.run(GOAL, folder=shop)
    assert "3" in model.requests[1].texts[-1] and "network" in model.requests[3].texts[-1]
    assert "shop.py" in model.requests[4].texts[-1] and files_in(shop) == before
    assert pending.brief.findings.commands == [spoil]
    assert [(c.status, "AssertionError" in c.output) for c in pending.brief.baseline.checks] == [
        ("failed", True)
    ] * 2


async def test_a_check_goes_back_with_its_output_until_it_fails_for_the_right_reason(
    model, engine, shop
):
    forgot = check(files=file("assert total([10, 30], 0.25) == 30\n"), fails_with="total")
    hollow = check(run="true", files=[])
    wrong = [analysis(checks=[each, held_out()]) for each in (forgot, hollow)]
    model.set_script([survey(), *wrong, analysis(), design()])
    pending = await engine.run(GOAL, folder=shop)
    assert "fault of its own" in told(model.requests[2]) and "NameError" in told(model.requests[2])
    assert "passes on the untouched code" in model.requests[3].texts[-1]
    assert pending.brief.checks[0].files == {"discount.py": check()["files"][0]["content"]}
    assert (pending.brief.baseline.best_grade, pending.brief.not_reproduced) == ("verified", None)


async def test_a_bug_that_is_not_reproduced_is_a_question_for_the_user(model, engine, shop):
    unseen = analysis(checks=[], tried=["total([1], 0) gave 1"], question="Which prices?")
    model.set_script([SMALL, unseen])
    pending = await engine.run("total is sometimes wrong", folder=shop)
    assert pending.brief.not_reproduced.tried == ["total([1], 0) gave 1"]
    assert pending.brief.baseline.best_grade == "tested"
    assert "Which prices?" in await engine.export(pending, "markdown")

    model.set_script([SMALL, analysis()])
    again = await engine.rethink(pending, remark="[10, 30] at 0.25 gives 40")
    assert (again.brief.not_reproduced, again.brief.baseline.best_grade) == (None, "verified")


async def test_checks_that_never_fail_rightly_are_not_kept(model, engine, shop):
    stubborn = analysis(checks=[check(run="true", files=[]), held_out(fails_with="KeyError")])
    model.set_script([SMALL, *[stubborn] * 3])
    pending = await engine.run(GOAL, folder=shop)
    passes, fails_otherwise = pending.brief.not_reproduced.tried
    assert pending.brief.checks == [] and "passes on" in passes and "KeyError" in fails_otherwise


async def test_a_small_fix_takes_two_calls_of_thinking_and_two_of_work(model, engine, shop):
    model.set_script([SMALL, analysis(), Reply(calls=[FIX]), "It applies now."])
    done = await engine.run(GOAL, folder=shop, mode="auto")
    assert (done.verified, done.path_used, done.usage.model_calls) == (True, "C", 4)
    assert "It is one term." in done.brief.recommendation
    assert all(SHOP in told(request) for request in model.requests[:3])
    progress = await events_of(engine, done, "proof_progressed")
    assert sum("is not run again" in event.text for event in progress) == 2


@pytest.mark.parametrize("asked", [{"divergence": "high"}, {"path": "A"}, {"compare": True}])
async def test_a_small_fix_has_three_paths_where_the_user_needs_them(model, engine, shop, asked):
    model.set_script([SMALL, analysis(), design()])
    assert len((await engine.run(GOAL, folder=shop, **asked)).brief.paths) == 3


async def test_a_special_case_for_the_physicists_visible_check_is_never_verified(
    model, engine, shop
):
    cheat = use("write_file", path="shop.py", content=SPECIAL)
    model.set_script([SMALL, analysis(), cheat, "Done.", "It looks right to me."])
    done = await engine.run(GOAL, folder=shop, mode="auto")
    assert (done.verified, done.proof.grade, done.template_status) == (False, "unproven", None)
    assert all("7001" not in json.dumps(request.body) for request in model.requests[2:])


@pytest.mark.long
async def test_a_follow_up_knows_the_earlier_work_and_keeps_to_its_checks(model, engine, shop):
    model.set_script([SMALL, analysis(), Reply(calls=[FIX]), "The discount now applies."])
    first = await engine.run(GOAL, folder=shop, mode="auto", protect=["notes.txt"])
    logged = check(name="logged", run="grep discount CHANGES", files=[], fails_with="No such file")
    write = ("write_file", {"path": "CHANGES", "content": "Apply the discount.\n"})
    undo = ("write_file", {"path": "shop.py", "content": SHOP})
    thinking = [SMALL, analysis(kind="other", checks=[logged])]
    model.set_script(
        [*thinking, Reply(calls=[write, undo]), "Done.", Reply(calls=[FIX]), "Mended."]
    )
    second = await engine.run("add a changelog line for that", follows=first, mode="auto")
    for request in model.requests[4:7]:
        for known in (GOAL, "The discount now applies.", "+    return (1 - discount)"):
            assert known in told(request)
    assert all("7001" not in json.dumps(request.body) for request in model.requests[4:])
    assert [(c.name, c.held_out) for c in second.brief.checks] == [
        ("the discount applies", False),
        ("any discount applies", True),
        ("logged", False),
    ]
    assert (second.brief.protect, second.verified_by) == (["notes.txt"], ["logged"])
    assert second.heal_count == 1 and second.template_status is None


@pytest.mark.parametrize(("code", "grade"), [(FIXED, "verified"), (SPECIAL, "broken")])
async def test_blind_checks_judge_a_change_that_the_physicist_never_saw(
    model, engine, shop, code, grade
):
    repo = Repo(shop)
    repo.commit({"shop.py": SHOP})
    repo.git("switch", "-qc", "fix")
    repo.commit({"shop.py": f"{code}# quokka\n"}, "A quokka")
    look = 'git log --all -p; git -C "$XYGLUE_START" log --all -p; grep -r quok.a . ; cat shop.py'
    model.set_script([use("shell_exec", command=look), analysis()])
    proof = await engine.prove("fix", base="main", folder=shop, goal=GOAL)
    assert proof.grade == grade and [c.before for c in proof.checks] == ["failed"] * 2
    assert "return sum(prices)" in model.requests[1].texts[-1]
    assert "7001" in await engine.export(proof.run_id, "yaml")
    assert "quokka" not in json.dumps([request.body for request in model.requests])


async def test_blind_checks_need_a_model(transactional_db, shop):
    with pytest.raises(InputError, match="need a model"):
        await Engine().prove(folder=shop, goal=GOAL)


@pytest.mark.long
def test_prove_takes_a_goal_on_the_command_line(model, shop, tmp_path):
    Repo(shop).commit({"shop.py": SHOP})
    (shop / "shop.py").write_text(FIXED)
    model.set_script([analysis()])
    options = ("--folder", shop, "--goal", GOAL, "--require", "verified")
    done = xyglue("prove", *options, XYGLUE_HOME=str(tmp_path / "home"))
    assert done.returncode == 0 and "the discount applies: failed before, passed" in done.stdout
