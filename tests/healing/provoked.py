"""Failures provoked with real programs. The tests and the benchmark both run them.

Each function sets its scene and returns the step that fails. `proof` is a check that passes only
if the step then did its job.
"""

import json
import os
import shutil
import socket
import sqlite3
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from unittest import mock

from tests.model_server import Failure, Reply, use
from tests.programs import require
from tests.runs.helpers import agent, call, sh
from xyglue import MockTool, ToolResult, tool

WROTE_42 = "grep -q 42 out.txt"
LISTEN = "import socket, sys; socket.create_server(('127.0.0.1', int(sys.argv[1]))); print(42)"


@dataclass
class Case:
    provoke: Callable
    # The seed that heals it, or "model", or None where neither is expected to.
    healed_by: str | None
    proof: str | None
    recoverable: bool

    @property
    def name(self):
        return self.provoke.__name__.replace("_", " ")

    async def run(self, scene):
        return await scene.run(self.provoke(scene), checks=[self.proof] if self.proof else [])


CASES = []


def case(healed_by, proof=WROTE_42, *, recoverable=True):
    return lambda provoke: CASES.append(Case(provoke, healed_by, proof, recoverable)) or provoke


def get(service, **more):
    return call("http_request", params={"url": service.url}, **more)


@case("rate-limit", None)
def rate_limit_with_retry_after(scene):
    def answer(_):
        is_over = time.monotonic() - service.requests[0][1] >= 1
        return 200 if is_over else (429, {"Retry-After": 1}, b"slow down")

    service = scene.service(answer)
    return get(service)


@case("server-error", None)
def two_server_errors(scene):
    return get(scene.service(503, 502, 200))


@case("network-error", None)
def dropped_connection(scene):
    return get(scene.service("drop", 200))


@case("server-error")
def server_error_under_curl(scene):
    require("curl")
    service = scene.service(503, (200, {}, b"42"))
    return sh(f"curl -fsS {service.url} -o out.txt", network=True)


@case("slow-service")
def slow_service_under_curl(scene):
    require("curl")
    service = scene.service("stall", (200, {}, b"42"))
    return sh(f"curl -fsS --max-time 0.3 {service.url} -o out.txt", network=True)


@case("lock-held", None)
def locked_database(scene):
    owner = sqlite3.connect(scene.root / "held.db", check_same_thread=False)
    owner.execute("BEGIN EXCLUSIVE")

    @tool
    def add_table() -> str:
        """Add a table. The other writer finishes just after the first try."""
        try:
            sqlite3.connect(scene.root / "held.db", timeout=0).execute("CREATE TABLE t (x)")
        finally:
            owner.close()
        return "added"

    scene.tools.append(add_table)
    return call("add_table")


@case("marked-retryable", None)
def tool_that_asks_for_a_retry(scene):
    scene.tools.append(
        MockTool("oven", [ToolResult.fail("Still warming up", retryable=True), "ok"])
    )
    return call("oven")


@case("step-timeout")
def step_slower_than_its_timeout(scene):
    return sh("sleep 0.6; echo 42 > out.txt", timeout=0.5)


@case("missing-folder", "grep -q 42 build/logs/out.txt")
def redirect_into_a_missing_folder(scene):
    return sh("echo 42 > build/logs/out.txt")


@case("missing-folder", "grep -q 42 'my reports/out.txt'")
def python_writes_into_a_missing_folder(scene):
    scene.file("report.py", "open('my reports/out.txt', 'w').write('42')\n")
    return sh("python3 report.py")


@case("missing-folder", "grep -q 42 app/dist/a.txt")
def copy_into_a_missing_folder_after_cd(scene):
    scene.file("app/a.txt", "42")
    return sh("cd app && cp a.txt dist/a.txt")


@case("folder-exists")
def folder_that_already_exists(scene):
    scene.file("build/kept", "")
    return sh("mkdir build && echo 42 > out.txt")


@case("missing-run-bit")
def script_without_run_bit(scene):
    scene.file("build.sh", "#!/bin/sh\necho 42 > out.txt\n")
    return sh("./build.sh")


@case("crlf-script")
def crlf_in_a_shebang(scene):
    scene.file("build.sh", "#!/bin/sh\r\necho 42 > out.txt\r\n", 0o755)
    return sh("./build.sh")


@case("crlf-script")
def crlf_after_env(scene):
    scene.file("build", "#!/usr/bin/env python3\r\nprint(42)\r\n", 0o755)
    return sh("./build > out.txt")


@case("crlf-script")
def no_run_bit_and_crlf_together(scene):
    scene.file("build.sh", "#!/bin/bash\r\necho 42 > out.txt\r\n")
    return sh("./build.sh")


@case("bash-under-sh")
def bash_script_run_by_sh(scene):
    programs = scene.root / "bin"
    programs.mkdir()
    (programs / "sh").symlink_to(require("dash"))
    scene.env(PATH=f"{programs}{os.pathsep}{os.environ['PATH']}")
    scene.file("build.sh", "numbers=(41 42)\necho ${numbers[1]} > out.txt\n")
    return sh("sh build.sh")


def without_python(scene):
    """A machine that has python3 and no python."""
    programs = scene.root / "bin"
    programs.mkdir()
    for name in ("bash", "grep", "git", "bwrap", "cp", "sh", "env"):
        if found := shutil.which(name):
            (programs / name).symlink_to(found)
    (programs / "python3").symlink_to(os.path.realpath(sys.executable))
    scene.env(PATH=str(programs))
    scene.settings["sandbox"] = "off"
    scene.enter_context(mock.patch("os.defpath", str(programs)))
    toolchains = "xyglue_core.environment.toolchains.sys"
    scene.enter_context(mock.patch(toolchains, mock.Mock(base_prefix=str(scene.root))))


