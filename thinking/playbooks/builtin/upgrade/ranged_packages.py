"""Upgrades for manifests of version ranges. The ranges are opened on a scratch copy, and the
project's own tool says what it would take."""

from dataclasses import dataclass
from pathlib import Path

from bench import synced_copy
from chore import Stop
from judge import sift
from moves import UpgradePlan, Versions, ceiling, is_wanted, numbers, within
from shell import some


@dataclass(frozen=True)
class Dependency:
    """One dependency in one manifest."""

    name: str
    spec: str
    # The workspace's member that names it, or nothing for the folder of the run.
    place: str
    # The least version that it allows. None unless it is a single version or a plain range.
    least: str | None

    @property
    def key(self) -> str:
        return f"{self.name} ({self.place})" if self.place else self.name


class RangedPackages:
    has_lock: bool

    def entries(self, folder: Path) -> list[Dependency]:
        raise NotImplementedError

    def locked(self, folder: Path) -> Versions:
        """What the lock has for each entry, by its key."""
        raise NotImplementedError

    def write(self, folder: Path, specs: dict[str, str]) -> None:
        raise NotImplementedError

    def resolve(self, folder: Path, *, afresh: bool = False) -> None:
        """Bring the lock in line with the manifests. Afresh, it takes the newest of everything."""
        raise NotImplementedError

    def between(self, low: str, high: str | None) -> str:
        raise NotImplementedError

    def order(self, version: str) -> tuple[tuple[int, int, int], bool]:
        return numbers(version), "-" not in version.partition("+")[0]

    def named(self, folder: Path) -> Versions:
        locked = self.locked(folder) if self.has_lock else {}
        least = {entry.key: entry.least for entry in self.entries(folder) if entry.least}
        return {key: max(v, locked.get(key, v), key=self.order) for key, v in least.items()}

    def versions(self, folder: Path) -> Versions:
        return self.named(folder)

    def direct(self, folder: Path) -> list[str]:
        return sorted(self.named(folder))

    def plan(self, folder: Path, reach: str) -> UpgradePlan:
        current = {key: v for key, v in self.versions(folder).items() if is_wanted(key)}
        named = [key for key in self.direct(folder) if key in current]
        plan = UpgradePlan()

        def conflict(keys: list[str]) -> str:
            trial = synced_copy("resolving", folder)
            self.write(
                trial, {k: self.between(current[k], ceiling(current[k], reach)) for k in keys}
            )
            try:
                self.resolve(trial, afresh=True)
            except Stop as error:
                return str(error)
            plan.moves = {
                key: version
                for key, version in self.locked(trial).items()
                if (key in keys or (key in current and key not in named))
                and self.order(version) > self.order(current[key])
                and within(version, current[key], reach)
            }
            return ""

        if current and (why := conflict(named)):
            if conflict([]):
                raise Stop(why)
            # Packages that are peers of each other may only be able to move together.
            _, plan.limits = sift(named, conflict)
        return plan

    def left_alone(self, folder: Path) -> list[str]:
        odd = sorted({e.name for e in self.entries(folder) if not e.least and is_wanted(e.name)})
        return [f"{some(odd, 6)}: they name no single version to move from"] if odd else []
