"""Pushes a branch and opens its pull request, or adds to one that is open. Nothing is forced."""

import os

from xyglue_core.delivery.branch import Committer
from xyglue_core.delivery.github import PullRequests
from xyglue_core.delivery.model import Delivery
from xyglue_core.diffs import files_in
from xyglue_core.errors import ConflictError, StateError
from xyglue_core.redaction import MARKER, Redactor
from xyglue_core.text import decode
from xyglue_core.workspace.changes import Changes
from xyglue_core.workspace.files import name_some, printable

OTHER_COMMITS = "The branch also has changes that were committed later, which no proof here saw."
_NOT_PULLED = "Your own copy of the branch is behind the pull request's. Pull it."


class Publisher:
    """No commit is pushed that adds what the `redactor` knows for a secret."""

    def __init__(self, committer: Committer, redactor: Redactor) -> None:
        self._committer, self._git, self._redactor = committer, committer.git, redactor
        self.github = PullRequests(self._git, committer.lineage.branch)

    def base_for(self, parent: str) -> str:
        """The branch that the run began on, if GitHub has it; else the default one."""
        base, began_on = self.github.base, self._committer.lineage.branch
        tracked = self._git.ask("config", f"branch.{began_on}.merge").removeprefix("refs/heads/")
        names = dict.fromkeys(filter(None, [began_on, tracked, self.github.default_branch]))
        name, tip = next(((name, tip) for name in names if (tip := base.tip(name))), ("", ""))
        if not (parent and tip and self._git.ask("merge-base", parent, tip)):
            raise StateError(
                f"{base.repository} has no branch that shares this commit's history, so there is "
                "nothing to open a pull request against. Push your own branch first."
            )
        published = (f"--remotes={self.github.head.name}", f"--remotes={base.name}", tip)
        if unpushed := self._git("rev-list", parent, "--not", *published, "--").split():
            raise StateError(
                f"The run began on {len(unpushed)} of your commits that {base.repository} does "
                f"not have, up to {parent[:8]}, and a pull request would publish them. Push them "
                "first, or use --branch."
            )
        return name

    def require_free(self, name: str) -> None:
        if self.github.head.tip(name):
            raise StateError(
                f"{self.github.head.repository} already has a branch {name}, which is never "
                "overwritten. Give another name."
            )

    def added_to(self, branch: str, changes: Changes, goal: str, message: str | None) -> str:
        """A commit on top of whatever the branch of a pull request holds by now."""
        tip = self.github.head.tip(branch)
        plan = self._committer.trees.plan(tip, changes)
        if conflicts := sorted(plan.conflicts):
            raise ConflictError(
                f"Nothing was pushed: the change to {name_some(conflicts)} conflicts with what "
                f"{branch} holds now. For a pull request of its own, give a new branch's name.",
                conflicts,
            )
        return self._committer.commit(plan, goal, message) if plan.files else tip

    def push(self, delivery: Delivery, proven: str) -> list[str]:
        """Brings both copies of the branch forward, where that loses nothing. Returns its notes.

        `proven` is the last commit that XYGLUE made there, before any that it makes now.
        """
        git, head, ref = self._git, self.github.head, f"refs/heads/{delivery.branch}"
        remote, local = head.tip(delivery.branch), git.commit(ref)
        # The user may have reworded the commit on their copy, or added to it.
        latest = delivery.commit if delivery.commit != proven else local or delivery.commit
        if not remote or (latest != remote and git.is_ancestor(remote, latest)):
            self._refuse_secrets(delivery.commit, ref)
            head.push(latest, delivery.branch, is_new=not remote)
        elif git.is_ancestor(latest, remote) or delivery.pull_request:
            latest = remote
        else:
            self.require_free(delivery.branch)
        notes = [note for note in delivery.notes if note != _NOT_PULLED]
        compared = latest if delivery.commit == proven else remote
        if self._tree_of(compared) != self._tree_of(proven):
            notes.append(OTHER_COMMITS)
        if local and not git.is_ancestor(latest, local):
            if git.is_ancestor(local, latest) and delivery.branch not in git.checked_out():
                git("update-ref", "-m", "xyglue apply", ref, latest, local)
            else:
                notes.append(_NOT_PULLED)
        return list(dict.fromkeys(notes))

    def _tree_of(self, commit: str) -> str:
        return self._git.ask("rev-parse", "--quiet", "--verify", f"{commit}^{{tree}}")

    def _refuse_secrets(self, commit: str, ref: str) -> None:
        patch = self._git("diff-tree", "--patch", "--unified=0", "-M", commit, "--")
        for file in files_in(os.fsencode(patch)):
            name = printable(file.path)
            added = "\n".join([name, *(decode(row[1:]) for row in file.rows if row[:1] == b"+")])
            if self._redactor.text(added).count(MARKER) > added.count(MARKER):
                raise StateError(
                    "Nothing was pushed: the change adds what looks like a secret to "
                    f"{name}. If it is none, push it and ask again: "
                    f"`git push {self.github.head.name} {commit[:12]}:{ref}`."
                )
