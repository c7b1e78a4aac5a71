import pytest

from tests.model_server import Failure, use
from tests.runs.helpers import agent, brief, run_auto, sh
from xyglue import Engine

MADE = ["test -f out.txt"]


@pytest.fixture
def flailing(model, transactional_db):
    model.set_script(lambda _: use("read_file", path=f"../{len(model.requests)}"))
    return Engine(max_repairs=0, max_heals_per_run=0, max_turns=8)


def turns(result):
    return [attempt.usage.model_calls for attempt in result.attempts]


async def test_a_flailing_path_leaves_the_later_ones_something_to_spend(flailing):
    result = await run_auto(flailing, [agent()], [agent()], [agent()])
    assert turns(result) == [4, 2, 2]
    assert "kept for paths B and C" in result.attempts[0].error
    assert "budget of 8 model turns" in result.attempts[2].error


async def test_dollars_are_kept_for_a_later_path_too(flailing, model):
    cost = (await run_auto(flailing, [agent()], max_turns=1)).usage.cost_usd
    result = await run_auto(flailing, [agent()], [agent()], max_turns=50, budget=cost * 6)
    assert "share of $" in result.attempts[0].error and turns(result)[1] >= 2


async def test_nothing_is_kept_for_a_path_that_needs_no_model_or_will_not_run(flailing):
    result = await run_auto(flailing, [agent()], [sh("touch out.txt")], checks=MADE, max_turns=3)
    assert result.verified and turns(result) == [3, 0]
    pending = await flailing.run("Do it", brief=brief([agent()], [agent()]), max_turns=3)
    assert turns(await flailing.approve(pending, "A", fall_through=False)) == [3]


async def test_compared_paths_get_equal_parts(flailing):
    result = await run_auto(flailing, [agent()], [agent()], compare=True, max_turns=6)
    assert turns(result) == [3, 3]


async def test_a_pause_grants_no_fresh_share(flailing, model):
    reads = [use("read_file", path=f"../{n}") for n in range(8)]
    model.set_script([*reads[:3], Failure(401, "authentication_error")])
    paused = await run_auto(flailing, [agent()], [agent()])
    model.set_script(reads[3:])
    assert turns(await flailing.resume(paused)) == [4, 4]
