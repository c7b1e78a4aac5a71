"""An installed agent is the Scout, the Physicist and the Architect."""

import json

import pytest

from tests.acp.fake import runs, says, writes
from tests.model_thinking.answers import GOAL, SHOP, analysis, design, survey
from tests.runs.helpers import events_of, files_in
from xyglue import Engine

FIXED = "def total(prices, discount):\n    return sum(prices) * (1 - discount)\n"
SURVEY, ANALYSIS, DESIGN = ([says(json.dumps(form()))] for form in (survey, analysis, design))


@pytest.fixture
def shop(project):
    (project / "shop.py").write_text(SHOP)
    return project


def forms(result):
    return [author.form for author in result.brief.voices]


@pytest.mark.long
async def test_it_thinks_works_and_is_proven_with_nothing_else_set_up(fake, shop):
    found = json.dumps(survey(commands=["cat shop.py", "never run"]))
    scout = [runs("cat shop.py"), runs("touch litter"), says(f"Here:\n```json\n{found}\n```")]
    physicist = [runs("ls"), *ANALYSIS, ["cost", 0.25]]
    work = [writes(FIXED, "shop.py"), says("Mended."), ["cost", 0.5]]
    fake.set_script([*scout, ["cost", 0.125]], physicist, [*DESIGN, ["cost", 0.125]], work)
    engine = Engine()
    pending = await engine.run(GOAL, folder=shop)
    assert forms(pending) == ["model"] * 3 and pending.brief.findings.commands == ["cat shop.py"]
    assert "litter" not in fake.logged("ran")[-1] and "litter" not in files_in(shop)
    result = await engine.approve(pending)
    assert result.verified and (result.usage.model_calls, result.usage.cost_usd) == (8, 1.0)
    assert len(set(fake.sessions)) == 4
    assert not any("7001" in told for told in fake.prompts), "the held-out check's input"
    shown = "".join(event.text for event in await events_of(engine, result, "output"))
    assert "shell_exec cat shop.py" in shown


async def test_an_answer_that_does_not_fit_is_sent_back_in_its_conversation(fake, shop):
    fake.set_script([says('{"summary": 4}')], SURVEY, ANALYSIS, [says("No.")], [says("Never.")])
    pending = await Engine().run(GOAL, folder=shop)
    assert fake.prompts[1].startswith("That answer cannot be used")
    assert fake.sessions[0] == fake.sessions[1]
    assert forms(pending) == ["model", "model", "rules"]


async def test_one_that_goes_on_looking_is_told_to_answer(fake, shop):
    fake.set_script([["run", "true", True]] * 30, SURVEY, *[[["die", "Enough"]]] * 2)
    pending = await Engine().run(GOAL, folder=shop)
    assert len(fake.logged("ran")) == 20 and "give your answer now" in fake.prompts[1]
    assert forms(pending)[0] == "model"


async def test_the_rules_answer_for_one_that_dies(fake, shop):
    fake.set_script(*[[["die", "Out of memory"]]] * 3)
    pending = await Engine().run(GOAL, folder=shop)
    assert forms(pending) == ["rules"] * 3 and "Out of memory" in pending.brief.voices[0].note


async def test_a_refused_sign_in_pauses_the_thinking(fake, shop):
    fake.set_script(SURVEY, [["fail", -32000, "Sign in"]], ANALYSIS, DESIGN)
    engine = Engine()
    paused = await engine.run(GOAL, folder=shop)
    assert "is not signed in" in paused.waiting_for.reason
    assert forms(await engine.resume(paused)) == ["model"] * 3 and GOAL in fake.prompts[2]


async def test_a_model_thinks_for_an_agent_that_cannot(fake, shop, model):
    fake.set_script(*[[["fail", -32003, "No more today"]]] * 3)
    model.set_script([survey(), analysis(), design()])
    pending = await Engine(model=[fake.spec, "anthropic:claude-opus-5-6"]).run(GOAL, folder=shop)
    assert forms(pending) == ["model"] * 3 and pending.usage.model_calls == 3


async def test_with_no_sandbox_the_user_is_asked_and_it_may_run_nothing(fake, shop):
    fake.set_script([runs("touch ran"), *SURVEY], ANALYSIS, DESIGN)
    engine = Engine(sandbox="off")
    asking = await engine.run(GOAL, folder=shop)
    assert "no sandbox" in asking.waiting_for.reason and not fake.logged("initialize")
    pending = await engine.answer(asking, "allow")
    assert forms(pending) == ["model"] * 3 and fake.logged("answer") == ["reject_once"]
