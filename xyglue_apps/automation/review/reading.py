"""Divides a change into parts that a model can read, and accounts for every file left over."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from pathlib import Path, PurePosixPath

from xyglue_apps.automation.review.change import ChangedFile, ReviewedChange
from xyglue_core.diffs import files_in, numbered
from xyglue_core.errors import InputError
from xyglue_core.limits import MAX_CHECKPOINT_FILE_BYTES, MAX_FOLDER_FILES
from xyglue_core.proof.protection import protect_spec
from xyglue_core.redaction import Redactor, hide_private_keys
from xyglue_core.secret_files import is_secret_file
from xyglue_core.text import decode
from xyglue_core.workspace.files import explaining, printable
from xyglue_core.workspace.git import (
    GitError,
    create_git_folder,
    join_paths,
    run_git,
    split_paths,
    start_git,
)

_ANY_BLOB = "1" * 40
PART_BYTES = 80_000
MOST_PARTS = 8
TOO_LARGE = "the diff is too large"
SECRET_FILE = "a secret file"

_LOCK_FILES = re.compile(r".+\.lock|.+-lock\.(json|yaml)|npm-shrinkwrap\.json|go\.sum")
_SMALLEST_PIECE = 200


@dataclass
class DiffPart:
    text: str = ""
    files: list[str] = field(default_factory=list)


@dataclass
class ReviewPlan:
    """`passed_over` and `unread` give each file's reason. Only the second leaves a gap."""

    parts: list[DiffPart] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)


def divide(
    change: ReviewedChange, size: int, exclude: Sequence[str], redactor: Redactor
) -> ReviewPlan:
    """At most MOST_PARTS parts of `size` bytes. A file is in them whole, or is named as unread."""
    reading, excluded = ReviewPlan(), protect_spec(exclude)
    for file in change.files:
        name = printable(file.path)
        if excluded.match_file(name):
            reading.passed_over[name] = "excluded"
        elif is_secret_file(file.path):
            reading.passed_over[name] = SECRET_FILE
        elif _LOCK_FILES.fullmatch(PurePosixPath(name).name):
            reading.passed_over[name] = "a lock file"
        elif _room(reading.parts, size) < _SMALLEST_PIECE:
            reading.unread[name] = TOO_LARGE
        elif _is_binary(patch := _patch(change, file, size * MOST_PARTS)):
            reading.passed_over[name] = "binary"
        elif len(patch) > size * MOST_PARTS:
            reading.unread[name] = TOO_LARGE
        else:
            parts = _with_file(reading.parts, name, list(_numbered(patch, redactor)), size)
            if len(parts) > MOST_PARTS:
                reading.unread[name] = TOO_LARGE
            else:
                reading.parts = parts
    return reading


def lay_out(change: ReviewedChange, folder: Path, redactor: Redactor) -> None:
    """Write the files as they are after the change. A link becomes a file holding its target."""
    entries = split_paths(change.store.git("ls-tree", "-r", "-l", "-z", change.after))
    if len(entries) > MAX_FOLDER_FILES:
        raise InputError(f"The project has over {MAX_FOLDER_FILES:,} files, which is the limit.")
    tracked = []
    with explaining("lay out the files to review"), change.store.reader() as read:
        for entry in entries:
            details, _, path = entry.partition("\t")
            _, _, blob, size = details.split()
            # git stores any name, even one that it would refuse to check out.
            is_usable = {"", "..", ".git"}.isdisjoint(path.lower().split("/"))
            if is_usable and size.isdigit() and int(size) <= MAX_CHECKPOINT_FILE_BYTES:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(_redacted(read(blob), path, redactor))
                tracked.append(f"100644 {_ANY_BLOB}\t{path}")
    # Searches skip what .gitignore lists, unless an index has it.
    create_git_folder(folder / ".git", "")
    run_git(folder, "update-index", "-z", "--index-info", feed=join_paths(tracked))


def _redacted(content: bytes, path: str, redactor: Redactor) -> bytes:
    """Tools refuse binary and secret files, and from the latter the session learns what to hide."""
    if is_secret_file(path) or "\0" in (text := decode(content))[:250]:
        return content
    clean = redactor.text(hide_private_keys(text))
    return content if clean == text else clean.encode()


def _patch(change: ReviewedChange, file: ChangedFile, most: int) -> bytes:
    """Always as text: an attribute that calls source code binary must not hide it."""
    paths = [file.path]
    if file.old_path and not is_secret_file(file.old_path):
        paths.append(file.old_path)
    options = ("-r", "--patch", "--text", "--find-renames", "-U5", change.before, change.after)
    command = ("--git-dir=.", "--literal-pathspecs", "diff-tree", *options, "--", *paths)
    with start_git(change.store.path, *command) as process:
        assert process.stdout and process.stderr
        patch = process.stdout.read(most + 1)
        if len(patch) > most:
            process.kill()
        elif process.wait():
            raise GitError("diff-tree", process.stderr.read())
    return patch


def _is_binary(patch: bytes) -> bool:
    """Neither a stray NUL nor another encoding makes source code binary."""
    body = patch.partition(b"\n@@")[2][:8000]
    odd = body.count(0) + decode(body).count("\ufffd")
    return 0 in body and odd > len(body) // 10


def _room(parts: Sequence[DiffPart], size: int) -> int:
    return size if len(parts) < MOST_PARTS else size - len(parts[-1].text.encode())


def _with_file(parts: Sequence[DiffPart], name: str, patch: list[str], size: int) -> list[DiffPart]:
    packed = list(parts)
    for piece in _pieces(name, patch, size):
        if packed and len((packed[-1].text + piece).encode()) <= size:
            packed[-1] = DiffPart(packed[-1].text + piece, [*packed[-1].files, name])
        else:
            packed.append(DiffPart(piece, [name]))
    return packed


def _pieces(name: str, patch: list[str], size: int) -> Iterator[str]:
    lines: list[str] = []
    room = size
    width = size // 8
    for line in (f"{row[at : at + width]}\n" for row in patch for at in range(0, len(row), width)):
        if (room := room - len(line.encode())) < 0:
            yield "".join(lines)
            lines = [f"[The diff of {name}, continued]\n"]
            room = size - len((lines[0] + line).encode())
        lines.append(line)
    yield "".join(lines)


def _numbered(patch: bytes, redactor: Redactor) -> Iterator[str]:
    """Each line with its number in the new file, which a model would otherwise have to count."""
    margins = []
    for file in files_in(patch):
        margins += [""] * len(file.header)
        margins += ("" if line.hunk else f"{line.new or '':>5} " for line in numbered(file.rows))
    # Redaction takes the signs off a key's lines, after which the text is no diff.
    lines = redactor.text(hide_private_keys(decode(patch))).removesuffix("\n").split("\n")
    return map(operator.add, chain(margins, repeat("")), lines)
