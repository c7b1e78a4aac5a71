"""One of the user's repositories. It is only ever read."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from xyglue_core.errors import InputError
from xyglue_core.workspace.files import printable
from xyglue_core.workspace.git import GitError, line, run_git, split_paths, unquote
from xyglue_core.workspace.index import Indexed

_USUAL_BASES = (
    "origin/HEAD",
    *(f"{remote}{name}" for name in ("main", "master", "trunk") for remote in ("origin/", "")),
)
_SHALLOW = (
    " This clone is shallow: run `git fetch --unshallow`, or give actions/checkout "
    "`fetch-depth: 0`."
)


class Branch(NamedTuple):
    title: str
    fork: str  # The commit at which it left its base.
    head: str


@dataclass(frozen=True)
class Repository:
    """A repository as it is seen from `folder`."""

    folder: Path
    top: Path
    git_folder: Path
    common: Path  # What linked worktrees share.

    @classmethod
    def around(cls, folder: Path) -> Self | None:
        if not any(os.path.lexists(place / ".git") for place in (folder, *folder.parents)):
            return None

        def ask(*questions: str) -> str:
            return line(run_git(folder, "rev-parse", *questions, as_user=True))

        questions = ("--show-toplevel", "--git-dir", "--git-common-dir")
        answers = ask(*questions).split("\n")
        if len(answers) != len(questions):  # A folder's name has a newline.
            answers = [ask(question) for question in questions]
        top, git_folder, common = ((folder / answer).resolve() for answer in answers)
        return cls(folder, top, git_folder, common) if folder.is_relative_to(top) else None

    @classmethod
    def required(cls, folder: Path) -> Self:
        refusal = f"{printable(str(folder))} is not in a git repository"
        try:
            repository = cls.around(folder.resolve())
        except GitError as error:
            raise InputError(f"{refusal} ({error.reason}).") from None
        if repository is None:
            raise InputError(f"{refusal}.")
        return repository

    @cached_property
    def prefix(self) -> str:
        return "".join(f"{part}/" for part in self.folder.relative_to(self.top).parts)

    def ask(self, *arguments: str) -> bytes:
        """For a question to which git may answer no."""
        return run_git(self.folder, *arguments, as_user=True, fine=(0, 1))

    def answer(self, *arguments: str) -> str:
        return line(run_git(self.top, *arguments, as_user=True))

    @cached_property
    def settings(self) -> dict[str, str]:
        entries = (entry.partition("\n") for entry in split_paths(self.ask("config", "-lz")))
        return {name: value if given else "true" for name, given, value in entries}

    @property
    def filters(self) -> set[str]:
        """The names of the filters that are set up."""
        named = (re.fullmatch(r"filter\.(.+)\.(clean|smudge|process)", n) for n in self.settings)
        return {name[1] for name in named if name}

    @property
    def has_sparse_index(self) -> bool:
        """git touches the user's objects whenever it expands one, as most commands do."""
        return self.settings.get("index.sparse", "").lower() in ("true", "yes", "on", "1")

    @cached_property
    def index(self) -> list[Indexed]:
        """Of the whole repository, with paths from its top."""
        entries = []
        listing = [
            "ls-files",
            "-z",
            "-t",
            "--stage",
            *(["--sparse"] if self.has_sparse_index else []),
        ]
        for entry in split_paths(run_git(self.top, *listing, as_user=True)):
            details, _, path = entry.partition("\t")
            tag, mode, blob, stage = details.split()
            if path.endswith("/"):
                entries += [e._replace(skipped=True) for e in self.files_of(blob, path)]
            else:
                entries.append(Indexed(path, mode, blob, stage, tag == "S"))
        return entries

    def files_of(self, tree: str, lead: str = "") -> list[Indexed]:
        entries = []
        for entry in split_paths(run_git(self.top, "ls-tree", "-rz", tree, as_user=True)):
            details, _, path = entry.partition("\t")
            mode, _, blob = details.split()
            entries.append(Indexed(lead + path, mode, blob))
        return entries

    def inside(self, entries: list[Indexed]) -> list[Indexed]:
        """Those in the folder, with paths from there."""
        if not (prefix := self.prefix):
            return entries
        within = (entry for entry in entries if entry.path.startswith(prefix))
        return [entry._replace(path=entry.path.removeprefix(prefix)) for entry in within]

    def tracked(self) -> list[str]:
        return [entry.path for entry in self.inside(self.index)]

    def disowns_folder(self) -> bool:
        """True for a project that merely lies under a repository, such as one of dotfiles."""
        return bool(
            self.prefix
            and self.ask("check-ignore", "--no-index", "any-new-file")
            and not self.tracked()
        )

    def exclude_files(self) -> list[Path]:
        """The ignore files that lie outside the work tree, weakest first."""
        return [self.users_file("core.excludesfile", "ignore"), self.common / "info/exclude"]

    def users_file(self, setting: str, usual_name: str) -> Path:
        if self.settings.get(setting):
            return self.top / line(self.ask("config", "--path", setting))
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", usual_name)

    def object_folders(self) -> list[Path]:
        folders = [(self.common / "objects").resolve()]
        for folder in folders:
            alternates = folder / "info/alternates"
            if alternates.is_file():
                for written in alternates.read_bytes().splitlines():
                    other = (folder / os.fsdecode(unquote(written))).resolve()
                    if other.is_dir() and other not in folders:
                        folders.append(other)
        return folders

    def empty_tree(self) -> str:
        return self.answer("hash-object", "-t", "tree", "--stdin")

    def commit(self, name: str) -> str | None:
        """None only if git says that there is no such commit."""
        if "\0" in name:
            return None
        asked = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        return line(self.ask(*asked)) or None

    def required_commit(self, name: str) -> str:
        """A clone may know a branch only as origin's."""
        if commit := self.commit(name) or self.commit(f"origin/{name}"):
            return commit
        raise InputError(
            f"{name!r:.80} is not a branch, tag or commit of {printable(str(self.top))}."
            f"{self.advice_if_shallow()}"
        )

    def branch(self, name: str, base: str | None) -> Branch:
        """`name`, and where it parted from `base` or else from the default branch."""
        head = self.commit(name) if name == "HEAD" else self.required_commit(name)
        if head is None:
            raise InputError(
                f"'HEAD' is not a branch, tag or commit of {printable(str(self.top))}."
            )
        base = base or self._default_branch()
        try:
            fork = self.answer("merge-base", self.required_commit(base), head)
        except GitError:
            raise InputError(
                f"{name} and {base} share no history.{self.advice_if_shallow()}"
            ) from None
        if name == "HEAD":
            name = self.answer("rev-parse", "--abbrev-ref", name)
        return Branch(printable(f"{name} against {base}"), fork, head)

    def _default_branch(self) -> str:
        for name in _USUAL_BASES:
            if self.commit(name):
                return self.answer("rev-parse", "--abbrev-ref", name) or name
        raise InputError("There is no main or master branch to compare with. Give --base.")

    def advice_if_shallow(self) -> str:
        return _SHALLOW if self.answer("rev-parse", "--is-shallow-repository") == "true" else ""
