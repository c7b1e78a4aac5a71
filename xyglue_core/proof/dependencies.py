"""Brings a copy's dependencies up to date with the manifests that a patch changes."""

import posixpath
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from xyglue_core.brief.model import Check
from xyglue_core.project import installing
from xyglue_core.project.folder import plain_text
from xyglue_core.project.manifests import table
from xyglue_core.project.paths import VIRTUALENV_NAMES
from xyglue_core.project.requirements import (
    REQUIREMENTS_FILE,
    cargo_tables,
    ecosystem_of,
    json_in,
    name_in,
    node_dependencies,
    poetry_tables,
    python_lists,
    toml_in,
)
from xyglue_core.project.specifiers import lines_in
from xyglue_core.project.stacks import ASIDES
from xyglue_core.project.workspace_tests import run_in
from xyglue_core.workspace.files import parents
from xyglue_core.workspace.patch import Patch

INSTALL_SECONDS = 1800


def installs_for(patch: Patch) -> list[Check]:
    """Nothing, unless the patch changes what the project depends on."""
    commands: dict[str, list[str]] = {}
    for path in patch.files:
        if (ecosystem := ecosystem_of(path)) and _changes_dependencies(path, patch):
            for command in _commands(path, ecosystem, patch):
                commands.setdefault(command, []).append(path)
    return [
        Check(
            name=f"install from {', '.join(paths)}",
            run=command,
            network="packages",
            timeout=INSTALL_SECONDS,
            source="project",
        )
        for command, paths in commands.items()
    ]


def manifest_text(patch: Patch, path: str, *, old: bool = False) -> str | None:
    """All of it, though a lock file can be very long."""
    content = patch.content(path, old=old)
    return None if content is None else plain_text(content)


def _changes_dependencies(path: str, patch: Patch) -> bool:
    folders = [name for name in path.split("/")[:-1] if not name.startswith("test")]
    if any(map(ASIDES.fullmatch, folders)) or path.endswith(".in") or patch.edits[path] is None:
        return False
    old, new = manifest_text(patch, path, old=True) or "", manifest_text(patch, path) or ""
    return _declared(path, old) != _declared(path, new)


def _declared(path: str, text: str) -> object:
    """All of a manifest that bears on what is installed."""
    name = posixpath.basename(path)
    if name == "package.json":
        package = json_in(text)
        return node_dependencies(text), package.get("overrides"), package.get("resolutions")
    if name == "Cargo.toml":
        return list(cargo_tables(toml_in(text)))
    if name in ("pyproject.toml", "setup.py", "setup.cfg"):
        pyproject = toml_in(text)
        # These also say where a package comes from.
        tables = [*poetry_tables(pyproject).values(), table(pyproject, "tool", "uv", "sources")]
        return [*filter(None, python_lists(path, text))], [*filter(None, tables)]
    return sorted(lines_in(text))


def _commands(path: str, ecosystem: str, patch: Patch) -> Iterator[str]:
    def reader(folder: str) -> installing.Read:
        return lambda name: manifest_text(patch, posixpath.join(folder, name))

    user_folder = patch.workspace.origin().folder
    if user_folder and installing.workspace_above(Path(user_folder), ecosystem):
        return
    above = [*parents(path), ""]
    folder = next((f for f in above if installing.is_workspace(ecosystem, reader(f))), above[0])
    tools: dict[str, Callable[[installing.Read], str]] = {
        "Node": installing.node_tool,
        "Python": installing.python_tool,
    }
    tool = tools[ecosystem](reader(folder)) if ecosystem in tools else ecosystem
    tool = {"Rust": "cargo", "Go": "go"}.get(tool, tool)
    if tool == "pip" or REQUIREMENTS_FILE.fullmatch(path):
        yield _with_pip(path, patch)
    else:
        command = installing.install_command(tool, reader(folder), keep_lock=False)
        yield run_in(folder, patch.package, command)


def _with_pip(path: str, patch: Patch) -> str:
    """Into the nearest virtualenv that the project or the work has, else into one at the top."""
    known = patch.dependency_folders()
    places = [(f, name) for f in (*parents(path), "") for name in VIRTUALENV_NAMES]
    folder, name = next((p for p in places if posixpath.join(*p) in known), ("", ".venv"))
    old, new = (python_lists(path, manifest_text(patch, path, old=o) or "") for o in (True, False))
    had, has = ({name_in(line) for lines in lists for line in lines} for lists in (old, new))
    if REQUIREMENTS_FILE.fullmatch(path):
        wanted = ["-r", f"./{posixpath.relpath(path, folder or '.')}"]
    else:
        wanted = [line for lines in new if lines not in old or had - has for line in lines]
    pip = f"{name}/bin/python -m pip"
    steps = [installing.MAKE_VIRTUALENV.replace("test -f venv/pyvenv.cfg || ", "")]
    steps = steps if name == ".venv" else [f"test -d {name} || python3 -m venv {name}"]
    # What something else still needs comes back with the install.
    if dropped := sorted(filter(None, had - has - _declared_elsewhere(path, patch))):
        steps.append(f"{pip} uninstall -y {shlex.join(dropped)}")
    if wanted:
        steps.append(f"{pip} install {shlex.join(dict.fromkeys(wanted))}")
    return run_in(folder, patch.package, " &&\n".join(f"{{ {step}; }}" for step in steps))


def _declared_elsewhere(path: str, patch: Patch) -> set[str | None]:
    others = (other for other in patch.project_files if other != path)
    return {
        name_in(line)
        for other in others
        if ecosystem_of(other) == "Python"
        for lines in python_lists(other, manifest_text(patch, other) or "")
        for line in lines
    }
