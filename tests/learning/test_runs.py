"""What whole runs leave behind, and what a returning goal is given."""

import asyncio
import json
from pathlib import Path

import pytest

from runs.models import Run
from tests.learning.helpers import db, goal_for, listing, templates
from tests.model_server import Failure, use
from tests.model_thinking import answers
from tests.runs.helpers import agent, brief, sh, write
from xyglue_apps.learning.library import curation
from xyglue_apps.learning.models import GroundRecord, Validation
from xyglue_core.brief.files import dump_brief, parse_brief
from xyglue_core.errors import StateError

GOAL = goal_for()


async def test_three_playbook_runs_promote_and_the_template_serves_another_noun(quick):
    engine = quick(promote_after=3)
    runs = [await engine.run("Build a REST API for books") for _ in range(3)]
    assert [run.template_status for run in runs] == ["validating", "validating", "promoted"]

    other = await engine.run("please create a REST API for invoices")
    assert (other.verified, other.brief.template.filled) == (True, {"books": "invoices"})
    written = json.dumps([step.params for step in other.brief.path("A").steps]).lower()
    assert "invoices" in written
    assert "isbn" not in written
    assert "A won 3 of 3" in other.brief.path("A").past.describe("A")
    assert parse_brief(dump_brief(other.brief).encode(), "b.yaml").template == other.brief.template
    assert (await engine.run("Remove the REST API for books", mode="semi")).brief.template is None


async def test_failures_and_cancellations_are_recorded_and_outlive_their_runs(quick):
    engine = quick()
    won = await engine.run(GOAL, brief=brief([sh("exit 3")], [write("a", "")], checks=["ls a"]))
    cancelled = await engine.cancel(await engine.run(GOAL, mode="semi"))
    for run in (won, cancelled):
        await engine.delete(run, force=True)

    record = await db(GroundRecord.objects.get, pk=won.id)
    assert [path["outcome"] for path in record.paths] == ["failed", "proven"]
    assert "code 3" in record.paths[0]["error"]
    assert (await db(GroundRecord.objects.get, pk=cancelled.id)).status == "cancelled"
    assert await db(lambda: [*Validation.objects.values_list("run_id", "run_deleted")]) == [
        (won.id, True)
    ]
    stats = engine.stats
    assert (stats["ground"]["runs"], stats["templates"]["candidate"]) == (2, 1)
    assert stats["ground"]["by_path"] == {"A": {"won": 0, "tried": 1}, "B": {"won": 1, "tried": 1}}
    assert stats["patterns"]["total"] > 0


async def test_runs_that_end_together_each_count_once_for_one_template(quick):
    engine = quick(learning="supervised")
    runs = await asyncio.gather(*(engine.run(GOAL, brief=listing()) for _ in range(4)))
    assert sorted(run.template_status for run in runs) == ["needs_review"] * 3 + ["validating"]
    assert [(t.status, t.streak) for t in await templates()] == [("needs_review", 4)]


async def test_a_template_runs_first_and_its_failure_demotes_it_and_falls_through(quick, project):
    engine = quick(max_heals_per_run=0)
    paths = [sh("test -f new && touch done")], [sh("false")], [sh("test ! -f new && touch done")]
    await engine.run(GOAL, folder=project, brief=brief(*paths, checks=["ls done"]))
    proven = await engine.run(GOAL.upper(), folder=project)
    assert (proven.paths_attempted, proven.template_status) == (["C"], "promoted")

    (project / "new").touch()
    fell = await engine.run(GOAL, folder=project)
    assert (fell.paths_attempted, fell.verified, fell.template_status) == (
        ["C", "A"],
        True,
        "reset",
    )
    assert [(t.path, t.status, t.streak) for t in await templates()] == [
        ("C", "candidate", 0),
        ("A", "candidate", 1),
    ]


async def test_a_low_score_resets_and_an_unverified_success_does_not(quick, project):
    engine = quick(promote_after=3)
    optional = {"name": "tidy", "run": "test ! -f mess", "required": False}
    given = brief([sh("touch done")], checks=["ls done", optional])
    await engine.run(GOAL, folder=project, brief=given)
    (project / "done").touch()
    assert (await engine.run(GOAL, folder=project)).template_status is None
    assert (await templates())[0].streak == 1
    (project / "done").rename(project / "mess")
    assert (await engine.run(GOAL, folder=project)).template_status == "reset"


async def test_an_outage_is_not_held_against_a_template(model, quick):
    engine = quick(max_heals_per_run=0)
    given = brief([agent()], checks=["ls done"])
    model.set_script([use("write_file", path="done", content=""), "Done."])
    await engine.run(GOAL, brief=given)
    model.set_script(lambda _: Failure(503, retry_after=0))
    down = await engine.run(GOAL, brief=given)
    assert (down.status, down.template_status) == ("failed", None)
    assert (await templates())[0].streak == 1


async def test_a_template_is_missed_where_it_could_do_the_wrong_thing(quick, project):
    engine = quick()
    await engine.run(GOAL, folder=project, brief=listing())

    async def is_used(**options):
        return bool((await engine.run(GOAL, folder=project, mode="semi", **options)).brief.template)

    assert await is_used()
    assert not await is_used(checks=["test -f other"])
    assert not await is_used(protect=["notes.txt"])
    (project / "books.txt").write_text("Someone's own work")
    assert not await is_used()


