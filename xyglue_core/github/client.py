"""Requests to GitHub's REST API. The token goes to that address and to no other."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import httpx2

from xyglue_core.errors import XyglueError

MOST_TRIES = 4


class GitHubError(XyglueError):
    """`is_passing` says that the request may or may not have been carried out."""

    def __init__(self, reason: str, *, is_passing: bool = False) -> None:
        super().__init__(reason)
        self.is_passing = is_passing


class GitHubClient:
    """`advice` is added to the error for a status. A rate limit is waited out, up to a point."""

    def __init__(
        self,
        api: str,
        token: str,
        *,
        advice: Mapping[int, str],
        longest_wait: float,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        headers = {
            "Accept": "application/vnd.github+json",
            "User-Agent": "xyglue",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        if token:
            headers["Authorization"] = f"Bearer {token}"
        self._http = httpx2.Client(base_url=api, headers=headers, timeout=30)
        self._advice, self._longest_wait, self._sleep = advice, longest_wait, sleep

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def each(self, url: str) -> Iterator[Any]:
        """The entries of a list, fetched a page at a time."""
        page: str | None = f"{url}?per_page=100"
        while page:
            response = self.send("GET", page)
            yield from response.json()
            page = response.links.get("next", {}).get("url")
            if page and not self._is_here(page):
                raise GitHubError("the next page of comments is at another address.")

    def send(
        self, method: str, url: str, json: object = None, *, fine: int | None = None
    ) -> httpx2.Response:
        """A response that holds JSON or has the status `fine`; any other is a GitHubError."""
        response = self._with_retries(method, url, json)
        # A renamed repository and a transferred issue both answer with their new address.
        if response.next_request and method == "GET":
            if not self._is_here(moved := str(response.next_request.url)):
                raise GitHubError("it has moved to another address.")
            response = self._with_retries(method, moved, None)
        status = response.status_code
        if status == fine or status == httpx2.codes.NO_CONTENT:
            return response
        try:
            content = response.json()
        except ValueError:
            content = None
        if response.is_success and content is not None:
            return response
        reason = f"GitHub answered {status}{_message(content)}. {self._advice.get(status, '')}"
        raise GitHubError(reason.strip(), is_passing=response.is_server_error)

    def _is_here(self, url: str) -> bool:
        return url.startswith(f"{str(self._http.base_url).rstrip('/')}/")

    def _with_retries(self, method: str, url: str, json: object) -> httpx2.Response:
        for tried in range(1, MOST_TRIES + 1):
            try:
                response = self._http.request(method, url, json=json)
            except httpx2.HTTPError as error:
                reason = f"GitHub did not answer ({type(error).__name__})."
                raise GitHubError(reason, is_passing=True) from None
            if (wait := _wait_asked_for(response, tried)) is None:
                break
            if wait > self._longest_wait or tried == MOST_TRIES:
                raise GitHubError(f"GitHub's rate limit holds for another {wait:.0f} seconds.")
            self._sleep(wait)
        return response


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
