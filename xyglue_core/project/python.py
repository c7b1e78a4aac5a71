"""Reading a Python project."""

import re
import shlex
from collections.abc import Sequence

from xyglue_core.project.facts import Stack
from xyglue_core.project.folder import Folder
from xyglue_core.project.installing import python_tool, reader_of
from xyglue_core.project.manifests import (
    frameworks_among,
)
from xyglue_core.project.requirements import REQUIREMENTS_FILE, name_in, python_lists
from xyglue_core.project.task_runners import read_session, runs_pytest
from xyglue_core.project.workspaces import members_of

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "manage.py")
TESTS = ("test_*.py", "*_test.py", "tests.py")
_SETTINGS = (*MANIFESTS[:-1], "tox.ini", "noxfile.py", ".pre-commit-config.yaml")
_NOT_FOR_RUNNING = re.compile(r"dev|test|doc|lint|\bci\b|typing|bench|example")
_NOT_THE_SUITE = {"docs", "doc", "examples", "example", "samples", "benchmarks", "build", "dist"}


def read_python(folder: Folder, workspace: Folder | None = None) -> Stack:
    """A member of a `workspace` shares that one's tools."""
    members = members_of(folder, "Python")
    lists = [path for path in folder.files if _is_requirements_at_the_top(path)]
    settings = "\n".join(map(folder.read, [*filter(folder.has, _SETTINGS), *lists]))
    settings += workspace.read("pyproject.toml") if workspace else ""
    # What only its tests use says little about a project.
    used = runtime_requirements(folder, members)
    return Stack(
        language="Python",
        members=members,
        frameworks=frameworks_among(
            "Python", used + (["django"] if folder.has("manage.py") else [])
        ),
        package_manager=python_tool(reader_of(folder)),
        test_command=_test_command(folder, settings),
        lint_command=_lint_command(folder, settings),
        test_files=["tests/", "test/", *TESTS, "conftest.py", "/pytest.ini"],
    )


def runtime_requirements(folder: Folder, members: Sequence[str] = ()) -> list[str]:
    manifests = [*MANIFESTS[:3], "Pipfile", *(f"{member}/pyproject.toml" for member in members)]
    lists = filter(_is_requirements_at_the_top, folder.files)
    manifests += [name for name in lists if not _NOT_FOR_RUNNING.search(name)]
    lines = (line for name in manifests for line in python_lists(name, folder.read(name))[0])
    return list(filter(None, map(name_in, lines)))


def _is_requirements_at_the_top(path: str) -> bool:
    return bool(REQUIREMENTS_FILE.fullmatch(path)) and "/" not in path.removeprefix("requirements/")


def _test_command(folder: Folder, settings: str) -> str | None:
    session, usual = read_session(folder), _usual_test_command(folder, settings)
    if any(map(runs_pytest, session.commands)):
        # Its other options are mostly for plugins that only tox or nox would install.
        django = re.findall(r" --d[sc][= ]\S+", session.commands[0])
        return usual and "".join([session.variables, usual, *django])
    # tox may name only some of the tests, or a runner that only it would install.
    is_a_guess = not usual or (runs_pytest(usual) and "pytest" not in settings)
    if session.has_its_own_runner or (session.commands and is_a_guess):
        return session.command
    return usual and (usual if session.enter else session.variables + usual)


def _usual_test_command(folder: Folder, settings: str) -> str | None:
    tests = [path for path in folder.find(*TESTS) if path.partition("/")[0] not in _NOT_THE_SUITE]
    if not tests:
        return None
    pytest = "python3 -m pytest -q"
    if "pytest" in settings or folder.find("conftest.py", "pytest.ini"):
        return pytest
    if folder.has("manage.py"):
        return "python3 manage.py test"
    if "runtests.py" in folder.entries:
        return "python3 runtests.py"
    # unittest needs nothing installed, but it would silently pass over pytest-style tests.
    if len(tests) > 50 or not all(map(_suits_unittest, tests, map(folder.read, tests))):
        return pytest
    places = {path.rpartition("/")[0] for path in tests}
    if all(_is_importable(folder, place) for place in places):
        return "python3 -m unittest"
    if len(places) == 1:
        return f"python3 -m unittest discover -s {shlex.quote(places.pop())}"
    return pytest


def _suits_unittest(path: str, source: str) -> bool:
    plain_tests = re.search(r"^(?:(?:async )?def test|class Test\w*:)", source, re.MULTILINE)
    discovered = path.rpartition("/")[2].startswith("test")
    return discovered and "TestCase" in source and "pytest" not in source and not plain_tests


def _is_importable(folder: Folder, place: str) -> bool:
    while place and f"{place}/__init__.py" in folder.files:
        place = place.rpartition("/")[0]
    return not place


def _lint_command(folder: Folder, settings: str) -> str | None:
    # A comment, a badge or isort's `profile` may name a tool that the project does not use.
    words = set(re.findall(r"[a-z0-9]+", re.sub(r"#.*|https?://\S+|profile.*", "", settings)))
    if "ruff" in words or folder.has("ruff.toml", ".ruff.toml"):
        return "ruff check ."
    if "flake8" in words or folder.has(".flake8"):
        return "flake8"
    if "pylint" in words or folder.has(".pylintrc", "pylintrc"):
        return "pylint --recursive=y ."
    return "black --check ." if "black" in words else None
