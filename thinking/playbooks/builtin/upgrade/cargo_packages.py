"""Upgrades for Cargo.toml, and for Cargo.lock where the project keeps one."""

import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cargo_tests
import tomlkit
from chore import PACKAGE, START, Stop, call, has_lock, members_in, root_of, toml_of
from moves import Versions, numbers, within
from ranged_packages import Dependency, RangedPackages
from results import SuiteResults
from rewriting import edit_file, set_string

from xyglue_core.project.manifests import table
from xyglue_core.project.requirements import cargo_tables
from xyglue_core.project.specifiers import ELSEWHERE

_PLAIN = re.compile(r"(\^|~|=|) *(\d+(?:\.\d+){0,2})(-[\w.-]+)?")
# Releases that need a newer Rust than the project's `rust-version` are passed over.
_VARIABLES = {"CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS": "fallback"}


def restyled(spec: str, version: str, *, raise_floor: bool) -> str:
    """The requirement in its own style. With a lock, it changes only if it rules `version` out."""
    found = _PLAIN.fullmatch(spec.strip())
    assert found, spec
    sign, old, _ = found.groups()
    version = version.partition("+")[0]
    if sign == "=" or raise_floor or "-" in version:
        return sign + version
    if within(version, old, "patch" if sign == "~" and "." in old else "minor") and (
        numbers(old)[:2] != (0, 0)
    ):
        return spec
    needed = 1 + next((place for place, part in enumerate(numbers(version)) if part), 2)
    return sign + ".".join(version.split(".")[: max(old.count(".") + 1, needed)])


def _from_a_registry(document: Any) -> Iterator[tuple[str, str, Any, str]]:
    """Each dependency's name and crate, and the table and key that hold its version."""
    for listed in cargo_tables(document):
        for name, wanted in listed.items():
            if isinstance(wanted, str):
                yield name, name, listed, name
            elif "version" in table(wanted) and ELSEWHERE.isdisjoint(wanted):
                yield name, str(wanted.get("package", name)), wanted, "version"


class CargoPackages(RangedPackages):
    stack = "Rust"

    def __init__(self) -> None:
        self.has_lock = has_lock(root_of(START), "Cargo.lock")
        self._places = [""] if PACKAGE else ["", *members_in("Rust")]
        self._newest: Versions | None = None
        self._asking = threading.Lock()

    def entries(self, folder: Path) -> list[Dependency]:
        found = []
        for place in self._places:
            for name, _, parent, key in _from_a_registry(toml_of(folder / place / "Cargo.toml")):
                plain = _PLAIN.fullmatch(parent[key].strip())
                least = plain and ".".join(map(str, numbers(plain[2]))) + (plain[3] or "")
                found.append(Dependency(name, parent[key], place, least))
        return found

    def locked(self, folder: Path) -> Versions:
        """Crates that only others need go by their name and series, as in "syn 2.x"."""
        packages = toml_of(root_of(folder) / "Cargo.lock").get("package", [])
        releases = {
            (p["name"], p["version"]) for p in packages if "git+" not in p.get("source", "git+")
        }
        needs = {p["name"]: p.get("dependencies", []) for p in packages if "source" not in p}

        def used_by(users: list[str], crate: str) -> list[str]:
            # The lock adds the version only where it has several.
            named = [need.split()[:2] for user in users for need in needs.get(user, [])]
            found = (v for name, v in releases if name == crate)
            return sorted(
                (v for v in found if [crate] in named or [crate, v] in named), key=self.order
            )

        locked = {}
        for place in self._places:
            manifest = toml_of(folder / place / "Cargo.toml")
            for name, crate, parent, key in _from_a_registry(manifest):
                own = [table(manifest, "package").get("name", "")]
                versions = used_by(own, crate) or used_by(list(needs), crate)
                if plain := _PLAIN.fullmatch(parent[key].strip()):
                    versions = [v for v in versions if within(v, plain[2], "minor")] or versions
                if versions:
                    locked[Dependency(name, "", place, None).key] = versions[-1]
        direct = {(crate, v) for crate, _ in releases for v in used_by(list(needs), crate)}
        for crate, version in () if PACKAGE else sorted(releases - direct):
            major, minor, _ = numbers(version)
            locked[f"{crate} {major or f'0.{minor}'}.x"] = version
        return locked

    def versions(self, folder: Path) -> Versions:
        return (self.locked(folder) if self.has_lock else {}) | self.named(folder)

    def write(self, folder: Path, specs: dict[str, str]) -> None:
        for place in self._places:

            def edit(text: str, place: str = place) -> str:
                document = tomlkit.parse(text)
                for name, _, parent, key in list(_from_a_registry(document)):
                    if spec := specs.get(Dependency(name, "", place, None).key):
                        set_string(parent, key, spec)
                return tomlkit.dumps(document)

            edit_file(folder / place / "Cargo.toml", edit)

    def between(self, low: str, high: str | None) -> str:
        low = low.partition("+")[0]
        return f">={low}, <{high}" if high else f">={low}"

    def resolve(self, folder: Path, *, afresh: bool = False) -> None:
        self._update(folder, *([] if afresh else ["--workspace"]))

    def _update(self, folder: Path, *words: str) -> None:
        if not (done := call(["cargo", "update", *words], folder, **_VARIABLES)).ok:
            said = " ".join(done.output.partition("error:")[2].split())[:300]
            raise Stop(f"Cargo finds no versions that fit: {said or done.reason()}")

    def newest(self, folder: Path, name: str) -> str | None:
        """Cargo has no command that asks, other than resolving."""
        with self._asking:
            if self._newest is None:
                self._newest = self.versions(folder) | self.plan(folder, "latest").moves
        return self._newest.get(name)

    def apply(self, folder: Path, moves: Versions) -> None:
        old, entries = self.versions(folder), [e for e in self.entries(folder) if e.key in moves]
        floor = not self.has_lock
        specs = {e.key: restyled(e.spec, moves[e.key], raise_floor=floor) for e in entries}
        if not (moves and self.has_lock):
            return self.write(folder, specs)
        if others := [
            f"--package={key.split()[0]}@{old[key]}" for key in moves if key not in specs
        ]:
            self._update(folder, *others)
        # Exact first, or the lock would take the newest that the requirement allows.
        self.write(folder, {key: f"={moves[key].partition('+')[0]}" for key in specs})
        self.resolve(folder)
        self.write(folder, specs)
        return self.resolve(folder)

    def run_tests(self, folder: Path, moves: Versions) -> SuiteResults:
        return cargo_tests.run_tests(folder)

    def starting_results(self, folder: Path) -> SuiteResults:
        return cargo_tests.run_tests(folder)
