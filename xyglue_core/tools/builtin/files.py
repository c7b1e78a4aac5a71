"""read_file, list_dir, write_file and edit_file."""

import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from xyglue_core.errors import ToolError
from xyglue_core.redaction import MARKER, hide_private_keys
from xyglue_core.text import decode
from xyglue_core.tools.builtin.disk import (
    MAX_RESULT_CHARACTERS,
    FileTool,
    read_as_utf8,
    write_as,
)
from xyglue_core.tools.builtin.editing import apply_edit, split_lines
from xyglue_core.tools.builtin.matching import head_within
from xyglue_core.tools.builtin.rewriting import (
    is_valid_utf8,
    refuse_replacement_characters,
    rewritten,
)
from xyglue_core.tools.context import tool_context
from xyglue_core.tools.lookalikes import difference
from xyglue_core.tools.paths import look_alike_of
from xyglue_core.tools.schema import described, object_schema
from xyglue_core.workspace.files import printable

_PATH = described("string", "The file's path, relative to the project folder.", minLength=1)
_MOST_ENTRIES = 1_000


class ReadFile(FileTool):
    name = "read_file"
    description = (
        "Read a text file, whole or a range of lines. A long file is cut, and a note at the end "
        "says which line to continue from. Also reads the saved output of a long command."
    )
    parameters = object_schema(
        {"path": _PATH},
        {
            "start_line": described("integer", "The first line to read, from 1.", minimum=1),
            "end_line": described("integer", "The last line to read, inclusive.", minimum=1),
            "start_column": described("integer", "Where to begin in a very long line.", minimum=1),
        },
    )

    def work(self, path: Path, params: dict[str, Any], stop: threading.Event) -> str:
        data, _ = read_as_utf8(path)
        shown = self._part(split_lines(hide_private_keys(decode(data))), params)
        if "\ufffd" in shown and not is_valid_utf8(data):
            return f"{shown}\n[The file is not UTF-8. Each \ufffd stands for unread bytes.]"
        return shown

    def _part(self, lines: list[str], params: dict[str, Any]) -> str:
        first = int(params.get("start_line", 1))
        last = int(params.get("end_line", len(lines)))
        if first > max(len(lines), 1):
            raise ToolError(f"start_line is {first}, but the file has {len(lines)} lines.")
        if lines and last < first:
            raise ToolError(f"end_line ({last}) is before start_line ({first}).")

        column = int(params.get("start_column", 1))
        if column > 1 and column > (length := len("".join(lines[first - 1 : first]))):
            raise ToolError(f"start_column is {column}, but line {first} has {length} characters.")

        wanted = "".join(lines[first - 1 : last])[column - 1 :]
        shown = head_within(wanted, MAX_RESULT_CHARACTERS)
        if shown == wanted:
            return shown
        if whole := shown.count("\n"):
            note = f"Lines {first}-{first + whole - 1} of {len(lines)}."
            return f"{shown}[{note} Continue with start_line={first + whole}.]"
        note = f"Line {first} of {len(lines)} has {len(lines[first - 1]):,} characters."
        rest = f"start_line={first}, start_column={column + len(shown)}"
        return f"{shown}\n[{note} Continue with {rest}.]"


class ListDir(FileTool):
    name = "list_dir"
    description = "List one folder. Folders end in '/', and symbolic links in '@'."
    parameters = object_schema(
        {}, {"path": described("string", "Relative to the project folder. Default: '.'.")}
    )

    def work(self, path: Path, params: dict[str, Any], stop: threading.Event) -> str:
        with os.scandir(path) as entries:
            names = sorted(
                printable(entry.name)
                + ("@" if entry.is_symlink() else "/" if entry.is_dir() else "")
                for entry in entries
            )
        if len(names) > _MOST_ENTRIES:
            names[_MOST_ENTRIES:] = [f"[{len(names) - _MOST_ENTRIES} more. Use find_files.]"]
        return "\n".join(names) or "The folder is empty."


class WriteFile(FileTool):
    name = "write_file"
    description = (
        "Create a file, or replace all of it. Missing folders are created. "
        "An existing file keeps its line ends, BOM and encoding. To change part of a file, use "
        "edit_file."
    )
    parameters = object_schema(
        {"path": _PATH, "content": described("string", "The file's whole text.")},
        {
            "executable": described("boolean", "Whether the file can be run, as a script needs."),
            "exact": described(
                "boolean", "Write UTF-8 with the line ends given, to convert a file."
            ),
        },
    )
    writes_files = True

    def work(self, path: Path, params: dict[str, Any], stop: threading.Event) -> str:
        text, old, encoding = params["content"], b"", "utf-8"
        with suppress(ToolError, FileNotFoundError):
            old, encoding = read_as_utf8(path)
        if path.exists():
            _refuse_marker(old, text)
        if params.get("exact"):
            refuse_replacement_characters(old, text)
            data, encoding = text.encode(), "utf-8"
        else:
            data = rewritten(old, text)
        twin = look_alike_of(path, typos=False)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_as(path, data, encoding)
        if "executable" in params:
            mode = path.stat().st_mode & 0o666
            path.chmod(mode | (mode & 0o444) >> 2 if params["executable"] else mode)
        kept = "" if data == text.encode() else " Its line ends, BOM and encoding were kept."
        if twin:
            other = printable(os.path.relpath(twin, tool_context().folder))
            kept = f" It is a new file, beside '{other}'.{difference(other, params['path'])}"
        return f"Wrote {params['path']} ({path.stat().st_size:,} bytes).{kept}"


class EditFile(FileTool):
    name = "edit_file"
    description = (
        "Replace one passage of a file. old_text must match exactly one place, so include enough "
        "of the lines around the change. Differences in indentation, spacing and line ends are "
        "forgiven. The rest of the file is left byte for byte."
    )
    parameters = object_schema(
        {
            "path": _PATH,
            "old_text": described("string", "The passage as it is now.", minLength=1),
            "new_text": described("string", "What takes its place. Empty deletes it."),
        },
        {},
    )
    writes_files = True

    def work(self, path: Path, params: dict[str, Any], stop: threading.Event) -> str:
        old, encoding = read_as_utf8(path)
        _refuse_marker(old, params["old_text"] + params["new_text"])
        edit = apply_edit(old, params["old_text"], params["new_text"])
        write_as(path, edit.content, encoding)
        how = "" if edit.exact else " The match ignored whitespace; the file's own was kept."
        return f"Edited {params['path']} at line {edit.line}.{how}"


def _refuse_marker(old: bytes, text: str) -> None:
    """A model sees the marker in place of a secret, and would write it over the real value."""
    if MARKER in text and MARKER.encode() not in old:
        raise ToolError(
            f"{MARKER} stands for a secret that is hidden from you; the file holds the real "
            "value. Use edit_file on the text around it."
        )
