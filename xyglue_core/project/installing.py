"""The commands with which a project's own tools install what it declares."""

from collections.abc import Callable
from pathlib import Path

from xyglue_core.project.folder import Folder
from xyglue_core.project.manifests import table
from xyglue_core.project.requirements import NODE_LOCKS, PYTHON_LOCKS, json_in, toml_in

# The text of a file in the project's folder, or None if there is none.
Read = Callable[[str], str | None]

# A virtualenv if there is none. It sees the machine's packages, as commands did without it, and
# borrows its pip, since installing one takes seconds. The machine's own launchers would go on
# running outside it.
MAKE_VIRTUALENV = r"""test -f .venv/pyvenv.cfg || test -f venv/pyvenv.cfg || {
python3 -m venv --system-site-packages --without-pip .venv &&
{ .venv/bin/python -c 'import pip' 2>/dev/null || .venv/bin/python -m ensurepip; } &&
for name in pip pip3 pytest; do
  printf '#!/bin/sh\nexec "${0%%/*}/python" -m %s "$@"\n' "${name%3}" > ".venv/bin/$name" &&
  chmod +x ".venv/bin/$name"
done
}"""

# Each tool's command that keeps to its lock file, and the one that may go beyond it.
_INSTALLS = {
    "npm": ("npm install --prefix . --no-save --no-audit --no-fund",) * 2,
    "pnpm": ("pnpm install --frozen-lockfile", "pnpm install --no-frozen-lockfile"),
    "yarn": ("yarn install --frozen-lockfile", "yarn install"),
    "bun": ("bun install --frozen-lockfile", "bun install"),
    "uv": ("uv sync --frozen", "uv sync"),
    "Poetry": ("poetry install",) * 2,
    "PDM": ("pdm sync", "pdm install"),
    "Pipenv": ("pipenv sync --dev", "pipenv install --dev"),
    "cargo": ("cargo fetch --locked", "cargo fetch"),
    "go": ("go mod download",) * 2,
}
# What takes in the extras and groups that a tool would otherwise leave out.
_EVERYTHING = {
    "uv": "--inexact --all-groups --all-extras",
    "Poetry": "--all-extras",
    "PDM": "-G:all",
}
_PYTHON_TOOLS = {"poetry": "Poetry", "uv": "uv", "pdm": "PDM"}
_NODE_WORKSPACES = ("pnpm-workspace.yaml", "lerna.json", "rush.json")
_ONLY_BUILDS = {"build", "build-backend", "version", "distribution"}


def node_tool(read: Read) -> str:
    declared = str(json_in(read("package.json")).get("packageManager")).partition("@")[0]
    if declared in NODE_LOCKS.values():
        return declared
    return next((tool for lock, tool in NODE_LOCKS.items() if read(lock) is not None), "npm")


def python_tool(read: Read) -> str:
    """Each of these also builds packages, which says nothing of how they are installed."""
    tools = table(toml_in(read("pyproject.toml")), "tool")
    by_lock = (tool for lock, tool in PYTHON_LOCKS.items() if read(lock) is not None)
    by_settings = (t for key, t in _PYTHON_TOOLS.items() if table(tools, key).keys() - _ONLY_BUILDS)
    return next(by_lock, None) or next(by_settings, "pip")


def install_command(tool: str, read: Read, *, keep_lock: bool) -> str:
    """Installs all that is declared. For any tool but pip, which has no notion of a project."""
    return f"{usual_install(tool, read, keep_lock=keep_lock)} {_EVERYTHING.get(tool, '')}".strip()


def usual_install(tool: str, read: Read, *, keep_lock: bool) -> str:
    """With only the extras and groups that the tool installs unasked."""
    locks = {**NODE_LOCKS, **PYTHON_LOCKS, "Pipfile.lock": "Pipenv", "Cargo.lock": "cargo"}
    has_lock = any(
        read(lock) is not None for lock in locks if locks[lock] == tool and "lock" in lock
    )
    return _INSTALLS[tool][0 if keep_lock and has_lock else 1]


def is_workspace(ecosystem: str, read: Read) -> bool:
    if ecosystem == "Node":
        has_settings = any(read(name) is not None for name in _NODE_WORKSPACES)
        return has_settings or "workspaces" in json_in(read("package.json"))
    if ecosystem == "Rust":
        return "workspace" in toml_in(read("Cargo.toml"))
    return ecosystem == "Python" and "workspace" in table(
        toml_in(read("pyproject.toml")), "tool", "uv"
    )


def workspace_above(folder: Path, ecosystem: str) -> Path | None:
    """Installed without it, a member's siblings would be asked of an index by their names."""
    locks = NODE_LOCKS if ecosystem == "Node" else {*PYTHON_LOCKS, "Cargo.lock"}
    if any((folder / lock).exists() for lock in locks):  # It is installed by itself.
        return None
    for inner, outer in zip([folder, *folder.parents], folder.parents, strict=False):
        if (inner / ".git").exists():
            break
        if is_workspace(ecosystem, reader_of(Folder(outer))):
            return outer
    return None


def reader_of(folder: Folder) -> Read:
    return lambda name: folder.read(name) if name in folder.entries else None
