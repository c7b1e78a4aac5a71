"""Proves changes to a sample project, with a real workspace and real commands."""

import itertools
import sys
import sysconfig
from pathlib import Path

from xyglue_core.brief.model import Check
from xyglue_core.environment.environment import Environment
from xyglue_core.proof.experiments import Experiments
from xyglue_core.proof.model import Circumstances
from xyglue_core.proof.prove import prove
from xyglue_core.proof.sides import Sides
from xyglue_core.proof.suite import criteria_for
from xyglue_core.workspace.patch import Patch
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
    """Unless it is asked to, it runs nothing twice and takes no hunk back, which saves seconds."""

    def __init__(self, root, files, *checks, suite=False, venv=True, with_pytest=True, shared=None):
        self.checks = [c if isinstance(c, Check) else Check(name="tests", run=c) for c in checks]
        self.suite, self.project = suite, root / "project"
        self.project.mkdir(parents=True, exist_ok=True)
        write(self.project, files)
        if venv and not (self.project / ".venv").exists():
            make_venv(self.project / ".venv", with_pytest)
        self.workspace = Workspace(root / "workspace")
        self.workspace.capture(self.project)
        self.names = (f"copy{number}" for number in itertools.count())
        self.shared = shared

    def patch(self, edits):
        copy = self.workspace.fresh_copy(next(self.names))
        write(copy.path, edits)
        return Patch(self.workspace, copy.checkpoint())

    def criteria(self, protect=()):
        return criteria_for(self.checks, self.suite, protect, 60)

    async def prove(self, edits, protect=(), repeat=False, unneeded_seconds=0, **circumstances):
        experiments = Experiments(
            self.workspace, lambda copy: Environment(copy.path, copy.home), shared=self.shared
        )
        return await prove(
            experiments,
            self.patch(edits),
            self.criteria(protect),
            Circumstances(**circumstances),
            repeat=repeat,
            unneeded_seconds=unneeded_seconds,
        )

    def sides(self, edits):
        return Sides(self.patch(edits), self.criteria(), ())


def assert_graded(proof, grade, *words, **tests):
    """Lists of tests that are not named must be empty. A test is given by the end of its id."""
    assert proof.grade == grade, (proof.reasons, proof.tests)
    for word in words:
        assert word in " ".join(proof.reasons), proof.reasons
    found = {name: [i.rpartition("::")[2] for i in ids] for name, ids in proof.tests if ids}
    assert found == tests
