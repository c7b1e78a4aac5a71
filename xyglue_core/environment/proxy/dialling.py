"""Opens the connection to a host that is allowed: directly, or through the user's own proxy."""

import asyncio
import base64
import os
import socket
import ssl
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ipaddress import ip_network
from urllib.parse import SplitResult, unquote, urlsplit

from xyglue_core.environment.hosts import Address, Host

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

BUFFER_BYTES = 256 * 1024
_CONNECT_SECONDS = 30.0
# The next address is tried beside one that takes longer, as where IPv6 leads nowhere.
_HEAD_START_SECONDS = 0.25
_USUAL_PORTS = {"http": 80, "https": 443}


def proxy_for(target: Host, scheme: str, settings: Mapping[str, str]) -> SplitResult | None:
    """The user's proxy for this host. `settings` has the usual variables, in lower case."""
    written = settings.get(f"{scheme}_proxy") or settings.get("all_proxy")
    exempt = settings.get("no_proxy", "").lower().replace(",", " ").split()
    if not written or target.is_loopback or any(_exempts(entry, target) for entry in exempt):
        return None
    try:
        proxy = urlsplit(written if "://" in written else f"http://{written}")
        if proxy.hostname and proxy.port != 0:
            return proxy
    except ValueError:
        pass
    raise OSError(f"your {scheme}_proxy setting is not a valid address")


def _exempts(entry: str, target: Host) -> bool:
    with suppress(ValueError):
        if address := target.address:
            return address in ip_network(entry, strict=False)
    with suppress(ValueError):
        host = Host.parse(entry.lstrip("*."))
        return host.covers(target) or Host(f"*.{host.name}", host.port).covers(target)
    return entry == "*"


async def connect(addresses: Sequence[Address], port: int) -> Streams:
    """To the first that answers."""
    loop = asyncio.get_running_loop()
    waiting, failure = list(addresses), OSError("it has no address")
    trying: dict[asyncio.Task[None], socket.socket] = {}
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            while waiting or trying:
                if waiting:
                    address = waiting.pop(0)
                    try:
                        new = socket.socket(
                            socket.AF_INET6 if address.version == 6 else socket.AF_INET
                        )
                    except OSError:
                        continue
                    new.setblocking(False)
                    trying[loop.create_task(loop.sock_connect(new, (str(address), port)))] = new
                seconds = _HEAD_START_SECONDS if waiting else None
                done, _ = await asyncio.wait(trying, timeout=seconds, return_when="FIRST_COMPLETED")
                for task in done:
                    tried = trying.pop(task)
                    if not isinstance(error := task.exception(), OSError):
                        return await streams_of(tried)
                    tried.close()
                    failure = OSError(os.strerror(error.errno) if error.errno else str(error))
        raise failure
    finally:
        for task, unused in trying.items():
            task.cancel()
            task.add_done_callback(lambda t, s=unused: _discard(t, s))  # type: ignore[misc]


def _discard(task: asyncio.Task[None], unused: socket.socket) -> None:
    if not task.cancelled():
        task.exception()
    unused.close()


async def streams_of(connected: socket.socket) -> Streams:
    # asyncio does this only for sockets that it made, and each small write would wait 40 ms.
    with suppress(OSError):
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return await asyncio.open_connection(sock=connected, limit=BUFFER_BYTES)


def speaks_http(proxy: SplitResult) -> bool:
    return proxy.scheme in _USUAL_PORTS


def authorization(proxy: SplitResult) -> list[tuple[bytes, bytes]]:
    if proxy.username is None:
        return []
    login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
    return [(b"Proxy-Authorization", b"Basic " + base64.b64encode(login.encode()))]


async def connect_to_proxy(proxy: SplitResult) -> Streams:
    secure = (
        await asyncio.to_thread(ssl.create_default_context) if proxy.scheme == "https" else None
    )
    port = proxy.port or _USUAL_PORTS[proxy.scheme]
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            return await asyncio.open_connection(
                proxy.hostname, port, ssl=secure, limit=BUFFER_BYTES
            )
    except OSError as error:
        raise OSError(f"your proxy does not answer: {error}") from None


async def tunnel(proxy: SplitResult, target: Host) -> Streams:
    if not speaks_http(proxy):
        return await _socks_tunnel(proxy, target)
    reader, writer = await connect_to_proxy(proxy)
    try:
        place = str(target).encode()
        lines = (b"%s: %s\r\n" % field for field in [(b"Host", place), *authorization(proxy)])
        writer.write(b"CONNECT %s HTTP/1.1\r\n%s\r\n" % (place, b"".join(lines)))
        try:
            head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), _CONNECT_SECONDS)
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            raise OSError("your proxy closed the connection") from None
        status = head.partition(b"\r\n")[0].partition(b" ")[2].decode("latin-1")
        if not status.startswith("2"):
            raise OSError(f"your proxy answered {status:.80}")
    except BaseException:
        writer.close()
        raise
    return reader, writer


async def _socks_tunnel(proxy: SplitResult, target: Host) -> Streams:
    from python_socks import ProxyError
    from python_socks.async_.asyncio import Proxy

    # socks5h and socks4a only say that the proxy looks names up, which it always does here.
    url = proxy._replace(scheme=proxy.scheme.rstrip("ha")).geturl()
    try:
        connected = await Proxy.from_url(url, rdns=True).connect(
            target.name, target.port or 0, _CONNECT_SECONDS
        )
    except ValueError:
        raise OSError("your proxy's address needs a port, and http, https or socks5") from None
    except ProxyError as error:
        raise OSError(f"your proxy answered: {error}") from None
    return await streams_of(connected)
