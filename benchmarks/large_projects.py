"""XYGLUE's own share of a run on a large project, beside `cp -a` and `git status` in the same run.

The project has 10,000 tracked files and 50,000 in node_modules. XYGLUE_BENCH_FILES sets the first.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks._projects import commands, fill
from xyglue_core.proof.copies import Copies
from xyglue_core.workspace.files import remove
from xyglue_core.workspace.workspace import Workspace

TRACKED, INSTALLED = int(os.environ.get("XYGLUE_BENCH_FILES", 10_000)), 50_000
ROUNDS = 3
XYGLUE = [sys.executable, "-m", "xyglue"]
CHECK = "test -e done"


def run(folder: Path, *command: str) -> str:
    quiet = subprocess.DEVNULL
    return subprocess.check_output(command, cwd=folder, stdin=quiet, stderr=quiet, text=True)


def seconds(work: Callable[[], object], before: Callable[[], object] = os.sync) -> float:
    taken = []
    for _ in range(ROUNDS):
        before()
        began = time.monotonic()
        work()
        taken.append(time.monotonic() - began)
    return statistics.median(taken)


def make_project(folder: Path, tracked: int, installed: int) -> Path:
    (fill(folder, tracked) / ".gitignore").write_text("node_modules/\n")
    fill(folder / "node_modules", installed)
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "gc.auto=0"]
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        run(folder, *git, *command)
    return folder


def one_run(folder: Path, brief: Path) -> tuple[float, float]:
    """The seconds from the command to its step, and to its end."""
    with (folder / "part0/module0.py").open("a") as file:
        file.write("edited = True\n")
    os.sync()
    began = time.time()
    options = ["--brief", str(brief), "--folder", ".", "--mode", "auto", "--json"]
    result = json.loads(run(folder, *XYGLUE, "run", "Go", *options))
    whole = time.time() - began
    assert result["verified"], result["error"]
    stepped = Path(result["workspace"], "done").stat().st_mtime - began
    run(folder, *XYGLUE, "delete", result["id"], "--force")
    return stepped, whole


def main() -> None:
    with tempfile.TemporaryDirectory() as place:
        scratch = Path(place)
        project = make_project(scratch / "project", TRACKED, INSTALLED)
        tiny = make_project(scratch / "tiny", 1, 0)
        (brief := scratch / "brief.json").write_text(
            json.dumps(commands("touch done", check=CHECK))
        )

        def afresh() -> None:
            remove(scratch / "peer")
            os.sync()

        copying = seconds(lambda: run(scratch, "cp", "-a", "project", "peer"), afresh)
        status = seconds(lambda: run(project, "git", "status", "--short"))
        print(
            f"{TRACKED:,} + {INSTALLED:,} files: cp -a {copying:.2f} s, git status {status:.3f} s"
        )

        def report(what: str, took: float, target: float, peer: float = copying) -> None:
            print(f"{what}: {took:.2f} s, {took / peer:.2f} times (target {target})")

        small = min(one_run(tiny, brief)[1] for _ in range(ROUNDS))
        report("the first run, to its step", one_run(project, brief)[0], 1.5)
        later = [one_run(project, brief) for _ in range(ROUNDS)]
        stepped, whole = map(statistics.median, zip(*later, strict=True))
        report("a later run, to its step", stepped, 0.5)
        report("that run as a whole, beyond a tiny folder's", whole - small, 1.5)

        (workspace := Workspace(scratch / "run")).capture(project)
        copy, copies = workspace.copy("A"), Copies(workspace)
        report("a path's copy", seconds(copy.create, lambda: (copy.remove(), os.sync())), 0.25)
        copies.give_back(copies.take(to_keep=True))
        report(
            "a proof's next copy",
            seconds(lambda: copies.give_back(copies.take(to_keep=True))),
            0.25,
        )
        edit = (copy.path / "part0/module0.py").touch
        report("a checkpoint, against git status", seconds(copy.checkpoint, edit), 2, status)

        run(project, "git", "checkout", "-q", ".")
        (project / "done").touch()
        proving = seconds(lambda: run(project, *XYGLUE, "prove", "--check", CHECK))
        print(f"`xyglue prove` with a check that takes no time: {proving:.2f} s (target 1)")
