"""Gives a copy a `.git` of its own, in which git sees what it sees in the user's folder.

It borrows the user's objects, and has none of their remotes, hooks, keys or stashes.
"""

import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from xyglue_core.workspace import filters, outer_rules
from xyglue_core.workspace.files import is_within
from xyglue_core.workspace.git import (
    GitError,
    config_text,
    create_git_folder,
    join_paths,
    line,
    quote,
    run_git,
    split_paths,
)
from xyglue_core.workspace.index import SUBMODULE, Indexed, fill_index, skip
from xyglue_core.workspace.repository import Repository

# What decides git's view of the files. None of these can name a program or hold a credential.
_CARRIED = re.compile(
    r"core\.(autocrlf|eol|filemode|ignorecase|symlinks|precomposeunicode)"
    r"|status\.(showuntrackedfiles|renames)|diff\.(ignoresubmodules|renames)"
    r"|submodule\..+\.(active|ignore)|extensions\.objectformat"
)
_SPARSE = ("core.sparsecheckout", "core.sparsecheckoutcone")
_OWN_SETTINGS = {
    "core.bare": "false",
    "core.attributesFile": ".git/info/outer-attributes",
    # A copy keeps a file's size and time but not its inode, so the user's index holds for it.
    "core.checkStat": "minimal",
    "core.trustctime": "false",
    "core.untrackedCache": "false",
}
_REFS = ("heads", "tags", "remotes", "replace")
_REFS_UNDER_WAY = ("bisect", "rewritten")
# How git remembers a merge, rebase, cherry-pick, revert, `am` or bisect that is under way.
_UNDER_WAY = re.compile(
    r"MERGE_\w+|BISECT_\w+|(ORIG|REBASE|CHERRY_PICK|REVERT)_HEAD|AUTO_MERGE|SQUASH_MSG"
    r"|rebase-(merge|apply)|sequencer"
)


