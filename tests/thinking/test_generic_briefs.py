import pytest

from tests.thinking.briefs import fill, think
from tests.thinking.goals import placed
from thinking.domains import domains
from xyglue_core.brief.model import Check
from xyglue_core.errors import InputError

UNITTEST = "import unittest\nclass T(unittest.TestCase): ..."
NPM = '{"scripts": {"test": "jest"}}'


def instructions(path):
    """What the runner tells the model of a path."""
    return "\n".join([path.summary, *(step.params["instruction"] for step in path.steps)])


@pytest.mark.parametrize("divergence", ["low", "medium", "high"])
@pytest.mark.parametrize(
    "goal", ["Paint the {{ fence }}", "Add an endpoint with Django and no ORM", "fix the crash"]
)
def test_any_goal_gets_three_different_paths_that_do_not_repeat_the_brief(goal, divergence):
    brief = think(goal, divergence=divergence)
    assert len({instructions(path) for path in brief.paths}) == 3
    a, b, c = (set(path.breaks) for path in brief.paths)
    assert a > b > c
    physics = [each.name for each in brief.constraints if each.kind == "physics"]
    assert a == {each.name for each in brief.constraints if each.kind == "habit"}
    for path in brief.paths:
        assert not any(text in instructions(path) for text in (goal, *physics))


@pytest.mark.parametrize("domain", domains().values(), ids=lambda domain: domain.name)
def test_divergence_moves_a_and_b_but_not_c_in_every_domain(domain):
    goal = next(goal for goal, name in placed() if name == domain.name)
    briefs = [think(goal, divergence=level) for level in ("low", "medium", "high")]
    assert briefs[0].domain == domain.name
    assert [len({instructions(b.path(letter)) for b in briefs}) for letter in "ABC"] == [3, 3, 1]


def test_a_demand_is_physics_and_no_longer_a_habit():
    kinds = {c.name: c.kind for c in think("Add an endpoint using Django").constraints}
    assert kinds["Use Django"] == "physics"
    assert "A full web framework" not in kinds


def test_a_goal_that_is_not_understood_is_said_to_be_so():
    assert any("did not understand" in note for note in think("frobnicate it").notes)
    brief = think("restore my docs folder")
    assert brief.domain == "backups"
    assert not any("did not understand" in note for note in brief.notes)


def test_the_brief_warns_of_a_missing_model_and_missing_checks():
    notes = " ".join(think("fix the crash").notes)
    assert "XYGLUE_MODEL" in notes
    assert "unverified" in notes
    assert think("fix the crash", has_model=True, checks=[Check(name="c", run="x")]).notes == []


def test_agents_speak_under_their_custom_names():
    voices = think("fix it", names={"scout": "Magellan"}).voices
    assert [author.name for author in voices] == ["Magellan", "Physicist", "Architect"]
    assert {author.form for author in voices} == {"rules"}


def test_requested_tools_become_the_steps_only_without_a_model():
    options = {"tools": {"one": object(), "two": object()}, "requested_tools": ["two", "one"]}
    [path] = think("Greet Ada", **options).paths
    assert [step.tool for step in path.steps] == ["two", "one"]
    assert all(step.params == {"instruction": "Greet Ada"} for step in path.steps)
    assert all(path.needs_model for path in think("Greet Ada", has_model=True, **options).paths)
    with pytest.raises(InputError, match="Did you mean 'one'"):
        think("Greet Ada", tools=options["tools"], requested_tools=["onee"])


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"test_a.py": "def test_a(): ..."}, ["python3 -m pytest -q"]),
        ({"test_a.py": UNITTEST}, ["python3 -m unittest"]),
        ({"test_a.py": UNITTEST + "\ndef test_b(): ..."}, ["python3 -m pytest -q"]),
        ({"my tests/test_a.py": UNITTEST}, ["python3 -m unittest discover -s 'my tests'"]),
        ({"manage.py": "", "shop/tests.py": UNITTEST}, ["python3 manage.py test"]),
        ({"app.py": "", ".venv/test_a.py": "", "node_modules/test_b.py": ""}, []),
        ({"package.json": "\ufeff" + NPM}, ["npm test"]),
        ({"package.json": NPM, "pnpm-lock.yaml": ""}, ["pnpm test"]),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, []),
        ({"package.json": "[broken"}, []),
        ({"go.mod": "", "a/a_test.go": ""}, ["go test -v ./..."]),
        ({"Cargo.toml": ""}, ["cargo test"]),
        ({"Makefile": "all lint:\r\ntest: all\r\n\t./t\r\n"}, ["make test"]),
        ({"Makefile": "test := 1\n"}, []),
        (
            {"Makefile": "test:\n", "Cargo.toml": "", "package.json": NPM},
            ["npm test", "cargo test"],
        ),
    ],
)
def test_the_projects_tests_are_the_suite_and_a_check_only_if_that_is_the_goal(
    tmp_path, files, commands
):
    brief = think("fix the crash", fill(tmp_path, files))
    assert (brief.suite_commands, brief.checks, brief.protect) == (commands, [], [])
    checks = think("make the tests pass", tmp_path).checks
    assert [(check.run, check.source) for check in checks] == [(c, "project") for c in commands]


def test_a_goal_to_change_the_tests_releases_them(tmp_path):
    fill(tmp_path, {"tests/test_a.py": "def test_a(): ..."})
    assert {"!tests/", "docs/"} <= set(
        think("rewrite the tests", tmp_path, protect=["docs/"]).protect
    )
    assert think("fix the tests", tmp_path, protect=["docs/"]).protect == ["docs/"]


def test_the_users_checks_keep_their_names_and_are_not_run_twice(tmp_path):
    fill(tmp_path, {"Cargo.toml": ""})
    brief = think("fix the tests", tmp_path, checks=[Check(name="tests pass", run="./mine")])
    assert [(c.name, c.source) for c in brief.checks] == [
        ("tests pass", "user"),
        ("tests pass (2)", "project"),
    ]
    brief = think("fix the tests", tmp_path, checks=[Check(name="mine", run="cargo test")])
    assert [check.name for check in brief.checks] == ["mine"]


def test_a_link_out_of_the_folder_is_not_read(tmp_path):
    fill(tmp_path, {"outside.json": NPM, "project/a.txt": ""})
    (tmp_path / "project/package.json").symlink_to(tmp_path / "outside.json")
    assert think("fix it", tmp_path / "project").checks == []
