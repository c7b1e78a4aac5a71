import json
import os
import subprocess
import sys

import pytest

from xyglue.cli.commands import xyglue as command_line


def python(code, folder):
    env = os.environ | {"XYGLUE_HOME": str(folder / "home")}
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=env, capture_output=True, text=True
    )


def test_importing_and_making_an_engine_is_free(tmp_path):
    code = """
import sys, xyglue
xyglue.Engine()
print([m for m in ("anthropic", "openai", "daphne", "ninja", "httpx2") if m in sys.modules])
"""
    assert python(code, tmp_path).stdout == "[]\n"
    assert list(tmp_path.iterdir()) == []


def test_someone_elses_django_gets_a_clear_error(tmp_path):
    code = "from django.conf import settings; settings.configure(); import xyglue; xyglue.Engine()"
    assert "SetupError: This process already runs another Django" in python(code, tmp_path).stderr


def test_a_shadowed_package_is_named(tmp_path, subtests):
    for name in ("runs", "thinking", "healing"):
        folder = tmp_path / name
        folder.mkdir()
        (folder / f"{name}.py").write_text("")
        with subtests.test(name):
            error = python("from xyglue import Engine; Engine()", folder).stderr
            assert f"`{name}` is hidden by {folder / name}.py" in error.splitlines()[-1]


def test_a_broken_config_file_is_named(tmp_path):
    (tmp_path / "home").mkdir()
    config = tmp_path / "home" / "config.toml"
    code = "import xyglue; print(xyglue.Engine().config.mode)"
    config.write_bytes(b'\xef\xbb\xbfMode = "AUTO"\r\n')
    assert python(code, tmp_path).stdout == "auto\n"
    config.write_text("mode = auto")
    assert "config.toml: Invalid value (at line 1" in python(code, tmp_path).stderr


def loaded_by(arguments, modules, folder):
    code = f"""
import atexit, sys, xyglue.cli
atexit.register(lambda: print([m for m in {modules!r} if m in sys.modules]))
sys.argv[1:] = {arguments!r}
xyglue.cli.main()
"""
    done = python(code, folder)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


def test_help_loads_no_command(tmp_path):
    assert loaded_by(["--help"], ["runs.models", "runs.events", "click"], tmp_path) == "['click']"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.long
def test_a_command_loads_only_what_it_uses(tmp_path):
    modules = ["runs.runner.advance", "runs.runner.heals.loop", "acp", "ninja", "thinking.model"]
    assert loaded_by(["list"], modules, tmp_path) == "[]"
    assert loaded_by(["run", "Tidy up"], modules, tmp_path) == "['runs.runner.advance']"


SLOW_TO_LOAD = [
    *("jsonschema", "packaging", "pathspec", "filelock", "django.urls", "django.core.management"),
    *("runs.actions.delivering", "runs.runner.agent_step", "thinking.rules", "jinja2"),
    "tree_sitter",
]


@pytest.mark.long
def test_a_brief_a_plan_and_a_proof_load_no_more_than_they_need(tmp_path, monkeypatch):
    monkeypatch.delenv("XYGLUE_DATABASE_URL", raising=False)  # Its driver loads more.
    loaded_by(["list"], [], tmp_path)  # The first command creates the database.
    playbook = loaded_by(["run", "a REST API for books"], SLOW_TO_LOAD, tmp_path)
    assert playbook == "['thinking.rules', 'jinja2', 'tree_sitter']"

    (project := tmp_path / "project").mkdir()
    (project / "note").write_text("old\n")
    given = ["--folder", "project", "--check", "grep -q new note"]
    step = {"id": "work", "tool": "shell_exec", "params": {"command": "echo new > note"}}
    (tmp_path / "plan.json").write_text(json.dumps({"paths": [{"id": "A", "steps": [step]}]}))
    plan = ["run", "Renew it", "--brief", "plan.json", "--mode", "auto", *given]
    assert loaded_by(plan, SLOW_TO_LOAD, tmp_path) == "[]"

    (tmp_path / "fix.diff").write_text("--- a/note\n+++ b/note\n@@ -1 +1 @@\n-old\n+new\n")
    proof = ["prove", "--diff", "fix.diff", "--require", "verified", *given]
    assert loaded_by(proof, SLOW_TO_LOAD, tmp_path) == "[]"


def test_each_listed_command_is_the_one_of_that_name():
    assert [command.name for command in command_line.commands.values()] == [*command_line.commands]
