"""The entries of a git index, and a new index made from them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from xyglue_core.workspace.git import join_paths

SUBMODULE = "160000"


class Indexed(NamedTuple):
    path: str
    mode: str
    id: str
    stage: str = "0"  # 1 to 3 for the sides of a conflict.
    skipped: bool = False  # git does not look for it in the folder, as in a sparse checkout.


def fill_index(git: Callable[..., bytes], entries: Iterable[Indexed]) -> None:
    """`git` runs with the index that is to be filled."""
    entries = list(entries)
    lines = [f"{entry.mode} {entry.id} {entry.stage}\t{entry.path}" for entry in entries]
    if lines:
        git("update-index", "-z", "--index-info", feed=join_paths(lines))
    skip(git, [entry.path for entry in entries if entry.skipped])


def skip(git: Callable[..., bytes], paths: list[str]) -> None:
    if paths:
        git("update-index", "-z", "--skip-worktree", "--stdin", feed=join_paths(paths))
