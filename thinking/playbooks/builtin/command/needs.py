"""What a script needs in order to run somewhere else. It is read, never run."""

import ast
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from known_packages import declared_for, package_for

from xyglue_core.project.declared import inline_metadata, listed_in

_OWN_PLACE = re.compile(r"\b__file__\b|\bsys\.path\[0\]|(dirname|path|Path)\(sys\.argv\[0\]")
_CLIMBS = re.compile(r"\.parent\.parent|\.parents\[|dirname\([\w.]*dirname|pardir|'/?\.\.['/]")
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_NEVER_DATA = ("pyproject.toml", "venv", ".git", ".gitignore", ".DS_Store")


class ScriptUse(IntEnum):
    OPTIONAL = 0  # the script carries on without it
    LATE = 1  # inside a function or a condition
    ESSENTIAL = 2


@dataclass
class ScriptNeeds:
    script: Path
    tree: ast.Module
    # Files beside the script: the modules that it imports, and the data that it looks for there.
    modules: list[Path] = field(default_factory=list)
    data: list[Path] = field(default_factory=list)
    # Other people's modules.
    imports: dict[str, ScriptUse] = field(default_factory=dict)


def read_needs(script: Path) -> ScriptNeeds:
    needs = ScriptNeeds(script, _parse(script))
    home, waiting = script.parent, [script]
    for file in waiting:
        tree = _parse(file)
        for name, use in _imports(tree, ScriptUse.ESSENTIAL):
            own = [home / f"{name}.py"] if (home / f"{name}.py").is_file() else []
            if not own and any((home / name).glob("*.py")):
                own = _files_in(home / name)
            for found in own:
                if found not in (*waiting, *needs.data):
                    (waiting if found.suffix == ".py" else needs.data).append(found)
            if not own and name not in (*sys.stdlib_module_names, "__main__"):
                needs.imports[name] = max(use, needs.imports.get(name, use))
        needs.data += [found for found in _data(tree, file, home) if found not in needs.data]
    needs.modules = waiting[1:]
    needs.data = [file for file in needs.data if file not in waiting]
    return needs


def requirements_of(needs: ScriptNeeds) -> tuple[list[str], str | None]:
    """Its dependencies, and the Pythons that it asks for, if it says."""
    try:
        metadata = inline_metadata(needs.script)
    except ValueError as error:
        sys.exit(f"The inline metadata of {needs.script} cannot be read: {error}")
    if metadata is not None:
        return metadata.get("dependencies", []), metadata.get("requires-python")
    files = dict.fromkeys([str(needs.script.parent / "requirements.txt"), "requirements.txt"])
    declared = [line for file in files for line in listed_in(Path(), file)]
    wanted, unknown = [], []
    for module, use in needs.imports.items():
        known = use != ScriptUse.OPTIONAL and package_for(module)
        found = declared_for(module, declared) or ([known] if known else [])
        wanted += found
        if use == ScriptUse.ESSENTIAL and not found:
            unknown.append(module)
    if unknown and not declared:
        sys.exit(
            f"{needs.script} imports {', '.join(unknown)}, and which package that is will not be "
            "guessed. List its dependencies in requirements.txt."
        )
    # A package need not be named after its module, so then any of those listed may be the one.
    return list(dict.fromkeys(wanted + (declared if unknown else []))), None


def does_something(tree: ast.Module) -> bool:
    """False for a module that only defines things, whose command would do nothing at all."""
    own = {getattr(node, "name", None) for node in tree.body}
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            calls = (call.func for call in ast.walk(node) if isinstance(call, ast.Call))
            if any(ast.unparse(function) in own for function in calls):
                return True
        elif not isinstance(node, _DEFINITIONS) and not (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        ):
            return True
    return False


def _parse(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError) as error:
        sys.exit(f"{file} cannot be read as Python 3: {error}")


def _imports(node: ast.AST, use: ScriptUse) -> Iterator[tuple[str, ScriptUse]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from ((alias.name.partition(".")[0], use) for alias in child.names)
        elif isinstance(child, ast.ImportFrom) and child.module and not child.level:
            yield child.module.partition(".")[0], use
        elif _is_guard(child):
            yield from _imports(child, ScriptUse.OPTIONAL)
        else:
            late = isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.If)
            yield from _imports(child, min(use, ScriptUse.LATE) if late else use)


def _is_guard(node: ast.AST) -> bool:
    """A `try` whose handlers carry on without the import, or a test of the platform."""
    if isinstance(node, ast.If):
        return bool(
            re.search(r"TYPE_CHECKING|version|platform|os\.name|PY[23]", ast.unparse(node.test))
        )
    if not isinstance(node, ast.Try):
        return False
    handlers = [
        ast.unparse(handler)
        for handler in node.handlers
        if not handler.type or re.search(r"Import|ModuleNot|Exception", ast.unparse(handler.type))
    ]
    return any(not re.search(r"\b(exit\(|raise\b)", handler) for handler in handlers)


def _data(tree: ast.Module, file: Path, home: Path) -> Iterator[Path]:
    """A file that a script finds from its own place is named by some string in it."""
    code = ast.unparse(tree)
    if not _OWN_PLACE.search(code):
        return
    names = {
        re.sub(r"^(\.{0,2}/)+", "", node.value).partition("/")[0]
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }.difference(_NEVER_DATA)
    for folder in file.parents if _CLIMBS.search(code) else [file.parent]:
        for entry in sorted(entry for entry in folder.iterdir() if entry.name in names):
            if entry.name[0] == "." and entry.is_file():
                sys.exit(f"{file} uses {entry}. A hidden file may be private, so none is packaged.")
            if entry.name[0] == "." or entry in file.parents:
                continue
            if not entry.is_relative_to(home):
                sys.exit(f"{file} uses {entry}, which it would not find once installed.")
            yield from _files_in(entry)


def _files_in(place: Path) -> list[Path]:
    found = sorted(place.rglob("*")) if place.is_dir() else [place]
    return [file for file in found if file.is_file() and "__pycache__" not in file.parts]
