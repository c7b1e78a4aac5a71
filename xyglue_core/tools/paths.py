"""Keeping file tools inside the working copy and away from secret files."""

import os
from pathlib import Path
from typing import Any

from xyglue_core.environment.environment import Environment
from xyglue_core.environment.output import is_saved_output
from xyglue_core.errors import ToolError
from xyglue_core.secret_files import is_secret_file
from xyglue_core.tools.base import Tool


def resolve_inside(folder: Path, path: str | Path, *, writing: bool = False) -> Path:
    """The real location of `path`, which need not exist. ToolError when it is off limits."""
    root = folder.resolve()
    real = _real(root, path)
    if not real.is_relative_to(root) or Path(path).parts[:1] == ("~",):
        raise ToolError(f"'{path}' is outside the working copy. Use a path relative to it.")
    named = Path(os.path.normpath(root / path))
    # A folder named .env is a virtualenv.
    names = (named.name, str(real.relative_to(root)))
    if any(map(is_secret_file, names)) and not real.is_dir():
        raise ToolError(f"'{path}' is a secret file, which tools may not read or write.")
    if writing:
        parts = real.relative_to(root).parts
        if named.is_relative_to(root):
            parts += named.relative_to(root).parts
        if ".git" in map(str.lower, parts):
            raise ToolError(f"'{path}' is inside .git, which file tools may not change.")
    return real


def resolve_for(tool: Tool, environment: Environment, path: str) -> Path:
    """As `resolve_inside`, but a tool that only reads may also open a command's saved output."""
    if not tool.writes_files and is_saved_output(
        environment.home, real := _real(environment.folder, path)
    ):
        return real
    return resolve_inside(environment.folder, path, writing=tool.writes_files)


def refusal(tool: Tool, params: dict[str, Any], environment: Environment) -> str | None:
    """Why the policy must deny this call, if it must. The tool checks again when it runs."""
    path = params.get("path") if isinstance(params, dict) else None
    if tool.reach != "files" or not isinstance(path, str):
        return None
    try:
        resolve_for(tool, environment, path)
    except ToolError as error:
        return str(error)
    return None


def _real(root: Path, path: str | Path) -> Path:
    try:
        real = Path(os.path.realpath(root / path))
        # At a loop of links realpath gives up and tidies the rest as text, links and all.
        if real != Path(os.path.realpath(real)):
            raise ValueError("it has a loop of symbolic links")
        real.exists()
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise ToolError(f"{str(path)!r:.200} is not a usable path: {reason}.") from None
    return real
