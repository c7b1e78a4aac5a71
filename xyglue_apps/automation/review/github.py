"""Keeps one comment on a pull request up to date, through GitHub's REST API."""

import json
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Self

from xyglue_apps.automation.review.findings import Review
from xyglue_apps.automation.review.markdown import as_markdown
from xyglue_core.errors import InputError
from xyglue_core.github.client import MOST_TRIES, GitHubClient, GitHubError
from xyglue_core.proof.markdown import proof_as_markdown
from xyglue_core.proof.model import Proof

MARK = "<!-- xyglue review -->"
PROOF_MARK = "<!-- xyglue proof -->"
# GitHub refuses a comment of more than 65,536 characters. No character is less than a byte.
_MOST_BYTES = 65_536 - len(MARK) - 1
_LONGEST_WAIT = 300
_VARIABLES = ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_TOKEN", "GITHUB_EVENT_PATH")
_ADVICE = {
    401: "Check GITHUB_TOKEN.",
    403: "The job needs `pull-requests: write`, which a pull request from a fork is not given.",
}


@dataclass(frozen=True)
class ReviewedPullRequest:
    api: str
    repository: str
    token: str = field(repr=False)
    number: int
    base: str
    head: str

    @classmethod
    def of_this_job(cls) -> Self:
        values = {name: os.environ.get(name, "").strip() for name in _VARIABLES}
        if missing := [name for name, value in values.items() if not value]:
            raise InputError(
                f"--github works in a GitHub Actions job. Not set: {', '.join(missing)}."
            )
        api, repository, token, event = values.values()
        try:
            pull = json.loads(Path(event).read_bytes())["pull_request"]
            commits = str(pull["base"]["sha"]), str(pull["head"]["sha"])
            return cls(api, repository, token, int(pull["number"]), *commits)
        except (OSError, ValueError, LookupError, TypeError):
            raise InputError("--github needs a workflow that runs `on: pull_request`.") from None


def post_review(
    pull: ReviewedPullRequest, review: Review, sleep: Callable[[float], object] = time.sleep
) -> str:
    """Create or update the comment, and say what was done."""
    return _post(pull, MARK, as_markdown(review, _MOST_BYTES), sleep)


def post_proof(pull: ReviewedPullRequest, proof: Proof, title: str) -> str:
    """A comment of its own, beside any review's."""
    return _post(pull, PROOF_MARK, proof_as_markdown(proof, title, _MOST_BYTES), time.sleep)


def _post(pull: ReviewedPullRequest, mark: str, text: str, sleep: Callable[[float], object]) -> str:
    with GitHubClient(
        pull.api, pull.token, advice=_ADVICE, longest_wait=_LONGEST_WAIT, sleep=sleep
    ) as github:
        # A write that seemed to fail may have gone through, so each try begins by looking.
        for tried in count(1):
            try:
                return _Comments(github, pull).keep(mark, f"{mark}\n{text}".strip())
            except GitHubError as error:
                if not error.is_passing or tried == MOST_TRIES:
                    raise GitHubError(f"The comment could not be posted: {error}") from None
                sleep(2**tried)
    raise AssertionError


class _Comments:
    def __init__(self, github: GitHubClient, pull: ReviewedPullRequest) -> None:
        self._github, self._pull = github, pull
        self._repository = f"/repos/{pull.repository}"
        self._all = f"{self._repository}/issues/{pull.number}/comments"

    def keep(self, mark: str, body: str) -> str:
        ours = [f"{self._repository}/issues/comments/{number}" for number in self._ours(mark)]
        now = self._github.send("GET", f"{self._repository}/pulls/{self._pull.number}").json()
        if now["head"]["sha"] != self._pull.head:
            return "The pull request has newer commits, so the comment is left to their job."
        # Two jobs that began together can each have made one.
        for extra in ours[1:]:
            self._github.send("DELETE", extra, fine=404)
        if ours and self._github.send("PATCH", ours[0], {"body": body}, fine=404).is_success:
            return "The comment on the pull request was updated."
        self._github.send("POST", self._all, {"body": body})
        return "A comment was added to the pull request."

    def _ours(self, mark: str) -> Iterator[int]:
        """Anyone can write the mark, so the author counts too. A job's token has no user."""
        me = self._github.send("GET", "/user", fine=403)
        trait, mine = ("login", me.json()["login"]) if me.is_success else ("type", "Bot")
        for comment in self._github.each(self._all):
            author = comment.get("user") or {}
            if author.get(trait) == mine and (comment.get("body") or "").startswith(mark):
                yield int(comment["id"])
