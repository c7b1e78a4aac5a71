"""Credit, resets and replay for runs that a person edited, rethought, compared or followed up."""

from tests.learning.helpers import templates
from tests.model_server import use
from tests.runs.helpers import agent, brief, sh, write

GOAL = "Make the marker"
CHECK = "ls done"
WORK = [use("write_file", path="done", content=""), "Done."]


def works(request):
    """Fails the three agents, so the rules write the Brief, and then does each step."""
    return WORK[request.turn] if "write_file" in request.tools else "No form."


async def streaks():
    return [(template.path, template.streak) for template in await templates()]


async def test_an_edit_earns_the_template_nothing_and_costs_it_nothing(quick):
    engine = quick(max_heals_per_run=0)
    await engine.run(GOAL, brief=brief([sh("touch done")], checks=[CHECK]))
    for command in ("false", "touch done extra"):
        pending = await engine.run(GOAL, mode="semi")
        assert pending.brief.template
        edited = await engine.edit(pending, paths=brief([sh(command)])["paths"])
        assert edited.brief.template is None
        await engine.approve(edited)
    assert await streaks() == [("A", 1), ("A", 1)]


async def test_a_path_that_an_edit_left_alone_still_counts(quick):
    engine = quick()
    await engine.run(GOAL, brief=brief([sh("touch done")], [sh("false")], checks=[CHECK]))
    pending = await engine.run(GOAL, mode="semi")
    edited = await engine.edit(pending, paths=brief([sh("touch done")], [sh("true")])["paths"])
    assert (await engine.approve(edited, "A")).template_status == "promoted"


async def test_without_fall_through_only_the_path_that_ran_is_judged(quick):
    engine = quick(max_heals_per_run=0)
    await engine.run(GOAL, brief=brief([sh("false")], [sh("touch done")], checks=[CHECK]))
    failed = await engine.approve(await engine.run(GOAL, mode="semi"), "A", fall_through=False)
    assert (failed.status, failed.template_status) == ("failed", None)
    assert await streaks() == [("B", 1)]


async def test_a_remark_makes_another_goal_whose_failure_resets_its_own_template(model, quick):
    engine = quick(max_heals_per_run=0, max_repairs=0)

    async def with_remark(script):
        model.set_script(script)
        pending = await engine.run(GOAL, checks=[CHECK], mode="semi")
        assert pending.brief.template is None
        again = await engine.rethink(pending, remark="Leave it empty")
        return pending, await engine.approve(again, "C")

    pending, done = await with_remark(works)
    (template,) = await templates()
    assert template.goal == f"{GOAL}\nLeave it empty"
    assert template.first_calls == done.usage.model_calls - pending.usage.model_calls
    assert (await with_remark(lambda request: "Nothing."))[1].template_status == "reset"


async def test_the_same_steps_under_another_approach_are_another_template(model, quick):
    engine = quick()
    model.set_script(works)
    for summary in ("By hand.", "With a generator."):
        given = brief([agent("Follow the approach.")], checks=[CHECK])
        given["paths"][0]["summary"] = summary
        assert (await engine.run(GOAL, brief=given)).template_status == "validating"
    assert await streaks() == [("A", 1), ("A", 1)]


async def test_a_comparison_credits_each_verified_path_and_offers_the_winner(model, quick):
    engine = quick()
    model.set_script(works)
    given = brief([agent("One way.")], [agent("Another.")], [agent("A third.")], checks=[CHECK])
    compared = await engine.run(GOAL, brief=given, compare=True)
    assert (compared.path_used, compared.usage.model_calls) == ("A", 6)
    assert sorted(await streaks()) == [("A", 1), ("B", 1), ("C", 1)]
    assert engine.stats["ground"]["by_path"] == {path: {"won": 1, "tried": 1} for path in "ABC"}

    second, third = await engine.run(GOAL), await engine.run(GOAL)
    assert (second.path_used, second.saved.model_calls) == ("A", 0)
    assert (third.usage.model_calls, third.saved.model_calls) == (0, 2)


async def test_a_share_of_the_budget_that_runs_out_in_a_comparison_resets_nothing(model, quick):
    model.set_script(works)
    given = brief([agent("One way.")], [agent("Another.")], checks=[CHECK])
    await quick().run(GOAL, brief=given)
    await quick(max_turns=2, max_heals_per_run=0).run(GOAL, brief=given, compare=True)
    assert await streaks() == [("A", 1)]


async def test_a_follow_up_neither_makes_a_template_nor_uses_one(model, quick):
    engine, given = quick(), brief([agent("Mark it.")], checks=[CHECK])
    model.set_script(works)
    earlier = await engine.run("a", brief=brief([write("a", "")]))
    assert (await engine.run(GOAL, brief=given, follows=earlier)).template_status is None
    await engine.run(GOAL, brief=given)
    assert (await engine.run(GOAL, mode="semi")).brief.template
    assert (await engine.run(GOAL, follows=earlier, mode="semi")).brief.template is None
