"""A running server's assistant, reached through its API."""

import os
from typing import Any
from urllib.parse import urlsplit

import httpx2

from xyglue_apps.automation.assistant.messages import MessageList, MessageObject
from xyglue_core.errors import InputError, SetupError, quoted

TOKEN = "XYGLUE_TOKEN"
_THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


class RemoteChannel:
    def __init__(self, url: str, owners_token: str) -> None:
        """The token of this data folder is offered only to a server on this machine."""
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            is_local, _ = parts.hostname in _THIS_MACHINE, parts.port
        except ValueError:
            raise InputError(
                f"The server should be an address like http://127.0.0.1:8000, not {quoted(url)}."
            ) from None
        if parts.scheme != "https" and not (is_local and parts.scheme == "http"):
            raise InputError("A server on another machine takes an https:// address.")
        token = os.environ.get(TOKEN, "").strip() or (owners_token if is_local else "")
        if not (token and token.isascii() and token.isprintable()):
            raise InputError(f"Put an API token of that server in {TOKEN}.")
        self.origin = f"{parts.scheme}://{parts.netloc}"
        headers = {"Authorization": f"Bearer {token}"}
        self._client = httpx2.Client(headers=headers, timeout=60, trust_env=not is_local)

    def hear(self, text: str, *, by: str, seen: int = 0) -> MessageObject | None:
        """The server names the token's account, whatever `by` says."""
        return MessageObject.model_validate(self._ask("POST", json={"text": text, "seen": seen}))

    def read(self, after: int | None = None) -> MessageList:
        params = {} if after is None else {"after": after}
        return MessageList.model_validate(self._ask("GET", params=params))

    def _ask(self, method: str, **request: Any) -> Any:
        try:
            response = self._client.request(
                method, f"{self.origin}/api/assistant/messages", **request
            )
            body = response.json()
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise SetupError(f"{self.origin} cannot be reached: {error}") from None
        except ValueError:
            body = None
        if not (isinstance(body, dict) and {"id", "items", "detail"} & body.keys()):
            raise SetupError(f"{self.origin} does not answer as an XYGLUE server does.")
        if response.status_code == 401:
            raise SetupError(f"{self.origin} refused the token. Put one of its own in {TOKEN}.")
        if response.is_error:
            raise InputError(str(body.get("detail")))
        return body
