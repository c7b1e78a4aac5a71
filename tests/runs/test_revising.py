import pytest

from runs.actions.revising import choose_model
from runs.journal.thread import in_database
from tests.runs.helpers import agent, brief, call, files_in, sh, write
from thinking.language.technologies import demands_in
from thinking.language.words import words_of
from xyglue import Engine, InputError, MockTool, StateError

BOOKS = "a REST API for books"


async def test_an_edit_is_what_runs_and_a_stale_result_cannot_approve_it(engine):
    first = await engine.run("Go", brief=brief([write("a", "old")], source="model"))
    changed = brief([write("a", "new")], source="model", checks=["grep -q new a"])
    second = await engine.edit(first, paths=changed["paths"], checks=changed["checks"])
    assert (second.brief.revision, second.brief.paths[0].source) == (2, "user")
    assert second.waiting_for.id != first.waiting_for.id
    for stale in (engine.approve, engine.reject, engine.edit):
        with pytest.raises(StateError, match="you saw revision 1, and it is now at 2"):
            await stale(first)
    result = await engine.approve(second)
    assert result.verified and files_in(result.workspace) == {"a": b"new"}


async def test_a_bad_edit_or_one_that_changes_nothing_makes_no_revision(engine):
    given = brief([sh("true")])
    pending = await engine.run("Go", brief=given)
    for paths, message in [(brief([call("nope")])["paths"], "no tool"), ([], "no paths")]:
        with pytest.raises(InputError, match=message):
            await engine.edit(pending, paths=paths)
    assert await engine.edit(pending, paths=given["paths"]) == pending


async def test_a_brief_with_a_scripts_tool_can_be_edited_from_elsewhere(engine):
    engine.register_tool(MockTool("mine"))
    pending = await engine.run("Go", brief=brief([call("mine")]))
    edited = await Engine().edit(pending, paths=brief([call("mine"), sh("echo more")])["paths"])
    assert (await engine.approve(edited)).output == "more"


async def test_fall_through_can_be_turned_off(engine):
    pending = await engine.run("Go", brief=brief([sh("false")], [sh("true")]))
    result = await engine.approve(pending, "A", fall_through=False)
    assert (result.status, result.paths_attempted) == ("failed", ["A"])


async def test_a_rejected_brief_ends_the_run_with_the_reason(engine):
    result = await engine.reject(await engine.run(BOOKS), "too grand")
    assert result.status == "cancelled" and result.error.endswith(": too grand")


async def test_no_path_breaks_a_habit_that_was_made_physics(engine):
    first = await engine.run(BOOKS)
    habit = next(h for h in first.brief.path("A").breaks if h not in first.brief.path("B").breaks)
    second = await engine.rethink(first, kinds={habit.upper(): "Physics"})
    third = await engine.rethink(second)
    for later in (second.brief, third.brief):
        assert {c.name: c.kind for c in later.constraints}[habit] == "physics"
        assert all(habit not in path.breaks for path in later.paths)
        assert later.recommended_path == "B" and "Path A is left out" in " ".join(later.notes)
    with pytest.raises(InputError, match="no physics or habit named 'gravity'"):
        await engine.rethink(third, kinds={"gravity": "habit"})


async def test_rule_made_paths_break_physics_that_was_made_a_habit(engine):
    first = await engine.run("Back up the photos every night", divergence="high")
    physics = [c.name for c in first.brief.constraints if c.kind == "physics"][-1]
    second = await engine.rethink(first, kinds={physics: "habit"})
    assert physics in second.brief.path("A").breaks


async def test_a_remark_is_respected_like_the_goal_itself(engine):
    second = await engine.rethink(await engine.run(BOOKS), "use FastAPI")
    assert all("FastAPI" in path.label for path in second.brief.paths)
    third = await engine.rethink(second, "with OAuth login")
    assert third.brief.playbook is None and "use FastAPI" in third.brief.goal


async def test_the_chosen_model_is_the_one_that_runs(model, transactional_db):
    engine = Engine()
    pending = await engine.run("Go", brief=brief([agent()]))
    with pytest.raises(InputError, match="provider:model"):
        await in_database(choose_model, pending.id, "haiku", by="owner")
    await in_database(choose_model, pending.id, "anthropic:claude-haiku-5-5", by="owner")
    model.set_script(["Done."])
    await engine.approve(pending)
    assert model.requests[0].body["model"] == "claude-haiku-5-5"


@pytest.mark.long
async def test_thinking_again_keeps_to_what_was_put_in_and_taken_out(engine):
    first = await engine.run(BOOKS, checks=["ls gone", "ls kept"], protect=["gone", "kept"])
    kept, theirs, *others = (check.model_dump() for check in first.brief.checks[1:])
    hidden = {"name": "hidden", "run": "ls wombat", "held_out": True}
    paths = brief([sh("true")])["paths"]
    checks = [kept, hidden, *others]
    edited = await engine.edit(first, checks=checks, protect=["kept", "new"], paths=paths)
    second = await engine.rethink(edited)
    third = await engine.rethink(second)
    for later in (second.brief, third.brief):
        assert [check.name for check in later.checks] == [check["name"] for check in checks]
        assert later.checks[1].held_out and later.protect == ["kept", "new"]
    assert theirs["source"] == "playbook"
    assert "only in revision 2" in " ".join(second.brief.notes)
    assert "only in revision" not in " ".join(third.brief.notes)

    back = await engine.rethink(await engine.restore(third, 1))
    assert (back.brief.checks, back.brief.protect) == (first.brief.checks, first.brief.protect)
    with pytest.raises(StateError, match="no revision 9"):
        await engine.restore(back, 9)
    with pytest.raises(InputError, match="no remark 'use Go' to take back"):
        await engine.rethink(back, take_back="use Go")


async def test_a_check_keeps_its_secret_through_thinking_again(engine, monkeypatch):
    secret = "sk-ant-api03-" + "q7Zx" * 12
    monkeypatch.setenv("SHOP_API_KEY", secret)
    run = f"test $(printf %s {secret} | wc -c) = {len(secret)}"
    first = await engine.run("Back up the photos")
    second = await engine.rethink(await engine.edit(first, checks=[{"name": "key", "run": run}]))
    assert secret not in second.brief.checks[0].run
    assert engine._runtime.unredacted[first.id].brief.checks[0].run == run


@pytest.mark.parametrize(
    ("goal", "demands"),
    [
        ("use PostgreSQL\nforget PostgreSQL, use SQLite", ["Use SQLite"]),
        ("use PostgreSQL and Flask\nuse SQLite instead", ["Use Flask", "Use SQLite"]),
        (
            "use PostgreSQL\nuse SQLite instead of PostgreSQL",
            ["Use SQLite", "Do without PostgreSQL"],
        ),
        ("no Docker\nuse Docker", ["Use Docker"]),
        ("never mind Docker\nuse Docker", ["Use Docker"]),
        ("use Flask, and don't forget Docker", ["Use Flask", "Use Docker"]),
        ("use Redis for jobs\ndon't use Redis for logins", ["Use Redis", "Do without Redis"]),
        (
            "migrate from Flask to FastAPI\nit is in Flask",
            ["Do without Flask", "Use FastAPI", "Use Flask"],
        ),
    ],
)
def test_later_words_take_a_demand_back_only_where_they_say_so(goal, demands):
    assert [demand.sentence for demand in demands_in(words_of(goal))] == demands
