"""What a copy lacks before its tests can run, and how the project's own tools would install it."""

import posixpath
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from xyglue_core.project.declared import Declared, is_for_tests_or_development
from xyglue_core.project.facts import Stack
from xyglue_core.project.folder import Folder
from xyglue_core.project.installing import (
    MAKE_VIRTUALENV,
    install_command,
    reader_of,
    usual_install,
    workspace_above,
)
from xyglue_core.project.manifests import parsed, table
from xyglue_core.project.paths import VIRTUALENV_NAMES
from xyglue_core.project.python import read_python
from xyglue_core.project.requirements import (
    node_dependencies,
)
from xyglue_core.project.specifiers import parse
from xyglue_core.project.stacks import read_project
from xyglue_core.project.task_runners import read_session
from xyglue_core.project.workspace_tests import missing_builds, run_in
from xyglue_core.project.workspaces import languages_around

if TYPE_CHECKING:
    from packaging.requirements import Requirement

_ARE_INSTALLED = "import importlib.metadata as m, sys; [m.version(name) for name in sys.argv[1:]]"


class Install(NamedTuple):
    """Both commands are for the run's own folder."""

    command: str
    # For people: the tool and what it goes by.
    title: str
    # Tried first, with no network. If it passes, this machine has what the project needs.
    offline: str = ""
    # It runs the project's own scripts, which may build what the tests then use.
    runs_scripts: bool = False


def plan_setup(root: Folder, package: str, present: Collection[str], users: Path) -> list[Install]:
    """`present` are the dependency folders that came with it. `users` is the user's own."""
    languages = languages_around(root, package) if package else []
    installs = []
    for stack in read_project(root).stacks:
        if package and (stack.directory or stack.language not in languages):
            continue
        if workspace_above(users, stack.language):
            continue
        places = {stack.directory, package} if package else {stack.directory}
        own = {posixpath.basename(p) for p in present if posixpath.dirname(p) in places}
        if stack.language == "Python":
            own |= {name for name in VIRTUALENV_NAMES if name in present}
        for install in _of_stack(stack, root.within(stack.directory), own):
            command, offline = (
                c and run_in(stack.directory, package, c)
                for c in (install.command, install.offline)
            )
            installs.append(install._replace(command=command, offline=offline))
    if "Node" in languages and (builds := missing_builds(root, package, users)):
        command = " && ".join(f"({build})" for build in builds)
        installs.append(Install(command, "the build of the packages that it needs", command))
    return installs


def _of_stack(stack: Stack, folder: Folder, present: set[str]) -> Iterator[Install]:
    tool, read = stack.package_manager or "", reader_of(folder)
    members = ["", *(member.removeprefix(f"{stack.directory}/") for member in stack.members)]

    def manifests(name: str) -> list[str]:
        return [folder.read(posixpath.join(member, name)) for member in members]

    def by_its_tool(offline: str = "") -> Install:
        command = install_command(tool, read, keep_lock=True)
        return Install(command, f"`{command}`", offline)

    match stack.language:
        case "Node" if "node_modules" not in present and not folder.has(".pnp.cjs"):
            if any(map(node_dependencies, manifests("package.json"))):
                install = by_its_tool()._replace(runs_scripts=True)
                yield install._replace(offline=install.command) if tool == "pnpm" else install
        case "Python" if present.isdisjoint(VIRTUALENV_NAMES):
            yield from _with_pip(folder) if tool == "pip" else _with_a_lock(tool, folder, members)
        case "Rust" if any("dependencies" in text for text in manifests("Cargo.toml")):
            yield by_its_tool("cargo tree --offline --workspace --edges all >/dev/null")
        case "Go" if any("require" in text for text in manifests("go.mod")):
            packages = (stack.test_command or "go test -v ./...").rpartition("go test -v ")[2]
            yield by_its_tool(f"go list -deps -test {packages} >/dev/null")
        case "Java" if stack.test_command:
            # Only running the tests makes these tools fetch all that tests need.
            test = stack.test_command.rpartition("&& ")[2]
            if tool == "mvn":
                command, offline = f"{test} -Dmaven.test.failure.ignore", f"{test} -DskipTests"
            else:
                command = f"{test}Classes && {{ {test} || true; }}"
                offline = f"{test}Classes --offline"
            yield Install(command, f"`{test}`", offline)


def _with_a_lock(tool: str, folder: Folder, members: list[str]) -> Iterator[Install]:
    """The usual install and what tests need. All extras together may conflict, or be huge."""
    manifests = [parsed(folder, posixpath.join(member, "pyproject.toml")) for member in members]

    def named(option: str, *keys: str) -> list[str]:
        names = {name for manifest in manifests for name in table(manifest, *keys)}
        return [
            f"{option} {shlex.quote(name)}"
            for name in sorted(filter(is_for_tests_or_development, names))
        ]

    extras, groups = ("project", "optional-dependencies"), ("dependency-groups",)
    words = [usual_install(tool, reader_of(folder), keep_lock=True)]
    match tool:
        case "uv":
            words += ["--all-packages"] if len(members) > 1 else []
            words += [*named("--extra", *extras), *named("--group", *groups)]
        case "Poetry":
            words += [*named("--with", "tool", "poetry", "group"), *named("--with", *groups)]
            words += [*named("--extras", *extras), *named("--extras", "tool", "poetry", "extras")]
        case "PDM":
            words += named("--group", *extras)
    command = sync = " ".join(words)
    # Many run a pytest that their project does not declare, which the new environment would hide.
    tested = (read_python(folder.within(member), folder).test_command for member in members)
    if any("-m pytest" in (test or "") for test in tested):
        pip = "uv pip" if tool == "uv" else ".venv/bin/python -m pip"
        has_it = ".venv/bin/python -c 'import pytest' 2>/dev/null"
        command += f" && {{ {has_it} || {pip} install pytest || true; }}"
    yield Install(command, f"`{sync}`")


def _with_pip(folder: Folder) -> Iterator[Install]:
    declared = Declared(folder.path)
    sources = [*declared.main_files, *declared.for_tests]
    loose = [line for source in sources if source.kind != "file" for line in source.requirements]
    loose += read_session(folder).requirements
    every = [*declared.runtime, *loose, *(line for s in sources for line in s.requirements)]
    names = {r.name for r in map(parse, every) if r and _is_for_here(r)}
    # Code under src/ can be imported only once it is installed.
    must_be_installed = declared.installable and folder.has("src")
    if not names and not must_be_installed:
        return
    is_a_package = (
        must_be_installed or "build-system" in declared.pyproject or folder.has("setup.py")
    )
    files = dict.fromkeys(source.name for source in sources if source.kind == "file")
    wanted = [word for file in files for word in ("-r", file)]
    wanted += ["-e", "."] if is_a_package and declared.installable else declared.runtime
    arguments = shlex.join([*wanted, *dict.fromkeys(loose)])
    offline = f"python3 -c {shlex.quote(_ARE_INSTALLED)} {shlex.join(sorted(names))}"
    yield Install(
        f"{{ {MAKE_VIRTUALENV}; }} && .venv/bin/python -m pip install {arguments}",
        f"`pip install {arguments}`",
        "" if must_be_installed else offline,
    )


def _is_for_here(requirement: "Requirement") -> bool:
    try:
        return not requirement.marker or requirement.marker.evaluate()
    except (ValueError, KeyError):  # It compares what cannot be compared, which pip will say.
        return True
