import pytest

from runs.journal.thread import in_database
from runs.models import Run
from tests.runs.helpers import brief, call, sh
from xyglue import Engine, InputError, NotFoundError, StateError

ONE_STEP = brief([sh("true")])

REFUSED = {
    "empty goal": ({"goal": " \n"}, "empty"),
    "goal that is no text": ({"goal": None}, "text"),
    "long goal": ({"goal": "x" * 100_001}, "100,000"),
    "mode": ({"mode": "atuo"}, "mode: should be 'semi' or 'auto', not 'atuo'"),
    "divergence": ({"divergence": "wild"}, "divergence"),
    "keyword": ({"foldr": "."}, "Did you mean 'folder'"),
    "missing folder": ({"folder": "/no/such/folder"}, "/no/such/folder"),
    "folder that is a file": ({"folder": __file__}, "folder"),
    "empty folder name": ({"folder": ""}, "empty"),
    "folder with a NUL": ({"folder": "a\0b"}, "folder name"),
    "path letter": ({"path": "D"}, "'A', 'B' or 'C'"),
    "path that the file lacks": ({"path": "B", "brief": ONE_STEP}, "no path 'B'"),
    "empty check": ({"checks": [" "]}, "shell command"),
    "checks that are no list": ({"checks": 5}, "checks"),
    "protect pattern": ({"protect": ["tests\\"]}, "gitignore"),
    "tools": ({"tools": ["nope"]}, "no tool named 'nope'"),
    "allow": ({"allow": ["shel_exec"]}, "Did you mean 'shell_exec'"),
    "model": ({"model": "claude"}, "provider:model"),
    "budget": ({"budget": -1}, "budget"),
    "missing Brief file": ({"brief": "/no/such.yaml"}, "cannot be read"),
    "Brief of the wrong type": ({"brief": 5}, "path or a dict"),
    "unknown tool": ({"brief": brief([sh("true")], [call("teleport")])}, "Path B.*teleport"),
    "unknown fallback": ({"brief": brief([sh("true", fallback={"tool": "x"})])}, "no tool"),
    "missing parameter": ({"brief": brief([call("shell_exec")])}, "command"),
    "agent with no instruction": ({"brief": brief([call("agent")])}, "instruction"),
    "cycle": ({"brief": brief([sh("true", needs=["s2"]), sh("true")])}, "cycle: s1 → s2 → s1"),
    "unknown need": ({"brief": brief([sh("true", needs=["x"])])}, "needs 'x'"),
    "too many steps": ({"brief": brief([sh("true")] * 2001)}, "2,000"),
    "large Brief": ({"brief": brief([sh("x" * 2**21)])}, "2 MB"),
}


async def test_bad_input_gets_one_clear_message_and_stores_nothing(engine, subtests):
    for name, (options, message) in REFUSED.items():
        with subtests.test(name), pytest.raises(InputError, match=message):
            await engine.run(**{"goal": "Go", **options})
    assert await in_database(Run.objects.count) == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mode": "fast"}, "'semi' or 'auto'"),
        ({"lerning": "auto"}, "Did you mean 'learning'"),
        ({"agents": {"scot": "Ada"}}, "Did you mean 'scout'"),
        ({"model": "nobody:x"}, "no provider"),
        ({"permissions": {"shell_exec": "maybe"}}, "'allow', 'ask' or 'deny'"),
    ],
)
def test_a_wrong_setting_raises_at_once(settings, message):
    with pytest.raises(InputError, match=message):
        Engine(**settings)


@pytest.mark.parametrize("reference", ["", "0123", "%", "é", "a\0"])
async def test_an_unknown_run_is_named(engine, reference):
    with pytest.raises(NotFoundError, match="no run"):
        await engine.result(reference)


async def test_last_is_no_run_yet_and_then_one_that_waits_for_approval(engine):
    with pytest.raises(NotFoundError, match="no run yet"):
        await engine.result("last")
    await engine.run("Wait", brief=ONE_STEP)
    with pytest.raises(StateError, match="still waiting for approval"):
        await engine.apply("last")


async def test_an_ambiguous_prefix_is_refused(engine):
    for run_id in ("ab1", "ab2"):
        await in_database(Run.objects.create, id=run_id, goal="Go")
    with pytest.raises(InputError, match="More than one"):
        await engine.result("ab")
    assert (await engine.result(" AB2 ")).id == "ab2"
