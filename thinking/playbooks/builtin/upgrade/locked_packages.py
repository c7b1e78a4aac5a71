"""Upgrades for a Python project with a lock: its own tool resolves, and every package may move."""

import re
from pathlib import Path

import python_tests
import rewriting
from chore import PACKAGE, START, Stop, call, has_lock, program, python, root_of
from moves import UpgradePlan, Versions, is_wanted, within
from packaging.requirements import Requirement
from packaging.version import Version
from python_packages import PipPackages
from results import SuiteResults
from rewriting import PINS

from xyglue_core.project.folder import whole_text
from xyglue_core.project.locks import python_versions
from xyglue_core.project.requirements import sources_in
from xyglue_core.project.specifiers import name_of


def _newest_to_name(versions: list[Version], requirements: list[Requirement]) -> Version:
    """A lock may have one version for each Python, and a pin or a series has to suit them all."""
    narrow = [r.specifier for r in requirements if any(s.operator in PINS for s in r.specifier)]
    fitting = (v for v in versions if all(v in each and versions[0] in each for each in narrow))
    return max(fitting, default=versions[0])


class LockedPackages(PipPackages):
    tool: str

    def upgrade(self, folder: Path, bounds: dict[str, str]) -> None:
        """Lock the newest that the manifests allow of these packages, and keep the others."""
        raise NotImplementedError

    def relock(self, folder: Path) -> None:
        """Bring the lock in line with the manifests, and move nothing."""
        raise NotImplementedError

    def try_newest(self, trial: Path, bounds: dict[str, str]) -> None:
        """As `upgrade`, but the others need not be kept."""
        self.upgrade(trial, bounds)

    def run(self, folder: Path, *words: str) -> None:
        done = call([program(self.tool), *words], folder, **python_tests.lock_variables())
        if not done.ok:
            output = " ".join(done.output.split())
            cause = re.search(r"(?i)\b(because|error\b).*", output)
            said = cause[0][:300] if cause else output[-300:]
            raise Stop(f"{self.tool} finds no versions that fit: {said}")

    def _locked(self, folder: Path) -> dict[str, list[Version]]:
        try:
            locked = python_versions(whole_text(root_of(folder) / f"{self.tool}.lock"))
        except ValueError as error:
            raise Stop(f"{self.tool}.lock cannot be read: {error}") from None
        return {name: sorted(map(Version, versions)) for name, versions in locked.items()}

    def versions(self, folder: Path) -> Versions:
        """Where the lock has one version for each Python, the highest."""
        return {name: str(versions[-1]) for name, versions in self._locked(folder).items()}

    def settled(self, folder: Path) -> set[str]:
        return set(self.versions(folder))

    def plan(self, folder: Path, reach: str) -> UpgradePlan:
        locked, direct, plan = self._locked(folder), self.direct(folder), UpgradePlan()
        # The rest of a workspace's lock is the other packages' business.
        names = [name for name in (direct if PACKAGE else locked) if is_wanted(name)]
        bounds = {
            name: self.bounds(str(locked[name][-1]), reach, str(locked[name][0])) for name in names
        }
        if not bounds:
            return plan
        trial = self.opened(folder, bounds, reach, plan)
        self.try_newest(trial, bounds)
        requirements = self.movable(folder)
        for name, versions in self._locked(trial).items():
            if name not in bounds:
                continue
            new = _newest_to_name(versions, [r for r in requirements if name_of(r) == name])
            if new < versions[-1]:
                plan.limits[name] = "no newer release is for every Python that the project supports"
            if new > locked[name][-1] and within(str(new), str(locked[name][-1]), reach):
                plan.moves[name] = str(new)
        return plan

    def apply(self, folder: Path, moves: Versions) -> None:
        """Under a ceiling first, or the lock would take the newest that a range allows."""
        if not moves:
            return
        locked = self._locked(folder)
        manifests = {file: file.read_bytes() for file in rewriting.manifests(folder)}
        limits = {
            name: f">={locked[name][0].public},<={Version(version).public}"
            for name, version in moves.items()
        }
        self.opened_in_place(folder, limits)
        self.upgrade(folder, limits)
        for file, content in manifests.items():
            file.write_bytes(content)
        super().apply(folder, moves)
        self.relock(folder)

    def left_alone(self, folder: Path) -> list[str]:
        addressed = sorted({name_of(r) for r in rewriting.requirements(folder) if r.url})
        return [f"{name}: it comes from an address" for name in addressed if is_wanted(name)]

    def run_tests(self, folder: Path, moves: Versions) -> SuiteResults:
        return python_tests.run_tests(folder)

    def starting_results(self, folder: Path) -> SuiteResults:
        return python_tests.run_tests(folder)


class Uv(LockedPackages):
    tool = "uv"

    def upgrade(self, folder: Path, bounds: dict[str, str]) -> None:
        upgrades = (f"--upgrade-package={name}{limits}" for name, limits in bounds.items())
        self.run(folder, "lock", "--python", python(), *upgrades)

    def relock(self, folder: Path) -> None:
        self.upgrade(folder, {})

    def apply(self, folder: Path, moves: Versions) -> None:
        """uv takes bounds on its command line, so no manifest has to be pinned."""
        if moves:
            PipPackages.apply(self, folder, moves)
            self.upgrade(folder, {name: f"<={Version(v).public}" for name, v in moves.items()})


class Poetry(LockedPackages):
    tool = "poetry"

    def upgrade(self, folder: Path, bounds: dict[str, str]) -> None:
        self.run(folder, "update", "--lock", "--", *bounds)

    def relock(self, folder: Path) -> None:
        is_old = "--no-update" in call([program("poetry"), "lock", "--help"], folder).output
        self.run(folder, "lock", *(["--no-update"] if is_old else []))


class Pdm(LockedPackages):
    tool = "pdm"

    def upgrade(self, folder: Path, bounds: dict[str, str]) -> None:
        """`pdm update` takes the packages of one group at a time."""
        self.relock(folder)
        waiting = sorted(bounds.keys() & self.versions(folder).keys())
        groups: dict[str, str] = {}
        for source in sources_in("pyproject.toml", whole_text(folder / "pyproject.toml")):
            for name in source.names:
                groups.setdefault(name, "default" if source.kind == "runtime" else source.name)
        for group in {groups.get(name, "default") for name in waiting}:
            names = [name for name in waiting if groups.get(name, "default") == group]
            self.run(folder, "update", "--no-sync", f"--group={group}", "--", *names)

    def try_newest(self, trial: Path, bounds: dict[str, str]) -> None:
        self.run(trial, "lock")

    def relock(self, folder: Path) -> None:
        self.run(folder, "lock", "--update-reuse")


def python_packages() -> PipPackages:
    locked = (kind() for kind in (Uv, Poetry, Pdm) if has_lock(root_of(START), f"{kind.tool}.lock"))
    return next(locked, None) or PipPackages()
