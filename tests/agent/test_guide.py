"""docs/agents.md, run as it is written."""

import ast
import asyncio
import inspect
import re
import runpy
import shlex
import sys
from datetime import date

import pytest

from tests.agent.sessions import users_environment
from tests.manual.test_examples import ROOT, examples
from tests.manual.test_installing import UV, built_wheel, run
from tests.model_server import use
from xyglue_core.models import registry

PAGE = "docs/agents.md"
FILES = {
    named[1]: example
    for example in examples(PAGE, "python") + examples(PAGE, "toml")
    if (named := re.match(r"# (\w+\.\w+)\n", example))
}


def write_files(folder):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    (folder / "notes.md").write_text("Launch: 2031-05-04, owned by the platform team\n")


def test_the_examples_run(model, transactional_db, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path)
    writes = [use("write_file", path=path, content="1.") for path in ("a.md", "a.draft.md")]
    model.set_script(
        [
            *(use("read_file", path="notes.md"), use("days_until", day="2031-05-04"), "Years."),
            {"what": "Launch", "day": "2031-05-04"},
            *(use("grep", pattern="20"), "No other.", "Noted.", *writes, "Drafted."),
            *(use("reader", task="Who?"), use("read_file", path="notes.md"), "Platform.", "Ok."),
        ]
    )
    assert len(FILES["first.py"].splitlines()) <= 15
    names = runpy.run_path("first.py")
    for example in examples(PAGE, "python"):
        if example not in FILES.values():
            code = compile(example, PAGE, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            asyncio.run(eval(code, names))

    assert model.requests[2].texts[-1] == str((date(2031, 5, 4) - date.today()).days)
    assert "platform team" in model.requests[-2].texts[-1]
    printed = capsys.readouterr().out
    assert re.match(
        r"Years.\n2031-05-04 [\d.e-]+\n\[grep\]\nNo other.launch .* Observatory", printed
    )
    assert [file.name for file in tmp_path.glob("a.*")] == ["a.draft.md"]


def test_the_guides_own_tests_pass(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_SERVICES", dict(registry._SERVICES))
    write_files(tmp_path)
    tests = [f for n, f in runpy.run_path("test_planner.py").items() if n.startswith("test_")]
    del sys.modules["planner"]
    assert len(tests) == 2
    for test in tests:
        (folder := tmp_path / test.__name__).mkdir()
        test(folder)


def test_every_keyword_is_documented():
    from xyglue_core.agents.sessions.agent import BaseAgent
    from xyglue_core.agents.sessions.definition import _SETTINGS

    keywords = {*inspect.signature(BaseAgent).parameters, *_SETTINGS, "memory"} - {"settings"}
    assert [name for name in keywords if f"`{name}`" not in (ROOT / PAGE).read_text()] == []


@pytest.mark.network
def test_the_guides_agent_runs_from_built_wheels_and_carries_on_in_a_second_process(
    model, tmp_path
):
    source, venv, elsewhere = (tmp_path / name for name in ("planner", "venv", "elsewhere"))
    source.mkdir()
    elsewhere.mkdir()
    write_files(source)
    project = source / "pyproject.toml"
    wheel = built_wheel(tmp_path / "dist")
    project.write_text(re.sub(r"file:///\S+whl", wheel.as_uri(), project.read_text()))
    run(UV, "build", "--quiet", "--wheel", source)
    run(UV, "venv", "--quiet", "--python", sys.executable, venv)
    packages = [*source.glob("dist/*.whl"), "pytest"]
    run(
        UV,
        "pip",
        "install",
        "--quiet",
        "--python",
        venv,
        "-c",
        ROOT / "requirements.lock",
        *packages,
    )
    for name in ("first.py", "test_planner.py", "notes.md"):
        (source / name).rename(elsewhere / name)
    there = {"cwd": elsewhere, "env": users_environment(XYGLUE_HOME=str(tmp_path / "home"))}

    read = use("read_file", path="notes.md")
    model.set_script([read, "Years.", read, "Many days.", "Many weeks."])
    assert run(venv / "bin/python", "first.py", **there) == "Years.\n"
    assert "platform team" in model.requests[1].texts[-1]
    assert "2 passed" in run(venv / "bin/pytest", **there)

    commands = map(shlex.split, examples(PAGE, "sh")[0].splitlines()[1:])
    *answers, shown = [run(venv / "bin" / name, *rest, **there) for name, *rest in commands]
    assert answers == ["Many days.\n", "Many weeks.\n"]
    assert [text.strip() for text in model.requests[-1].texts[-2:]] == [
        "Many days.",
        "And in weeks?",
    ]
    assert "platform team" in shown
