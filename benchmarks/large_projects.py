"""XYGLUE's own share of a run on a large project, beside `cp -a` and `git status` in the same run.

The project has 10,000 tracked files and 50,000 in node_modules. XYGLUE_BENCH_FILES sets the first,
and XYGLUE_BENCH_COPIES the setting `copies`.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import cast

from benchmarks._projects import commands, fill
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.sandbox import sandbox_for
from xyglue_core.environment.settings import CommandSettings, Copying
from xyglue_core.home import data_folder
from xyglue_core.proof.copies import Copies
from xyglue_core.workspace.files import remove, size_on_disk
from xyglue_core.workspace.workspace import Workspace

TRACKED, INSTALLED = int(os.environ.get("XYGLUE_BENCH_FILES", 10_000)), 50_000
COPIES = os.environ.get("XYGLUE_BENCH_COPIES", "auto")
ROUNDS = 5
XYGLUE = [sys.executable, "-m", "xyglue"]
CHECK = "test -e done"
EDITED = "part0/module0.py"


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


def medians(pairs: Iterable[tuple[float, float]]) -> list[float]:
    return list(map(statistics.median, zip(*pairs, strict=True)))


def make_project(folder: Path, tracked: int, installed: int) -> Path:
    (fill(folder, tracked) / ".gitignore").write_text("node_modules/\n")
    # A suite that takes no time, so that all of a proof's is XYGLUE's.
    (folder / "Makefile").write_text(f"test:\n\tgrep -q edited {EDITED}\n")
    fill(folder / "node_modules", installed)
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "gc.auto=0"]
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        run(folder, *git, *command)
    return folder


def edit(folder: Path) -> None:
    with (folder / EDITED).open("a") as file:
        file.write("edited = True\n")
    os.sync()


def one_run(folder: Path, brief: Path) -> tuple[float, float]:
    """The seconds from the command to its step, and to its end."""
    edit(folder)
    began = time.time()
    options = ["--brief", str(brief), "--folder", ".", "--mode", "auto", "--json"]
    result = json.loads(run(folder, *XYGLUE, "run", "Go", *options))
    whole = time.time() - began
    assert result["verified"], result["error"]
    return Path(result["workspace"], "done").stat().st_mtime - began, whole


def prove(folder: Path) -> None:
    assert json.loads(run(folder, *XYGLUE, "prove", "--json"))["grade"] == "verified"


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

        def report(what: str, took: float, target: float | None, peer: float = copying) -> None:
            aim = f" (target {target})" if target else ""
            print(f"{what}: {took:.3f} s, {took / peer:.2f} times{aim}")

        (data_folder() / "config.toml").write_text(f'copies = "{COPIES}"\n')
        one_run(tiny, brief)
        at_once, small = medians(one_run(tiny, brief) for _ in range(ROUNDS))
        report("a tiny folder's run, to its step", at_once, None)
        report("the first run, to its step", one_run(project, brief)[0], 1.5)
        stepped, whole = medians(one_run(project, brief) for _ in range(ROUNDS))
        report("a later run, to its step", stepped, 0.5)
        report("that run as a whole, beyond a tiny folder's", whole - small, 1.5)

        (workspace := Workspace(scratch / "run")).capture(project)
        copy, copies = workspace.copy("A"), Copies(workspace)
        settings = CommandSettings(copies=cast(Copying, COPIES))
        sandbox = sandbox_for("required")
        shares = Environment(
            copy.path, copy.home, sandbox, settings=settings, overlay=copy.overlay
        ).shares
        creating = seconds(lambda: copy.create(shares), lambda: (copy.remove(), os.sync()))
        report("a path's copy", creating, 0.25)
        take = partial(copies.take, to_keep=True, shares=shares)
        report("a proof's first copy", seconds(take), 0.25)
        taken = take()
        sizes = [size_on_disk([each.path]) for each in (copy, taken.files)]
        copies.give_back(taken)
        report("a proof's next copy", seconds(lambda: copies.give_back(take())), 0.25)
        of_a_path, of_a_proof = (size / size_on_disk([project]) for size in sizes)
        print(f"on disk: a path's {of_a_path:.0%}, a proof's {of_a_proof:.0%} (target under 10%)")
        checkpoint = seconds(copy.checkpoint, lambda: edit(copy.path))
        report("a checkpoint, against git status", checkpoint, 2, status)

        for name, folder in (("a tiny folder", tiny), ("the project", project)):
            run(folder, "git", "checkout", "-q", ".")
            edit(folder)
            proving = seconds(partial(prove, folder))
            print(f"`xyglue prove` of a one-line fix in {name}: {proving:.2f} s (target 1)")
