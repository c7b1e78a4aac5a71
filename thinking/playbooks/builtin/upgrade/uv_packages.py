"""Upgrades for a project with a uv lock: uv resolves, and every locked package may move."""

from pathlib import Path

import python_tests
from chore import Stop, call, program, python
from moves import Plan, Versions
from packaging.version import Version
from python_packages import PipPackages
from results import Results

from xyglue_core.project.folder import whole_text
from xyglue_core.project.locks import python_versions


def _locked(folder: Path) -> list[tuple[Version, str]]:
    try:
        locked = python_versions(whole_text(folder / "uv.lock"))
    except ValueError as error:
        raise Stop(f"uv.lock cannot be read: {error}") from None
    return sorted((Version(version), name) for name in locked for version in locked[name])


def _lock(folder: Path, wanted: list[str]) -> None:
    upgrades = [f"--upgrade-package={requirement}" for requirement in wanted]
    done = call([program("uv"), "lock", "--python", python(), *upgrades], folder)
    if not done.ok:
        raise Stop(f"uv finds no versions that fit: {' '.join(done.output.split())[-300:]}")


class UvPackages(PipPackages):
    def versions(self, folder: Path) -> Versions:
        """Where the lock has one version for each Python, the highest."""
        return {name: str(version) for version, name in _locked(folder)}

    def settled(self, folder: Path) -> set[str]:
        return set(self.versions(folder))

    def plan(self, folder: Path, reach: str) -> Plan:
        current, plan = self.versions(folder), Plan()
        lowest = {name: version for version, name in reversed(_locked(folder))}
        bounds = {
            name: ",".join(
                [f">={lowest[name].public}", *self.bounds(version, reach).split(",")[1:]]
            )
            for name, version in current.items()
        }
        trial = self.opened(folder, bounds, reach, plan)
        _lock(trial, [name + limits for name, limits in bounds.items()])
        for name, version in self.versions(trial).items():
            if name in current and Version(version) > Version(current[name]):
                plan.moves[name] = version
        return plan

    def apply(self, folder: Path, moves: Versions) -> None:
        if moves:
            super().apply(folder, moves)
            _lock(folder, [f"{name}<={Version(version).public}" for name, version in moves.items()])

    def run_tests(self, folder: Path, moves: Versions) -> Results:
        return python_tests.run_tests(folder)

    def starting_results(self, folder: Path) -> Results:
        return python_tests.run_tests(folder)