class HistoryCopy:
    """With `at`, the copy is a clean checkout of that commit, and knows of nothing later.

    An empty `at` is the time before the first commit.
    """

    def __init__(self, repository: Repository, destination: Path, at: str | None = None) -> None:
        self._repository, self._destination, self._at = repository, destination, at
        self._folder = destination / ".git"
        # Only then do the user's index and operation under way fit the copy.
        self._is_whole = not repository.prefix and at is None

    def create(self, left_out: Collection[str], relinked: Collection[str], table: Path) -> None:
        """Makes the `.git`, and `table` if the repository has filtered files.

        Files that are `left_out` do not show as deleted, nor `relinked` ones as changed.
        """
        repository = self._repository
        commit = line(repository.ask("rev-parse", "--quiet", "--verify", "HEAD"))
        branch = line(repository.ask("symbolic-ref", "--quiet", "HEAD"))
        if self._at is not None and self._at != commit:
            commit, branch = self._at, "" if self._at else "refs/heads/main"
        create_git_folder(self._folder, "", f"ref: {branch}" if branch else commit)
        self._add("config", config_text(self._settings()))
        self._add("objects/info/alternates", quote(repository.common / "objects") + b"\n")
        self._add("info/exclude", outer_rules.excludes(repository))
        self._add("info/outer-attributes", outer_rules.attributes(repository))
        self._add("info/attributes", outer_rules.overriding_attributes(repository))
        if self._at == "":
            return
        if not repository.prefix:
            self._take_refs()
        elif commit:
            self._commit_subfolder(commit)
        entries = repository.files_of(commit) if self._at else repository.index
        self._take_index(repository.inside(entries), commit, left_out, relinked)
        if self._is_whole:
            self._take_state()
        stand_in = filters.StandIn(repository, self._destination, table, left_out)
        if attributes := stand_in.prepare(entries, None if self._at else commit):
            self._add("info/attributes", attributes)
            self._add("config", config_text(stand_in.settings()))

    def _settings(self) -> dict[str, str]:
        users = self._repository.settings
        settings = {
            name: value
            for name, value in users.items()
            if value.isalnum()
            and (_CARRIED.fullmatch(name) or (self._is_whole and name in _SPARSE))
        }
        if any(re.fullmatch(r"remote\..+\.promisor|extensions\.partialclone", n) for n in users):
            # git then accepts that objects are missing. There is nowhere to fetch them from.
            settings["extensions.partialClone"] = os.devnull
        if any(name.startswith("extensions.") for name in settings):
            settings["core.repositoryformatversion"] = "1"
        return settings | _OWN_SETTINGS

    def _take_refs(self) -> None:
        repository = self._repository
        kinds = [f"refs/{kind}" for kind in (_REFS if self._at else _REFS + _REFS_UNDER_WAY)]
        earlier = [f"--merged={self._at}"] if self._at else []
        refs = repository.ask("for-each-ref", "--format=%(objectname) %(refname)", *earlier, *kinds)
        self._add("packed-refs", refs)
        if (repository.common / "shallow").is_file():
            shutil.copyfile(repository.common / "shallow", self._folder / "shallow")

    def _commit_subfolder(self, commit: str) -> None:
        """The repository's commits have other paths, so a subfolder gets one commit of its own."""
        repository = self._repository
        try:
            tree = line(self._git("rev-parse", "--verify", f"{commit}:{repository.prefix}"))
        except GitError:  # The subfolder is not committed yet.
            if not (self._folder / "HEAD").read_bytes().startswith(b"ref:"):
                (self._folder / "HEAD").write_text("ref: refs/heads/main\n")
            return
        stamp = f"XYGLUE <> {repository.answer('rev-list', '-1', '--timestamp', commit).split()[0]}"
        text = f"tree {tree}\nauthor {stamp} +0000\ncommitter {stamp} +0000\n\nAs of {commit}\n"
        own = self._git("hash-object", "-w", "-t", "commit", "--stdin", feed=text.encode())
        self._git("update-ref", "HEAD", line(own))

    def _take_index(
        self,
        entries: list[Indexed],
        commit: str,
        left_out: Collection[str],
        relinked: Collection[str],
    ) -> None:
        repository = self._repository
        if self._at:
            exists, root = os.path.lexists, self._destination
            fill_index(
                self._git, (e._replace(skipped=not exists(f"{root}/{e.path}")) for e in entries)
            )
        elif self._is_whole and not repository.has_sparse_index:
            for file in repository.git_folder.iterdir():
                if file.name == "index" or file.name.startswith("sharedindex."):
                    # With its time, by which git knows which entries it cannot trust.
                    shutil.copy2(file, self._folder / file.name)
        else:
            self._rebuild_index(entries)
        skip(self._git, [e.path for e in entries if e.path in relinked and e.stage == "0"])
        absent = {e.path for e in entries if is_within(e.path, left_out)} if left_out else set()
        if absent and not self._at:
            # As committed, since a secret that is only staged must not show in a diff.
            removing = ("update-index", "--force-remove", "-z", "--stdin")
            self._git(*removing, feed=join_paths(sorted(absent)))
            committed = repository.inside(repository.files_of(commit)) if commit else []
            fill_index(self._git, (e._replace(skipped=True) for e in committed if e.path in absent))

    def _rebuild_index(self, entries: list[Indexed]) -> None:
        """For a subfolder, whose paths differ, and for a sparse index."""
        repository, announced = self._repository, set()
        if not repository.has_sparse_index:
            # What `git add -N` announced is listed like any empty file, but is in no diff.
            options = ("--cached", "--ita-invisible-in-index", "--relative", "--name-only", "-z")
            staged = set(
                split_paths(repository.ask("diff-index", *options, repository.empty_tree()))
            )
            unstaged = {e.path for e in entries if e.path not in staged and e.mode != SUBMODULE}
            announced = {path for path in unstaged if os.path.lexists(self._destination / path)}
        fill_index(self._git, (entry for entry in entries if entry.path not in announced))
        if announced:
            adding = ("add", "--force", "--intent-to-add", "--pathspec-from-file=-")
            feed = join_paths(sorted(announced))
            self._git("--literal-pathspecs", *adding, "--pathspec-file-nul", feed=feed)

    def _take_state(self) -> None:
        source = self._repository.git_folder
        for part in source.iterdir():
            if _UNDER_WAY.fullmatch(part.name) and not part.is_symlink():
                copy = shutil.copytree if part.is_dir() else shutil.copyfile
                copy(part, self._folder / part.name)
        if (source / "info/sparse-checkout").is_file():
            shutil.copyfile(source / "info/sparse-checkout", self._folder / "info/sparse-checkout")

    def _add(self, name: str, content: bytes) -> None:
        with (self._folder / name).open("ab") as file:
            file.write(content)

    def _git(self, *arguments: str, feed: bytes = b"") -> bytes:
        return run_git(self._destination, "--git-dir=.git", *arguments, feed=feed)
