import json
import re
import subprocess

from tests.runs.helpers import xyglue

ADDS, SUBTRACTS = "def add(a, b):\n    return a + b\n", "def add(a, b):\n    return a - b\n"
CHECK = "python3 -c 'import calc; assert calc.add(1, 2) == 3'"


def make(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit(folder, message="Start"):
    who = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    for command in (["init", "-q"], ["add", "-A"], [*who, "commit", "-qm", message]):
        run(folder, "git", *command)
    return folder


def unit_test(body, head="", decorator=""):
    return (
        f"import os, unittest\n{head}\n\nclass T(unittest.TestCase):\n"
        f"    {decorator}\n    def test_it(self):\n        {body}\n"
    )


def trust(folder, settings):
    (folder / "xyglue.toml").write_text(settings)
    done = xyglue("trust", folder)
    assert done.returncode == 0, done.stderr


def notes_of(result):
    return "\n".join(result.brief.notes)


async def changed_by(engine, result):
    return re.findall(r"(?m)^diff --git a/(\S+)", (await engine.diff(result)).decode())
