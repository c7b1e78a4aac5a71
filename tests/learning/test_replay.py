import shutil
from pathlib import Path

import pytest

from tests.learning.helpers import templates
from tests.model_server import use
from tests.runs.helpers import agent, brief, events_of, sh

GOAL = "Shout the notes"
SHOUT = brief([agent("Shout.")], checks=["grep -q ONE loud.txt"])
WORK = [
    use("shell_exec", command="cat notes.txt; date +%N"),
    use("read_file", path="notes.txt"),
    use("write_file", path="loud.txt", content="ONE TWO THREE"),
    "Shouted.",
]


@pytest.fixture
async def run(model, quick, project):
    """Runs the goal, whose template is already promoted."""
    engine = quick()
    for given in (SHOUT, None):
        model.set_script(WORK)
        result = await engine.run(GOAL, folder=project, brief=given, allow=["shell_exec"])
    assert (result.template_status, result.usage.model_calls) == ("promoted", 4)
    model.set_script([])
    model.requests.clear()

    async def run(engine=engine, **options):
        return await engine.run(GOAL, **{"folder": project, "allow": ["shell_exec"]} | options)

    run.engine = engine
    return run


async def test_a_proven_job_on_the_same_inputs_takes_no_model_call(run, model):
    result = await run()
    assert (result.verified, result.output, model.requests) == (True, "Shouted.", [])
    assert result.saved.model_calls == 4
    assert result.saved.cost_usd == (await templates())[0].first_cost_usd > 0
    checks = await events_of(run.engine, result, "check_finished")
    assert [(check.path, check.status) for check in checks] == [
        ("baseline", "failed"),
        ("A", "passed"),
    ]
    assert [path.id for path in result.brief.paths] == ["A", "B", "C"]


async def test_a_replayed_call_is_asked_about_like_any_other_and_needs_no_key(
    run, quick, monkeypatch
):
    monkeypatch.delenv("XYGLUE_MODEL")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    engine = quick(permissions={"write_file": "ask"})
    asked = await run(engine)
    assert asked.waiting_for.tool == "write_file"
    assert (await engine.answer(asked, "allow")).verified
    assert len(await events_of(engine, asked, "call_started")) == 3


async def test_the_model_takes_over_where_a_file_differs_and_the_new_work_is_kept(
    run, model, project
):
    (project / "notes.txt").write_text("one\nfour\n")
    model.set_script([WORK[1], use("write_file", path="loud.txt", content="ONE FOUR"), "Again."])
    assert (await run()).verified
    opening = model.requests[0].texts[0]
    assert "notes.txt has changed" in opening
    assert "ONE TWO THREE" in opening

    (project / "unrelated.txt").write_text("Nothing read this.")
    replayed = await run()
    assert replayed.usage.model_calls == 0
    assert Path(replayed.workspace, "loud.txt").read_text() == "ONE FOUR"


async def test_a_recording_stays_in_its_own_project(run, model, project, tmp_path):
    model.set_script(WORK)
    result = await run(folder=shutil.copytree(project, tmp_path / "another"))
    assert (result.brief.template.promoted, result.usage.model_calls) == (True, 4)
    assert "ONE TWO THREE" not in model.requests[0].texts[0]


async def test_a_command_that_reads_unnamed_files_hands_over_when_they_change(
    model, quick, project
):
    engine, work = quick(), [use("shell_exec", command="cat *.txt"), *WORK[2:]]
    for _ in range(2):
        model.set_script(work)
        await engine.run(GOAL, folder=project, brief=SHOUT, allow=["shell_exec"])
    (project / "more.txt").write_text("five")
    model.set_script(work[1:])
    result = await engine.run(GOAL, folder=project, allow=["shell_exec"])
    assert (result.verified, result.usage.model_calls) == (True, 2)
    assert "came out differently" in model.requests[-1].texts[0]


@pytest.mark.parametrize("first", [agent("Shout."), sh("echo one > loud.txt")])
async def test_a_models_repair_is_replayed_with_the_rest(model, quick, first):
    engine, repair_calls = quick(), [use("write_file", path="loud.txt", content="ONE"), "Fixed."]
    slip = [use("write_file", path="loud.txt", content="one"), "Done."] * (first["tool"] == "agent")
    for given in (brief([first], checks=["grep -q ONE loud.txt"]), None):
        model.set_script(slip + repair_calls)
        result = await engine.run(GOAL, brief=given, allow=["shell_exec"])
    assert result.template_status == "promoted"
    replayed = await engine.run(GOAL, allow=["shell_exec"])
    assert (replayed.verified, replayed.usage.model_calls, replayed.heal_count) == (True, 0, 0)
