"""Keeping file tools inside the working copy and away from secret files."""

import os
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from xyglue_core.environment.environment import Environment
from xyglue_core.environment.output import is_saved_output
from xyglue_core.errors import ToolError
from xyglue_core.secret_files import is_secret_file
from xyglue_core.tools.base import Tool
from xyglue_core.tools.lookalikes import composed, plain
from xyglue_core.workspace.files import printable


def resolve_inside(
    folder: Path, path: str | Path, *, writing: bool = False, root: Path | None = None
) -> Path:
    """The real location of `path`, which need not exist. ToolError when it is off limits."""
    folder, root = folder.resolve(), (root or folder).resolve()
    real = _real(folder, path)
    if not real.is_relative_to(root) or Path(path).parts[:1] == ("~",):
        raise ToolError(f"'{path}' is outside the working copy. Use a path relative to it.")
    named = Path(os.path.normpath(folder / path))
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
    return resolve_inside(
        environment.folder, path, writing=tool.writes_files, root=environment.root
    )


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


def look_alike_of(missing: Path, *, typos: bool) -> Path | None:
    """What exists under nearly that name. `missing` is resolved, and no link is followed."""
    found = next(above for above in (missing, *missing.parents) if os.path.lexists(above))
    for part in missing.relative_to(found).parts:
        names = {} if found.is_symlink() else _names_in(found, lambda name: plain(name).casefold())
        wanted = plain(part).casefold()
        close = [wanted] if wanted in names else []
        if not close and typos:
            close = get_close_matches(wanted, list(names), n=1, cutoff=0.8)
        if not close:
            return None
        found /= names[close[0]]
    return None if found == missing else found


def _as_stored(folder: Path, path: Path) -> Path:
    """A name is also found with its accents stored otherwise, or as listings escape it."""
    for part in path.parts:
        is_plain = part.isascii() and "\\x" not in part
        if is_plain or os.path.lexists(folder / part):
            folder /= part
        else:
            folder /= _names_in(folder, composed).get(composed(part), part)
    return folder


def _names_in(folder: Path, key: Callable[[str], str]) -> dict[str, str]:
    try:
        return {key(printable(entry.name)): entry.name for entry in sorted(folder.iterdir())}
    except OSError:
        return {}


def _real(root: Path, path: str | Path) -> Path:
    try:
        real = Path(os.path.realpath(_as_stored(root, Path(path))))
        # At a loop of links realpath gives up and tidies the rest as text, links and all.
        if real != Path(os.path.realpath(real)):
            raise ValueError("it has a loop of symbolic links")
        real.exists()
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise ToolError(f"{str(path)!r:.200} is not a usable path: {reason}.") from None
    return real
