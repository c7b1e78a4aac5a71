from collections import defaultdict

import pytest

from tests.agent.callers import Journal
from tests.model_server import ModelServer, use
from tests.model_thinking.answers import (
    CHECK_FILE,
    GOAL,
    analysis,
    check,
    design,
    held_out,
    step,
    survey,
)
from thinking.agents import Request, assemble
from thinking.model import model_thinkers
from xyglue_core.agents.budget import Budget, BudgetSpent
from xyglue_core.brief.model import Check
from xyglue_core.environment.environment import Environment
from xyglue_core.models.connection import connect
from xyglue_core.models.provider import ProviderError
from xyglue_core.models.scripted import ScriptedProvider, call
from xyglue_core.proof.protection import Protection
from xyglue_core.tools.base import ToolResult
from xyglue_core.tools.mock import MockTool


class Desk:
    """A host with no sandbox, and a small project to think about."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = Environment(folder, folder.parent / "home")
        self.journals = defaultdict(Journal)
        self.shown = defaultdict(str)
        self.called = []

    def transcript(self, name):
        return self.journals[name]

    async def call_tool(self, call):
        self.called.append(call.name)
        return ToolResult.ok((self.folder / call.params["path"]).read_text())

    async def try_checks(self, checks):
        return {}

    async def try_suite(self):
        return ""

    def on_text(self, role, text):
        self.shown[role] += text

    def redact(self, text):
        return text.replace("hunter2", "[redacted]")

    async def think(self, script, goal=GOAL, budget=None, **asked):
        self.provider = ScriptedProvider(script) if isinstance(script, list) else script
        agents = model_thinkers(self.provider, budget or Budget(), self)
        request = Request(goal, self.folder, has_model=True, **asked)
        surveyed = await agents.scout.survey(request)
        analysed = await agents.physicist.analyse(request, surveyed)
        designed = await agents.architect.design(request, surveyed, analysed)
        return assemble(request, surveyed, analysed, designed)

    def opening(self, role):
        return self.journals[role].messages[0].text


@pytest.fixture
def desk(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "shop.py").write_text("def total(prices, discount):\n    return sum(prices)\n")
    for name in ("test_shop.py", "test_old.py"):
        (tmp_path / "tests" / name).write_text("def test_it():\n    assert 1\n")
    (tmp_path / "pyproject.toml").write_text("[tool.pytest.ini_options]\n")
    (tmp_path / "AGENTS.md").write_bytes(b"\xef\xbb\xbfUse tabs.\r\nThe password is hunter2.\r\n")
    return Desk(tmp_path)


def forms(brief):
    return [author.form for author in brief.voices]


@pytest.mark.parametrize("name", ["anthropic", "openai"])
async def test_a_model_writes_the_brief_through_either_sdk(desk, monkeypatch, name):
    with ModelServer([use("read_file", path="shop.py"), survey(), analysis(), design()]) as server:
        for variable, value in server.env(name).items():
            monkeypatch.setenv(variable, value)
        provider = connect([])
        brief = await desk.think(provider)
        await provider.aclose()
    assert forms(brief) == ["model"] * 3 and server.refused == []
    assert "return sum(prices)" in server.requests[1].texts[-1]
    assert [c.source for c in brief.checks] == ["model"] * 2
    assert brief.checks[0].files == {"discount.py": CHECK_FILE}
    assert [(p.source, len(p.breaks)) for p in brief.paths] == [("model", n) for n in (2, 1, 0)]
    assert brief.suite and not Protection(brief.protect).protects("tests/test_shop.py")
    assert "read_file shop.py" in desk.shown["scout"] and "{" not in desk.shown["physicist"]
    assert "the discount applies\n" in desk.shown["physicist"]


async def test_each_agent_is_told_what_it_needs_and_no_secret(desk):
    tools = {"deploy": MockTool("deploy")}
    checks = [Check(name="proof", run="make proof")]
    script = [survey(), analysis(), design()]
    await desk.think(script, tools=tools, checks=checks, divergence="high")
    for role in ("scout", "physicist", "architect"):
        assert "\nUse tabs.\n" in desk.opening(role) and "hunter2" not in desk.opening(role)
        assert "no virtualenv" in desk.opening(role) and "no sandbox" in desk.opening(role)
        assert "make proof" in desk.opening(role)
    assert "never reads discount" in desk.opening("physicist")
    assert "start_line (optional)" in desk.opening("architect")
    assert "minLength" not in desk.opening("architect")
    for told in ("never reads discount", "deploy:", "shell_exec:", CHECK_FILE, "Decimal", "high"):
        assert told in desk.opening("architect")


async def test_with_no_sandbox_nothing_but_reading_reaches_the_host(desk):
    calls = [call("shell_exec", command="touch x"), call("write_file", path="x", content="")]
    await desk.think([calls, survey(), analysis(), design()])
    assert set(desk.called) == {"read_file"}


async def test_thinking_again_from_the_journal_pays_for_nothing(desk):
    brief = await desk.think([survey(), "Not JSON", analysis(), design()])
    assert await desk.think([]) == brief and desk.provider.requests == []


REWORDED = {
    "A": [step(instruction="Multiply the summed prices by one minus the discount in shop.py")],
    "B": [step(instruction="In shop.py, multiply summed prices with one minus discount")],
    "C": [step(instruction="The summed prices in shop.py: multiplied by one minus that discount")],
}
CYCLE = [step(id="a", needs=["b"], instruction="One"), step(id="b", needs=["a"], instruction="Two")]


@pytest.mark.parametrize(
    ("place", "wrong", "reason"),
    [
        (0, "I would rather chat.", "JSON"),
        (0, survey(sequence=[" "]), "usually done"),
        (1, analysis(checks=[check(), check(name="same", held_out=True)]), "holds all of"),
        (1, analysis(checks=[check(), held_out(physics="total is 4000")]), "name of a piece"),
        (1, analysis(checks=[check(files=[{"path": "../x", "content": ""}])]), "without '..'"),
        (1, analysis(checks=[]), "why_no_check"),
        (1, analysis(constraints=[]), "two habits"),
        (1, analysis(protect=["!tests/"]), "protects files"),
        (1, analysis(outdated_tests=[{"path": "tests/*", "asserts": ""}]), "not a file"),
        (2, design(A=[step("teleport", to="x")]), "no tool named 'teleport'"),
        (2, design(B=[step("shell_exec", cmd="ls")]), "'command' is missing"),
        (2, design(C=CYCLE), "cycle"),
        (2, design(C=[]), "no steps"),
        (2, design(**REWORDED), "one approach reworded"),
        (2, design() | {"paths": design()["paths"][1:]}, "exactly three"),
        (2, design() | {"paths": design()["paths"][:2], "why_fewer": "Small."}, "must be C"),
    ],
)
async def test_a_bad_answer_goes_back_and_then_the_rules_speak(desk, place, wrong, reason):
    script = [survey(), analysis(), design()]
    script[place : place + 1] = [wrong] * (3 if place == 1 else 2)
    brief = await desk.think(script)
    assert reason in desk.provider.requests[place + 1].messages[-1].text
    assert brief.voices[place].form == "rules" and reason in brief.voices[place].note
    assert len(brief.paths) == 3


async def test_a_check_that_cannot_be_run_is_at_least_read(desk):
    broken = check(name="typo", files=[{"path": "discount.py", "content": "assert ("}])
    wrong = analysis(checks=[broken, check(), held_out()])
    brief = await desk.think([survey(), wrong, wrong, wrong, design()])
    assert "syntax error" in desk.provider.requests[2].messages[-1].text
    assert len(brief.checks) == 2 and any("'typo' has a syntax" in note for note in brief.notes)


@pytest.mark.parametrize("divergence", ["medium", "high"])
async def test_the_architect_may_offer_fewer_paths_except_at_high_divergence(desk, divergence):
    two = design() | {"paths": design()["paths"][1:], "why_fewer": "It is one line."}
    brief = await desk.think([survey(), analysis(), two, design()], divergence=divergence)
    assert "".join(path.id for path in brief.paths) == ("ABC" if divergence == "high" else "BC")
    assert any("It is one line." in note for note in brief.notes) == (divergence != "high")


async def test_a_fixed_answer_is_taken(desk):
    brief = await desk.think([survey(), analysis(), design(**REWORDED), design()])
    assert forms(brief) == ["model"] * 3


async def test_parameters_get_the_types_of_their_tool(desk):
    steps = [step("write_file", path="1", content="true", executable="true")]
    brief = await desk.think([survey(), analysis(), design(A=steps)])
    assert brief.paths[0].steps[0].params == {"path": "1", "content": "true", "executable": True}


async def test_what_the_goal_demands_is_physics_even_if_the_model_forgets(desk):
    brief = await desk.think([survey(), analysis(), design()], goal=f"{GOAL}, using PostgreSQL")
    assert any("PostgreSQL" in c.name and c.kind == "physics" for c in brief.constraints)


async def test_what_the_goal_only_mentions_need_not_become_physics(desk):
    script = [survey(), analysis(not_demanded=["use postgresql."]), design()]
    brief = await desk.think(script, goal=f"{GOAL}, rounding as PostgreSQL does, using Django")
    assert "- Use PostgreSQL" in desk.opening("physicist")
    assert [c.name for c in brief.constraints if c.name.startswith("Use ")] == ["Use Django"]


async def test_an_outdated_test_is_opened_alone_and_the_brief_says_so(desk):
    outdated = [{"path": "./tests/test_old.py", "asserts": "no discount"}]
    brief = await desk.think([survey(), analysis(outdated_tests=outdated), design()])
    releases = Protection(brief.protect).releases
    assert releases("tests/test_old.py") and not releases("tests/test_shop.py")
    assert any("test_old.py may be edited" in note for note in brief.notes)


async def test_an_outage_leaves_a_rule_based_brief_that_says_why(desk):
    brief = await desk.think([ProviderError("It is down.", "server")] * 3)
    assert [(v.form, v.note) for v in brief.voices] == [("rules", "It is down.")] * 3


async def test_a_refused_key_and_a_spent_budget_are_the_runs_to_handle(desk):
    with pytest.raises(ProviderError):
        await desk.think([ProviderError("No credit.", "quota")])
    with pytest.raises(BudgetSpent):
        await desk.think([survey()], budget=Budget(max_turns=1))


PLAYBOOK = """
name: greeting
goal: {needs: [[greet], [visitors]]}
paths:
  - {id: A, label: Echo a greeting, steps: [{id: a, tool: shell_exec, params: {command: echo hi}}]}
"""


@pytest.mark.parametrize("fits", [True, False])
async def test_the_scout_decides_whether_a_playbook_covers_the_goal(desk, tmp_path_factory, fits):
    library = tmp_path_factory.mktemp("playbooks")
    (library / "greeting.yaml").write_text(PLAYBOOK)
    script = [survey(playbook_fits=fits), analysis(), design()]
    brief = await desk.think(script, goal="Greet visitors", playbook_folders=[library])
    assert "Echo a greeting" in desk.opening("scout")
    assert brief.playbook == ("greeting" if fits else None)
    assert len(desk.provider.requests) == (1 if fits else 3)
    assert ("greeting" in brief.voices[2].note) == fits
