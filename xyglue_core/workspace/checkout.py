"""Gets files out of a user's repository as a checkout would: with their line ends and filters.

git runs with the user's settings, but all that it writes goes to a scratch folder.
"""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from xyglue_core.workspace.git import join_paths, quote, run_git, split_paths
from xyglue_core.workspace.index import Indexed, fill_index
from xyglue_core.workspace.repository import Repository


class Version(NamedTuple):
    mode: str
    id: str


class Edit(NamedTuple):
    old: Version | None
    new: Version | None


class Checkout:
    """Paths are from the top of the repository."""

    def __init__(self, repository: Repository, scratch: Path) -> None:
        self.repository = repository
        self._scratch = Path(tempfile.mkdtemp(dir=scratch))
        (self._scratch / "objects").mkdir()
        settings = {
            "core.hooksPath": str(self._scratch / "hooks"),
            "core.safecrlf": "false",
            "core.splitIndex": "false",
            "core.sparseCheckout": "false",
            "index.sparse": "false",
            # git-lfs stores what it sees. It finds the user's files beside the borrowed objects.
            "lfs.storage": str(self._scratch / "lfs"),
        }
        # A filter may need the user's key agent, or a variable that names its key.
        self._variables = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")} | {
            "GIT_OBJECT_DIRECTORY": str(self._scratch / "objects"),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.fsdecode(quote(repository.common / "objects")),
            "GIT_TERMINAL_PROMPT": "0",
        }
        self._settings = [word for pair in settings.items() for word in ("-c", "=".join(pair))]

    def git(
        self, index: Path, *arguments: str, feed: bytes = b"", work_tree: Path | None = None
    ) -> bytes:
        variables = self._variables | {"GIT_INDEX_FILE": str(index)}
        if work_tree:
            variables["GIT_DIR"] = str(self.repository.git_folder)
            variables["GIT_WORK_TREE"] = str(work_tree)
        folder = work_tree or self.repository.top
        return run_git(
            folder, *self._settings, *arguments, feed=feed, as_user=True, variables=variables
        )

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def empty_index(self) -> Path:
        return self.new_folder() / "index"

    def users_index(self) -> Path:
        index = self.empty_index()
        if self.repository.has_sparse_index:
            fill_index(partial(self.git, index), self.repository.index)
        elif (self.repository.git_folder / "index").exists():
            # With its time, by which git knows which entries it cannot trust.
            shutil.copy2(self.repository.git_folder / "index", index)
        return index

    def stage(self, paths: Iterable[str], *, store: bool = False) -> Path:
        """The user's index with these files as they are now. Only `store` keeps their content."""
        index = self.users_index()
        options = ["--add", "--remove", "--replace", "--ignore-skip-worktree-entries"]
        if not store:
            options.append("--info-only")
        if feed := join_paths(sorted(paths)):
            self.git(index, "update-index", *options, "-z", "--stdin", feed=feed)
        return index

    def store(self, versions: Mapping[str, Version]) -> None:
        """Keeps the content of files that `stage` has named.

        Only what is missing: to store an object again, git would touch the user's.
        """
        feed = "".join(f"{version.id}\n" for version in versions.values()).encode()
        answers = self.git(self.empty_index(), "cat-file", "--batch-check", feed=feed).splitlines()
        found = zip(versions, answers, strict=True)
        self.stage((path for path, answer in found if answer.endswith(b"missing")), store=True)

    def edits(self, index: Path, command: str, *arguments: str) -> dict[str, Edit]:
        """What `diff-index` or `diff-tree` finds."""
        options = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
        fields = iter(split_paths(self.git(index, command, *options, *arguments)))
        edits = {}
        for details, path in zip(fields, fields, strict=True):
            old_mode, new_mode, old_id, new_id, _ = details.removeprefix(":").split()
            sides = (Version(old_mode, old_id), Version(new_mode, new_id))
            edits[path] = Edit(*(side if int(side.mode) else None for side in sides))
        return edits

    def write(self, versions: Mapping[str, Version], attributes_of: str | None = None) -> Path:
        """A new folder with these files, converted by a commit's attributes or the folder's."""
        folder, index = self.new_folder(), self.empty_index()
        if not versions:
            return folder
        if attributes_of:
            self.git(index, "read-tree", attributes_of)
        fill_index(partial(self.git, index), (Indexed(path, *v) for path, v in versions.items()))
        self.git(
            index,
            *("checkout-index", f"--prefix={folder}/", "-z", "--stdin"),
            feed=join_paths(list(versions)),
            # git takes attributes from the index only where the work tree has none.
            work_tree=self.new_folder() if attributes_of else None,
        )
        return folder

    def filtered(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that pass through a filter."""
        asking = ("check-attr", "-z", "--stdin", "filter")
        fields = split_paths(self.git(self.users_index(), *asking, feed=join_paths(list(paths))))
        named = zip(fields[::3], fields[2::3], strict=True)
        filters = self.repository.filters
        return {path for path, name in named if name in filters}
