"""The tests that a change to one package of a workspace can break: its own, and its dependents'."""

import json
import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Mapping

from xyglue_core.project.compiled import read_go, read_java, read_rust
from xyglue_core.project.folder import Folder
from xyglue_core.project.installing import node_tool, reader_of
from xyglue_core.project.manifests import parsed
from xyglue_core.project.node import has_script, read_node, script_command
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
_CONCERNS_FEW = re.compile(r"(?i).*(lock.*|\.sum|\.md|\.rst)|(docs?|\.changeset|\.github)/.*")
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
        found = _COMMANDS[language](root, tested, packages)
        commands += (run_in(place, start, command) for place, command in found if command)
    return list(dict.fromkeys(commands))


def run_in(place: str, start: str, command: str) -> str:
    """The command, for a shell that begins in `start`. Both are relative to the root."""
    way = posixpath.relpath(f"/{place}", f"/{start}")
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
        if has_script(manifests[place], "test") and (place or len(tested) < len(packages)):
            homes[place] = place
        elif has_script(manifests[""], "test") and _has_tests(root.within(place), test_files):
            homes[place] = ""
    # Others load such a package from what its build wrote, which a change leaves stale.
    for place in filter(None, needed_by(homes, packages)):
        entries = [manifests[place].get(key) for key in ("main", "module", "exports")]
        if has_script(manifests[place], "build") and _BUILT.search(json.dumps(entries)):
            yield place, script_command(manager, "build")
    yield from ((home, script_command(manager, "test")) for home in homes.values())


def _has_tests(folder: Folder, patterns: list[str]) -> bool:
    names = [pattern.strip("/") for pattern in patterns]
    return bool(folder.find(*names)) or folder.has(*names)


def _python(root: Folder, tested: list[str], packages: Mapping[str, Package]) -> _Found:
    for place in filter(None, tested):
        yield place, read_python(root.within(place), root).test_command
    if "" in tested and root.has("tests", "test"):
        yield "", read_python(root).test_command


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
