"""The private git store that holds checkpoints.

Content goes in through `git fast-import` and comes out through `git cat-file`. Neither uses an
index or a work tree, so there is no lock to go stale, no attribute that can convert a file, and
any number of copies can write at once.
"""

import hashlib
import json
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from xyglue_core.errors import NotFoundError
from xyglue_core.workspace.files import parents
from xyglue_core.workspace.git import (
    GitError,
    create_git_folder,
    quote,
    run_git,
    split_paths,
    start_git,
)

EMPTY = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # The empty tree, which every git knows.
FOLDER, PLAIN, RUNNABLE, LINK = "040000", "100644", "100755", "120000"

_CONFIG = """\
[core]
bare = true
quotePath = false
protectNTFS = false
protectHFS = false
looseCompression = 1
fsync = objects
[pack]
compression = 0
[diff]
renameLimit = 2000
"""


class Entry(NamedTuple):
    """What stands at a path. `other` is anything that must be left alone."""

    kind: Literal["file", "link", "folder", "other"]
    mode: int = 0
    blob: str = ""


@dataclass
class Notes:
    """What a git tree forgets. It travels as the message of a commit with no parent or date."""

    usual_modes: dict[str, int] = field(default_factory=dict)  # by git's mode
    unusual_modes: dict[str, int] = field(default_factory=dict)
    empty_folders: list[str] = field(default_factory=list)
    opaque: list[str] = field(default_factory=list)  # dependency folders and each `.git`
    oversized: dict[str, list[int]] = field(default_factory=dict)  # size and modification time

    def encode(self) -> bytes:
        return json.dumps(vars(self), sort_keys=True).encode()

    def entry(self, path: str, git_mode: str, blob: str = "") -> Entry:
        if git_mode == LINK:
            return Entry("link", 0, blob)
        mode = self.unusual_modes.get(path, self.usual_modes.get(git_mode, 0o755))
        return Entry("folder", mode) if git_mode == FOLDER else Entry("file", mode, blob)

    def unstored_folders(self) -> dict[str, Entry]:
        """The empty ones, and those above them."""
        paths = (path for empty in self.empty_folders for path in (empty, *parents(empty)))
        return {path: self.entry(path, FOLDER) for path in paths}


class Checkpoint(NamedTuple):
    id: str
    tree: str


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def put(path: str, git_mode: str, content: bytes) -> bytes:
    return b"M %b inline %b\n%b" % (git_mode.encode(), quote(path), _data(content))


def put_stored(path: str, git_mode: str, blob: str) -> bytes:
    return b"M %b %b %b\n" % (git_mode.encode(), blob.encode(), quote(path))


def drop(path: str) -> bytes:
    return b"D %b\n" % quote(path)


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self) -> None:
        create_git_folder(self.path, _CONFIG)

    def git(self, *arguments: str) -> bytes:
        return run_git(self.path, "--git-dir=.", *arguments)

    def write(self, tree: str, edits: Iterable[bytes], notes: Notes) -> Checkpoint:
        """Stores `tree` with edits made by `put` and `drop`. Equal states get equal ids."""

        def commands() -> Iterator[bytes]:
            yield b"commit refs/new\nmark :1\ncommitter <> 0 +0000\n" + _data(notes.encode())
            if tree != EMPTY:
                yield put_stored("", FOLDER, tree)
            yield from edits
            # With the ref reset, git writes none, and so takes no lock.
            yield b'\nget-mark :1\nls :1 ""\nreset refs/new\n\n'

        answer = self._import(commands()).decode().split()
        return Checkpoint(answer[0], answer[3] if len(answer) > 3 else EMPTY)

    def keep(self, contents: Iterable[bytes]) -> None:
        """Stores each under its `blob_id`."""
        self._import(b"blob\n" + _data(content) for content in contents)

    def _import(self, commands: Iterable[bytes]) -> bytes:
        options = ("--quiet", "--done", "--depth=0")
        with start_git(self.path, "--git-dir=.", "fast-import", *options) as process:
            assert process.stdin
            with suppress(BrokenPipeError):  # git has given up, and says why below
                # Two identical packs, written at once, would fight over one name.
                process.stdin.write(b"blob\n" + _data(uuid.uuid4().bytes))
                process.stdin.writelines(commands)
            output, complaint = process.communicate(b"done\n")
        if process.returncode:
            raise GitError("fast-import", complaint)
        return output

    def describe(self, checkpoint: str) -> tuple[str, Notes]:
        """The tree and the notes of a checkpoint."""
        if checkpoint == EMPTY:
            return EMPTY, Notes()
        if re.fullmatch("[0-9a-f]{40}", checkpoint):
            with suppress(GitError):
                header, _, message = self.git("cat-file", "commit", checkpoint).partition(b"\n\n")
                return header.split()[1].decode(), Notes(**json.loads(message))
        raise NotFoundError(f"This run has no checkpoint {checkpoint!r}.")

    def entries(self, checkpoint: str) -> dict[str, Entry]:
        """Every file, link and folder of a checkpoint."""
        tree, notes = self.describe(checkpoint)
        entries = {}
        for listed in split_paths(self.git("ls-tree", "-rtz", tree)):
            details, _, path = listed.partition("\t")
            git_mode, _, blob = details.split()
            entries[path] = notes.entry(path, git_mode, blob)
        return entries | notes.unstored_folders()

    def differing(self, old: str, new: str) -> tuple[dict[str, Entry], dict[str, Entry]]:
        """As `entries` of both, but it may leave out what is the same and holds no change."""
        (old_tree, old_notes), (new_tree, new_notes) = self.describe(old), self.describe(new)
        if old_notes.empty_folders != new_notes.empty_folders:
            return self.entries(old), self.entries(new)
        before, after = old_notes.unstored_folders(), new_notes.unstored_folders()
        fields = iter(
            split_paths(self.git("diff-tree", "-r", "-t", "-z", "--no-renames", old_tree, new_tree))
        )
        for details, path in zip(fields, fields, strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = details.removeprefix(":").split()
            if int(old_mode):
                before[path] = old_notes.entry(path, old_mode, old_blob)
            if int(new_mode):
                after[path] = new_notes.entry(path, new_mode, new_blob)
        return before, after

    @contextmanager
    def reader(self) -> Iterator[Callable[[str], bytes]]:
        """A function from a blob's id to its content."""
        with start_git(self.path, "--git-dir=.", "cat-file", "--batch") as process:

            def read(blob: str) -> bytes:
                assert process.stdin and process.stdout
                process.stdin.write(f"{blob}\n".encode())
                process.stdin.flush()
                header = process.stdout.readline().split()
                if len(header) == 3:
                    content = process.stdout.read(int(header[2]))
                    if process.stdout.read(1):
                        return content
                raise GitError("cat-file", f"the checkpoint store has lost {blob}".encode())

            yield read
