"""Missing dependencies, installed into the path's own environment and nowhere else."""

import re
import sys
from typing import Literal

from healing.context import FailureContext
from healing.failure import Failure
from healing.fixes.base import BaseFix, Slots
from healing.fixes.declared import Installer
from healing.remedy import Remedy, RemedyCall, StepEdit, run
from xyglue_core.project.installing import MAKE_VIRTUALENV, node_tool
from xyglue_core.project.paths import VIRTUALENV_NAMES
from xyglue_core.project.requirements import PACKAGE_OF_MODULE
from xyglue_core.shell import simple_commands

_PYTHON_TOOLS = {"pytest", "ruff", "mypy", "flake8", "black", "coverage", "tox"}
_NODE_PACKAGES = {"tsc": "typescript"}
_NODE_NAME = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*")
_SOURCE_FOLDERS = ("src", "lib", ".")
_ADDS = {
    "npm": "npm install --prefix . --no-save --no-audit --no-fund --ignore-scripts",
    "pnpm": "pnpm add --ignore-scripts",
    "yarn": "yarn add",
    "bun": "bun add --ignore-scripts",
}
_GUESSED = (
    "The project does not declare {package}: the name is guessed from a failed import, and a "
    "package of that name may be someone else's. Install it into this path's own environment?"
)


def _environment(context: FailureContext) -> str | None:
    return next(
        (n for n in VIRTUALENV_NAMES if (context.folder / n / "pyvenv.cfg").is_file()), None
    )


def new_environment(context: FailureContext) -> list[RemedyCall]:
    """A virtualenv if there is none. It sees the machine's packages, as the command did."""
    # A check runs in a fresh copy, which has none that a step made.
    return [] if _environment(context) and not context.is_check else [run(MAKE_VIRTUALENV)]


def _source_folder(context: FailureContext, module: str) -> str | None:
    for folder in _SOURCE_FOLDERS:
        if any((context.folder / folder / name).exists() for name in (module, f"{module}.py")):
            return folder
    return None


def _module(slots: Slots) -> str | None:
    module = slots.get("module", "").partition(".")[0]
    return module if module.isidentifier() and module not in sys.stdlib_module_names else None


class MakeVirtualenv(BaseFix):
    kind: Literal["make_virtualenv"] = "make_virtualenv"

    def describe(self) -> str:
        return "Give the path a virtualenv of its own"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        actions = new_environment(context) if context.command else []
        return Remedy(summary="Make the virtualenv .venv.", actions=actions) if actions else None


class FindOwnModule(BaseFix):
    kind: Literal["find_own_module"] = "find_own_module"

    def describe(self) -> str:
        return "Put the project's source folder on PYTHONPATH"

    def slots_needed(self) -> set[str]:
        return {"module"}

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        module = _module(slots)
        if not (context.command and module and (folder := _source_folder(context, module))):
            return None
        moves = any(words[0] == "cd" for words in simple_commands(context.command))
        change = StepEdit(
            environment={"PYTHONPATH": str(context.folder / folder) if moves else folder}
        )
        return Remedy(summary=f"Put {folder}/ on PYTHONPATH.", change=change)


class InstallPython(BaseFix):
    kind: Literal["install_python"] = "install_python"

    def describe(self) -> str:
        return "Install the Python package into the path's virtualenv"

    def slots_needed(self) -> set[str]:
        return {"module"}

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        module = _module(slots)
        if not (context.command and module) or _source_folder(context, module):
            return None
        is_import = "no module named" in failure.text.lower()
        package = PACKAGE_OF_MODULE.get(module, module) if is_import else module
        project = Installer(context)
        if project.lacks_its_workspace("Python"):
            return None
        if declared := project.for_python({module, package}):
            command, question = declared[1], ""
            summary = f"Install {package} and what {declared[0]} lists with it."
        elif module in _PYTHON_TOOLS or (is_import and (package != module or not context.is_check)):
            # An unknown name that a check imports is far likelier to be work left undone.
            command, question = f"python -m pip install {package}", _GUESSED.format(package=package)
            summary = f"Install {package}, which the project does not declare."
        else:
            return None
        # Any other tool makes its own environment.
        first = new_environment(context) if command.startswith("python ") else []
        install = run(command, network="packages", question=question)
        return Remedy(summary=summary, actions=[*first, install])


class InstallNode(BaseFix):
    kind: Literal["install_node"] = "install_node"

    def describe(self) -> str:
        return "Install the Node package into the path's node_modules"

    def slots_needed(self) -> set[str]:
        return {"module"}

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        named = _NODE_NAME.match(slots.get("module", ""))
        if not (context.command and named):
            return None
        package = _NODE_PACKAGES.get(named[0], named[0])
        project = Installer(context)
        is_a_member = project.lacks_its_workspace("Node")
        if command := (project.for_node_at_the_root if is_a_member else project.for_node)(package):
            summary = f"Install {package} and what package.json lists with it."
            return Remedy(summary=summary, actions=[run(command, network="packages")])
        is_import = "cannot find" in failure.text.lower()
        if is_a_member or context.is_check or not is_import or (context.folder / package).exists():
            return None
        question = _GUESSED.format(package=package)
        install = run(
            f"{_ADDS[node_tool(project.read)]} {package}", network="packages", question=question
        )
        summary = f"Install {package}, which the project does not declare."
        return Remedy(summary=summary, actions=[install])
