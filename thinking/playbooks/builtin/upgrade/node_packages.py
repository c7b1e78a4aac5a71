"""Upgrades for package.json and pnpm's catalogs, and for the lock of npm, pnpm or Yarn."""

import posixpath
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import node_tests
from chore import COPY, PACKAGE, START, Stop, has_lock, members_in, output_of, root_of
from moves import Versions, name_in_key, numbers
from node_managers import manager_of
from node_tests import QUIET, manifest, reason_of
from ranged_packages import Dependency, RangedPackages
from results import SuiteResults
from rewriting import edit_file
from shell import run

from xyglue_core.project.folder import whole_text
from xyglue_core.project.locks import NodeLock, yaml_in
from xyglue_core.project.manifests import table
from xyglue_core.project.requirements import NODE_SECTIONS, node_dependencies

_PLAIN = re.compile(r"(\^|~|=|>=|) *v?(\d+(?:\.\d+){0,2})((?:\.[x*])*|-[\w.-]+)")
_WORKSPACE = "pnpm-workspace.yaml"
_CATALOG = "catalog:"
# The lock's name, and how to write it without running a package's scripts.
_LOCKING = {
    "npm": ("package-lock.json", f"install --package-lock-only --ignore-scripts {' '.join(QUIET)}"),
    "pnpm": ("pnpm-lock.yaml", "install --lockfile-only --no-frozen-lockfile --ignore-scripts"),
    "yarn": ("yarn.lock", "install --ignore-scripts --non-interactive"),
    "berry": ("yarn.lock", "install --mode=update-lockfile"),
}


def restyled(spec: str, version: str) -> str:
    """The range in its own style, from `version` up."""
    found = _PLAIN.fullmatch(spec.strip())
    assert found, spec
    sign, old, _ = found.groups()
    # `1`, `1.x` and `~1` mean ^1; `1.2` and `1.2.x` mean ~1.2.
    if sign in ("", "=", "~") and old.count(".") < 2:
        sign = "~" if "." in old else "^"
    return sign + version


def _entry(name: str, spec: str, place: str) -> Dependency:
    if not (plain := _PLAIN.fullmatch(spec.strip())):
        return Dependency(name, spec, place, None)
    prerelease = plain[3] if plain[3].startswith("-") else ""
    return Dependency(name, spec, place, ".".join(map(str, numbers(plain[2]))) + prerelease)


def _in_manifest(specs: dict[str, str]) -> Callable[[str], str]:
    def entry(found: re.Match[str]) -> str:
        return f'"{found[1]}"{found[2]}"{specs[found[1]]}"' if found[1] in specs else found[0]

    def section(found: re.Match[str]) -> str:
        return re.sub(r'"([^"]+)"(\s*:\s*)"[^"]*"', entry, found[0])

    sections = rf'"(?:{"|".join(NODE_SECTIONS)})"\s*:\s*\{{[^{{}}]*\}}'
    return lambda text: re.sub(sections, section, text)


def _in_catalogs(specs: dict[str, str]) -> Callable[[str], str]:
    """Line by line, so that comments stay."""

    def edit(text: str) -> str:
        lines, above = [], list[tuple[int, str]]()
        for line in text.splitlines(keepends=True):
            if found := re.match(
                r"""( *)['"]?([^\s'"#:]+)['"]?: *(['"]?)([^'"#\r\n]*?)\3(?=\s*(#|$))""", line
            ):
                above = [key for key in above if key[0] < len(found[1])]
                keys = [name for _, name in above]
                catalog = (
                    "default" if keys == ["catalog"] else "/".join(keys).removeprefix("catalogs/")
                )
                if spec := specs.get(f"{found[2]} ({_CATALOG}{catalog})"):
                    quote = found[3] or ("'" if spec.startswith(">") else "")
                    line = f"{line[: found.start(3)]}{quote}{spec}{quote}{line[found.end() :]}"
                above.append((len(found[1]), found[2]))
            lines.append(line)
        return "".join(lines)

    return edit


@cache
def _latest(name: str) -> str | None:
    text, done = output_of(["npm", "view", "--", name, "version"], COPY)
    return text.strip() if done.ok and text[:1].isdigit() else None


