"""http_request."""

import asyncio
import time
from contextlib import closing
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

from xyglue_core.environment.hosts import Host
from xyglue_core.environment.levels import named_hosts
from xyglue_core.environment.output import OutputBuffer, head_of
from xyglue_core.errors import ToolError
from xyglue_core.tools.base import Tool, ToolResult
from xyglue_core.tools.context import tool_context
from xyglue_core.tools.schema import described, object_schema

if TYPE_CHECKING:
    import httpx2

    from xyglue_core.environment.proxy.policy import Policy

MAX_BODY_BYTES = 2 * 1024 * 1024
_MOST_REDIRECTS = 10
_FOR_ANY_HOST = {
    "host",
    "accept",
    "accept-encoding",
    "user-agent",
    "content-type",
    "content-length",
}
_WORTH_RETRYING = {408, 429, 500, 502, 503, 504}


class HttpRequest(Tool):
    name = "http_request"
    description = (
        "Send one HTTP request and get the status and body. A status of 400 or more is a failure. "
        "Redirects are followed within the same host, and to hosts that the step names. It cannot "
        "reach a server started by shell_exec; test that inside the same command."
    )
    parameters = object_schema(
        {"url": described("string", "An http:// or https:// address.", minLength=1)},
        {
            "method": described("string", "Default: GET.", pattern="^[A-Za-z]+$"),
            "headers": described(
                "object", "Header names and values.", additionalProperties={"type": "string"}
            ),
            "body": {
                "description": "Text to send as it is, or an object or array to send as JSON."
            },
        },
    )
    reach = "network"
    idempotent = False
    writes_files = False

    async def execute(self, params: dict[str, Any]) -> ToolResult:
        policy = await _policy_for(params["url"])
        client = await asyncio.to_thread(_new_client, policy)
        import httpx2

        from xyglue_core.environment.proxy.policy import Refused

        body = params.get("body")
        try:
            async with client:
                request = client.build_request(
                    params.get("method", "GET").upper(),
                    params["url"].strip(),
                    headers=params.get("headers"),
                    content=body if isinstance(body, str) else None,
                    json=None if isinstance(body, str) else body,
                )
                if request.url.scheme not in ("http", "https") or not request.url.host:
                    raise ToolError("The url must start with http:// or https:// and a host.")
                return await _follow(client, request)
        except Refused as refusal:
            return ToolResult.fail(str(refusal), denied=True)
        except (httpx2.InvalidURL, httpx2.LocalProtocolError, UnicodeError) as error:
            raise ToolError(f"The request is not valid: {error}") from None
        except httpx2.TransportError as error:
            name = type(error).__name__
            return ToolResult.fail(f"{name}: {error}", retryable=True, exception=name)


def retry_after(header: object) -> dict[str, float]:
    """A Retry-After header as result metadata, in seconds. Empty when it says nothing usable."""
    if not isinstance(header, str):
        return {}
    if header.strip().isdecimal():
        return {"retry_after": float(header.strip()[:9])}
    try:
        return {"retry_after": max(parsedate_to_datetime(header).timestamp() - time.time(), 0.0)}
    except (ValueError, OverflowError):
        return {}


def _new_client(policy: "Policy | None") -> "httpx2.AsyncClient":
    """Importing and loading certificates are too slow for the event loop."""
    import httpx2

    from xyglue_core.environment.proxy.transport import CheckedTransport

    # The executor holds the whole call to its timeout.
    return httpx2.AsyncClient(
        timeout=None,
        headers={"Accept-Encoding": "identity"},
        transport=CheckedTransport(policy) if policy else None,
    )


async def _policy_for(url: str) -> "Policy | None":
    """A step that declares no network names the host of its address, which was approved with it."""
    from xyglue_core.environment.proxy.opening import policy_of

    environment, host = tool_context().shell, Host.of_url(url)
    if environment.network is True:
        return None
    if host and not environment.network:
        # A server at http:// may send the request on to https://.
        hosts = [host, host._replace(port=443)] if host.port == 80 else [host]
        environment = environment.allowing(list(map(str, hosts)))
    return await policy_of(environment)


async def _follow(client: "httpx2.AsyncClient", request: "httpx2.Request") -> ToolResult:
    for _ in range(_MOST_REDIRECTS + 1):
        response = await client.send(request, stream=True)
        try:
            following = response.next_request
            if following is None:
                return await _read(response)
        finally:
            await response.aclose()
        if not _same_server(request.url, following.url):
            there = Host.of_url(str(following.url))
            if not (there and any(h.covers(there) for h in named_hosts(tool_context().network))):
                return ToolResult.fail(
                    f"HTTP {response.status_code} redirects to another host, {following.url}. It "
                    "was not followed; request that address, or name its host in `network`.",
                    status=response.status_code,
                )
            # Any other header may be a key that was meant for the first host.
            for name in set(following.headers) - _FOR_ANY_HOST:
                del following.headers[name]
        request = following
    raise ToolError(f"The server redirected more than {_MOST_REDIRECTS} times.")


def _same_server(here: "httpx2.URL", there: "httpx2.URL") -> bool:
    upgrade = (here.scheme, there.scheme, here.port) == ("http", "https", None)
    return (here.host, here.port) == (there.host, there.port) and (
        here.scheme == there.scheme or upgrade
    )


async def _read(response: "httpx2.Response") -> ToolResult:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk[: MAX_BODY_BYTES + 1 - len(body)]
        if len(body) > MAX_BODY_BYTES:
            break
    text = body.decode(response.encoding or "utf-8", "replace")
    if "\0" in text:
        text = f"[A binary body of type {response.headers.get('Content-Type', 'unknown')}.]"
    elif len(body) > MAX_BODY_BYTES:
        text = (
            f"{head_of(text, len(text) - 1)}\n[Only the first {MAX_BODY_BYTES:,} bytes were read.]"
        )

    status = f"HTTP {response.status_code} {response.reason_phrase}".strip()
    home = tool_context().shell.home
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(OutputBuffer(home)) as output:
        output.feed(f"{status}\n\n{text}".encode(errors="replace"))
    if response.status_code < 400:
        return ToolResult.ok(output.text(), status=response.status_code)
    return ToolResult.fail(
        f"The server answered {status}.",
        output=output.text(),
        retryable=response.status_code in _WORTH_RETRYING,
        status=response.status_code,
        **retry_after(response.headers.get("Retry-After")),
    )
