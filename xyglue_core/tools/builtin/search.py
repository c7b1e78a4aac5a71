"""find_files and grep."""

import threading
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from xyglue_core.errors import ToolError
from xyglue_core.redaction import hide_private_keys
from xyglue_core.secret_files import is_secret_file
from xyglue_core.tools.builtin.disk import MAX_RESULT_CHARACTERS, FileTool, NotText, read_text
from xyglue_core.tools.builtin.matching import MOST_CONTEXT_LINES, SearchPattern
from xyglue_core.tools.builtin.walking import Walk
from xyglue_core.tools.schema import described, object_schema
from xyglue_core.workspace.files import name_some

_SKIPS = (
    "Skips .git, dependency folders and what .gitignore lists, unless git tracks it or `path` "
    "points into it."
)
_MOST_LINES = 500
_OFFSET = described("integer", "Results to pass over, to go on where a list stopped.", minimum=0)


class FindFiles(FileTool):
    name = "find_files"
    description = f"Find files by name, at any depth. {_SKIPS}"
    parameters = object_schema(
        {
            "pattern": described(
                "string", "A glob, such as '*.py', 'test_*' or 'src/**/*.{ts,tsx}'.", minLength=1
            )
        },
        {
            "path": described("string", "The folder to search. Default: the whole project."),
            "offset": _OFFSET,
        },
    )

    def work(self, path: Path, params: dict[str, Any], stop: threading.Event) -> str:
        walk = Walk(path, params["pattern"], stop)
        listed = _listing(([name] for name, _ in walk), params)
        return listed or "\n".join(["No file matches.", *walk.why_nothing()])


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
            "offset": _OFFSET,
        },
    )

    def work(self, path: Path, params: dict[str, Any], stop: threading.Event) -> str:
        search = _Search(params, stop)
        walk = Walk(path, params.get("glob"), stop) if path.is_dir() else None
        results = search.everywhere(walk) if walk else search.within(params["path"], path)
        if listed := _listing(results, params):
            return "\n".join([listed, *(f"[{note}]" for note in search.notes())])
        is_the_globs = walk and walk.is_empty and params.get("glob")
        said = ["No file matches the glob." if is_the_globs else "No line matches."]
        said += [*search.why_nothing(), *search.notes(), *(walk.why_nothing() if walk else ())]
        return "\n".join(said)


class _Search:
    def __init__(self, params: dict[str, Any], stop: threading.Event) -> None:
        self._pattern = SearchPattern(params["pattern"], params.get("ignore_case", False))
        self._around, self._stop = int(params.get("context", 0)), stop
        self._has_matched, self._near = False, ""
        self._binary: list[str] = []
        self._unread: list[str] = []
        self._not_utf8: list[str] = []
        self._is_ascii = params["pattern"].isascii()

    def everywhere(self, walk: Walk) -> Iterator[list[str]]:
        for name, entry in walk:
            if entry.is_file(follow_symlinks=False) and not is_secret_file(name):
                try:
                    yield from self.within(name, Path(entry.path))
                except NotText as binary:
                    if self._pattern.is_in(binary.data):
                        self._binary.append(name)
                except (ToolError, OSError):
                    self._unread.append(name)

    def within(self, name: str, file: Path) -> Iterator[list[str]]:
        text = hide_private_keys(read_text(file).replace("\r\n", "\n"))
        if not self._is_ascii and "\ufffd" in text:
            self._not_utf8.append(name)
        around = min(self._around, MOST_CONTEXT_LINES)
        for result in self._pattern.results(name, text, around, self._stop):
            self._has_matched = True
            yield result
        if not (self._has_matched or self._near):
            self._near = self._pattern.near_match(name, text, self._stop)

    def why_nothing(self) -> list[str]:
        return [*filter(None, [self._near]), *self._pattern.advice()]

    def notes(self) -> Iterator[str]:
        """What the results leave out."""
        for names, why in (
            (self._binary, "Binary files that match"),
            (self._unread, "Too large or unreadable, and not searched"),
            (self._not_utf8, "With bytes that are not UTF-8, which the pattern cannot match"),
        ):
            if names:
                yield f"{why}: {name_some(names)}."
        if self._has_matched and self._around > MOST_CONTEXT_LINES:
            yield f"The context is at most {MOST_CONTEXT_LINES} lines. Use read_file for more."


def _listing(results: Iterable[list[str]], params: dict[str, Any]) -> str:
    """A result is shown whole, or left for the next call."""
    rest, offset = iter(results), int(params.get("offset", 0))
    passed = sum(1 for _ in islice(rest, min(offset, 10**9)))
    kept: list[str] = []
    room = MAX_RESULT_CHARACTERS
    for count, lines in enumerate(rest):
        room -= sum(len(line) + 1 for line in lines)
        if kept and (room < 0 or len(kept) + len(lines) > _MOST_LINES):
            kept.append(
                f"[Stopped after {count} results. Narrow the search, or go on with "
                f"offset={offset + count}.]"
            )
            break
        kept += lines
    if passed and not kept:
        return f"[There are only {passed} results.]"
    return "\n".join(kept)
