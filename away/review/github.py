"""Keeps one comment on a pull request up to date, through GitHub's REST API."""

import json
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Self

import httpx2

from away.review.findings import Review
from away.review.markdown import as_markdown
from xyglue_core.errors import InputError, XyglueError
from xyglue_core.proof.markdown import proof_as_markdown
from xyglue_core.proof.model import Proof

MARK = "<!-- xyglue review -->"
PROOF_MARK = "<!-- xyglue proof -->"
# GitHub refuses a comment of more than 65,536 characters. No character is less than a byte.
_MOST_BYTES = 65_536 - len(MARK) - 1
_MOST_TRIES = 4
_LONGEST_WAIT = 300
_VARIABLES = ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_TOKEN", "GITHUB_EVENT_PATH")
_ADVICE = {
    401: " Check GITHUB_TOKEN.",
    403: " The job needs `pull-requests: write`, which a pull request from a fork is not given.",
}


class GitHubError(XyglueError):
    """`is_passing` says that the request may or may not have been carried out."""

    def __init__(self, reason: str, *, is_passing: bool = False) -> None:
        super().__init__(f"The comment could not be posted: {reason}")
        self.is_passing = is_passing


@dataclass(frozen=True)
class PullRequest:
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
    pull: PullRequest, review: Review, sleep: Callable[[float], object] = time.sleep
) -> str:
    """Create or update the comment, and say what was done."""
    return _post(pull, MARK, as_markdown(review, _MOST_BYTES), sleep)


def post_proof(pull: PullRequest, proof: Proof, title: str) -> str:
    """A comment of its own, beside any review's."""
    return _post(pull, PROOF_MARK, proof_as_markdown(proof, title, _MOST_BYTES), time.sleep)


def _post(pull: PullRequest, mark: str, text: str, sleep: Callable[[float], object]) -> str:
    headers = {
        "Accept": "application/vnd.github+json",
        "Authorization": f"Bearer {pull.token}",
        "User-Agent": "xyglue",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    with httpx2.Client(base_url=pull.api, headers=headers, timeout=30) as http:
        # A write that seemed to fail may have gone through, so each try begins by looking.
        for tried in count(1):
            try:
                return _Comments(http, pull, sleep).keep(mark, f"{mark}\n{text}".strip())
            except GitHubError as error:
                if not error.is_passing or tried == _MOST_TRIES:
                    raise
                sleep(2**tried)
    raise AssertionError


class _Comments:
    def __init__(
        self, http: httpx2.Client, pull: PullRequest, sleep: Callable[[float], object]
    ) -> None:
        self._http, self._pull, self._sleep = http, pull, sleep
        self._repository = f"/repos/{pull.repository}"
        self._all = f"{self._repository}/issues/{pull.number}/comments"

    def keep(self, mark: str, body: str) -> str:
        ours = [f"{self._repository}/issues/comments/{number}" for number in self._ours(mark)]
        now = self._send("GET", f"{self._repository}/pulls/{self._pull.number}").json()
        if now["head"]["sha"] != self._pull.head:
            return "The pull request has newer commits, so the comment is left to their job."
        # Two jobs that began together can each have made one.
        for extra in ours[1:]:
            self._send("DELETE", extra, fine=404)
        if ours and self._send("PATCH", ours[0], body, fine=404).is_success:
            return "The comment on the pull request was updated."
        self._send("POST", self._all, body)
        return "A comment was added to the pull request."

    def _ours(self, mark: str) -> Iterator[int]:
        """Anyone can write the mark, so the author counts too. A job's token has no user."""
        me = self._send("GET", "/user", fine=403)
        trait, mine = ("login", me.json()["login"]) if me.is_success else ("type", "Bot")
        page: str | None = f"{self._all}?per_page=100"
        while page:
            response = self._send("GET", page)
            for comment in response.json():
                author = comment.get("user") or {}
                if author.get(trait) == mine and (comment.get("body") or "").startswith(mark):
                    yield int(comment["id"])
            page = response.links.get("next", {}).get("url")
            if page and not page.startswith(str(self._http.base_url)):
                raise GitHubError("the next page of comments is at another address.")

    def _send(
        self, method: str, url: str, body: str | None = None, *, fine: int | None = None
    ) -> httpx2.Response:
        for tried in range(1, _MOST_TRIES + 1):
            try:
                response = self._http.request(method, url, json=body and {"body": body})
            except httpx2.HTTPError as error:
                reason = f"GitHub did not answer ({type(error).__name__})."
                raise GitHubError(reason, is_passing=True) from None
            if (wait := _wait_asked_for(response, tried)) is None:
                break
            if wait > _LONGEST_WAIT or tried == _MOST_TRIES:
                raise GitHubError(f"GitHub's rate limit holds for another {wait:.0f} seconds.")
            self._sleep(wait)
        status = response.status_code
        if status == fine or status == httpx2.codes.NO_CONTENT:
            return response
        try:
            content = response.json()
        except ValueError:
            content = None
        if response.is_success and content is not None:
            return response
        reason = f"GitHub answered {status}{_message(content)}.{_ADVICE.get(status, '')}"
        raise GitHubError(reason, is_passing=response.is_server_error)


def _wait_asked_for(response: httpx2.Response, tried: int) -> float | None:
    """The seconds to wait, if this is a rate limit, in the order that GitHub's manual gives."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return int(seconds)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    if response.status_code == 429 or "rate limit" in response.text.lower():
        return 30.0 * 2.0**tried
    return None


def _message(content: Any) -> str:
    message = content.get("message") if isinstance(content, dict) else None
    return f" ({str(message)[:200]})" if message else ""
