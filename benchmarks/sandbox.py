"""What the sandbox costs: starting a command with no network, and an install through the proxy.

The installs are from an HTTPS index on loopback, the proxy's worst case: no network's delay hides
its own. XYGLUE_BENCH_BEFORE may name another version's checkout, to compare the start with.
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import trustme

from tests.environment.servers import publish_tarball, publish_wheel, serving
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.sandbox import sandbox_for

PACKAGES = [f"package{number}" for number in range(20)]
NAMES = " ".join(PACKAGES)
INSTALLS = {
    "pip": f"PIP_REQUIRE_VIRTUALENV=0 python3 -m pip install -q --no-cache-dir -t /tmp/a {NAMES}",
    "uv": f"uv pip install -q --no-cache --python python3 --target /tmp/a {NAMES}",
    "npm": f"npm install --no-audit --prefix /tmp/a --cache /tmp/b {NAMES}",
}


async def medians(rounds: int, *works: Callable[[], Awaitable[None]]) -> list[float]:
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            began = time.perf_counter()
            await work()
            taken.append(time.perf_counter() - began)
    return [statistics.median(taken) for taken in times]


def running(environment: Environment, command: str) -> Callable[[], Awaitable[None]]:
    async def run() -> None:
        result = await environment.run(command)
        assert result.ok, result.output

    return run


def environment_of(checkout: str, scratch: Path) -> Environment:
    """Loaded beside this version, so that the two can take turns."""
    ours = {
        name: sys.modules.pop(name) for name in [*sys.modules] if name.startswith("xyglue_core")
    }
    sys.path.insert(0, checkout)
    try:
        sandbox = import_module("xyglue_core.environment.sandbox").sandbox_for("required")
        theirs = import_module("xyglue_core.environment.environment").Environment
        return theirs(scratch / "copy", scratch / "home", sandbox)
    finally:
        sys.path.remove(checkout)
        for name in [name for name in sys.modules if name.startswith("xyglue_core")]:
            del sys.modules[name]
        sys.modules.update(ours)


async def measure(scratch: Path) -> None:
    (scratch / "copy").mkdir()
    confined = Environment(scratch / "copy", scratch / "home", sandbox_for("required"))
    plain = Environment(scratch / "copy", scratch / "home")
    ways = {"no sandbox": plain, "no network": confined, "packages": confined.allowing("packages")}
    if before := os.environ.get("XYGLUE_BENCH_BEFORE"):
        ways["no network, before"] = environment_of(before, scratch)
    taken = await medians(200, *(running(way, "true") for way in ways.values()))
    for name, seconds in zip(ways, taken, strict=True):
        print(f"starting a command, {name}: {seconds * 1000:.1f} ms")

    authority = trustme.CA()
    authority.cert_pem.write_to_path(str(scratch / "ca.pem"))
    with ExitStack() as stack:
        index, files = (
            stack.enter_context(serving(name="localhost", authority=authority)) for _ in range(2)
        )
        for name in PACKAGES:
            publish_wheel(index, files, name, padding=os.urandom(1_000_000))
            publish_tarball(index, files, name)
        trusting = ("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "NPM_CONFIG_CAFILE")
        os.environ.update(
            dict.fromkeys(trusting, str(scratch / "ca.pem")),
            PIP_CONFIG_FILE=os.devnull,
            PIP_INDEX_URL=f"{index.url}/simple",
            UV_DEFAULT_INDEX=f"{index.url}/simple",
            NPM_CONFIG_REGISTRY=index.url,
        )
        for tool, command in INSTALLS.items():
            # Loopback is otherwise reached through forwarded ports, and not by CONNECT.
            tunnelled = f"export no_proxy= NO_PROXY= NPM_CONFIG_NOPROXY=; {command}"
            direct, filtered = await medians(
                11,
                running(confined.allowing(True), command),
                running(confined.allowing("packages"), tunnelled),
            )
            print(
                f"{tool}, {len(PACKAGES)} packages: {direct:.2f} s direct, {filtered:.2f} s "
                f"through the proxy, {filtered / direct:.2f} times (target 1.2)"
            )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(Path(scratch)))
