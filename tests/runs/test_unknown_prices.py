"""A hosted model with no known price still meets the budget, wherever it is used."""

import pytest

from runs.events import Notice
from runs.journal.reading import events_of
from runs.journal.thread import in_database
from tests.model_server import Failure, Reply, use
from tests.runs.helpers import agent, run_auto
from xyglue import Agent, BudgetSpent, Engine
from xyglue_core.models.messages import Usage
from xyglue_core.models.prices import dearest_price

HOSTED = "anthropic:claude-not-yet-listed"
SAYS_SO = f"{HOSTED} has no known price"


@pytest.fixture
def flailing(model, transactional_db):
    model.set_script(lambda _: use("read_file", path=f"../{len(model.requests)}"))
    return lambda spec=HOSTED, **settings: Engine(
        model=spec, max_repairs=0, max_heals_per_run=0, **{"max_turns": 20} | settings
    )


async def notices(result):
    events = await in_database(lambda: events_of(result.id))
    return [event.text for event in events if isinstance(event, Notice)]


async def test_a_run_stops_at_the_dearest_price_says_so_once_and_claims_no_cost(flailing):
    result = await run_auto(flailing(budget=1), [agent()])
    usage = result.usage
    assert "budget of $1 is spent" in result.error and "`prices`" in result.error
    assert 1 < usage.model_calls < 20 and usage.cost_usd is None
    assert usage.assumed_usd == pytest.approx(dearest_price().of(Usage(**usage.model_dump())))
    assert len([text for text in await notices(result) if SAYS_SO in text]) == 1


async def test_a_price_from_the_user_ends_the_assumption(flailing):
    prices = {HOSTED: {"input": 1, "output": 1}}
    result = await run_auto(flailing(budget=0.5, max_turns=4, prices=prices), [agent()])
    assert (result.usage.model_calls, result.usage.assumed_usd) == (4, 0)
    assert result.usage.cost_usd > 0 and await notices(result) == []


@pytest.mark.parametrize("spec", ["openai:mine", "ollama:mine"])
async def test_a_local_model_stays_free(flailing, spec):
    engine = flailing(spec, budget=1e-6, max_turns=3, context_tokens=10**5)
    result = await run_auto(engine, [agent()])
    assert (result.usage.model_calls, result.usage.assumed_usd) == (3, 0)
    assert await notices(result) == []


@pytest.mark.parametrize("spec", ["openrouter:not-yet-listed", "openai:gpt-4o-at-a-price"])
async def test_a_server_that_counts_no_tokens_meets_the_budget_too(flailing, model, spec):
    model.set_script(
        lambda _: Reply(
            calls=[("list_dir", {"path": f"{len(model.requests)}"})], reports_usage=False
        )
    )
    prices = {"gpt-4o-at-a-price": {"input": 150, "output": 150}}
    result = await run_auto(flailing(spec, budget=1, prices=prices), [agent()])
    assert "budget of $1 is spent" in result.error and result.usage.cost_usd is None


@pytest.mark.parametrize("compare", [False, True])
async def test_paths_share_what_is_assumed(flailing, compare):
    result = await run_auto(flailing(budget=3, max_turns=60), [agent()], [agent()], compare=compare)
    first, second = result.attempts
    # Whichever is quicker passes its half by a reply, which the other may then lack.
    less, more = sorted([first.usage.assumed_usd, second.usage.assumed_usd])
    assert less > 0.9 and 1.5 <= more < 2.1 and less + more >= 3


async def test_a_resumed_run_remembers_what_was_assumed(flailing, model):
    engine = flailing(budget=1.5)
    unbroken = await run_auto(engine, [agent()])
    reads = [use("read_file", path=f"../{n}") for n in range(20)]
    model.set_script([*reads[:2], Failure(401, "authentication_error"), *reads[2:]])
    resumed = await engine.resume(await run_auto(engine, [agent()]))
    assert 2 < resumed.usage.model_calls == unbroken.usage.model_calls < 20


async def test_an_agent_and_its_subagent_meet_one_budget(model, project):
    def script(request):
        if "helper" in request.tools:
            return use("helper", task=f"Look {request.turn}.")
        return use("list_dir", path=str(len(model.requests)))

    model.set_script(script)
    helper = Agent(name="helper", tools=["list_dir"], folder=project).as_tool("Looks.")
    session = Agent(HOSTED, [helper], budget=0.5, max_turns=60).session()
    heard = []
    session.subscribe(heard.append)
    with pytest.raises(BudgetSpent, match=r"budget of \$0.5 is spent.*unknown cost"):
        await session.prompt("Look.")
    assert len(model.requests) < 30
    assert any(event.type == "notice" and SAYS_SO in event.text for event in heard)
