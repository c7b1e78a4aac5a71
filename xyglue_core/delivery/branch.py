"""One commit on a new branch. HEAD, the index and the user's files stay as they are."""

import os
import re
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from xyglue_core.delivery.lineage import Lineage
from xyglue_core.delivery.message import CommitLog, message_for, summary_of
from xyglue_core.delivery.programs import Git, ProgramFailed
from xyglue_core.delivery.trees import MergePlan, Trees
from xyglue_core.errors import ConflictError, InputError, SetupError, StateError
from xyglue_core.workspace.changes import Changes, compose
from xyglue_core.workspace.files import explaining, name_some, printable
from xyglue_core.workspace.repository import Repository
from xyglue_core.workspace.workspace import Workspace

_COMMITS_READ = 50


@dataclass
class Draft:
    """A commit that is worked out, and not yet written."""

    plan: MergePlan
    # How many of the earlier results its parent has.
    held: int
    # The files that the proof saw otherwise than the commit has them.
    unlike: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_under_git(folder: Path) -> bool:
    """A quick look, for deciding whether to offer a branch."""
    return any(os.path.lexists(place / ".git") for place in (folder, *folder.parents))


@contextmanager
def committing(folder: Path, workspace: Workspace, lineage: Lineage) -> Iterator["Committer"]:
    repository = Repository.required(folder)
    if repository.disowns_folder():
        shown = printable(str(folder))
        raise InputError(f"{shown} is not in a git repository: the one above it ignores it.")
    with explaining("make the commit"), tempfile.TemporaryDirectory(prefix="xyglue-") as scratch:
        trees = Trees(repository, workspace, Path(scratch).resolve())
        yield Committer(Git(repository.top), trees, lineage, repository.prefix)


