"""Finds packages that a patch begins to import and that no manifest declares.

No experiment shows these while the package happens to be installed on this machine.
"""

import ast
import posixpath
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from xyglue_core.project.requirements import (
    NODE_LOCKS,
    PACKAGE_OF_MODULE,
    ecosystem_of,
    json_in,
    node_dependencies,
    sources_in,
)
from xyglue_core.project.specifiers import canonical, lines_in
from xyglue_core.proof.dependencies import manifest_text
from xyglue_core.text import decode
from xyglue_core.workspace.patch import Patch

_ADDRESS = re.compile(r"-e\b|--editable|[\w+]+://|\.{0,2}/")
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_NODE_IMPORT = re.compile(
    r"""(?m)(?:\brequire\(|\bimport\(|^[^/*\n]*\bfrom |^\s*import )\s*"""
    r"""['"]((?:@[\w.-]+/)?\w[\w.-]*)['"/]"""
)


def undeclared_imports(patch: Patch, files: Iterable[str]) -> dict[str, str]:
    """Each such module, with one of `files` that imports it."""
    found: dict[str, str] = {}
    for path in sorted(files):
        ecosystem = "Python" if path.endswith(".py") else "Node" if _SCRIPT.search(path) else None
        if ecosystem:
            old, new = (
                _imports(ecosystem, text or "") for text in (patch.before(path), patch.after(path))
            )
            for module in new.keys() - old.keys():
                if _is_undeclared(module, ecosystem, new[module], patch):
                    found.setdefault(module, path)
    return found


def _imports(ecosystem: str, text: str) -> dict[str, bool]:
    """Each module, and whether loading the file is sure to fail without it."""
    if ecosystem == "Node":  # Built-in modules and aliases look the same as packages.
        return dict.fromkeys(_NODE_IMPORT.findall(text), False)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    everywhere = (name for node in ast.walk(tree) for name in _modules(node))
    at_the_top = (name for node in tree.body for name in _modules(node))
    return dict.fromkeys(everywhere, False) | dict.fromkeys(at_the_top, True)


def _modules(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        names = [alias.name for alias in node.names]
    else:
        names = [node.module or ""] if isinstance(node, ast.ImportFrom) and not node.level else []
    tops = (name.partition(".")[0] for name in names)
    return (top for top in tops if top not in sys.stdlib_module_names)


def _is_undeclared(module: str, ecosystem: str, is_essential: bool, patch: Patch) -> bool:
    providers = _installed_as(module, patch)
    if not (providers or is_essential):
        return False
    own = (part.partition(".")[0] for path in patch.project_files for part in path.split("/"))
    if ecosystem == "Python" and module in own:
        return False
    manifests = [path for path in patch.project_files if ecosystem_of(path) == ecosystem]
    declared = {name for path in manifests for name in _names_in(path, patch)}
    names = set(map(canonical, {module, PACKAGE_OF_MODULE.get(module, module), *providers}))
    # A package's name often only contains its module's, as python-magic does.
    if not manifests or any(name in package for name in names for package in declared):
        return False
    # What the old code imports too is no fault of this change.
    users = patch.files_with([module])[module] | set(patch.files)
    sources = (path for path in users if path.endswith(".py") or _SCRIPT.search(path))
    return not any(module in _imports(ecosystem, patch.before(path) or "") for path in sources)


def _names_in(path: str, patch: Patch) -> Iterable[str]:
    text, name = manifest_text(patch, path) or "", posixpath.basename(path)
    if name == "package.json":
        return map(canonical, [*node_dependencies(text), str(json_in(text).get("name", ""))])
    # setup.py may compute its lists, and a lock has what comes with the declared packages.
    if name == "setup.py" or name in NODE_LOCKS or name.endswith(".lock"):
        return [canonical(text)]
    names = [name for source in sources_in(path, text) for name in source.names]
    # So may an address, as `#egg=` or as the repository's name.
    return [*names, *(canonical(line) for line in lines_in(text) if _ADDRESS.match(line))]


def _installed_as(module: str, patch: Patch) -> set[str]:
    """The names of the packages that provide it in the capture's dependency folders."""
    names = set()
    for folder in patch.workspace.origin().dependency_folders:
        root = patch.workspace.origin_path / folder.path
        if posixpath.basename(folder.path) == "node_modules":
            names |= {module} if (root / module).exists() else set()
        for site in root.glob("lib/*/site-packages"):
            if (site / module).is_dir() or any(site.glob(f"{module}.*")):
                names |= {module, *_distributions(site, module)}
    return names


def _distributions(site: Path, module: str) -> Iterator[str]:
    for record in site.glob("*.dist-info/RECORD"):
        if re.search(rf"(?m)^{module}[/.]", decode(record.read_bytes())):
            yield record.parent.name.partition("-")[0]
