"""Learns what each test did from inside its runner, however deep in a command that is started."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from xyglue_core.project.outcomes.junit import read_junit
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
    "import os, sys; sys.version_info >= (3, 7) and 'XYGLUE_WATCH' in os.environ and "
    f"os.path.isdir({str(_PYTHON)!a}) and "
    f"(sys.path.append({str(_PYTHON)!a}), __import__('xyglue_observer').install())\n"
)
_PRELOAD = f"--require {json.dumps(str(_HERE / 'node' / 'preload.cjs'), ensure_ascii=False)}"
_RUN_MODULE = (
    f"import sys; sys.path.insert(0, {str(_HERE.parents[2])!a}); import importlib; "
    f"sys.exit(importlib.import_module('{__package__}.' + sys.argv[1]).main(*sys.argv[2:]))"
)
# Stands first on PATH under each of these names. The one for node outlasts a command that sets
# NODE_OPTIONS itself.
_SHIMMED = ("node", "go", "cargo")
_SHIM = f"""#!/bin/sh
name=${{0##*/}}
real=$(PATH=${{PATH##*"${{0%/*}}":}}; command -v "$name")
[ -n "$real" ] && [ "$real" != "$0" ] || {{ echo "$name: command not found" >&2; exit 127; }}
[ -w "${{XYGLUE_WATCH:-/nowhere}}/reports" ] || exec "$real" "$@"
preload={shlex.quote(_PRELOAD)}
case "$name $1 $2 $3 " in
node*)
  case $NODE_OPTIONS in *"$preload"*) ;; *) export NODE_OPTIONS="$preload $NODE_OPTIONS";; esac;;
"go test "* | "go -C "*" test " | "cargo test "* | "cargo t "* | "cargo "[+-]*" test "*)
  exec {shlex.quote(os.path.realpath(sys.executable))} -ISB -c {shlex.quote(_RUN_MODULE)} \\
    "$name" "$real" "$@";;
esac
exec "$real" "$@"
"""


class OutcomeWatch:
    """Run `command(...)` with `variables`, and with access to `readable` and `writable`."""

    def __init__(self, folder: Path, scratch: Path, places: Places) -> None:
        self._places, self._reports = places, scratch / "reports"
        self._folder, self._shims = folder, scratch / "bin"
        self._reports.mkdir()
        # By the file system's clock, which is coarser than Python's.
        self._started = self._reports.stat().st_mtime_ns
        _write_shims(self._shims)
        self.readable = [scratch, _HERE]
        self.writable = [self._reports]
        self.variables = {
            "XYGLUE_WATCH": str(scratch),
            "XYGLUE_WATCHED": str(folder),
            "PYTHONPATH": str(_PYTHON),
            "NODE_OPTIONS": _PRELOAD,
        }

    def command(self, command: str) -> str:
        return f'export PATH={shlex.quote(str(self._shims))}:"$PATH"; {command}'

    def read(self, output: str, exit_code: int | None) -> Report:
        """`exit_code` is None after a timeout."""
        report = read_records(self._reports, self._places, timed_out=exit_code is None)
        report.tests |= read_junit(self._folder, self._started, self._places, bool(report.tests))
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
) -> Iterator[OutcomeWatch]:
    """Watches one command in `folder`. `scratch` is an empty folder outside it.

    `only` asks the runners for just these tests of an earlier report. Others may run all the same,
    and the exit status then means nothing.
    """
    places = Places(folder, own_files)
    folder, scratch = folder.resolve(), scratch.resolve()
    watch = OutcomeWatch(folder, scratch, places)
    if only:
        _write_selection(scratch / "only.json", only, places)
    # Commands often set PYTHONPATH themselves, so there is a second way in: a `.pth` file in a
    # virtual environment, and in the user site for any other Python.
    if not (home / ".local" / "lib").exists():
        watch.variables["PYTHONUSERBASE"] = str(_make_user_site(scratch))
    hooks = [
        site / f"xyglue-{os.urandom(8).hex()}.pth"
        for marker in {marker.resolve() for marker in folder.glob("*/pyvenv.cfg")}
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


def _write_shims(folder: Path) -> None:
    folder.mkdir()
    # Only for what is installed, since a Makefile may ask whether it is.
    for name in filter(shutil.which, _SHIMMED):
        (folder / name).write_bytes(os.fsencode(_SHIM))
        (folder / name).chmod(0o755)
