"""How far a version may move, and what any kind of project has to offer for an upgrade."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

from chore import option
from results import SuiteResults

from xyglue_core.project.specifiers import canonical

T = TypeVar("T")
Versions = dict[str, str]


def numbers(version: str) -> tuple[int, int, int]:
    found = re.match(r"(?:\d+!)?v?(\d+)(?:\.(\d+))?(?:\.(\d+))?", version)
    assert found, version
    major, minor, patch = (int(part) for part in found.groups("0"))
    return major, minor, patch


def ceiling(version: str, reach: str) -> str | None:
    """The first version that is out of reach. Below 1.0 a new minor number counts as major.

    `reach` is "latest", "minor", "patch", or the start of a version, such as "4.2"."""
    if reach[0].isdigit():
        *same, last = reach.split(".")
        return ".".join([*same, str(int(last) + 1)])
    major, minor, _ = numbers(version)
    if reach == "latest":
        return None
    return f"{major + 1}" if reach == "minor" and major else f"{major}.{minor + 1}"


def within(version: str, old: str, reach: str) -> bool:
    limit = ceiling(old, reach)
    return limit is None or numbers(version) < numbers(limit)


def name_in_key(key: str) -> str:
    """A key may go on to say which member of a workspace it belongs to."""
    return key.split()[0]


def is_wanted(key: str) -> bool:
    """The goal may name the packages to upgrade, or those to leave."""
    name, only = canonical(name_in_key(key)), list(map(canonical, option("only")))
    return (not only or name in only) and not is_spared(key)


def is_spared(key: str) -> bool:
    return canonical(name_in_key(key)) in map(canonical, option("except"))


def for_each(names: Iterable[str], ask: Callable[[str], T]) -> dict[str, T]:
    names = list(names)
    with ThreadPoolExecutor(4) as pool:
        return dict(zip(names, pool.map(ask, names), strict=True))


@dataclass
class UpgradePlan:
    moves: Versions = field(default_factory=dict)
    # For a package that may not get as far as the index offers, what stands in its way.
    limits: dict[str, str] = field(default_factory=dict)


class Packages(Protocol):
    stack: str

    def versions(self, folder: Path) -> Versions:
        """Each package's locked or pinned version, or else the least that it asks for."""

    def direct(self, folder: Path) -> list[str]:
        """Those that the project names itself."""

    def order(self, version: str) -> Any: ...

    def newest(self, folder: Path, name: str) -> str | None: ...

    def plan(self, folder: Path, reach: str) -> UpgradePlan: ...

    def apply(self, folder: Path, moves: Versions) -> None: ...

    def left_alone(self, folder: Path) -> list[str]: ...

    def run_tests(self, folder: Path, moves: Versions) -> SuiteResults: ...

    def starting_results(self, folder: Path) -> SuiteResults: ...
