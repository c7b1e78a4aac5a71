"""From a goal to an applied diff, with everything real but the model."""

from pathlib import Path

import pytest

from tests.model_server import Reply, use
from tests.model_thinking.answers import CHECK_FILE, GOAL, SHOP, analysis, design, survey

FIX = ("edit_file", {"path": "shop.py", "old_text": "sum(", "new_text": "(1 - discount) * sum("})


@pytest.fixture
def shop(project):
    (project / "shop.py").write_text(SHOP)
    return project


def brief(*checks, **more):
    step = {"id": "work", "tool": "agent", "params": {"instruction": "Mend it."}}
    return {"checks": list(checks), "paths": [{"id": "A", "steps": [step]}], **more}


async def test_a_goal_becomes_a_verified_diff_that_is_applied(model, engine, shop):
    model.set_script([use("read_file", path="shop.py"), survey(), analysis(), design()])
    pending = await engine.run(GOAL, folder=shop, allow=["shell_exec"])
    assert pending.status == "pending"
    assert [author.form for author in pending.brief.voices] == ["model"] * 3

    model.set_script(
        [use("give_up", reason="No ledger fits."), Reply(calls=[FIX]), "It applies now."]
    )
    done = await engine.approve(pending, "A")
    assert done.paths_attempted == ["A", "B"]
    assert done.verified_by == ["the discount applies", "any discount applies"]
    assert done.usage.model_calls == len(model.requests) == 7 and done.usage.cost_usd > 0
    (opening,) = model.requests[5].texts
    for told in ("No ledger fits.", "`python3` is", "notes.txt", CHECK_FILE, "AssertionError"):
        assert told in opening
    for found in ("The discount is dropped in shop.py", "never reads discount", SHOP):
        assert found in opening
    assert all("7001" not in str(request.body) for request in model.requests[3:])

    assert (shop / "shop.py").read_text() == SHOP
    await engine.apply(done)
    assert (shop / "shop.py").read_text() == SHOP.replace("sum(", "(1 - discount) * sum(")


async def test_a_model_can_try_checks_that_it_cannot_reach_and_they_leave_nothing(
    model, engine, shop
):
    hidden = {
        "name": "discount",
        "run": 'touch litter; PYTHONPATH=. python3 "$XYGLUE_CHECKS/d.py"',
        "files": {"d.py": CHECK_FILE},
    }
    online = {"name": "online", "run": "true", "network": True}
    model.set_script([use("run_checks"), Reply(calls=[FIX, ("run_checks", {})]), "Done."])
    done = await engine.run(GOAL, folder=shop, brief=brief(hidden, online), mode="auto")
    before, after = (request.texts[-1] for request in model.requests[1:])
    assert "discount: failed" in before and "AssertionError" in before
    assert "discount: passed" in after and "online: not run" in after
    assert done.verified and not Path(done.workspace, "litter").exists()


async def test_a_trial_that_passed_proves_nothing_about_later_work(model, engine, shop):
    check = {"name": "mended", "run": "grep -q '1 - discount' shop.py"}
    spoil = ("write_file", {"path": "shop.py", "content": SHOP})
    model.set_script([Reply(calls=[FIX, ("run_checks", {}), spoil]), "Done."])
    done = await engine.run(GOAL, folder=shop, brief=brief(check), mode="auto")
    assert "mended: passed" in model.requests[1].texts[-1] and done.status == "failed"


@pytest.mark.parametrize(
    "breach",
    [
        use("edit_file", path="notes.txt", old_text="two", new_text="2"),
        use("shell_exec", command="echo four >> notes.txt; exit 1"),
    ],
)
async def test_a_model_is_warned_of_a_protected_file_in_time_to_put_it_back(
    model, engine, shop, breach
):
    back = ("write_file", {"path": "notes.txt", "content": (shop / "notes.txt").read_text()})
    model.set_script([breach, Reply(calls=[back, FIX]), "Done."])
    plan = brief(protect=["notes.txt"])
    done = await engine.run(GOAL, folder=shop, brief=plan, mode="auto", allow=["shell_exec"])
    warned, cleared = (request.texts[-1] for request in model.requests[1:])
    assert "protected file notes.txt" in warned and "Warning" not in cleared
    assert done.status == "success" and "run_checks" not in model.requests[0].tools
