"""Memory in whole runs: recall, reflection and templates."""

from pathlib import Path

from runs.actions.housekeeping import delete_run
from tests.learning.helpers import db, goal_for, listing
from tests.memory.helpers import noted, physics, proposals, remember
from tests.model_server import use
from tests.model_thinking import answers
from tests.runs.helpers import agent, brief, sh, write
from xyglue_apps.learning.memory import entries
from xyglue_apps.learning.models import Memory
from xyglue_core.brief.files import dump_brief

API = "Build a REST API for books"
RULE = "We never use an ORM"


async def test_a_rule_in_a_goal_is_proposed_and_counts_once_it_is_accepted(engine):
    await engine.cancel(await engine.run(f"Add a report. {RULE}."))
    (entry,) = await proposals()
    assert (entry.text, entry.scope, entry.added_by) == (f"{RULE}.", "profile", "reflection")
    assert (await engine.run(API)).brief.recalled == []

    await db(entries.accept, entry.pk, by="ada")
    pending = await engine.run(API)
    assert f"{RULE}." in physics(pending.brief)
    assert not any("ORM" in path.label for path in pending.brief.paths)

    waived = await engine.rethink(pending, kinds={f"{RULE}.": "habit"})
    assert "ORM" in waived.brief.path("C").label and waived.brief.recalled == []


async def test_reflection_proposes_what_a_person_settled_and_what_the_checks_showed(quick, project):
    engine = quick(max_heals_per_run=0)
    pending = await engine.run(API, folder=project, mode="semi")
    kinds = {"A web framework": "physics"}
    await engine.cancel(
        await engine.rethink(pending, kinds=kinds, remark="Here we never use Docker")
    )
    given = brief([write("b", "")], [write("a", "")], checks=["ls a"])
    given["paths"][0]["breaks"] = ["Short names"]
    await engine.run("Name it", folder=project, brief=given)
    await engine.run("Name it", folder=project, brief=given)
    assert [(e.text, e.place, e.folder) for e in await proposals()] == [
        ("Here we never use Docker", "profile", str(project)),
        ("Keep to: A web framework", "agent scout", str(project)),
        ("Keep to: Short names", "agent scout", str(project)),
    ]


async def test_models_are_told_only_what_this_run_may_know(model, engine, project, tmp_path):
    await remember("Money is never a float")
    await remember("Prices are in cents", "agent", "scout", project)
    await remember("For another agent", "agent", "assistant")
    await remember("For another folder", "profile", "", tmp_path / "other")
    await remember("For another run", "run", "0" * 32)
    (project / "shop.py").write_text(answers.SHOP)
    model.set_script([answers.survey(), answers.analysis(), answers.design()])
    pending = await engine.run(answers.GOAL, folder=project)
    assert physics(pending.brief)[:2] == ["Prices are in cents", "Money is never a float"]

    await remember("Keep the docstring", "run", pending.id)
    model.set_script([use("give_up", reason="Enough.")])
    await engine.approve(pending, "C")
    told = [request.texts[0] for request in model.requests[:4]]
    assert all("Prices are in cents" in text and "For another" not in text for text in told)
    assert "Keep the docstring" in told[3]

    await db(delete_run, pending.id, by="me", force=True)
    assert not await db(Memory.objects.filter(text="Keep the docstring").exists)


async def test_a_template_serves_only_under_the_memory_that_it_was_proven_with(quick):
    engine = quick()
    await engine.run(goal_for(), brief=listing())
    entry = await remember("Lists of books end with a blank line")
    afresh = await engine.run(goal_for(), mode="semi")
    assert afresh.brief.template is None and noted(afresh.brief, "under other memory")

    for word in ("books", "films"):
        await engine.run(goal_for(word), brief=listing(word))
    served = await engine.run(goal_for("songs"))
    assert (served.verified, served.brief.template.promoted) == (True, True)
    assert physics(served.brief) == [entry.text]

    await db(entries.delete, entry.pk, by="ada")
    as_before = (await engine.run(goal_for(), mode="semi")).brief
    assert (as_before.template.promoted, physics(as_before)) == (False, [])


async def test_a_brief_file_runs_as_written_and_is_told_where_it_breaks_a_memory(quick, tmp_path):
    engine, entry = quick(), await remember("Never use Docker")
    given = brief([sh("echo docker > made")], checks=["ls made"])
    done = await engine.run("Make it", brief=given)
    assert done.verified and noted(done.brief, f"path A seems to break memory {entry.pk}")
    assert (await engine.run("Make it", mode="semi")).brief.template is None

    exported = await engine.run("Make it", brief=brief([agent("Make it.")]), mode="semi")
    assert physics(exported.brief) == [entry.text]
    (tmp_path / "brief.yaml").write_text(dump_brief(exported.brief))
    await db(entries.delete, entry.pk, by="ada")
    again = await engine.run("Make it", brief=tmp_path / "brief.yaml", mode="semi")
    assert (physics(again.brief), again.brief.recalled) == ([], [])


async def test_a_runs_own_entry_stops_its_replay_and_reaches_no_later_run(model, quick):
    engine = quick()

    def writes(request):
        content = "private" if "Sign it" in request.texts[0] else "usual"
        return [use("write_file", path="made", content=content), "Done."][request.turn]

    model.set_script(writes)
    for given in (brief([agent("Make it.")], checks=["ls made"]), None):
        await engine.run("Make it", brief=given)
    pending = await engine.run("Make it", mode="semi")
    await remember("Sign it", "run", pending.id)
    runs = [await engine.approve(pending), await engine.run("Make it")]
    assert [Path(run.workspace, "made").read_text() for run in runs] == ["private", "usual"]
    assert runs[1].usage.model_calls == 0


async def test_reflection_proposes_what_a_person_protected_or_chose_instead(engine, project):
    given = brief([write("a", "")], [write("a", "")], checks=["ls a"])
    given["paths"][0]["breaks"] = ["Short names"]
    pending = await engine.run("Name it", folder=project, brief=given)
    await engine.approve(await engine.edit(pending, protect=["notes.txt"]), "B")
    assert [entry.text for entry in await proposals()] == [
        "Leave notes.txt unchanged",
        "Keep to: Short names",
    ]
