"""The old and the new side of a change that git knows: a branch, or uncommitted work."""

import stat
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from xyglue_core import limits
from xyglue_core.errors import InputError
from xyglue_core.secret_files import is_secret_file
from xyglue_core.workspace.checkout import Checkout, Edit, Version
from xyglue_core.workspace.files import is_within, printable
from xyglue_core.workspace.git import join_paths, split_paths
from xyglue_core.workspace.ignore_rules import LITTER
from xyglue_core.workspace.index import SUBMODULE
from xyglue_core.workspace.repository import Repository
from xyglue_core.workspace.scan import CACHE_FOLDERS

# In place of a commit: the files as they are.
WORKING: Final = "working"

_NOBODYS_WORK = (*LITTER.decode().split(), "node_modules", *CACHE_FOLDERS)
_UNREAD = Version("100644", "")


@dataclass
class ChangeSides:
    """Each path, from the project's folder, has the file that holds its content, or None."""

    old: dict[str, Path | None] = field(default_factory=dict)  # Where it is not the folder's.
    new: dict[str, Path | None] = field(default_factory=dict)  # Where it is not the old.
    commits: dict[str, str] = field(default_factory=dict)  # The old HEAD of each repository.
    warnings: list[str] = field(default_factory=list)


class RepositoryDiff:
    """From one commit to another, within a repository's folder. None is before the first commit.

    Untracked files under `left_out` are not looked at.
    """

    def __init__(
        self,
        repository: Repository,
        old: str | None,
        new: str | None,
        scratch: Path,
        left_out: Collection[str] = (),
        place: str = "",
    ) -> None:
        self._repository, self._old, self._new = repository, old, new
        self._scratch, self._left_out, self._place = scratch, left_out, place
        self._checkout = Checkout(repository, scratch)
        self._nested: list[str] = []
        self._submodules: dict[str, Version] = {}
        self._within = f":(literal){repository.prefix}" if repository.prefix else "."
        old_tree = old or repository.empty_tree()
        self._uncommitted = self._folder_against(old_tree)
        if new == WORKING:
            edits = self._uncommitted
        elif new == old:
            edits = {}
        else:
            trees = (old_tree, new or repository.empty_tree())
            edits = self._checkout.edits(self._checkout.empty_index(), "diff-tree", *trees)
        self._new_attributes = any(map(_is_attributes, edits))
        self._old_attributes = any(map(_is_attributes, self._uncommitted))
        self._edits, self._uncommitted = self._inside(edits), self._inside(self._uncommitted)

    def is_empty(self) -> bool:
        if self._edits:
            return False
        return self._new != WORKING or all(inner.is_empty() for inner in self._of_submodules())

    def add_to(self, sides: ChangeSides) -> None:
        edits = self._uncommitted | self._edits
        old = {path: edit.old for path, edit in edits.items() if _has_file(edit)}
        new = {path: edit.new for path, edit in self._edits.items() if _has_file(edit)}
        sides.old |= self._files(old, self._old if self._old_attributes else None)
        if self._new == WORKING:
            if stored := _stored(new):
                self._checkout.store(stored)
            sides.new |= self._files(new, None)
        else:
            differ = self._old_attributes or self._new_attributes
            sides.new |= self._files(new, self._new if differ else None)
        sides.commits[self._place.removesuffix("/")] = self._old or ""
        for path in self._nested:
            sides.warnings.append(
                f"{printable(self._name(path))} is a repository of its own and not a submodule, "
                "so it is no part of the change."
            )
        for inner in self._of_submodules():
            inner.add_to(sides)

    def _folder_against(self, tree: str) -> dict[str, Edit]:
        """What `git add --all` would make of the folder, against `tree`."""
        checkout, top = self._checkout, self._repository.top
        scope = ("--", self._within, ":(glob)**/.gitattributes")
        listed = checkout.git(
            checkout.users_index(),
            *("ls-files", "-z", "-t", "--stage", "--cached", "--modified", "--others"),
            *("--exclude-standard", *(f"--exclude={pattern}" for pattern in _NOBODYS_WORK)),
            *scope,
        )
        suspects = set()
        for entry in split_paths(listed):
            tag, path = entry[0], entry[2:]
            if tag != "?":
                details, _, path = path.partition("\t")
                mode, commit, _ = details.split()
                if mode == SUBMODULE:
                    self._submodules[path] = Version(mode, commit)
                elif tag in "CM":  # Changed, or in conflict.
                    suspects.add(path)
            elif path.endswith("/"):
                self._nested.append(path)
            elif not is_within(self._name(path), self._left_out):
                suspects.add(path)
        unread = {path for path in suspects if _is_better_unread(top, path)}
        behind_links = {p for p in suspects if (top / p).parent.resolve() != (top / p).parent}
        index = checkout.stage(suspects - unread - behind_links)
        if dropped := sorted(unread | behind_links):
            # Out of the index, they show with their old version.
            dropping = ("update-index", "--force-remove", "-z", "--stdin")
            checkout.git(index, *dropping, feed=join_paths(dropped))
        edits = checkout.edits(index, "diff-index", "--cached", tree, *scope)
        for path in unread - behind_links:
            edits[path] = Edit(edits[path].old if path in edits else None, _UNREAD)
        return edits

    def _of_submodules(self) -> list["RepositoryDiff"]:
        found = []
        edits = {path: Edit(commit, commit) for path, commit in self._submodules.items()}
        for path, edit in self._uncommitted.items():
            edits[path] = edit if self._new == WORKING else Edit(edit.old, edit.old)
        edits |= self._edits
        for path, edit in self._inside(edits).items():
            old, new = (side.id if side and side.mode == SUBMODULE else None for side in edit)
            if not (old or new or path in self._submodules):
                continue
            folder, name = self._repository.top / path, self._name(path)
            inner = Repository.around(folder) if (folder / ".git").exists() else None
            if inner is None and (old == new or new is None):
                continue
            if new and self._new == WORKING:
                new = WORKING
            needed = {old, new} - {WORKING}
            if inner is None or not all(map(inner.commit, filter(None, needed))):
                raise InputError(
                    f"The submodule {printable(name)} lacks a commit that the change needs. "
                    "Run `git submodule update --init`, and `git fetch` in it."
                )
            found.append(RepositoryDiff(inner, old, new, self._scratch, self._left_out, f"{name}/"))
        return found

    def _files(
        self, versions: dict[str, Version | None], attributes_of: str | None
    ) -> dict[str, Path | None]:
        stored = _stored(versions)
        folder = self._checkout.write(stored, attributes_of)
        files: dict[str, Path | None] = {}
        for path, version in versions.items():
            if path in stored:
                files[self._name(path)] = folder / path
            elif version and version.mode != SUBMODULE:
                files[self._name(path)] = self._repository.top / path
            else:
                files[self._name(path)] = None
        return files

    def _inside(self, edits: dict[str, Edit]) -> dict[str, Edit]:
        prefix = self._repository.prefix
        return {path: edit for path, edit in edits.items() if path.startswith(prefix)}

    def _name(self, path: str) -> str:
        return self._place + path.removeprefix(self._repository.prefix)


def _is_attributes(path: str) -> bool:
    return path.rpartition("/")[2] == ".gitattributes"


def _has_file(edit: Edit) -> bool:
    return any(side and side.mode != SUBMODULE for side in edit)


def _stored(versions: dict[str, Version | None]) -> dict[str, Version]:
    return {path: v for path, v in versions.items() if v and v.id and v.mode != SUBMODULE}


def _is_better_unread(top: Path, path: str) -> bool:
    try:
        info = (top / path).lstat()
    except OSError:
        return False
    is_large = info.st_size > limits.MAX_CHECKPOINT_FILE_BYTES
    return stat.S_ISREG(info.st_mode) and (is_large or is_secret_file(path))
