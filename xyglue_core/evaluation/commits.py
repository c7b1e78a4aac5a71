"""Walks a repository's history."""

from collections.abc import Iterator
from typing import NamedTuple

from xyglue_core.proof.sides import SOURCE_FILE, is_named_as_a_test
from xyglue_core.text import decode
from xyglue_core.workspace.git import run_git, split_paths
from xyglue_core.workspace.repository import Repository

_AT_ONCE = 200
# Whatever the user's configuration adds to a log would be read as a part of it.
_LOG = ("log", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8")


class Commit(NamedTuple):
    id: str
    parent: str
    changes_code: bool
    changes_tests: bool


def commits_in(repository: Repository, head: str = "HEAD") -> Iterator[Commit]:
    """Those with one parent that change the repository's folder, newest first."""
    options = ("--min-parents=1", "--max-parents=1", "--full-history", "--no-follow")
    listing = ("--format=%x00%H %P", "-z", "--name-only", "--no-renames", "--relative")
    skipped = 0
    while output := run_git(
        repository.folder,
        *(*_LOG, *options, *listing, f"--skip={skipped}", f"--max-count={_AT_ONCE}"),
        *(head, "--", "."),
        as_user=True,
    ):
        skipped += _AT_ONCE
        for entry in output.strip(b"\0").split(b"\0\0"):
            heading, *files = (name.lstrip("\n") for name in split_paths(entry + b"\0"))
            commit, parent = heading.split()
            are_tests = {is_named_as_a_test(name) for name in files if SOURCE_FILE.search(name)}
            yield Commit(commit, parent, False in are_tests, True in are_tests)


def message_of(repository: Repository, commit: str) -> str:
    output = run_git(repository.top, *_LOG, "-1", "--format=%B", commit, "--", as_user=True)
    return decode(output).replace("\r\n", "\n").strip()
