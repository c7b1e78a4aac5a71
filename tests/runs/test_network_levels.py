"""Who may give a command which network."""

import pytest

from tests.environment.servers import serving
from tests.learning.helpers import db
from tests.model_server import use
from tests.programs import require
from tests.runs.helpers import agent, call, run_auto, sh
from xyglue import Engine
from xyglue_apps.learning.models import Template


@pytest.fixture(autouse=True)
def _sandbox():
    require("bwrap")


async def test_the_question_names_the_hosts(engine):
    asking = await run_auto(engine, [sh("true", network=["api.example.com"])], source="model")
    assert "api.example.com" in asking.waiting_for.reason


@pytest.mark.parametrize(
    ("network", "is_asked"),
    [("packages", False), (["api.example.com"], False), (["localhost:5432"], True), (True, True)],
)
async def test_allowing_a_tool_gives_a_model_neither_everything_nor_local_hosts(
    transactional_db, network, is_asked
):
    steps = [sh("true", network=network)]
    engine = Engine(permissions={"shell_exec": "allow"})
    result = await run_auto(engine, steps, source="model", allow=["shell_exec"])
    assert bool(result.waiting_for) == is_asked
    if is_asked:
        assert (await engine.answer(result, "allow")).status == "success"


async def test_a_local_host_in_the_settings_needs_no_question_of_its_own(transactional_db):
    engine, steps = Engine(allowed_hosts="localhost:5432"), [sh(":", network="127.0.0.1:5432")]
    result = await run_auto(engine, steps, source="model", allow=["shell_exec"])
    assert result.status == "success"


async def test_a_models_request_to_a_local_address_is_always_a_question(engine):
    steps = [call("http_request", params={"url": "http://localhost:8000/"})]
    asking = await run_auto(engine, steps, source="model", allow=["http_request"])
    assert "localhost:8000, on this machine" in asking.waiting_for.reason


async def test_a_models_true_is_packages(model, engine):
    model.set_script([use("shell_exec", command=":", network=True)])
    assert "for packages." in (await run_auto(engine, [agent()])).waiting_for.reason


async def test_a_model_is_told_what_is_wrong_with_its_hosts(model, engine):
    model.set_script([use("shell_exec", command=":", network=["https://a.example/"]), "Done."])
    await run_auto(engine, [agent()])
    assert "no scheme or path" in model.requests[-1].texts[-1]


async def test_a_model_has_the_network_that_the_user_gave_its_step(model, engine):
    model.set_script([use("shell_exec", command=":"), "Done."])
    result = await run_auto(engine, [agent() | {"network": True}], allow=["shell_exec"])
    assert result.status == "success"


async def test_true_reaches_what_it_did_and_counts_for_the_template_that_0_1_0_stored(
    engine, tmp_path
):
    require("curl")
    (folder := tmp_path / "project").mkdir()
    check = {"name": "same", "run": "curl -fs $(cat url) | cmp - got", "network": True}
    steps = [sh("curl -fs $(cat url) > got", network=True)]
    with serving({"/": b"hello"}) as server:
        (folder / "url").write_text(f"{server.url}/")
        result = await run_auto(engine, steps, checks=[check], goal="Fetch the page", folder=folder)
    assert result.verified
    assert (await db(Template.objects.get)).fingerprint == "d0dddc7de92a782ba942fb25126fc78b"
