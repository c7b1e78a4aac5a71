"""An installed XYGLUE works away from the checkout."""

import os
import subprocess
import sys
import textwrap
import urllib.request
from pathlib import Path

import pytest

from tests.manual.test_examples import ROOT, examples

pytestmark = pytest.mark.network

UV = Path(sys.executable).with_name("uv")
OPTIONAL = {"telegram", "psycopg", "procrastinate", "dj_database_url"}
OPTIONAL |= {"opentelemetry.sdk", "opentelemetry.exporter"}
# The plugin that watches a project's tests runs in its pytest.
OPTIONAL |= {"pytest"}
# Prints each module that the installed source imports, at any depth, and that is not there.
IMPORTS_EVERYTHING = """
import ast, importlib.metadata, importlib.util

for file in importlib.metadata.files("xyglue"):
    # A playbook's scripts run with the project's Python.
    if file.suffix == ".py" and "playbooks/builtin" not in str(file):
        for node in ast.walk(ast.parse(file.read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module] if isinstance(node, ast.ImportFrom) and not node.level else []
            for parts in (name.split(".") for name in names):
                name = ".".join(parts[: 2 if parts[0] == "opentelemetry" else 1])
                if not importlib.util.find_spec(name):
                    print(name)
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def built_wheel(folder):
    run(UV, "build", "--quiet", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_the_first_example_and_the_dashboard_work_from_an_unrelated_folder(source, tmp_path):
    venv, elsewhere = tmp_path / "venv", tmp_path / "elsewhere"
    elsewhere.mkdir()
    run(UV, "venv", "--quiet", "--python", sys.executable, venv)
    pins = ROOT / "requirements.lock"
    run(UV, "pip", "install", "--quiet", "--python", venv, "-c", pins, source(tmp_path / "dist"))
    env = {k: v for k, v in os.environ.items() if k not in ("DJANGO_SETTINGS_MODULE", "PYTHONPATH")}
    there = {"cwd": elsewhere, "env": env | {"XYGLUE_HOME": str(tmp_path / "home")}}

    example = textwrap.indent(examples("docs/python.md", "python")[0], "    ")
    program = f"import asyncio\nasync def main():\n{example}asyncio.run(main())\n"
    (elsewhere / "example.py").write_text(program)
    assert "Verified on path A" in run(venv / "bin/python", "example.py", **there)

    # As on a system that has no zones of its own, or lacks their older names.
    there["env"]["PYTHONTZPATH"] = ""
    zone = "from xyglue_apps.automation.schedules.timing import clean_zone; "
    zone += "print(clean_zone('asia/calcutta'))"
    assert run(venv / "bin/python", "-c", zone, **there) == "Asia/Calcutta\n"
    (elsewhere / "imports.py").write_text(IMPORTS_EVERYTHING)
    assert set(run(venv / "bin/python", "imports.py", **there).split()) <= OPTIONAL

    serve = [venv / "bin/xyglue", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, **there) as server:
        try:
            words = (word for line in server.stdout for word in line.split())
            link = next(word for word in words if word.startswith("http://") and "?" in word)
            browser = urllib.request.build_opener(
                urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
            )
            page = browser.open(link).read().decode()
            assert "user management" in page
            stylesheet = page.partition('.css"')[0].rpartition('"')[2] + ".css"
            assert browser.open(urllib.request.urljoin(link, stylesheet)).status == 200
        finally:
            server.terminate()
