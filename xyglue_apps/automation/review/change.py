"""What is reviewed: two trees of one repository. Nobody's working files are read or touched."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from runs.actions.results import attempt_of, changes_of
from runs.models import Run
from xyglue_core.errors import InputError
from xyglue_core.text import decode
from xyglue_core.workspace import repository
from xyglue_core.workspace.git import split_paths
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.store import Store

_MOST_COMMITS = 50


@dataclass(frozen=True)
class ChangedFile:
    path: str
    # Its name before a rename.
    old_path: str | None = None
    deleted: bool = False


@dataclass(frozen=True)
class ReviewedChange:
    subject: str
    store: Store
    before: str
    after: str
    files: list[ChangedFile]
    # The commit messages, or the run's goal.
    purpose: str
    # The user's folder, whose secret files say what to redact. Empty if there is none.
    folder: str


def of_run(run: Run, path: str | None = None) -> ReviewedChange:
    attempt, workspace = attempt_of(run, path), run.workspace
    files = [
        ChangedFile(changed.path, changed.old_path, changed.status == "deleted")
        for changed in changes_of(run, path)
    ]
    subject, store = f"path {attempt.path} of run {run}", Layout(workspace.root).store
    return ReviewedChange(
        subject, store, workspace.start_tree, attempt.tree, files, run.goal, run.folder
    )


class ReviewedRepository:
    def __init__(self, folder: Path) -> None:
        self._repository = repository.Repository.required(folder)
        self.folder = self._repository.top

    def branch(
        self, name: str = "HEAD", base: str | None = None, subject: str = ""
    ) -> ReviewedChange:
        """What `name` has that `base` had not when they parted."""
        branch = self._repository.branch(name, base)
        return self._change(subject or branch.title, branch.fork, branch.head)

    def pushed(self, lines: str, base: str | None = None) -> Iterator[ReviewedChange]:
        """For each ref that git gives a pre-push hook, what no remote has yet."""
        seen = set()
        for line in filter(str.strip, lines.splitlines()):
            if len(fields := line.rsplit(maxsplit=3)) != 4:
                raise InputError(f"--pre-push reads what git gives that hook, not {line!r:.80}.")
            _, sent, target, replaced = fields
            if not sent.strip("0"):  # A deletion.
                continue
            # This fails if git cannot read what is pushed. A tag on a file has no commit.
            self._git("cat-file", "-t", "--", sent)
            if not (head := self.commit(sent)) or head in seen:
                continue
            seen.add(head)
            subject = f"the push to {target.removeprefix('refs/heads/')}"
            if base:
                yield self.branch(head, base, subject)
                continue
            known = ["--remotes", *filter(None, [self.commit(replaced)])]
            if commits := self._git("rev-list", "--boundary", head, "--not", *known).split():
                edge = [commit[1:] for commit in commits if commit.startswith("-")]
                forks = self._git("merge-base", "--independent", *edge).split() if edge else [None]
                yield self._change(subject, forks[0], head)

    def commit(self, name: str) -> str | None:
        return self._repository.commit(name)

    @property
    def has_uncommitted_work(self) -> bool:
        return bool(self._git("status", "--porcelain", "--ignore-submodules"))

    def _change(self, subject: str, fork: str | None, head: str) -> ReviewedChange:
        store = Store(self._repository.git_folder)
        before = fork or self._repository.empty_tree()
        compare = ("diff-tree", "-r", "-z", "--name-status", "--find-renames", before, head)
        fields, files = iter(split_paths(store.git(*compare))), []
        for status in fields:
            old_path = next(fields) if status.startswith("R") else None
            files.append(ChangedFile(next(fields), old_path, status == "D"))
        span = f"{fork}..{head}" if fork else head
        log = store.git("log", f"-{_MOST_COMMITS}", "--no-show-signature", "--format=- %B", span)
        purpose = decode(log).strip()
        return ReviewedChange(subject, store, before, head, files, purpose, str(self.folder))

    def _git(self, *arguments: str) -> str:
        return self._repository.answer(*arguments)
