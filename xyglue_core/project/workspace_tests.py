"""The tests that a change to one package of a workspace can break: its own, and its dependents'."""

import json
import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from xyglue_core.project.compiled_languages import read_go, read_java, read_rust
from xyglue_core.project.folder import Folder
from xyglue_core.project.installing import node_tool, reader_of
from xyglue_core.project.manifests import parsed
from xyglue_core.project.node import has_script, read_node, script_command
from xyglue_core.project.paths import seen_from
from xyglue_core.project.python import read_python
from xyglue_core.project.workspaces import (
    Package,
    dependents_of,
    languages_around,
    needed_by,
    package_at,
    packages_in,
)

# A change to one of these at the root is no reason to test every package.
_CONCERNS_FEW = re.compile(
    r"(?i).*([.-]lock(b|\.json|\.yaml)?|\.sum|\.md|\.rst)|(docs?|\.changeset|\.github)/.*"
)
_TESTED_FROM_THE_ROOT = ("Node", "Python")
_TEST_FOLDERS = ("tests", "test", "__tests__")
_BUILT = re.compile(r'["/](dist|build|lib|out|esm|cjs)/')


def tests_around(root: Folder, start: str, changed: Collection[str] = ()) -> list[str]:
    """Commands to run in `start`. `changed` files may bring other packages in."""
    commands: list[str] = []
    for language in languages_around(root, start):
        packages = packages_in(root, language)
        owners = {path: package_at(path, packages) for path in changed}
        touched = dict.fromkeys([package_at(start, packages), *filter(None, owners.values())])
        if any(not owner and not _CONCERNS_FEW.fullmatch(path) for path, owner in owners.items()):
            touched |= dict.fromkeys(packages)
        tested = [*touched, *dependents_of(touched, packages)]
        # The root's own tests reach the packages without declaring them.
        if language in _TESTED_FROM_THE_ROOT and "" not in tested and root.has(*_TEST_FOLDERS):
            tested.append("")
        found = _COMMANDS[language](root, tested, packages)
        commands += (run_in(place, start, command) for place, command in found if command)
    return list(dict.fromkeys(commands))


def run_in(place: str, start: str, command: str) -> str:
    """The command, for a shell that begins in `start`. Both are relative to the root."""
    way = seen_from(start, place)
    return (
        command
        if way == "."
        else f"cd {shlex.quote(f'./{way}'.replace('./..', '..', 1))} && {command}"
    )


_Found = Iterator[tuple[str, str | None]]


def _node(root: Folder, tested: list[str], packages: Mapping[str, Package]) -> _Found:
    manager = node_tool(reader_of(root))
    manifests = {place: parsed(root, posixpath.join(place, "package.json")) for place in packages}
    test_files, homes = read_node(root).test_files, {}
    for place in tested:
        # With every package tested, a root that has no tests would only run theirs again.
        is_more = place or len(tested) < len(packages) or root.has(*_TEST_FOLDERS)
        if has_script(manifests[place], "test") and is_more:
            homes[place] = place
        elif has_script(manifests[""], "test") and _has_tests(root.within(place), test_files):
            homes[place] = ""
    for place in _built_for(homes, root, packages):
        yield place, script_command(manager, "build")
    yield from ((home, script_command(manager, "test")) for home in homes.values())


def _built_for(
    places: Iterable[str], root: Folder, packages: Mapping[str, Package]
) -> dict[str, str]:
    """The packages that these load from what a build wrote, each with that folder's name."""
    found = {}
    for place in filter(None, needed_by(places, packages)):
        manifest = parsed(root, f"{place}/package.json")
        built = _BUILT.search(json.dumps([manifest.get(k) for k in ("main", "module", "exports")]))
        if built and has_script(manifest, "build"):
            found[place] = built[1]
    return found


def missing_builds(root: Folder, start: str, users: Path) -> list[str]:
    """Commands to run in `start`, for the Node packages that it needs and that are not built."""
    packages = packages_in(root, "Node")
    own, build = package_at(start, packages), script_command(node_tool(reader_of(root)), "build")
    return [
        run_in(place, start, build)
        for place, output in (_built_for([own], root, packages) if own else {}).items()
        if place != own and not (users / place / output).exists()
    ]


def _has_tests(folder: Folder, patterns: list[str]) -> bool:
    names = [pattern.strip("/") for pattern in patterns]
    return bool(folder.find(*names)) or folder.has(*names)


def _python(root: Folder, tested: list[str], packages: Mapping[str, Package]) -> _Found:
    for place in filter(None, tested):
        yield place, read_python(root.within(place), root).test_command
    if "" in tested and root.has(*_TEST_FOLDERS):
        command = read_python(root).test_command or ""
        # Left to itself, pytest would collect every member's tests too.
        own = [name for name in _TEST_FOLDERS if name in root.entries and "-m pytest" in command]
        yield "", " ".join([command, *own])


def _rust(root: Folder, tested: list[str], packages: Mapping[str, Package]) -> _Found:
    for place in (place for place in tested if packages[place].name):
        yield place, read_rust(root.within(place)).test_command if place else "cargo test"


def _go(root: Folder, tested: list[str], packages: Mapping[str, Package]) -> _Found:
    for place in (place for place in tested if packages[place].name):
        yield place, read_go(root.within(place)).test_command if place else "go test -v ./..."


def _java(root: Folder, tested: list[str], packages: Mapping[str, Package]) -> _Found:
    modules = shlex.quote(",".join(filter(None, tested)))
    yield "", f"{read_java(root).test_command} --projects {modules} --also-make"


_COMMANDS = {"Node": _node, "Python": _python, "Rust": _rust, "Go": _go, "Java": _java}