async def test_another_project_that_lacks_the_checked_module_misses(quick, project):
    engine = quick()
    (project / "shop.py").write_text("")
    check = {"name": "c", "run": "ls done", "files": {"c.py": "from shop import total"}}
    await engine.run(GOAL, folder=project, brief=brief([sh("touch done")], checks=[check]))
    assert (await engine.run(GOAL, folder=project, mode="semi")).brief.template
    (project / "shop.py").rename(project / "bank.py")
    assert (await engine.run(GOAL, folder=project, mode="semi")).brief.template is None


async def test_a_crash_while_a_run_ends_leaves_it_to_count_once(quick, monkeypatch):
    class Crash(BaseException):
        pass

    def crash(run):
        assert run.template_status == "validating"
        raise Crash

    engine = quick()
    created = await engine.create(GOAL, brief=listing())
    with monkeypatch.context() as patch:
        patch.setattr("runs.transitions.index_run", crash)
        with pytest.raises(Crash):
            await engine.resume(created)
    assert (await templates(), engine.stats["ground"]["runs"]) == ([], 0)

    await db(lambda: Run.objects.update(owner=""))
    assert (await engine.resume(created)).template_status == "validating"
    assert ([t.streak for t in await templates()], engine.stats["ground"]["runs"]) == ([1], 1)


async def test_a_filled_slot_does_the_new_job(quick):
    engine = quick()
    for word in ("books", "invoices"):
        await engine.run(goal_for(word), brief=listing(word))
    result = await engine.run(goal_for("orders"))
    assert result.verified
    assert [(f.name, f.read_text()) for f in Path(result.workspace).glob("*.txt")] == [
        ("orders.txt", "Orders\n")
    ]


async def test_only_a_persons_promotion_vouches_and_no_file_can_claim_it(quick):
    engine = quick(sandbox="off", max_heals_per_run=0)
    check = {"name": "done", "run": "ls done", "source": "project"}
    given = brief([sh("touch done")], [sh("touch done b")], checks=[check], source="model")
    for _ in range(2):
        await engine.run(GOAL, brief=given, allow=["shell_exec"])
    [template] = await templates()
    assert template.status == "promoted"
    assert (await engine.run(GOAL)).waiting_for.kind == "permission"

    await db(curation.promote, template.pk, by="me")
    vouched = await engine.run(GOAL)
    assert vouched.verified
    assert (await engine.run(GOAL, path="B")).waiting_for.params == {"command": "touch done b"}

    claim = {"template": vouched.brief.template.model_dump()}
    forged = brief([sh("touch done other")], checks=[check], source="model", **claim)
    asked = await engine.run(GOAL, brief=forged)
    assert (asked.waiting_for.kind, asked.brief.template) == ("permission", None)
    assert (await engine.answer(asked, "allow-all")).verified
    assert [t.streak for t in await templates()] == [3, 1]


async def test_a_brief_that_held_a_secret_makes_no_template(quick, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", secret := "k3y-9fA72bQx81LmZp04")
    given = brief([sh(f"echo {secret} | wc -c > size")], checks=["ls size"])
    result = await quick().run(GOAL, brief=given)
    assert (result.verified, result.template_status, await templates()) == (True, None, [])


async def test_a_models_brief_adds_up_waits_for_a_person_and_can_be_thought_afresh(
    model, quick, project
):
    (project / "shop.py").write_text("def total(prices, discount):\n    return sum(prices)\n")
    repaired = "def total(prices, discount):\n    return sum(prices) * (1 - discount)\n"
    design = answers.design(A=[answers.step("write_file", path="shop.py", content=repaired)])
    model.set_script([answers.survey(), answers.analysis(), design])
    engine = quick()
    options = {"folder": project, "allow": ["shell_exec"]}
    first = await engine.run(answers.GOAL, **options)
    second = await engine.run(answers.GOAL, **options)
    assert (first.template_status, second.template_status) == ("validating", "needs_review")
    assert (second.usage.model_calls, second.saved.model_calls) == (0, 3)

    offered = await engine.run(answers.GOAL, mode="semi", **options)
    assert "come from template" in offered.brief.format()
    for revision, domain in ((2, "Pricing"), (3, "Ledgers")):
        model.set_script([answers.survey(domain=domain), answers.analysis(), answers.design()])
        afresh = await engine.rethink(offered.id)
        assert (afresh.brief.revision, afresh.brief.template) == (revision, None)
        assert afresh.brief.domain.lower() == domain.lower()
    with pytest.raises(StateError, match="has changed"):
        await engine.approve(offered)
    with pytest.raises(StateError, match="no Brief waiting"):
        await engine.rethink(first)


async def test_a_path_that_healing_changed_becomes_a_template_as_it_ran(quick):
    engine = quick()
    fallback = {"tool": "write_file", "params": {"path": "done", "content": ""}}
    healed = await engine.run(
        GOAL, brief=brief([sh("exit 3", fallback=fallback)], checks=["ls done"])
    )
    assert (healed.heal_count, healed.template_status) == (1, "validating")
    assert len((await db(GroundRecord.objects.get, pk=healed.id)).heals) == 1
    again = await engine.run(GOAL)
    assert (again.heal_count, again.template_status) == (0, "promoted")
    assert engine.stats["ground"]["heal_rate"] == 1
