"""What the sandbox costs: starting a command with no network, and an install through the proxy.

The installs are from an HTTPS index on loopback, the proxy's worst case: no network's delay hides
its own. XYGLUE_BENCH_BEFORE may name a checkout of 0.1.0, to compare the start with.
"""

import asyncio
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import trustme
import uv

from tests.environment.servers import publish_tarball, publish_wheel, serving
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.sandbox import sandbox_for

PACKAGES = [f"package{number}" for number in range(20)]
NAMES = " ".join(PACKAGES)
# Not a version manager's shim, whose own start would pad both sides.
PYTHON = Path(sys.base_prefix, "bin/python3")
UV = uv.find_uv_bin()
INSTALLS = {
    "pip": f"PIP_REQUIRE_VIRTUALENV=0 {PYTHON} -m pip install -q --no-cache-dir -t /tmp/a {NAMES}",
    "uv": f"{UV} pip install -q --no-cache --python {PYTHON} --target /tmp/a {NAMES}",
    "npm": f"npm install --no-audit --prefix /tmp/a --cache /tmp/b {NAMES}",
    "pnpm": f"mkdir /tmp/a && pnpm add --dir /tmp/a --store-dir /tmp/b {NAMES}",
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
        result = await environment.run(command, timeout=120)
        assert result.ok, result.output

    return run


def shell_of(checkout: str, scratch: Path) -> Environment:
    """Loaded beside this version, so that the two can take turns."""
    ours = {
        name: sys.modules.pop(name) for name in [*sys.modules] if name.startswith("xyglue_core")
    }
    sys.path.insert(0, checkout)
    try:
        shell = import_module("xyglue_core.commands.shell").Shell
        return shell(scratch / "copy", scratch / "home", sandboxed=True)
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
        ways["no network, before"] = shell_of(before, scratch)
    taken = await medians(200, *(running(way, "true") for way in ways.values()))
    for name, seconds in zip(ways, taken, strict=True):
        print(f"starting a command, {name}: {seconds * 1000:.1f} ms")
    if before:
        print(f"with no network, against before: {taken[1] / taken[-1]:.2f} times (target 1.1)")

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
            if tool == "pnpm" and not shutil.which(tool):
                continue
            # Loopback is otherwise reached through forwarded ports, and not by CONNECT.
            tunnelled = f"export no_proxy= NO_PROXY= NPM_CONFIG_NOPROXY=; {command}"
            direct, filtered = await medians(
                21,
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
