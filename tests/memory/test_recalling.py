"""What the rule-based agents make of remembered entries."""

import json

import pytest

from tests.memory.helpers import noted, physics
from thinking.agents import Request, assemble
from thinking.language.general_rules import demands_of_rule, general_rules_in
from thinking.recalling import MOST_RECALLED
from thinking.rules import rule_thinkers
from xyglue_core.brief.model import RecalledMemory

API = "Build a REST API for books"


@pytest.fixture
def think(tmp_path):
    async def think(goal, *texts):
        memory = [RecalledMemory(id=n, scope="profile", text=t) for n, t in enumerate(texts, 1)]
        request, agents = Request(goal, tmp_path, memory=memory), rule_thinkers()
        survey = await agents.scout.survey(request)
        analysis = await agents.physicist.analyse(request, survey)
        design = await agents.architect.design(request, survey, analysis)
        return assemble(request, survey, analysis, design)

    return think


def written(path):
    return json.dumps([step.params for step in path.steps]).lower()


@pytest.mark.parametrize(
    ("rule", "read"),
    [
        ("we never use an ORM", "-an ORM"),
        ("We don’t want to use ORMs here!", "-an ORM"),
        ("ORMs are banned", "-an ORM"),
        ("Docker is not allowed", "-Docker"),
        ("No Django, Flask or FastAPI", "-Django -Flask -FastAPI"),
        ("Use Flask, not Django", "+Flask -Django"),
        ("Never use Django, always use Flask", "-Django +Flask"),
        ("We prefer Flask over FastAPI because it is smaller", "+Flask -FastAPI"),
        ("Use SQLite instead of PostgreSQL for everything", "+SQLite -PostgreSQL"),
        ("We stopped using MongoDB", "-MongoDB"),
        ("No external dependencies", "+the standard library only"),
        ("We never use the standard library only", "-the standard library only"),
        ("Never use SQLite without an ORM", ""),
        ("Never use anything but Flask", ""),
        ("ORMs are not banned", ""),
        ("Using Django is banned", "-Django"),
        ("Use Flask, Django is banned", ""),
        ("We use Flask and Django is not allowed", ""),
        ("We don't use Django, we use Flask", "-Django +Flask"),
        ("We do not always use Docker", ""),
        ("Django was a mistake", ""),
        ("The Dockerfile is generated", ""),
        ("Never write raw SQL in Python", ""),
        ("Never use Django with SQLite", ""),
        ("Never use pytest in Python", ""),
        ("We use Flask as we dislike Django", ""),
        ("Flask, but Django for admin", ""),
        ("We use PostgreSQL for storage", "+PostgreSQL"),
        ("Django and Flask are banned", "-Django -Flask"),
        ("We write in Go", "+Go"),
    ],
)
def test_a_rule_is_read_rightly_or_not_at_all(rule, read):
    assert " ".join("-+"[d.wanted] + d.name for d in demands_of_rule(rule)) == read


def test_only_a_general_rule_is_taken_from_a_goal():
    goal = (
        "Fix the job that never ends. It always hangs.\n- we never use an ORM; do not touch docs. "
        "Remember that releases go out on Fridays."
    )
    assert general_rules_in(goal) == ["We never use an ORM", "Releases go out on Fridays."]


@pytest.mark.parametrize("goal", [API, f"{API} with Flask"])
async def test_a_playbook_offers_no_path_that_breaks_a_memory(think, goal):
    assert "sqlalchemy.orm" in written((await think(goal)).path("C"))
    brief = await think(goal, "We never use an ORM")
    assert brief.playbook and len(brief.paths) >= 2
    assert not any("sqlalchemy.orm" in written(path) for path in brief.paths)
    assert [c.kind for c in brief.constraints if "ORM" in c.name] == ["physics"]
    assert not any("ORM" in habit for path in brief.paths for habit in path.breaks)


async def test_a_playbook_builds_with_what_is_remembered_or_declines(think):
    flask = await think(API, "We always use Flask")
    assert [("flask" in written(path)) for path in flask.paths] == [True] * 3
    for rule in ("We use PostgreSQL", "Never use SQLite", "We write in Go"):
        declined = await think(API, rule)
        assert declined.playbook is None and rule in physics(declined)
        assert noted(declined, f'keeps to memory 1, "{rule}"')
    assert len((await think(API, "We never use Kubernetes")).paths) == 3


async def test_what_a_playbook_cannot_be_held_to_is_not_called_physics(think):
    brief = await think(API, "Indent with tabs")
    assert "Indent with tabs" not in physics(brief)
    assert noted(brief, 'cannot tell whether they keep to memory 1, "Indent with tabs"')
    assert "Indent with tabs" in physics(await think("Fix the crash", "Indent with tabs"))


async def test_a_chore_is_not_declined_over_a_stack_that_it_does_not_choose(think, tmp_path):
    (tmp_path / "shop.py").write_text("import os\n")
    (tmp_path / "pyproject.toml").write_text("[project]\nname = 'shop'\n[tool.ruff]\n")
    plain = await think("Fix the lint errors")
    held = await think("Fix the lint errors", "We use PostgreSQL", "We write in Go", "No ORMs")
    assert plain.playbook and held.paths == plain.paths


async def test_a_habit_to_keep_removes_the_paths_that_break_it(think):
    brief = await think(API, "Keep to: A web framework")
    assert [path.id for path in brief.paths] == ["B", "C"] and brief.recommended_path == "B"
    assert "A web framework" not in [constraint.name for constraint in brief.constraints]


async def test_the_goal_comes_first_and_then_the_narrower_entry(think):
    brief = await think(f"{API} with FastAPI", "Use Flask. Never use an ORM.", "No frameworks")
    assert all("fastapi" in written(path) for path in brief.paths)
    assert [entry.text for entry in brief.recalled] == ["Do without an ORM."]
    assert noted(brief, "The goal overrides memory 1") and noted(brief, "overrides memory 2")

    brief = await think(API, "Use Flask", "Never use Flask")
    assert [entry.id for entry in brief.recalled] == [1]


async def test_the_brief_says_when_there_was_too_much_to_recall(think):
    brief = await think("Fix it", *(f"Fact {n}" for n in range(MOST_RECALLED + 2)))
    assert len(brief.recalled) == MOST_RECALLED and noted(brief, "2 more are left out")