class NodePackages(RangedPackages):
    stack = "Node"

    def __init__(self) -> None:
        self._manager = manager_of(root_of(START))
        self._lock = self._manager.lock or _LOCKING[self._manager.kind][0]
        self.has_lock = has_lock(root_of(START), self._lock)
        members = members_in("Node")
        self._places = [""] if PACKAGE else ["", *members]
        self._siblings = {manifest(root_of(START) / member).get("name") for member in members}

    def entries(self, folder: Path) -> list[Dependency]:
        manifest(folder)  # says so if it is broken
        found = [
            _entry(name, spec, place)
            for place in self._places
            for name, spec in node_dependencies(
                whole_text(folder / place / "package.json"), NODE_SECTIONS
            ).items()
            if name not in self._siblings and (PACKAGE or not spec.startswith(_CATALOG))
        ]
        settings = yaml_in(whole_text(folder / _WORKSPACE))
        catalogs = {"default": table(settings, "catalog"), **table(settings, "catalogs")}
        return found + [
            _entry(name, str(spec), _CATALOG + catalog)
            for catalog in catalogs
            for name, spec in table(catalogs, catalog).items()
        ]

    def locked(self, folder: Path) -> Versions:
        try:
            lock = NodeLock(self._lock, whole_text(root_of(folder) / self._lock))
        except ValueError as error:
            raise Stop(f"{self._lock} cannot be read: {error}") from None
        found = {
            entry.key: lock.catalog_version(entry.place.removeprefix(_CATALOG), entry.name)
            if entry.place.startswith(_CATALOG)
            else lock.version(
                posixpath.join(PACKAGE, entry.place).rstrip("/"), entry.name, entry.spec
            )
            for entry in self.entries(folder)
        }
        return {key: version for key, version in found.items() if version}

    def write(self, folder: Path, specs: dict[str, str]) -> None:
        entries = [entry for entry in self.entries(folder) if entry.key in specs]
        for place in self._places:
            own = {entry.name: specs[entry.key] for entry in entries if entry.place == place}
            edit_file(folder / place / "package.json", _in_manifest(own))
        if (folder / _WORKSPACE).is_file():
            edit_file(folder / _WORKSPACE, _in_catalogs(specs))

    def between(self, low: str, high: str | None) -> str:
        return f">={low} <{high}" if high else f">={low}"

    def resolve(self, folder: Path, *, afresh: bool = False) -> None:
        root, kind = root_of(folder), self._manager.kind
        if afresh:
            (root / self._lock).unlink(missing_ok=True)
            if self._lock != "package-lock.json" and kind != "pnpm":
                # It marks the top of a project for Yarn, and tells npm which lock to write.
                (root / self._lock).write_text("{}" if kind == "npm" else "")
        # The tools lay package.json out anew.
        files = [root / "package.json", *(folder / p / "package.json" for p in self._places)]
        manifests = {file: file.read_bytes() for file in files if file.is_file()}
        command = f"{self._manager.command()} {_LOCKING[kind][1]}"
        done = run(command, root, extra=node_tests.VARIABLES)
        for file, content in manifests.items():
            file.write_bytes(content)
        if not done.ok:
            raise Stop(f"{self._manager.name} finds no versions that fit: {reason_of(done)}")

    def newest(self, folder: Path, name: str) -> str | None:
        return _latest(name_in_key(name))

    def apply(self, folder: Path, moves: Versions) -> None:
        entries = [entry for entry in self.entries(folder) if entry.key in moves]
        specs = {entry.key: restyled(entry.spec, moves[entry.key]) for entry in entries}
        if not (moves and self.has_lock):
            return self.write(folder, specs)
        # Exact first, or the lock would take the newest that the range allows.
        self.write(folder, moves)
        self.resolve(folder)
        self.write(folder, specs)
        if self._lock == "yarn.lock":
            for entry in entries:
                self._keep_in_yarns_lock(folder, entry.name, moves[entry.key], specs[entry.key])
        return self.resolve(folder)

    def _keep_in_yarns_lock(self, folder: Path, name: str, version: str, spec: str) -> None:
        """Yarn locks a range and not a package, so it would resolve the new range afresh."""
        file = root_of(folder) / self._lock
        if not NodeLock(self._lock, whole_text(file)).version("", name, spec):
            asked = rf'(?m)((?:^"?|, "?){re.escape(name)}@(?:npm:)?){re.escape(version)}(?=[",:])'
            edit_file(
                file, lambda text: re.sub(asked, lambda found: found[1] + spec, text, count=1)
            )

    def left_alone(self, folder: Path) -> list[str]:
        left = super().left_alone(folder)
        if manifest(folder).get("peerDependencies"):
            left.append("peerDependencies: they are a promise to the project's users")
        return left

    def run_tests(self, folder: Path, moves: Versions) -> SuiteResults:
        return node_tests.run_tests(folder)

    def starting_results(self, folder: Path) -> SuiteResults:
        return node_tests.run_tests(folder)
