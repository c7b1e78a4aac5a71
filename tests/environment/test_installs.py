"""The real tools through the proxy: over HTTPS, with a separate host for downloads."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import trustme

from tests.environment.servers import UsersProxy, publish_tarball, publish_wheel
from tests.environment.test_sandbox import plant
from tests.programs import require
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.sandbox import probe_sandbox

PYTHON = "PIP_REQUIRE_VIRTUALENV=0 {} install -q --target . tinylib && python3 -c 'import tinylib'"
NODE = "echo '{{}}' >package.json && {} tinylib && node -e 'require(\"tinylib\")'"
INSTALLS = {
    "pip": PYTHON.format("python3 -m pip"),
    "uv": PYTHON.format("uv pip"),
    "npm": NODE.format("npm install --no-audit --fetch-retries 0"),
    "pnpm": NODE.format("pnpm add --fetch-retries 0"),
}
PROGRAMS = {"pip": "python3", "uv": "uv", "npm": "npm", "pnpm": "pnpm"}


@pytest.fixture
def path():
    """The real one, which `user_home` replaces."""
    return os.environ["PATH"]


@pytest.fixture(params=["direct", "behind a proxy"])
def hosts(request, path, sandbox, serve, names, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path}/tools:{path}")
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/uv").symlink_to(pytest.importorskip("uv").find_uv_bin())
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    for name in (
        *("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
        *("GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
    ):
        monkeypatch.setenv(name, str(tmp_path / "ca.pem"))
    monkeypatch.setenv("NPM_CONFIG_CAFILE", str(tmp_path / "ca.pem"))
    if request.param == "direct":
        return [serve(name="localhost", authority=authority) for _ in range(2)]
    servers = [serve(name=f"{name}.example", authority=authority) for name in ("index", "files")]
    proxy = serve(handler=UsersProxy)
    proxy.ports = [server.port for server in servers]
    monkeypatch.setenv("https_proxy", proxy.url)
    return servers


@pytest.mark.long
@pytest.mark.parametrize("tool", INSTALLS)
async def test_a_package_is_installed(sandbox, hosts, user_home, tool):
    require(PROGRAMS[tool])
    index, files = hosts
    publish_wheel(index, files), publish_tarball(index, files)
    plant(user_home / ".config/pip/pip.conf", f"[global]\nindex-url = {index.url}/simple")
    plant(user_home / ".config/uv/uv.toml", f'index-url = "{index.url}/simple"')
    plant(user_home / ".npmrc", f"registry={index.url}/\n//{index.host}/:_authToken=ours")
    result = await sandbox.allowing("packages").run(INSTALLS[tool], timeout=90)
    assert result.ok and result.output.endswith("tiny\n"), result.output
    assert files.requests
    if tool.endswith("npm"):
        assert {sent["Authorization"] for _, sent in index.requests} == {"Bearer ours"}


@pytest.mark.long
async def test_git_clones_from_a_named_host(sandbox, hosts, tmp_path):
    server, origin = hosts[0], tmp_path / "origin"
    script = "git init -q . && git -c user.name=a -c user.email=a@a commit -qm first --allow-empty"
    origin.mkdir()
    subprocess.run(f"{script} && git update-server-info", shell=True, cwd=origin, check=True)
    for file in filter(Path.is_file, (origin / ".git").rglob("*")):
        server.pages[f"/{file.relative_to(origin / '.git')}"] = file.read_bytes()
    command = f"git clone -q {server.url} it && git -C it log --format=%s"
    assert not (await sandbox.allowing("packages").run(command)).ok
    assert (await sandbox.allowing([server.host]).run(command)).output == "first\n"


@pytest.mark.network
@pytest.mark.parametrize(
    ("program", "command"),
    [
        ("python3", "python3 -m venv .venv && pip install -q six==1.16.0"),
        ("python3", "python3 -m venv .venv && pip install -q uv && uv pip install six==1.16.0"),
        ("npm", "npm install is-number@7.0.0"),
        ("pnpm", "pnpm add is-number@7.0.0"),
    ],
)
async def test_the_machines_own_indexes_are_found(tmp_path, program, command):
    require(program), require("bwrap")
    plant(tmp_path / "copy/package.json", json.dumps({"name": "a"}))
    shell = Environment(tmp_path / "copy", tmp_path / "home", probe_sandbox().sandbox, "packages")
    result = await shell.run(command)
    assert result.ok and "XYGLUE" not in result.output, result.output
