"""The step: writes one path's packaging. The script itself is never changed or moved.

Usage: package_script.py A|B|C SCRIPT COMMAND
"""

import ast
import json
import os
import re
import sys
import tomllib
from pathlib import Path

from needs import ScriptNeeds, does_something, read_needs, requirements_of
from shell import some

from xyglue_core.project.folder import whole_text
from xyglue_core.project.requirements import name_in
from xyglue_core.project.specifiers import canonical
from xyglue_core.text import decode

_HATCH = '[build-system]\nrequires = ["hatchling>=1.24"]\nbuild-backend = "hatchling.build"\n'
_SETUPTOOLS = (
    '[build-system]\nrequires = ["setuptools>=64"]\nbuild-backend = "setuptools.build_meta"\n'
)
_LAUNCHER = '''\
"""Starts the script, which the build places in script/ with the files that it needs."""

import runpy
import sys
from pathlib import Path


def main():
    script = Path(__file__).parent / "script" / NAME
    sys.path.insert(0, str(script.parent))
    runpy.run_path(str(script), run_name="__main__")
'''


def quoted(value: object) -> str:
    return json.dumps(value if isinstance(value, list) else str(value), ensure_ascii=False)


def as_it_stands(needs: ScriptNeeds, command: str) -> tuple[str, str]:
    """The file is the command. The installer points its first line at the right Python."""
    if beside := [*needs.modules, *needs.data]:
        sys.exit(f"{needs.script} cannot stand alone: it needs {some(list(map(str, beside)))}.")
    if not re.fullmatch(
        rb"#!\S*(env +)?\S*python[\d.]*", needs.script.read_bytes().split(b"\n")[0]
    ):
        sys.exit(f"{needs.script} does not start with a plain #! line for Python.")
    if not os.access(needs.script, os.X_OK):
        sys.exit(f"{needs.script} has no run bit, and the installed file would have none either.")
    return _HATCH, (
        "[tool.hatch.build.targets.wheel]\nbypass-selection = true\n\n"
        "[tool.hatch.build.targets.wheel.shared-scripts]\n"
        f"{quoted(needs.script)} = {quoted(command)}\n"
    )


def as_a_module(needs: ScriptNeeds, command: str) -> tuple[str, str]:
    script = needs.script
    if script.suffix != ".py" or not script.stem.isidentifier():
        sys.exit(f"{script.name} is not a name that Python can import.")
    if needs.data or any(file.parent != script.parent for file in needs.modules):
        sys.exit(f"{script} needs folders or data beside it, which plain modules cannot carry.")
    names = [file.stem for file in (script, *needs.modules)]
    if taken := sys.stdlib_module_names.intersection(names):
        sys.exit(f"Installed as a module, {min(taken)} would be hidden by Python's own.")
    place = f'package-dir = {{ "" = {quoted(script.parent)} }}\n' if script.parent.parts else ""
    entry_point = f"{script.stem}:{_entry_point(needs)}"
    return _SETUPTOOLS, (
        f"[project.scripts]\n{quoted(command)} = {quoted(entry_point)}\n\n"
        f"[tool.setuptools]\n{place}py-modules = {quoted(names)}\n"
    )


def _entry_point(needs: ScriptNeeds) -> str:
    """The function that is all there is under `if __name__ == "__main__"`."""
    body = needs.tree.body
    guards = [n for n in body if isinstance(n, ast.If) and "'__main__'" in ast.unparse(n.test)]
    code = "\n".join(ast.unparse(line) for guard in guards for line in guard.body)
    call = re.fullmatch(r"(\w+)\(\)|(?:(?:sys\.)?exit|raise SystemExit)\((\w+)\(\)\)", code)
    if not call:
        sys.exit(f"{needs.script} does not end by just calling a function, to be the entry point.")
    functions = [n for n in body if isinstance(n, ast.FunctionDef) and n.name == call[1]]
    if any(isinstance(n, ast.Return) and n.value for f in functions for n in ast.walk(f)):
        sys.exit(f"As an entry point, what {call[1]}() returns would become the exit status.")
    return call[1] or call[2]


def as_a_package(needs: ScriptNeeds, command: str) -> tuple[str, str]:
    package = re.sub(r"\W|^(?=\d)", "_", command.lower()) + "_command"
    if Path(package).exists():
        sys.exit(f"{package} is in the way.")
    Path(package).mkdir()
    Path(package, "__init__.py").write_text(_LAUNCHER.replace("NAME", quoted(needs.script.name)))
    home = needs.script.parent
    files = (needs.script, *needs.modules, *needs.data)
    tops = dict.fromkeys(file.relative_to(home).parts[0] for file in files)
    placed = "".join(f"{quoted(home / t)} = {quoted(f'{package}/script/{t}')}\n" for t in tops)
    return _HATCH, (
        f"[project.scripts]\n{quoted(command)} = {quoted(f'{package}:main')}\n\n"
        f"[tool.hatch.build.targets.wheel]\npackages = {quoted([package])}\n\n"
        f"[tool.hatch.build.targets.wheel.force-include]\n{placed}"
    )


def _project(needs: ScriptNeeds, command: str, requirements: list[str], python: str | None) -> str:
    name = canonical(command)
    if name in map(name_in, requirements):
        name += "-command"
    version = re.search(r"(?m)^__version__ = '(\d+(?:\.\d+)*)'$", ast.unparse(needs.tree))
    summary = (ast.get_docstring(needs.tree) or "").partition("\n")[0].strip()
    keys = {
        "name": name,
        "version": version[1] if version else "0.1.0",
        "description": summary if len(summary) < 200 else None,
        "requires-python": python,
        "dependencies": requirements,
    }
    return "[project]\n" + "".join(f"{k} = {quoted(value)}\n" for k, value in keys.items() if value)


def main(way: str, script: str, command: str) -> None:
    manifest = Path("pyproject.toml")
    try:
        settings = tomllib.loads(whole_text(manifest))
    except tomllib.TOMLDecodeError as error:
        sys.exit(f"{manifest} cannot be read: {error}")
    if {"project", "build-system"} & set(settings) or any(map(whole_text, Path().glob("setup.py"))):
        print(f"Nothing to do: `pip install .` gives the command `{command}` already.")
        return
    needs = read_needs(Path(script))
    requirements, python = requirements_of(needs)
    if not does_something(needs.tree):
        sys.exit(f"{script} only defines things, so a command would do nothing. Make it call one.")
    backend, layout = {"A": as_it_stands, "B": as_a_module, "C": as_a_package}[way](needs, command)
    added = "\n".join([backend, _project(needs, command, requirements, python), layout])
    # No installer reads TOML in any other encoding than UTF-8 with no BOM.
    before = decode(manifest.read_bytes()) if manifest.exists() else ""
    if before:
        added = f"\n{added}".replace("\n", "\r\n" if "\r\n" in before else "\n")
    manifest.write_bytes((before + added).encode())

    print(f"{script} is now the command `{command}`, and is itself unchanged. After applying:\n")
    print("    pipx install .    # or: uv tool install .    or: pip install .\n")
    print(f"It depends on {some(requirements, 20) or 'the standard library alone'}.")
    if beside := [*needs.modules, *needs.data]:
        print(f"Installed with it: {some(list(map(str, beside)), 10)}.")
    if needs.data:
        print("The command has its own copy of that data, which each install replaces.")


if __name__ == "__main__":
    main(*sys.argv[1:])
