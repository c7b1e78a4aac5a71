import subprocess

from xyglue_core.agents.budget import Budget
from xyglue_core.agents.machine import describe_machine
from xyglue_core.agents.step import listing
from xyglue_core.config import EngineConfig
from xyglue_core.environment.bubblewrap import Bubblewrap
from xyglue_core.environment.environment import Environment


def test_a_virtualenv_is_described_without_running_anything_in_it(tmp_path):
    packages = tmp_path / ".venv/lib/python3.12/site-packages"
    for name in ("pytest-8.0", *(f"aa{n}-1.0" for n in range(130))):
        (packages / f"{name}.dist-info").mkdir(parents=True)
    (tmp_path / ".venv/pyvenv.cfg").write_text("home = /x\r\nversion_info = 3.12.1\r\n")
    (tmp_path / ".venv/bin").mkdir()
    python = tmp_path / ".venv/bin/python3"
    python.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    python.chmod(0o755)
    told = describe_machine(Environment(tmp_path, tmp_path / "home", Bubblewrap()))
    assert "(Python 3.12), with pytest, and" in told and "aa0" in told and "10 more" in told
    assert not (tmp_path / "ran").exists()
    subprocess.run([python], check=True)
    assert (tmp_path / "ran").exists()


async def test_the_python_described_is_the_one_that_commands_get(tmp_path):
    shell = Environment(tmp_path, tmp_path / "home")
    version = (await shell.run("python3 -V", timeout=60)).output.split()[-1]
    has_pytest = (await shell.run("python3 -c 'import pytest'", timeout=60)).ok
    told = describe_machine(shell)
    assert f"`python3` is {version}, with {'' if has_pytest else 'no '}pytest" in told
    assert "no sandbox" in told


def test_a_long_listing_keeps_the_shallow_files_and_counts_the_rest():
    told = listing(["z.py", "x.egg-info/PKG-INFO", *(f"deep/{n}" for n in range(200))])
    assert "z.py" in told and "egg-info" not in told and "51 more" in told


def test_a_budget_and_an_engine_have_the_same_defaults():
    budget, config = Budget(), EngineConfig()
    assert (budget.max_turns, budget.max_dollars) == (config.max_turns, config.budget)
    assert budget.max_seconds == config.max_seconds
