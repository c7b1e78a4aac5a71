"""A repository's pull requests, through `gh api` and so with the user's own sign-in."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Self
from urllib.parse import urlencode

from xyglue_core.delivery.programs import Git, ProgramFailed, run
from xyglue_core.delivery.remotes import Remote, bases, heads
from xyglue_core.errors import SetupError, StateError

_INSTEAD = "A branch alone needs none of that: use --branch."


def why_no_gh() -> str | None:
    if shutil.which("gh"):
        return None
    return (
        "A pull request needs gh, the GitHub CLI, which is not on the PATH. Install it from "
        "https://cli.github.com, and run `gh auth login`."
    )


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    state: str
    body: str

    @classmethod
    def of(cls, answer: dict[str, Any]) -> Self:
        state = "merged" if answer.get("merged_at") else answer["state"]
        return cls(answer["number"], answer["html_url"], state, answer.get("body") or "")


class PullRequests:
    """Pull requests go to `base`, from a branch that is pushed to `head`."""

    def __init__(self, git: Git, branch: str) -> None:
        if lack := why_no_gh():
            raise SetupError(f"{lack} {_INSTEAD}")
        self._git, self._about = git, cache(lambda name: self._api("GET", f"repos/{name}"))
        self.base = self._signed_in(bases(git))
        self.head = self._open_to_the_user(heads(git, branch))

    @property
    def default_branch(self) -> str:
        return str(self._about(self.base.repository)["default_branch"])

    def find(self, branch: str) -> PullRequest | None:
        """The open one from this branch, else the latest."""
        query = urlencode({"head": self._label(branch), "state": "all"})
        found = map(PullRequest.of, self._api("GET", f"{self._pulls}?{query}"))
        return max(found, key=lambda pull: (pull.state == "open", pull.number), default=None)

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        fields = {"head": self._label(branch), "base": base, "title": title, "body": body}
        return PullRequest.of(self._api("POST", self._pulls, fields))

    def describe(self, pull: PullRequest, body: str) -> PullRequest:
        return PullRequest.of(self._api("PATCH", f"{self._pulls}/{pull.number}", {"body": body}))

    @property
    def _pulls(self) -> str:
        # By its present name, since a renamed repository redirects only what reads.
        return f"repos/{self._about(self.base.repository)['full_name']}/pulls"

    def _label(self, branch: str) -> str:
        return f"{self._about(self.head.repository)['owner']['login']}:{branch}"

    def _signed_in(self, remotes: list[Remote]) -> Remote:
        """Asked first, since `gh api` would send a token to any host, GitHub or not."""
        if not remotes:
            raise StateError(f"No remote of this repository has a GitHub address. {_INSTEAD}")
        refusals: dict[str, str] = {}
        for remote in remotes:
            try:
                if remote.host not in refusals:
                    run(self._git.top, "gh", "auth", "status", "--hostname", remote.host)
                    return remote
            except ProgramFailed as error:
                refusals[remote.host] = error.said
        host = remotes[0].host
        raise SetupError(
            f"gh is not signed in to {host}, or cannot reach it. If that is a GitHub, run "
            f"`gh auth login --hostname {host}`. {_INSTEAD}\ngh said: {refusals[host]}"
        )

    def _open_to_the_user(self, remotes: list[Remote]) -> Remote:
        """The base itself or the user's own fork. Others' forks may be open to them too."""
        base = self._about(self.base.repository)
        for remote in (remote for remote in remotes if remote.host == self.base.host):
            with suppress(SetupError):  # A remote may outlive its repository.
                about = self._about(remote.repository)
                may = about.get("permissions") or {}
                # An app's token, as in Actions, is told of no permission at all.
                may_push = may.get("push") or not may.get("pull")
                if may_push if about["id"] == base["id"] else about["fork"] and may.get("admin"):
                    return remote
        raise StateError(
            f"You may not push to {self.base.repository}, and no remote is a fork of yours. "
            "Add one with `gh repo fork --remote`."
        )

    def _api(self, method: str, route: str, fields: dict[str, str] | None = None) -> Any:
        command = ["gh", "api", "--hostname", self.base.host, "--method", method, route]
        command += ["--input", "-"] if fields else []
        try:
            return json.loads(run(self._git.top, *command, feed=json.dumps(fields).encode()))
        except ProgramFailed as error:
            raise SetupError(
                f"GitHub refused {method} {route.partition('?')[0]}. {error.said}"
            ) from None
        except ValueError:
            raise SetupError(f"{self.base.host} did not answer as GitHub does.") from None
