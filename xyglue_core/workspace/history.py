"""Gives a copy a `.git` of its own, which borrows the objects of the user's and has no remote."""

import os
import shutil
from pathlib import Path

from xyglue_core.workspace.files import is_within
from xyglue_core.workspace.git import (
    GitError,
    create_git_folder,
    join_paths,
    line,
    run_git,
    split_paths,
)
from xyglue_core.workspace.repository import Repository

# Without these, files that git has converted would all look modified.
_CARRIED_SETTINGS = r"^core\.(autocrlf|eol|filemode|ignorecase|symlinks|precomposeunicode)$"


def lend_history(
    repository: Repository,
    destination: Path,
    excludes: bytes,
    left_out: set[str],
    at: str | None = None,
) -> None:
    """Makes `destination/.git`. Files in `left_out` will not show there as deleted.

    With `at`, it is a clean checkout of that commit, and knows of nothing later.
    """
    git_folder = destination / ".git"
    commit = line(repository.ask("rev-parse", "--quiet", "--verify", "HEAD"))
    branch = line(repository.ask("symbolic-ref", "--quiet", "HEAD"))
    if at and at != commit:
        commit, branch = at, ""
    head = f"ref: {branch}" if branch else commit
    create_git_folder(git_folder, _config(repository), head)
    (git_folder / "info/exclude").write_bytes(excludes)
    alternates = os.fsencode(repository.common / "objects") + b"\n"
    (git_folder / "objects/info/alternates").write_bytes(alternates)

    if repository.prefix:
        commit = commit and _commit_subfolder(repository, destination, commit)
    else:
        kinds = ("refs/heads", "refs/tags", "refs/remotes")
        earlier = [f"--merged={at}"] if at else []
        refs = repository.ask("for-each-ref", "--format=%(objectname) %(refname)", *earlier, *kinds)
        (git_folder / "packed-refs").write_bytes(refs)
        if (repository.common / "shallow").is_file():
            shutil.copyfile(repository.common / "shallow", git_folder / "shallow")
    if commit:
        _own_git(destination, "read-tree", commit)
        indexed = split_paths(_own_git(destination, "ls-files", "-z"))
        if absent := [path for path in indexed if is_within(path, left_out)]:
            marking = ("update-index", "-z", "--skip-worktree", "--stdin")
            _own_git(destination, *marking, feed=join_paths(absent))


def _config(repository: Repository) -> str:
    config = "[core]\nbare = false\n"
    for setting in (
        repository.ask("config", "--get-regexp", _CARRIED_SETTINGS).decode().splitlines()
    ):
        name, _, value = setting.removeprefix("core.").partition(" ")
        if value.isalnum():
            config += f"{name} = {value}\n"
    if line(repository.ask("rev-parse", "--show-object-format")) == "sha256":
        config += "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
    return config


def _commit_subfolder(repository: Repository, destination: Path, commit: str) -> str:
    """The repository's commits have other paths, so a subfolder gets one commit of its own."""
    try:
        tree = line(_own_git(destination, "rev-parse", "--verify", f"{commit}:{repository.prefix}"))
    except GitError:
        return ""
    stamp = f"XYGLUE <> {line(repository.ask('rev-list', '-1', '--timestamp', commit)).split()[0]}"
    text = f"tree {tree}\nauthor {stamp} +0000\ncommitter {stamp} +0000\n\nAs of {commit}\n"
    writing = ("hash-object", "-w", "-t", "commit", "--stdin")
    own_commit = line(_own_git(destination, *writing, feed=text.encode()))
    _own_git(destination, "update-ref", "HEAD", own_commit)
    return own_commit


def _own_git(folder: Path, *arguments: str, feed: bytes = b"") -> bytes:
    return run_git(folder, "--git-dir=.git", *arguments, feed=feed)
