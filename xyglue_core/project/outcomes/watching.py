"""Learns what each test did from inside its runner, however deep in a command that is started."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from xyglue_core.project.outcomes.places import Places
from xyglue_core.project.outcomes.records import read_records
from xyglue_core.project.outcomes.report import Case, Report
from xyglue_core.project.outcomes.runners import lacks_runner
from xyglue_core.project.outcomes.tap import read_tap
from xyglue_core.project.outcomes.text import lines_of

_HERE = Path(__file__).resolve().parent
_PYTHON = _HERE / "python"
_PYTHON_VERSIONS = [f"python3.{minor}" for minor in range(7, 21)]
# Its own folder may be gone or out of sight, if a killed run left this file behind.
_PTH = (
    f"import os, sys; 'XYGLUE_WATCH' in os.environ and os.path.isdir({str(_PYTHON)!a}) and "
    f"(sys.path.append({str(_PYTHON)!a}), __import__('xyglue_observer').install())\n"
)


class Watch:
    """Run `command(...)` with `variables`, and with access to `readable` and `writable`."""

    def __init__(self, folder: Path, scratch: Path, places: Places) -> None:
        self._places, self._reports = places, scratch / "reports"
        self._reports.mkdir()
        self.readable = [scratch, _HERE]
        self.writable = [self._reports]
        self.variables = {
            "XYGLUE_WATCH": str(scratch),
            "XYGLUE_WATCHED": str(folder),
            "PYTHONPATH": str(_PYTHON),
        }

    def command(self, command: str) -> str:
        return command

    def read(self, output: str, exit_code: int | None) -> Report:
        """`exit_code` is None after a timeout."""
        report = read_records(self._reports, self._places, timed_out=exit_code is None)
        lines = lines_of(self._places.neutral(output))
        report.tests = report.tests or read_tap(lines)
        # When tests failed, a "not found" in the output is theirs, and not the runner's.
        if exit_code and not any(case.outcome == "failed" for case in report.tests.values()):
            report.lacks_runner = lacks_runner(lines)
        return report


@contextmanager
def watching(
    folder: Path,
    home: Path,
    scratch: Path,
    *,
    own_files: Path | None = None,
    only: Mapping[str, Case] | None = None,
) -> Iterator[Watch]:
    """Watches one command in `folder`. `scratch` is an empty folder outside it.

    `only` asks the runners for just these tests of an earlier report. Others may run all the same,
    and the exit status then means nothing.
    """
    places = Places(folder, own_files)
    folder, scratch = folder.resolve(), scratch.resolve()
    watch = Watch(folder, scratch, places)
    if only:
        _write_selection(scratch / "only.json", only, places)
    # Commands often set PYTHONPATH themselves, so there is a second way in: a `.pth` file in a
    # virtual environment, and in the user site for any other Python.
    if not (home / ".local" / "lib").exists():
        watch.variables["PYTHONUSERBASE"] = str(_make_user_site(scratch))
    hooks = [
        site / f"xyglue-{os.urandom(8).hex()}.pth"
        for marker in folder.glob("*/pyvenv.cfg")
        for site in marker.parent.glob("lib/*/site-packages")
        if site.resolve().is_relative_to(folder)
    ]
    try:
        for hook in hooks:
            with suppress(OSError):
                hook.write_text(_PTH)
        yield watch
    finally:
        for hook in hooks:
            with suppress(OSError):
                hook.unlink()


def _write_selection(file: Path, only: Mapping[str, Case], places: Places) -> None:
    """The names of the tests in each file. An empty name asks for a whole file or folder."""
    selection: dict[str, list[str]] = {}
    for name in only:
        place, _, test = name.partition("::")
        selection.setdefault(places.path(place), []).append(test)
    file.write_text(json.dumps(selection))


def _make_user_site(base: Path) -> Path:
    site = base / "lib" / "python" / "site-packages"
    site.mkdir(parents=True)
    (site / "xyglue.pth").write_text(_PTH)
    for version in _PYTHON_VERSIONS:
        (base / "lib" / version).symlink_to("python")
    return base