@case("python-is-python3", "grep -q 'python 42' out.txt")
def python_is_called_python3(scene):
    without_python(scene)
    return sh("python -c 'print(\"python 42\")' > out.txt")


@case("pip-needs-virtualenv")
def pip_without_a_virtualenv(scene):
    scene.wheel("tinylib")
    return sh(
        "python3 -m pip install -q tinylib && tinylib > out.txt", network=True, idempotent=True
    )


@case("own-module-not-found")
def package_under_src(scene):
    scene.file("src/shop/__init__.py", "VALUE = 42\n")
    return sh("python3 -c 'import shop; print(shop.VALUE)' > out.txt")


@case("missing-python-package")
def declared_python_package(scene):
    scene.wheel("tinylib")
    scene.virtualenv()
    scene.file("requirements.txt", "\ufeff# What we need\r\nTinyLib>=1\r\n")
    return sh("python -c 'import tinylib; print(tinylib.VALUE)' > out.txt")


@case("missing-python-tool")
def declared_python_tool(scene):
    scene.wheel("tinylib")
    scene.virtualenv()
    scene.file("pyproject.toml", '[dependency-groups]\ndev = ["tinylib"]\n')
    return sh("tinylib > out.txt")


def declaring_for_node(scene):
    require("npm")
    dependencies = {"tinypad": scene.node_package("tinypad")}
    scene.file("package.json", json.dumps({"name": "shop", "devDependencies": dependencies}))


@case("missing-node-package")
def declared_node_package(scene):
    declaring_for_node(scene)
    return sh("node -e 'require(\"tinypad\")' > out.txt")


@case("missing-node-tool")
def declared_node_tool(scene):
    declaring_for_node(scene)
    return sh("tinypad > out.txt")


@case("port-taken")
def port_held_by_another_process(scene):
    scene.settings["sandbox"] = "off"
    scene.file("serve.py", LISTEN)
    return sh(f"python3 serve.py {scene.taken_port()} > out.txt")


@case("fixed-port-taken", None)
def fixed_port_that_comes_free(scene):
    owner = scene.enter_context(socket.create_server(("127.0.0.1", 0)))
    address = owner.getsockname()

    @tool(idempotent=True)
    def listen() -> str:
        """Listen on the port. Its holder lets go just after the first try."""
        with owner, socket.create_server(address):
            return "listening"

    scene.tools.append(listen)
    return call("listen")


@case("unknown-locale")
def locale_that_is_not_installed(scene):
    scene.env(LC_ALL="xx_XX.UTF-8")
    return sh(
        "python3 -c 'import locale; locale.setlocale(locale.LC_ALL, \"\"); print(42)' >out.txt"
    )


@case("ascii-locale")
def ascii_locale(scene):
    scene.file("show.py", "print('42 \\u20ac')\n")
    return sh("LC_ALL=C PYTHONCOERCECLOCALE=0 PYTHONUTF8=0 python3 show.py > out.txt")


@case("git-identity")
def git_without_an_identity(scene):
    return sh(
        "export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1; git init -q . && "
        "git -c user.useConfigOnly=true commit -q --allow-empty -m 42 && git log > out.txt"
    )


def writes_42(request):
    return "Done." if request.turn else use("write_file", path="out.txt", content="42")


def in_its_first_conversation(scene, fault):
    """The fake model does well in any later conversation, whatever it is told there."""

    def script(request):
        is_later = any(r.turn == 0 and r.tools and len(r.texts) == 1 for r in server.requests[1:])
        return writes_42(request) if is_later else fault(request)

    server = scene.model(script)
    return agent()


@case("context-overflow")
def context_overflow(scene):
    overflow = Failure(400, "context_length_exceeded", "maximum context length is 8192 tokens")
    litter = use("write_file", path="litter.txt", content="x")
    return in_its_first_conversation(
        scene, lambda request: litter if request.tools and not request.turn else overflow
    )


@case("malformed-model-output")
def tool_calls_written_as_text(scene):
    as_text = Reply('<tool_call>{"name": "write_file", "arguments": {}}</tool_call>')
    return in_its_first_conversation(scene, lambda _: as_text)


@case("step-fallback")
def missing_program_with_a_fallback(scene):
    fallback = {"tool": "write_file", "params": {"path": "out.txt", "content": "42"}}
    return sh("no-such-generator > out.txt", fallback=fallback)


@case("step-fallback")
def lasting_outage_with_a_fallback(scene):
    fallback = {"tool": "write_file", "params": {"path": "out.txt", "content": "42"}}
    return get(scene.service(503), fallback=fallback)


@case("model")
def code_error_with_a_model(scene):
    scene.file("answer.py", "print(6 * sevn)\n")
    scene.model([use("edit_file", path="answer.py", old_text="sevn", new_text="7"), "Mended."])
    return sh("python3 answer.py > out.txt")


@case(None)
def code_error_with_no_model(scene):
    scene.file("answer.py", "print(6 * sevn)\n")
    return sh("python3 answer.py > out.txt")


@case(None, "grep -q 42 copy/a.txt")
def wrong_flag_with_no_model(scene):
    scene.file("data/a.txt", "42")
    return sh("cp data copy")


@case(None, None, recoverable=False)
def refused_key(scene):
    return get(scene.service(401))


@case(None, None, recoverable=False)
def empty_account(scene):
    return get(scene.service((429, {}, b'{"error": {"code": "insufficient_quota"}}')))


@case(None, None, recoverable=False)
def service_that_stays_down(scene):
    return get(scene.service(503))


@case(None, None, recoverable=False)
def input_that_does_not_exist(scene):
    return sh("cat data/input.csv")
