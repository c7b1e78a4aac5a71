"""Hands a result over as a branch, or as a pull request."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from runs.actions.activity import note
from runs.actions.lineage import whole_lineage_of
from runs.actions.results import (
    apply_result,
    attempt_of,
    attempt_to_take,
    record,
    refuse_to_lose_a_file,
    target_of,
)
from runs.events import Delivered
from runs.journal.reading import brief_of
from runs.models import Attempt, Run
from runs.redaction import redactor_for
from xyglue_core.config import EngineConfig
from xyglue_core.delivery.branch import Committer, Draft, committing
from xyglue_core.delivery.description import DescribedResult, description
from xyglue_core.delivery.github import PullRequest
from xyglue_core.delivery.lineage import own_changes
from xyglue_core.delivery.model import Delivery
from xyglue_core.delivery.pull_request import OTHER_COMMITS, Publisher
from xyglue_core.errors import InputError, StateError
from xyglue_core.proof.model import Proof
from xyglue_core.proof.wording import counted
from xyglue_core.workspace.changes import Changes, compose, opposite
from xyglue_core.workspace.files import locked, printable, replace_file


def take(
    run: Run,
    *,
    branch: str | bool | None = None,
    pull_request: bool = False,
    message: str | None = None,
    **choices: Any,
) -> None:
    """Apply a result in the way that was asked for. `branch` is a name, or True for the usual."""
    if pull_request or branch not in (None, False):
        name = branch.strip() if isinstance(branch, str) else ""
        deliver(run, name=name, pull_request=pull_request, message=message, **choices)
    elif message is not None:
        raise InputError("A message is for a commit. Ask for a branch or a pull request too.")
    else:
        apply_result(run, **choices)


def deliver(
    run: Run,
    *,
    by: str,
    name: str = "",
    pull_request: bool = False,
    message: str | None = None,
    to: str | os.PathLike[str] | None = None,
    path: str | None = None,
    force: bool = False,
) -> None:
    """Commit the result on a new branch, which is named after the goal unless it has a `name`."""
    if message is not None and (not message.strip() or re.search("[\0\ud800-\udfff]", message)):
        raise InputError("The commit's message should be some text.")
    attempt = attempt_to_take(run, path or run.path_taken, force=force)
    folder = target_of(run, to)
    refuse_to_lose_a_file(run, attempt)
    with (
        committing(folder, run.workspace, whole_lineage_of(run)) as committer,
        locked(run.workspace.root / "delivery.lock"),
    ):
        run.refresh_from_db()
        deliverer = _Deliverer(attempt, folder, committer, name, message, by)
        is_done = deliverer.finish_the_interrupted()
        if pull_request:
            deliverer.as_pull_request()
        elif not is_done:
            deliverer.as_branch(*deliverer.drafted())


class _Deliverer:
    def __init__(
        self,
        attempt: Attempt,
        folder: Path,
        committer: Committer,
        name: str,
        message: str | None,
        by: str,
    ) -> None:
        self._run, self._attempt, self._folder = attempt.run, attempt, str(folder)
        self._committer, self._lineage = committer, committer.lineage
        self._name, self._message, self._by = name, message, by
        self._pending = self._run.workspace.root / "pending-branch.json"
        self._earlier = Run.objects.in_bulk([earlier.run for earlier in self._lineage.earlier])

    def finish_the_interrupted(self) -> bool:
        """Records a branch whose process died before it could. True if it is the one asked for."""
        if not self._pending.exists():
            return False
        made = Delivery.model_validate_json(self._pending.read_bytes())
        if self._committer.git.commit(f"refs/heads/{made.branch}") != made.commit:
            return False
        if (self._run.delivery or {}).get("commit") != made.commit:
            self._recorded(made)
        self._pending.unlink()
        return made.path == self._attempt.path and self._name in ("", made.branch)

    def drafted(self) -> tuple[str, Draft]:
        run, letter = self._run, self._attempt.path
        suffix = run.short_id if letter == run.path_used else f"{run}-{letter.lower()}"
        name = self._name or self._committer.name_for(run.goal, suffix)
        self._committer.require_free(name)
        return name, self._committer.draft(self._own)

    def as_branch(self, name: str, draft: Draft) -> Delivery:
        committer = self._committer
        runs = [*(earlier.run for earlier in self._lineage.earlier[draft.held :]), self._run.pk]
        goals = dict.fromkeys(run.goal for run in self._runs_among(runs))
        commit = committer.commit(draft.plan, "\n\n".join(goals), self._message)
        delivery = Delivery(
            path=self._attempt.path,
            folder=self._folder,
            branch=name,
            commit=commit,
            subject=committer.subject_of(commit),
            runs=runs,
            unlike=[printable(path) for path in draft.unlike],
            notes=draft.notes,
        )
        replace_file(self._pending, delivery.model_dump_json().encode())
        committer.create(name, commit)
        note(self._by, "Made a branch", self._run, name)
        self._recorded(delivery)
        self._pending.unlink()
        return delivery

    def as_pull_request(self) -> None:
        """After a failure the branch stays, and another call goes on from there."""
        redactor = redactor_for(self._folder, EngineConfig(), self._run.workspace.origin().secrets)
        publisher = Publisher(self._committer, redactor)
        git, github = self._committer.git, publisher.github
        previous, done = self._previous()
        pull = github.find(previous.branch) if previous else None
        is_same = done == self._whole
        if previous and pull and pull.state == "open":
            self._require_the_latest(previous, pull)
            delivery = previous if is_same else self._added(publisher, previous, done)
            notes = publisher.push(delivery, previous.commit)
            pull = github.describe(pull, self._description(delivery, notes, pull.body))
            note(self._by, "Updated a pull request", self._run, pull.url)
        else:
            if pull and is_same:
                raise StateError(
                    f"The pull request {pull.url} is {pull.state}. To open another, give a new "
                    "branch's name."
                )
            if previous and is_same and git.commit(f"refs/heads/{previous.branch}"):
                delivery, base = previous, publisher.base_for(git.commit(f"{previous.commit}^"))
            else:
                name, draft = self.drafted()
                publisher.require_free(name)
                base = publisher.base_for(draft.plan.parent)
                delivery = self.as_branch(name, draft)
            notes = publisher.push(delivery, delivery.commit)
            text = self._description(delivery, notes)
            title = self._committer.subject_of(f"refs/heads/{delivery.branch}")
            pull = github.open(delivery.branch, base, title[:250], text)
            note(self._by, "Opened a pull request", self._run, pull.url)
        self._recorded(delivery.model_copy(update={"pull_request": pull.url, "notes": notes}))

    @cached_property
    def _own(self) -> Changes:
        return own_changes(self._run.workspace, self._attempt.tree)

    @cached_property
    def _whole(self) -> Changes:
        return compose(self._lineage.start, self._own)

    def _previous(self) -> tuple[Delivery | None, Changes]:
        """This run's last delivery, else that of one it follows, and what that result changed."""
        run = self._run
        if own := self._if_meant(run.delivery):
            changes = own_changes(run.workspace, attempt_of(run, own.path).tree)
            return own, compose(self._lineage.start, changes)
        for number, earlier in reversed(list(enumerate(self._lineage.earlier))):
            theirs = self._if_meant(getattr(self._earlier.get(earlier.run), "delivery", None))
            if theirs and theirs.pull_request and theirs.path == earlier.path:
                later = (each.run for each in self._lineage.earlier[number + 1 :])
                taken_over = {"runs": [*theirs.runs, *later, run.pk], "path": self._attempt.path}
                return theirs.model_copy(update=taken_over), earlier.changes
        return None, {}

    def _if_meant(self, stored: dict[str, Any] | None) -> Delivery | None:
        if stored and stored["folder"] == self._folder and self._name in ("", stored["branch"]):
            return Delivery.model_validate(stored)
        return None

    def _added(self, publisher: Publisher, previous: Delivery, done: Changes) -> Delivery:
        amends = self._run.options.get("amends") or previous.path != self._attempt.path
        goal = "Revise the change after review" if amends else self._run.goal
        changes = compose(opposite(done), self._whole)
        commit = publisher.added_to(previous.branch, changes, goal, self._message)
        subject = self._committer.subject_of(commit)
        return previous.model_copy(
            update={"path": self._attempt.path, "commit": commit, "subject": subject}
        )

    def _require_the_latest(self, previous: Delivery, pull: PullRequest) -> None:
        """An older result's proof must not come to describe a newer one's commit."""
        others = Run.objects.filter(folder=self._run.folder, delivery__isnull=False)
        for other in others.exclude(pk__in=previous.runs).defer("options"):
            theirs = Delivery.model_validate(other.delivery)
            is_later = not self._committer.git.is_ancestor(theirs.commit, previous.commit)
            if theirs.pull_request == pull.url and is_later:
                raise StateError(
                    f"Run {other} has updated {pull.url} since. Go on from that run, or give a "
                    "new branch's name."
                )

    def _description(self, delivery: Delivery, notes: list[str], existing: str = "") -> str:
        """The names of the user's uncommitted files stay on this machine."""
        warnings = [text for text in notes if text == OTHER_COMMITS]
        if delivery.unlike:
            files = counted(len(delivery.unlike), "file")
            warnings.append(
                f"The proof ran with other versions of {files} than this branch has, such as "
                "uncommitted work. The change may depend on those."
            )
        letters = {e.run: e.path for e in self._lineage.earlier if not e.is_amended}
        letters[self._run.pk] = self._attempt.path
        runs = self._runs_among([run for run in delivery.runs if run in letters])
        return description([_result(run, letters[run.pk]) for run in runs], warnings, existing)

    def _runs_among(self, ids: list[str]) -> list[Run]:
        known = self._earlier | {self._run.pk: self._run}
        return [known[run_id] for run_id in ids if run_id in known]

    def _recorded(self, delivery: Delivery) -> Delivery:
        event = Delivered(**dict(delivery), by=self._by)
        record(self._run, event, delivery=delivery.model_dump())
        return delivery


def _result(run: Run, letter: str) -> DescribedResult:
    attempt, brief = attempt_of(run, letter), brief_of(run)
    assert brief
    path = brief.path(letter)
    proof = Proof.model_validate(attempt.proof) if attempt.proof else None
    return DescribedResult(
        run.short_id,
        run.goal,
        letter,
        path.label,
        path.summary,
        attempt.output,
        attempt.error,
        proof,
    )
