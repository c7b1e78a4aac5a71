"""Small projects, and the built-in playbooks' steps and checks run on them."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.thinking.briefs import fill, survey, think

GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{role}_NAME": "XYGLUE" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "xyglue@localhost" for role in ("AUTHOR", "COMMITTER")},
}


def git(folder, *arguments):
    done = subprocess.run(
        ["git", *arguments], cwd=folder, env=os.environ | GIT, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder, files):
    """Returns the new commit's id."""
    fill(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "-qb", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", f"Edit {', '.join(files)}")
    return git(folder, "rev-parse", "HEAD")


def taken_by(goal, folder):
    match = survey(goal, folder).playbook
    return match.name if match else None


def why_declined(goal, folder):
    found = survey(goal, folder)
    assert found.playbook is None
    return " ".join(found.notes)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


class Rehearsal:
    """Runs a Brief's commands straight in the folder, which is quicker than a whole run.

    As in a run, the checks share a home of their own, and get only the path's answer."""

    def __init__(self, goal, folder):
        self.brief, self.folder = think(goal, folder), folder
        self.answer = ""
        self.home = Path(tempfile.mkdtemp(prefix="private home", dir=folder.parent))

    def path(self, letter):
        (step,) = next(path for path in self.brief.paths if path.id == letter).steps
        done = self._run(
            step.params["command"], step.files, tempfile.mkdtemp(dir=self.folder.parent)
        )
        self.answer = done.stdout
        return done

    def check(self, number=0):
        check = self.brief.checks[number]
        return self._run(check.run, check.files | {"answer": self.answer}, self.home)

    def _run(self, command, files, home):
        place = str(fill(self.folder.parent / "given files", files))
        python = Path(os.path.realpath(sys.executable)).parent
        env = os.environ | {"HOME": str(home), "XYGLUE_FILES": place, "XYGLUE_CHECKS": place}
        env["XYGLUE_ANSWER"] = f"{place}/answer"
        env["PATH"] = f"{python}:{env['PATH']}"
        return subprocess.run(
            command,
            shell=True,
            cwd=self.folder,
            env=env,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
