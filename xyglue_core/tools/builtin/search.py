"""find_files and grep."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from xyglue_core.environment.output import head_of
from xyglue_core.errors import ToolError
from xyglue_core.redaction import hide_private_keys
from xyglue_core.secret_files import is_secret_file
from xyglue_core.tools.builtin.disk import MAX_RESULT_CHARACTERS, FileTool, read_text
from xyglue_core.tools.context import tool_context
from xyglue_core.tools.schema import described, object_schema
from xyglue_core.workspace.files import printable

_NEVER_SEARCHED = {".git", ".venv", "node_modules", "__pycache__", ".mypy_cache", ".pytest_cache"}
_SKIPS = "Skips .git, dependency folders and what .gitignore lists, unless `path` points into them."
_MOST_RESULTS = 500
_LONGEST_LINE = 400

# Each .gitignore in force, with the length of its folder's part of a relative path.
_Ignores = tuple[tuple[int, GitIgnoreSpec], ...]


class FindFiles(FileTool):
    name = "find_files"
    description = f"Find files by name, at any depth. {_SKIPS}"
    parameters = object_schema(
        {
            "pattern": described(
                "string", "A glob, such as '*.py', 'test_*' or 'src/**/*.ts'.", minLength=1
            )
        },
        {"path": described("string", "The folder to search. Default: the whole project.")},
    )

    def work(self, path: Path, params: dict[str, Any], stop: threading.Event) -> str:
        names = (name for name, _ in _files(path, params["pattern"], stop))
        return _listing(names) or "No file matches."


class Grep(FileTool):
    name = "grep"
    description = f"Search the text of files, giving path:line:text for each match. {_SKIPS}"
    parameters = object_schema(
        {
            "pattern": described(
                "string",
                "A regular expression for one line (RE2: no lookaround or backreferences).",
                minLength=1,
            )
        },
        {
            "path": described("string", "A file or folder to search. Default: the whole project."),
            "glob": described("string", "Search only files that match, such as '*.py'."),
            "ignore_case": described("boolean", "Default: false."),
            "context": described(
                "integer", "Lines to show around each match, as path-line-text.", minimum=0
            ),
        },
    )

    def work(self, path: Path, params: dict[str, Any], stop: threading.Event) -> str:
        regex = _compile(params["pattern"], params.get("ignore_case", False))
        around = int(params.get("context", 0))
        if not path.is_dir():
            return _listing(_shown(regex, params["path"], path, around, stop)) or "No line matches."

        def everywhere() -> Iterator[str]:
            for name, entry in _files(path, params.get("glob"), stop):
                if entry.is_file(follow_symlinks=False) and not is_secret_file(name):
                    with suppress(ToolError, OSError):
                        yield from _shown(regex, name, Path(entry.path), around, stop)

        return _listing(everywhere()) or "No line matches."


def _compile(pattern: str, ignore_case: bool) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_nl = True
    options.case_sensitive = not ignore_case
    try:
        return re2.compile(f"(?m){pattern}".encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise ToolError(f"The pattern is not a valid RE2 regular expression: {reason}") from None


def _shown(regex: Any, name: str, file: Path, around: int, stop: threading.Event) -> Iterator[str]:
    text = read_text(file).replace("\r\n", "\n")
    data = hide_private_keys(text).encode()
    matched = set(islice(_matching_lines(regex, data, stop), _MOST_RESULTS + 1))
    lines = data.removesuffix(b"\n").split(b"\n") if matched else []
    last = 0
    for match in sorted(matched):
        first, last = max(match - around, last + 1), min(match + around, len(lines))
        for number in range(first, last + 1):
            line, mark = lines[number - 1].decode(), ":" if number in matched else "-"
            shown = head_of(line, _LONGEST_LINE)
            yield f"{name}{mark}{number}{mark}{shown}{'' if shown == line else '[cut]'}"


def _matching_lines(regex: Any, data: bytes, stop: threading.Event) -> Iterator[int]:
    place, number = 0, 1
    while place < len(data) and not stop.is_set() and (match := regex.search(data, place)):
        start = max(data.rfind(b"\n", place, match.start()) + 1, place)
        if start == len(data):
            return
        end = data.find(b"\n", start)
        end = len(data) if end < 0 else end
        number += data.count(b"\n", place, start)
        yield number
        place, number = end + 1, number + 1


def _listing(lines: Iterable[str]) -> str:
    kept: list[str] = []
    room = MAX_RESULT_CHARACTERS
    for line in lines:
        room -= len(line) + 1
        if room < 0 or len(kept) == _MOST_RESULTS:
            kept.append(f"[Stopped after {len(kept)} results. Narrow the pattern or the path.]")
            break
        kept.append(line)
    return "\n".join(kept)


def _files(
    start: Path, glob: str | None, stop: threading.Event
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """The files and links under `start`, named from the copy. Links are not followed."""
    try:
        wanted = GitIgnoreSpec.from_lines([glob.removeprefix("./")]) if glob else None
    except ValueError:
        raise ToolError(f"'{glob}' is not a valid glob.") from None
    root = tool_context().folder
    if not start.is_dir():
        raise ToolError(f"'{start.name}' is not a folder.")
    prefix = "" if start == root else f"{start.relative_to(root)}/"

    ignores: _Ignores = ()
    for above in reversed(Path(prefix).parents):
        ignores += _ignore_file(root, f"{above}/".removeprefix("./"))
    # Such a folder often ignores all of itself, as a virtualenv does.
    asked_for = _is_ignored(prefix, ignores) or any(
        _is_dependency(root / folder)
        for folder in (Path(prefix), *Path(prefix).parents)
        if folder.name
    )
    pending = [(prefix, () if asked_for else ignores)]
    while pending and not stop.is_set():
        folder, ignores = pending.pop()
        ignores += () if asked_for else _ignore_file(root, folder)
        entries = []
        with suppress(OSError), os.scandir(root / folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        below = []
        for entry in entries:
            name = printable(folder + entry.name)
            if entry.is_dir(follow_symlinks=False):
                if not (_is_dependency(entry) or _is_ignored(f"{name}/", ignores)):
                    below.append((f"{folder}{entry.name}/", ignores))
            elif (
                not wanted or wanted.match_file(name) or wanted.match_file(name[len(prefix) :])
            ) and not _is_ignored(name, ignores):
                yield name, entry
        pending += reversed(below)


def _is_dependency(folder: os.DirEntry[str] | Path) -> bool:
    return folder.name in _NEVER_SEARCHED or os.access(f"{os.fspath(folder)}/pyvenv.cfg", os.F_OK)


def _ignore_file(root: Path, folder: str) -> _Ignores:
    try:
        text = read_text(root / folder / ".gitignore")
        return ((len(folder), GitIgnoreSpec.from_lines(text.splitlines())),)
    except (OSError, ToolError, ValueError):
        return ()


def _is_ignored(name: str, ignores: _Ignores) -> bool:
    for skip, spec in reversed(ignores):
        verdict = spec.check_file(name[skip:]).include
        if verdict is not None:
            return verdict
    return False
