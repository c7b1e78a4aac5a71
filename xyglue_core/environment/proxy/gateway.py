"""Sets up one command's way out: the proxy, the forwarded ports, and the variables that say so."""

import asyncio
import os
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from xyglue_core.environment.hosts import Host
from xyglue_core.environment.proxy.server import Server

# Each command has a loopback of its own, so they can all use one port. It is below those that the
# kernel hands out, and no well-known server's.
_PROXY_PORT = 28471
_FIRST_UNPRIVILEGED_PORT = 1024
_LISTEN = Path(__file__).resolve().with_name("listen.py")
_PROXY_VARIABLES = (
    *("http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"),
    # These outrank a proxy in the tool's own files, which the command could not reach.
    *("PIP_PROXY", "NPM_CONFIG_PROXY", "NPM_CONFIG_HTTPS_PROXY"),
    *("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "CARGO_HTTP_PROXY"),
)


@dataclass(frozen=True)
class Gateway:
    """What a command needs in order to use it. `prefix` comes after the sandbox's own."""

    variables: dict[str, str]
    prefix: list[str] = field(default_factory=list)
    readable: list[Path] = field(default_factory=list)
    hosts_file: Path | None = None
    ports: list[int] = field(default_factory=list)


def open_inside(server: Server, services: Sequence[Host], folder: Path) -> Gateway:
    """For a sandbox with a loopback of its own, where each service appears at its own port."""
    places: dict[tuple[str, int], Host | None] = {}
    names: dict[str, str] = {}
    is_all_forwarded = True
    for service in services:
        if not service.port or service.port < _FIRST_UNPRIVILEGED_PORT:
            is_all_forwarded &= not service.is_loopback
        elif service.is_loopback:
            usual = ["127.0.0.1", "::1"]
            for address in usual if service.name in ("localhost", *usual) else [service.name]:
                places.setdefault((address, service.port), service)
        elif not (service.address or "*" in service.name):
            address = names.setdefault(
                service.name, "127.1.{}.{}".format(*divmod(len(names) + 1, 256))
            )
            places[address, service.port] = service
    port = next(port for port in count(_PROXY_PORT) if ("127.0.0.1", port) not in places)
    places["127.0.0.1", port] = None

    hosts_file = None
    if names and Path("/etc/hosts").is_file():
        hosts_file = folder / "hosts"
        lines = "".join(f"{address} {name}\n" for name, address in names.items())
        hosts_file.write_bytes(lines.encode() + Path("/etc/hosts").read_bytes())

    server.spawn(_take_listeners(_door_in(folder), server, list(places.values())))
    python = os.path.realpath(sys.executable)
    listed = ",".join(f"{address}:{number}" for address, number in places)
    return Gateway(
        _variables(port, spares_loopback=is_all_forwarded),
        prefix=[python, "-ISB", str(_LISTEN), str(folder / "door"), listed],
        readable=[_LISTEN],
        hosts_file=hosts_file,
    )


def open_outside(server: Server, services: Sequence[Host]) -> Gateway:
    """For a sandbox that shares the machine's loopback, and is told which of its ports are open."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    port = listener.getsockname()[1]
    server.serve(listener)
    local = [service.port for service in services if service.is_loopback]
    variables = _variables(port, spares_loopback=None not in local)
    return Gateway(variables, ports=[port, *filter(None, local)])


def _door_in(folder: Path) -> socket.socket:
    door = socket.socket(socket.AF_UNIX)
    opened = os.open(folder, os.O_RDONLY)
    try:
        # The path of a Unix socket must be short.
        door.bind(f"/proc/self/fd/{opened}/door")
    finally:
        os.close(opened)
    door.listen()
    door.setblocking(False)
    return door


async def _take_listeners(door: socket.socket, server: Server, targets: list[Host | None]) -> None:
    """Only the first caller is heard, and it comes before the command starts."""
    loop = asyncio.get_running_loop()
    with door:
        caller, _ = await loop.sock_accept(door)
    is_readable = asyncio.Event()
    with caller:
        loop.add_reader(caller, is_readable.set)
        try:
            while await is_readable.wait():
                is_readable.clear()
                with suppress(BlockingIOError):
                    number, listeners, _, _ = socket.recv_fds(caller, 2, 1)
                    if not listeners:
                        return
                    os.set_inheritable(listeners[0], False)
                    server.serve(
                        socket.socket(fileno=listeners[0]), targets[int.from_bytes(number)]
                    )
        finally:
            loop.remove_reader(caller)


def _variables(port: int, *, spares_loopback: bool) -> dict[str, str]:
    """The command's own servers are reached directly, unless that would cut off a named one."""
    direct = ["localhost", "127.0.0.1", "::1", "0.0.0.0"] if spares_loopback else []
    java = [f"-D{s}.proxyHost=127.0.0.1 -D{s}.proxyPort={port}" for s in ("http", "https")]
    # Java prints a line whenever JAVA_TOOL_OPTIONS is set, so only its build tools are told.
    java_options = " ".join([*java, "-Daether.connector.http.useSystemProperties=true"])
    return {
        **dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{port}"),
        **dict.fromkeys(("no_proxy", "NO_PROXY", "NPM_CONFIG_NOPROXY"), ",".join(direct)),
        **dict.fromkeys(("MAVEN_OPTS", "GRADLE_OPTS", "SBT_OPTS"), java_options),
        "NODE_USE_ENV_PROXY": "1",
    }
