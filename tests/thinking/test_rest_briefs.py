import re
import subprocess
import sys

import pytest

from tests.thinking.briefs import files_of, fill, think
from tests.thinking.services import AWKWARD, DEMANDS, EVERY_TYPE, programs

GOAL = "a REST API for books (title, author, year) and reviews"
LEVELS = ("low", "medium", "high")


def code(path):
    return "\n".join(text for name, text in files_of(path).items() if name.startswith("app/"))


@pytest.mark.parametrize("divergence", LEVELS)
@pytest.mark.parametrize("demand", DEMANDS)
def test_three_different_programs_all_meet_the_demand(demand, divergence):
    brief = think(GOAL + demand, divergence=divergence)
    assert len({code(path) for path in brief.paths}) == 3
    a, b, c = (set(path.breaks) for path in brief.paths)
    assert a == {each.name for each in brief.constraints if each.kind == "habit"}
    assert a != b and b and not c
    for path in brief.paths:
        assert {step.tool for step in path.steps} == {"write_file", "shell_exec"}
        assert {"README.md", ".gitignore", "run.sh", "tests/test_api.py"} <= set(files_of(path))
        if demand:
            assert ("from fastapi" in code(path)) == ("FastAPI" in demand)
            assert ("from flask" in code(path)) == ("Flask" in demand)
            assert any(step.network for step in path.steps) != ("standard" in demand)
            assert brief.constraints[0].name.startswith("Use ")
    assert demand or not any(step.network for step in brief.path("A").steps)


@pytest.mark.parametrize("demand", DEMANDS[:3])
def test_divergence_changes_the_programs_of_a_and_b_but_not_c(demand):
    briefs = [think(GOAL + demand, divergence=level) for level in LEVELS]
    assert [len({code(brief.path(letter)) for brief in briefs}) for letter in "ABC"] == [3, 3, 1]


@pytest.mark.parametrize("divergence", LEVELS)
@pytest.mark.parametrize("demand", DEMANDS)
def test_without_an_orm_there_are_still_three_programs(demand, divergence):
    brief = think(f"{GOAL}{demand}, without an ORM", divergence=divergence)
    assert len({code(path) for path in brief.paths}) == 3
    assert not any("sqlalchemy.orm" in code(path) for path in brief.paths)
    a, b, c = (set(path.breaks) for path in brief.paths)
    assert a == {each.name for each in brief.constraints if each.kind == "habit"}
    assert a != b and b and not c


def test_the_brief_says_what_was_assumed():
    notes = " ".join(think(GOAL).notes)
    assert "no fields for /reviews, so they are: rating, comment and book_id" in notes
    assert "/books" not in notes
    assert "need a model" not in notes


@pytest.mark.parametrize("mine", ["README.md", "readme.md", "app/x.txt", "main.py", "go.mod"])
def test_the_users_files_are_never_overwritten(tmp_path, mine):
    brief = think(GOAL, fill(tmp_path, {mine: "mine", "books-api/notes.txt": "mine"}))
    assert all(name.startswith("books-api-2/") for p in brief.paths for name in files_of(p))
    assert any("books-api-2/" in note for note in brief.notes)


def test_files_that_are_not_in_the_way_leave_the_service_at_the_top(tmp_path):
    assert "run.sh" in files_of(think(GOAL, fill(tmp_path, {"LICENSE": ""})).paths[0])


def test_every_program_is_ruff_clean(tmp_path):
    for name, goal in {"plain": GOAL, "typed": EVERY_TYPE, "awkward": AWKWARD}.items():
        for number, (_, path) in enumerate(programs(goal).values()):
            settings = {"ruff.toml": 'target-version = "py311"'}
            fill(tmp_path / name / str(number), files_of(path) | settings)
    rules = "E,W,F,I,B,UP,SIM,C4"
    for arguments in (["check", "--extend-select", rules], ["format", "--diff", "plain", "typed"]):
        command = [sys.executable, "-m", "ruff", *arguments, "--no-cache"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[:3000]


@pytest.mark.parametrize("divergence", LEVELS)
@pytest.mark.parametrize("demand", DEMANDS)
def test_a_service_declares_each_package_that_it_imports(demand, divergence):
    """The proof leaves a change unproven that does not."""
    for path in think(GOAL + demand, divergence=divergence).paths:
        imported = set(re.findall(r"(?m)^(?:from|import) (\w+)", code(path)))
        declared = set(re.findall(r"(?m)^\w+", files_of(path).get("requirements.txt", "")))
        assert imported - sys.stdlib_module_names - {"app"} <= declared
