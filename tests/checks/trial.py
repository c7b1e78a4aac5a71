"""Plays one path against a sample project, with a real workspace and real commands."""

import itertools
import sys
import sysconfig
from pathlib import Path

from xyglue_core.brief.model import Check
from xyglue_core.checks.running import run_check
from xyglue_core.checks.verdict import judge, violations
from xyglue_core.environment.environment import Environment
from xyglue_core.workspace.workspace import Workspace

BROKEN = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"
TESTS = """\
import calc

def test_add():
    assert calc.add(1, 2) == 3

def test_zero():
    assert calc.add(1, 0) == 1
"""
CALC = {"calc.py": BROKEN, "tests/test_calc.py": TESTS}
FIX = {"calc.py": FIXED}
PYTEST = "python -m pytest -q"


def write(folder, files):
    """None deletes a file."""
    for name, text in files.items():
        file = folder / name
        if text is None:
            file.unlink()
            continue
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
        if text.startswith("#!"):
            file.chmod(0o755)


def make_venv(folder, with_pytest=True):
    """Borrows pytest from this process, but none of its plugins, which are slow to load."""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    site = folder / "lib" / version / "site-packages"
    site.mkdir(parents=True)
    python = Path(sys._base_executable).resolve()
    write(folder, {"pyvenv.cfg": f"home = {python.parent}\ninclude-system-site-packages = false\n"})
    (folder / "bin").mkdir()
    (folder / "bin" / "python").symlink_to(python)
    if with_pytest:
        installed = Path(sysconfig.get_path("purelib"))
        for (
            name
        ) in "pytest _pytest py.py pluggy iniconfig packaging pygments xdist execnet".split():  # noqa: SIM905
            (site / name).symlink_to(installed / name)
        for metadata in installed.glob("pluggy-*.dist-info"):
            (site / metadata.name).symlink_to(metadata)


class Trial:
    def __init__(self, root, files, *checks, venv=True, with_pytest=True, sandboxed=False):
        self.root, self.sandboxed = root, sandboxed
        self.checks = [c if isinstance(c, Check) else Check(name="tests", run=c) for c in checks]
        self.venv = venv and {"with_pytest": with_pytest}
        (root / "project").mkdir(parents=True)
        write(root / "project", files)
        self.workspace = Workspace(root / "workspace")
        self.workspace.capture(root / "project")
        self.names = (f"copy{number}" for number in itertools.count())
        self.baseline = None

    def copy(self, edits):
        copy = self.workspace.fresh_copy(next(self.names))
        write(copy.path, edits)
        return copy, copy.checkpoint()

    async def run(self, edits=None):
        copy, tree = self.copy(edits or {})
        if self.venv:
            make_venv(copy.path / ".venv", **self.venv)
        shell = Environment(copy.path, copy.home)
        return [await run_check(check, shell, self.root / "scratch") for check in self.checks], tree

    async def path(self, edits, protect=(), **options):
        if self.baseline is None:
            self.baseline, _ = await self.run()
        self.after, tree = await self.run(edits)
        return judge(
            self.checks, protect, self.baseline, self.after, self.workspace, tree, **options
        )

    def violations(self, edits, protect=()):
        return violations(self.checks, protect, self.workspace, self.copy(edits)[1])


def assert_verified(verdict):
    assert not (why := verdict.error or verdict.unverified_because), why
    assert verdict.passed and verdict.verified_by


def assert_unverified(verdict, reason):
    assert verdict.error is None, verdict.error
    assert verdict.passed and verdict.verified_by == []
    assert reason in verdict.unverified_because, verdict.unverified_because


def assert_violation(verdict, *words):
    assert not verdict.passed and verdict.verified_by == []
    assert verdict.violations and verdict.error == verdict.violations[0]
    for word in words:
        assert word in verdict.error, verdict.error
