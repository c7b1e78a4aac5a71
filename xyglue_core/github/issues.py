"""Reads an issue and its comments, and quotes them in a goal."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

from xyglue_core.errors import InputError
from xyglue_core.github.client import GitHubClient, GitHubError
from xyglue_core.limits import MAX_ISSUE_CHARACTERS
from xyglue_core.quotations import quoting_goal

_PUBLIC_HOST, _PUBLIC_API = "github.com", "https://api.github.com"
_LONGEST_WAIT = 5
_ADVICE = {
    401: "Check GITHUB_TOKEN.",
    403: "Set GITHUB_TOKEN to a token that may read its issues.",
    404: "If the repository is private, set GITHUB_TOKEN to a token that may read its issues.",
}


def is_github(host: str) -> bool:
    return host in (_PUBLIC_HOST, _own_host())


def issue_as_goal(host: str, repository: str, number: int) -> str:
    """`host` is one that `is_github`. The environment says where its API is, never the address."""
    url = f"https://{host}/{repository}/issues/{number}"
    api, token = (_own_api(), _own_token()) if host == _own_host() else (_PUBLIC_API, "")
    route = f"/repos/{repository}/issues/{number}"
    try:
        with GitHubClient(api, token, advice=_ADVICE, longest_wait=_LONGEST_WAIT) as github:
            issue = github.send("GET", route).json()
            return quoting_goal(url, _thread(issue, github.each(f"{route}/comments")))
    except GitHubError as error:
        reason = str(error)
    except (LookupError, TypeError, AttributeError, ValueError):
        reason = f"{api} did not answer with an issue."
    raise InputError(f"The issue {url} could not be read: {reason}")


def _own_api() -> str:
    server = _variable("GITHUB_SERVER_URL").rstrip("/")
    is_enterprise = urlsplit(server).netloc.lower() not in ("", _PUBLIC_HOST)
    return _variable("GITHUB_API_URL") or (f"{server}/api/v3" if is_enterprise else _PUBLIC_API)


def _own_host() -> str:
    """Where the pages are of the GitHub that the token belongs to."""
    api = urlsplit(_own_api())
    implied = api.netloc if api.path.rstrip("/") == "/api/v3" else _PUBLIC_HOST
    return (urlsplit(_variable("GITHUB_SERVER_URL")).netloc or implied).lower()


def _own_token() -> str:
    token = _variable("GITHUB_TOKEN")
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError("GITHUB_TOKEN holds a space or a character that no token has.")
    return token


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _thread(issue: Mapping[str, Any], comments: Iterable[Mapping[str, Any]]) -> str:
    text = f"{_visible(issue['title'])}\n\n{_post('Opened', issue)}"
    for number, comment in enumerate(comments, 1):
        longer = f"{text}\n\n{_post('Comment', comment)}"
        if len(longer) > MAX_ISSUE_CHARACTERS:
            limit = f"the limit is {MAX_ISSUE_CHARACTERS:,} characters"
            return f"{text}\n\n(Comment {number} and those after it are left out: {limit}.)"
        text = longer
    return text


def _post(kind: str, post: Mapping[str, Any]) -> str:
    author = (post.get("user") or {}).get("login") or "a deleted account"
    return _visible(f"{kind} by {author}:\n{post.get('body') or ''}").strip()


def _visible(text: str) -> str:
    """Escapes what a model would read and a person could not see, or a terminal would obey."""
    return "".join(
        ascii(character)[1:-1]
        if character not in "\n\t" and unicodedata.category(character) in ("Cc", "Cf", "Cs")
        else character
        for character in text.replace("\r\n", "\n")
    )
