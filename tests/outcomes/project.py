"""A sample project whose commands are watched."""

import asyncio
import os
import sys
import sysconfig
import tempfile
from pathlib import Path

from xyglue_core.environment.environment import Environment
from xyglue_core.project.outcomes.watching import watching

BORROWED = "pytest _pytest py.py pluggy iniconfig packaging pygments xdist execnet"
DJANGO = "django asgiref sqlparse"


class Project:
    def __init__(self, root, files, sandbox=None):
        self.root, self.folder = root, root / "the copy"
        self.folder.mkdir(parents=True)
        self.environment = Environment(self.folder, root / "home", sandbox)
        self.write(files)

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def with_venv(self, packages=f"{BORROWED} {DJANGO}"):
        """Borrows pytest from this process, but none of its plugins, which are slow to load."""
        venv, python = self.folder / ".venv", Path(sys._base_executable).resolve()
        site = venv / "lib" / f"python3.{sys.version_info.minor}" / "site-packages"
        site.mkdir(parents=True)
        (venv / "bin").mkdir()
        (venv / "bin" / "python").symlink_to(python)
        (venv / "pyvenv.cfg").write_text(
            f"home = {python.parent}\ninclude-system-site-packages = false\n"
        )
        installed = Path(sysconfig.get_path("purelib"))
        for source in (*map(installed.joinpath, packages.split()), *installed.glob("pluggy-*")):
            (site / source.name).symlink_to(source)
        return self

    def run(self, command, timeout=200, readable=(), **options):
        """The report. The command's own result is left in `result`."""
        scratch = Path(tempfile.mkdtemp(dir=self.root))
        heard = []
        with watching(self.folder, self.environment.home, scratch, **options) as watch:
            self.result = asyncio.run(
                self.environment.run(
                    watch.command(command),
                    timeout=timeout,
                    env=watch.variables,
                    readable=[*watch.readable, *readable],
                    writable=watch.writable,
                    on_output=heard.append,
                )
            )
            report = watch.read("".join(heard), self.result.exit_code)
        assert os.fspath(self.root) not in repr(report)
        return report

    def run_unwatched(self, command):
        return asyncio.run(self.environment.run(command))


def outcomes(report):
    return {name: case.outcome for name, case in report.tests.items()}


def ran(report):
    return {name for name, case in report.tests.items() if case.ran}


def pick(report, *names):
    return {name: report.tests[name] for name in names}
