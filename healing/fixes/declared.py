"""How to install what a project declares, with its own tool. Only that may be done unasked."""

import shlex
from dataclasses import replace
from pathlib import Path

from healing.context import FailureContext
from xyglue_core.project.declared import list_names
from xyglue_core.project.folder import Folder, plain_text
from xyglue_core.project.installing import (
    install_command,
    is_workspace,
    node_tool,
    python_tool,
    workspace_above,
)
from xyglue_core.project.node import read_node
from xyglue_core.project.paths import seen_from
from xyglue_core.project.requirements import (
    NODE_LOCKS,
    PYTHON_LOCKS,
    json_in,
    node_dependencies,
    sources_in,
)
from xyglue_core.project.specifiers import canonical
from xyglue_core.project.workspace_tests import run_in

_ONLY_IN_A_WORKSPACE = ("workspace:", "catalog:")
# What else says where packages come from.
_NODE_SETTINGS = (*NODE_LOCKS, ".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", "bunfig.toml")
_PYTHON_SETTINGS = (*PYTHON_LOCKS, "Pipfile.lock", "pyproject.toml", "uv.toml", "poetry.toml")


class Installer:
    def __init__(self, context: FailureContext) -> None:
        self._context = context

    def read(self, name: str) -> str | None:
        content = self._context.read(name)
        return None if content is None else plain_text(content)

    def lacks_its_workspace(self, ecosystem: str) -> bool:
        """The copy has no siblings, so a tool would ask an index for them by their names."""
        folder = Path(self._context.project)
        return folder.is_absolute() and workspace_above(folder, ecosystem) is not None

    def for_python(self, names: set[str]) -> tuple[str, str] | None:
        """The file that declares one of `names`, and the command that installs it.

        Its whole list is installed, since a project that lacks one package usually lacks them all.
        """
        wanted, tool, folder = (
            set(map(canonical, names)),
            python_tool(self.read),
            self._context.folder,
        )
        lists = sorted(list_names(folder), key=len)
        manifests = ["pyproject.toml", "Pipfile", "setup.cfg", "setup.py"]
        for name in [*lists, *manifests] if tool == "pip" else [*manifests[:2], *lists]:
            for source in sources_in(name, self._persons_text(name)):
                if wanted.isdisjoint(source.names):
                    continue
                if name in lists or tool == "pip":
                    arguments = ["-r", f"./{name}"] if name in lists else source.requirements
                    return name, f"python -m pip install {shlex.join(arguments)}"
                if all(map(self._context.is_by_a_person, _PYTHON_SETTINGS)):
                    return name, install_command(tool, self.read, keep_lock=True)
        return None

    def for_node(self, package: str) -> str | None:
        """The command, if the project or a member of its workspace is or needs this package."""
        members = read_node(Folder(self._context.folder)).members
        manifests = ["package.json", *(f"{member}/package.json" for member in members)]
        if not all(map(self._context.is_by_a_person, (*manifests, *_NODE_SETTINGS))):
            return None
        texts = [self.read(name) or "" for name in manifests]
        specs = {name: spec for text in texts for name, spec in node_dependencies(text).items()}
        is_a_member = any(json_in(text).get("name") == package for text in texts[1:])
        if package not in specs and not is_a_member:
            return None
        needs_siblings = any(spec.startswith(_ONLY_IN_A_WORKSPACE) for spec in specs.values())
        if needs_siblings and not is_workspace("Node", self.read):
            return None
        return install_command(node_tool(self.read), self.read, keep_lock=True)

    def for_node_at_the_root(self, package: str) -> str | None:
        """The same for a package of a monorepo, which is installed as a whole."""
        context = self._context
        up = seen_from(context.package, "")
        root = replace(
            context,
            folder=(context.folder / up).resolve(),
            read=lambda name: context.read(f"{up}/{name}"),
            is_by_a_person=lambda name: context.is_by_a_person(f"{up}/{name}"),
        )
        is_a_member = context.package in read_node(Folder(root.folder)).members
        command = Installer(root).for_node(package) if is_a_member else None
        return command and run_in("", context.package, command)

    def _persons_text(self, name: str) -> str:
        """A model that adds a line to a manifest has declared nothing."""
        return (self.read(name) or "") if self._context.is_by_a_person(name) else ""