@dataclass(frozen=True)
class Committer:
    git: Git
    trees: Trees
    lineage: Lineage
    prefix: str

    def name_for(self, goal: str, suffix: str) -> str:
        words = re.sub(r"[^a-z0-9]+", " ", summary_of(goal).lower())
        slug = "-".join([*textwrap.shorten(words, 40, placeholder="").split(), suffix])
        # git cannot have both a branch and a folder of branches by one name.
        return f"xyglue-{slug}" if self.git.commit("refs/heads/xyglue") else f"xyglue/{slug}"

    def require_free(self, name: str) -> None:
        is_plain = name.isprintable() and not name.startswith(("-", "refs/")) and name != "@"
        if not is_plain or self.git.ask("check-ref-format", "--branch", name) != name:
            raise InputError(f"{name!r:.80} is not a name that git takes for a branch.")
        listed = self.git("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").split("\n")
        for other in {*listed, *self.git.checked_out()}:
            # On macOS, two names that differ only in case are one file.
            ours, theirs = f"{name}/".casefold(), f"{other}/".casefold()
            if ours.startswith(theirs) or theirs.startswith(ours):
                raise StateError(
                    f"The branch {printable(other)} already exists, and is never overwritten. "
                    "Give another name."
                )

    def draft(self, own: Changes) -> Draft:
        """On the commit that the run began on, or on a later one that is nearer to its capture."""
        began, branch = self.lineage.commit, self.lineage.branch
        tip = (branch and self.git.commit(f"refs/heads/{branch}")) or self.git.commit("HEAD")
        # One that was amended or rebased away would bring the old history back.
        is_kept = began and began != tip and self.git.is_ancestor(began, tip)
        drafts = [self._on(parent, own) for parent in ([began, tip] if is_kept else [tip])]
        draft = min(drafts, key=lambda d: (bool(d.plan.conflicts), len(d.unlike), -d.held))
        parent = draft.plan.parent
        if conflicts := sorted(draft.plan.conflicts):
            cause = "uncommitted work" if parent == began else "work that is not committed there"
            raise ConflictError(
                f"No branch was made: the change to {name_some(conflicts)} does not fit "
                f"{branch or 'HEAD'}. It depends on {cause}, which the run began with. "
                "Commit that first, or apply the result to the folder.",
                conflicts,
            )
        if not draft.plan.files:
            raise StateError("There is nothing to commit: git already has all of this result.")
        if parent != tip:
            draft.notes.append(
                f"It starts from {parent[:8]}, where the run began. "
                f"{branch or 'HEAD'} has moved on since."
            )
        if draft.unlike:
            names = name_some(draft.unlike)
            draft.notes.append(
                f"The run began with uncommitted work in {names}, which is not in the commit. "
                "The proof ran with that work, so the change may depend on it."
                if parent == began
                else f"The proof ran on other versions of {names}, which were uncommitted then or "
                "have changed since. The change may depend on those."
            )
        if named := self.trees.named_by(draft.plan, draft.unlike):
            draft.notes.append(f"The change names {name_some(named)}, which the branch lacks.")
        return draft

    def commit(self, plan: MergePlan, goal: str, message: str | None = None) -> str:
        """With the user's identity, and signed if they sign. No hook runs."""
        identity = self._identity()
        if message is None:
            log = self._log(plan.parent, identity)
            message = message_for(goal, log, plan.files, self.lineage.branch)
        options = ["-p", plan.parent] if plan.parent else []
        signs = self.git.ask("config", "--type=bool", "commit.gpgsign") == "true"
        if signs:
            options.append("-S")
        tree, text = self.trees.write(plan), f"{message.strip()}\n".encode()
        try:
            return self.git(
                "-c", "i18n.commitEncoding=UTF-8", "commit-tree", *options, tree, feed=text
            )
        except ProgramFailed as error:
            failed = "sign the commit, as commit.gpgsign asks" if signs else "make the commit"
            raise SetupError(f"No branch was made: git could not {failed}. {error.said}") from None

    def create(self, name: str, commit: str) -> None:
        """The empty old value makes git refuse a branch that appeared in the meantime."""
        self.git("update-ref", "-m", "xyglue apply", f"refs/heads/{name}", commit, "")

    def subject_of(self, commit: str) -> str:
        asking = ("log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%s")
        return printable(self.git(*asking, commit, "--"))

    def _on(self, parent: str, own: Changes) -> Draft:
        held = self.lineage.count_held(lambda changes: self.trees.holds(parent, changes))
        missing = self.lineage.missing(held)
        unlike = self.trees.unlike_the_capture(parent) - {self.prefix + path for path in missing}
        return Draft(self.trees.plan(parent, compose(missing, own)), held, sorted(unlike))

    def _identity(self) -> str:
        # Left alone, git makes an address up from the machine's name.
        strictly = [] if os.environ.get("EMAIL") else ["-c", "user.useConfigOnly=true"]
        author, committer = (
            self.git.ask(*strictly, "var", f"GIT_{role}_IDENT") for role in ("AUTHOR", "COMMITTER")
        )
        if not author or not committer:
            raise StateError(
                "No branch was made: git does not know who you are. Tell it with "
                "`git config --global user.name NAME` and `git config --global user.email ADDRESS`."
            )
        return author.rsplit(" ", 2)[0]

    def _log(self, parent: str, identity: str) -> CommitLog:
        if not parent:
            return CommitLog([])
        listing = self.git(
            *("log", f"-{_COMMITS_READ}", "--no-merges", "--no-show-signature", "--encoding=UTF-8"),
            "--format=%an <%ae>%x00%s%x00%(trailers:key=Signed-off-by,separator=%x20)",
            *(parent, "--"),
        )
        commits = [row for entry in listing.split("\n") if len(row := entry.split("\0")) == 3]
        own = [identity in trailers for author, _, trailers in commits if author == identity]
        # A bot's commits have a style of their own.
        subjects = [subject for author, subject, _ in commits if "[bot]" not in author]
        return CommitLog(subjects, identity if 2 * sum(own) > len(own) else "")
