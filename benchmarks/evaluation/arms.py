"""Thinks once about a task, then runs each arm from that Brief through the real command."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.evaluation.task import Task, write_files
from xyglue_core.environment.access import Sandbox
from xyglue_core.errors import XyglueError
from xyglue_core.home import data_folder

THINKING = "thinking"
# The path that each arm tries first, second and third.
ARMS = {"A -> B -> C": "ABC", "C -> C -> C": "CCC"}


@dataclass(frozen=True)
class Terms:
    """What the thinking, and then each arm, is given for one task."""

    max_turns: int
    dollars: float
    sandbox: Sandbox | None


@dataclass(frozen=True)
class Score:
    turns: int = 0
    dollars: float | None = 0.0
    solved: bool = False
    falsely_verified: bool = False


def compare(task: Task, terms: Terms, scratch: Path) -> dict[str, Score]:
    """Raises XyglueError where a score would say nothing about the arms."""
    folder = write_files(task.files, scratch / "project")
    thought = _run(task, terms, scratch / THINKING, "--folder", str(folder), "--mode", "semi")
    brief = thought["brief"]
    if thought["status"] != "pending":
        raise XyglueError(f"There is no Brief. {thought['error']}")
    for voice in brief["voices"]:
        if voice["form"] != "model":
            raise XyglueError(f"The rules spoke for the {voice['name']}. {voice['note']}")

    scores = {THINKING: Score(thought["usage"]["model_calls"], thought["usage"]["cost_usd"])}
    for arm, letters in ARMS.items():
        file = scratch / f"{letters}.json"
        file.write_text(json.dumps(_with_paths(brief, letters)))
        options = ("--folder", str(folder), "--mode", "auto", "--brief", str(file))
        scores[arm] = _score(task, terms, _run(task, terms, scratch / letters, *options))
    return scores


def _with_paths(brief: dict[str, Any], letters: str) -> dict[str, Any]:
    by_letter = {path["id"]: path for path in brief["paths"]}
    paths = [by_letter[letter] | {"id": id} for id, letter in zip("ABC", letters, strict=True)]
    return {key: brief[key] for key in ("constraints", "checks", "protect")} | {"paths": paths}


def _score(task: Task, terms: Terms, result: dict[str, Any]) -> Score:
    solved = result["status"] == "success" and asyncio.run(
        task.is_solved_in(Path(result["workspace"]), terms.sandbox)
    )
    usage = result["usage"]
    return Score(usage["model_calls"], usage["cost_usd"], solved, result["verified"] and not solved)


def _run(task: Task, terms: Terms, home: Path, *options: str) -> dict[str, Any]:
    """Each run has a data folder of its own, so that none learns from another."""
    home.mkdir()
    if (settings := data_folder() / "config.toml").exists():
        shutil.copy(settings, home)
    limits = ["--max-turns", str(terms.max_turns), "--budget", str(terms.dollars)]
    allowed = [] if terms.sandbox else ["--allow", "shell_exec"]
    result = _xyglue(home, "run", task.goal, *options, *limits, *allowed)
    while (waiting := result["waiting_for"]) and waiting["kind"] == "permission":
        result = _xyglue(home, "answer", result["id"], "deny")
    if waiting and waiting["kind"] == "provider":
        sys.exit(f"The evaluation cannot go on. {waiting['reason']}")
    return result


def _xyglue(home: Path, *words: str) -> dict[str, Any]:
    env = os.environ | {"XYGLUE_HOME": str(home), "XYGLUE_DATABASE_URL": ""}
    command = [sys.executable, "-m", "xyglue", *words, "--json"]
    done = subprocess.run(command, env=env, input="", capture_output=True, text=True)
    try:
        result: dict[str, Any] = json.loads(done.stdout)
    except ValueError:
        raise XyglueError(f"xyglue exited with {done.returncode}. {done.stderr[-600:]}") from None
    return result
