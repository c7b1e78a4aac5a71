"""Commands with `packages` or hosts, against listeners on loopback."""

import asyncio
import json
import os
import socket
import threading
from dataclasses import replace

import pytest

from tests.environment.servers import UsersProxy, publish_wheel, relay
from tests.environment.test_environment import output_of, program
from tests.environment.test_sandbox import plant
from tests.programs import require
from xyglue_core.environment.proxy import defaults
from xyglue_core.environment.settings import CommandSettings

HELLO = {"/": b"hello"}


@pytest.fixture(autouse=True)
def _offline(names, monkeypatch):
    require("curl")
    # Asking the machine's real tools is slow, and has tests of its own.
    monkeypatch.setattr(defaults, "_answers", {})
    monkeypatch.setattr(
        "xyglue_core.environment.proxy.indexes.QUESTIONS",
        [defaults.IndexQuery("node", "fakenpm", "fakenpm")],
    )


def raw(host):
    """A client that knows no proxy."""
    name, port = host.split(":")
    return (
        f"exec 3<>/dev/tcp/{name}/{port} && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && tail -1 <&3"
    )


def captured(sandbox, tmp_path, files):
    for name, text in files.items():
        plant(tmp_path / "start" / name, text)
    return replace(sandbox, start=tmp_path / "start")


@pytest.mark.parametrize("network", ["packages", ["a.example"], ["localhost:1024"]])
async def test_the_machines_services_are_out_of_reach(sandbox, serve, network):
    server = serve(HELLO)
    by_proxy = f"curl -s --noproxy '' {server.url}; curl -sp --noproxy '' {server.url}"
    seen = await output_of(sandbox, f"({raw(server.host)}); {by_proxy}", network)
    assert server.requests == []
    assert f'add "{server.host}" to `network`' in seen and "`allowed_hosts`" in seen


async def test_a_refusal_is_in_the_output_even_if_the_client_says_nothing(sandbox):
    live = []
    result = await sandbox.allowing("packages").run(
        "curl -s https://a.example/x; curl -s https://a.example/y", on_output=live.append
    )
    assert result.output.count("refused a connection to a.example:443") == 1
    assert not result.ok and "".join(live) == result.output


@pytest.mark.parametrize("name", ["localhost", "db.internal"])
async def test_a_named_service_is_reached_by_a_client_that_knows_no_proxy(
    sandbox, serve, names, name
):
    names["db.internal"] = "127.0.0.1"
    server = serve(HELLO, name=name)
    assert await output_of(sandbox, raw(server.host), [server.host]) == "hello"


async def test_the_settings_hosts_are_reached_with_any_network_but_none(sandbox, serve):
    server = serve(HELLO)
    sandbox = replace(sandbox, settings=CommandSettings(allowed_hosts=[server.host]))
    assert await output_of(sandbox, raw(server.host), "packages") == "hello"
    assert "hello" not in await output_of(sandbox, raw(server.host))


async def test_loopback_named_with_no_port_is_reached_through_the_proxy(sandbox, serve):
    assert await output_of(sandbox, f"curl -s {serve(HELLO).url}", ["localhost"]) == "hello"


async def test_a_named_service_that_is_down_is_said_to_be(sandbox):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unlistening.getsockname()[1]}"
        seen = await output_of(sandbox, f"curl -s {host}", [host])
    assert f"could not connect to {host}: Connection refused" in seen


async def test_a_commands_own_server_is_still_its_own(sandbox):
    plant(sandbox.folder / "file", "mine")
    command = (
        "python3 -m http.server -b 127.0.0.1 8000 >/dev/null 2>&1 & "
        "until curl -s 127.0.0.1:8000/file; do sleep 0.05; done; yes | head -1"
    )
    assert await output_of(sandbox, command, "packages") == "mine\ny\n"


async def test_parallel_commands_each_have_their_own_hosts_and_leave_nothing_open(sandbox, serve):
    servers = [serve({"/": b"%d" % number}) for number in range(4)]
    command = "; ".join(f"curl -s {server.url}" for server in servers)
    await output_of(sandbox, ":", "packages")
    before = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    seen = await asyncio.gather(*(output_of(sandbox, command, [s.host]) for s in servers))
    assert seen == ["0", "1", "2", "3"]
    await asyncio.sleep(0.1)
    assert len(os.listdir("/proc/self/fd")) <= before  # noqa: PTH208


async def test_each_request_on_one_connection_is_checked_and_bodies_arrive_whole(
    sandbox, serve, names
):
    names |= {"a.internal": "127.0.0.1", "b.internal": "127.0.0.1"}
    one, other = serve(HELLO, name="a.internal"), serve(HELLO, name="b.internal")
    command = (
        f"head -c 3000000 /dev/urandom >sent; curl -s --data-binary @sent {one.url} | cmp - sent; "
        f"curl -s -H 'Host: b.internal' {one.url} {one.url} {other.url}"
    )
    seen = await output_of(sandbox, command, ["a.internal"])
    assert seen.startswith(f"hellohelloXYGLUE refused a connection to {other.host}")
    assert other.requests == [] and one.requests[-1][1]["Host"] == one.host


async def test_a_name_that_turns_out_to_be_local_is_refused(sandbox, serve, names):
    names["a.example"] = "127.0.0.1"
    server = serve(HELLO, name="a.example")
    seen = await output_of(sandbox, f"curl -s {server.url}; {raw(server.host)}", [server.host])
    assert "local or private address 127.0.0.1" in seen and server.requests == []


async def test_the_users_proxy_is_used_and_its_password_stays_outside(sandbox, serve, monkeypatch):
    site, proxy = serve(HELLO, name="a.example"), serve({"/": b"cached"}, handler=UsersProxy)
    proxy.ports = [site.port]
    for name in ("http_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://ann:hunter2@{proxy.host}")
    command = f"curl -sp {site.url}; curl -s {site.url} http://b.example; env; ({raw(proxy.host)})"
    seen = await output_of(sandbox, command, ["a.example"])
    assert seen.startswith("hellocachedXYGLUE refused") and "hunter2" not in seen
    assert [(path, sent["Proxy-Authorization"]) for path, sent in proxy.requests] == [
        (site.host, "Basic YW5uOmh1bnRlcjI="),
        (f"{site.url}/", "Basic YW5uOmh1bnRlcjI="),
    ]


async def test_the_users_proxy_may_be_socks(sandbox, serve, monkeypatch):
    site = serve(HELLO, name="a.example")

    def socks(listener):
        with listener.accept()[0] as client:
            client.recv(100)
            client.sendall(b"\5\0")
            asked.append(client.recv(100))
            client.sendall(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", site.port)) as onward:
                relay(client, onward)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        asked = []
        threading.Thread(target=socks, args=[listener], daemon=True).start()
        monkeypatch.setenv("all_proxy", f"socks5h://127.0.0.1:{listener.getsockname()[1]}")
        assert await output_of(sandbox, f"curl -s {site.url}", ["a.example"]) == "hello"
    assert b"a.example" in asked[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("UV_INDEX", "ours={url}/simple"),
        ("GOPROXY", "{url}|direct"),
        ("CARGO_REGISTRIES_OURS_INDEX", "sparse+{url}/"),
        (".npmrc", "\ufeff@ours:registry = {url}/\r\n"),
        (".config/pip/pip.conf", "[global]\nextra-index-url =\n  file:///none\n  {url}/simple"),
        (".config/uv/uv.toml", '[[index]]\nname = "ours"\nurl = "{url}/simple"'),
        (".config/go/env", "GOPROXY={url},direct"),
        (".cargo/config.toml", '[registries.ours]\nindex = "sparse+{url}/"'),
    ],
)
async def test_an_index_is_learned_from_the_users_settings(
    sandbox, serve, names, user_home, monkeypatch, name, text
):
    names["index.example"] = "127.0.0.1"
    index = serve(HELLO, name="index.example")
    if name.isupper():
        monkeypatch.setenv(name, text.format(url=index.url))
    else:
        plant(user_home / name, text.format(url=index.url))
    assert await output_of(sandbox, f"curl -s {index.url}", "packages") == "hello"


async def test_a_tools_default_is_learned_by_asking_it(
    sandbox, serve, names, tmp_path, monkeypatch
):
    names["registry.example"] = "127.0.0.1"
    registry, other = serve(HELLO, name="registry.example"), serve(HELLO, name="registry.example")
    program(tmp_path / "tools/fakenpm", f"echo {registry.url}/")
    program(sandbox.folder / "node_modules/.bin/fakenpm", f"echo {other.url}/")
    monkeypatch.setenv("PATH", f"{tmp_path}/tools:{os.environ['PATH']}")
    seen = await output_of(sandbox, f"curl -s {registry.url} {other.url}", "packages")
    assert seen.startswith("helloXYGLUE refused")


async def test_the_captures_settings_count_and_the_copys_do_not(sandbox, serve, tmp_path):
    ours, planted = serve(HELLO), serve(HELLO)
    sandbox = captured(sandbox, tmp_path, {"web/.npmrc": f"registry={ours.url}"})
    plant(sandbox.folder / ".npmrc", f"registry={planted.url}")
    plant(sandbox.folder / "yarn.lock", f'resolved "{planted.url}/a.tgz"')
    command = f"curl -s {ours.url}; curl -s --noproxy '' {planted.url}; : npm"
    assert (await output_of(sandbox, command, "packages")).startswith("helloXYGLUE refused")
    assert planted.requests == []


async def test_a_lock_file_opens_public_hosts_only(sandbox, serve, names, tmp_path, monkeypatch):
    names["inside.example"] = "127.0.0.1"
    local, proxy = serve(HELLO), serve({"/": b"public"}, handler=UsersProxy)
    monkeypatch.setenv("http_proxy", proxy.url)
    urls = ["http://files.example", "http://inside.example", "http://a.internal", local.url]
    lock = "\n".join(f'"resolved": "{url}/a.tgz",' for url in urls)
    sandbox = captured(sandbox, tmp_path, {"package-lock.json": lock})
    seen = await output_of(sandbox, f"curl -s --noproxy '' {' '.join(urls)}", "packages")
    assert seen.startswith("publicXYGLUE refused") and "hello" not in seen
    assert len(proxy.requests) == 1


@pytest.mark.parametrize("by_redirect", [False, True])
async def test_the_host_that_an_index_sends_downloads_to_is_learned(
    sandbox, serve, monkeypatch, by_redirect
):
    index, files = serve(), serve(HELLO)
    publish_wheel(index, index if by_redirect else files)
    index.pages["/tinylib-1.0-py3-none-any.whl"] = f"{files.url}/tinylib.whl"
    monkeypatch.setenv("PIP_INDEX_URL", f"{index.url}/simple")
    plant(sandbox.folder / "requirements.txt", "TinyLib>=1")
    assert await output_of(sandbox, f"curl -s {files.url}", "packages") == "hello"


async def test_an_index_is_asked_only_for_names_that_the_tool_would_ask_it_for(
    sandbox, serve, user_home
):
    mirror, private = serve(), serve()
    plant(user_home / ".npmrc", f"registry={mirror.url}\n@ours:registry={private.url}")
    needs = {"left": "^1", "@ours/ui": "1", "member": "*", "near": "file:../x", "far": "a/b"}
    plant(sandbox.folder / "package.json", json.dumps({"dependencies": needs}))
    plant(sandbox.folder / "packages/deep/down/package.json", '{"name": "member"}')
    await output_of(sandbox, ":", "packages")
    assert {path for path, _ in mirror.requests} == {"/left", "/npm"}
    assert {path for path, _ in private.requests} == {"/@ours%2fui", "/npm"}


async def test_a_command_holds_only_the_tokens_that_it_needs(
    sandbox, user_home, tmp_path, monkeypatch
):
    program(tmp_path / "tools/fakenpm", "echo https://public.example/")
    monkeypatch.setenv("PATH", f"{tmp_path}/tools:{os.environ['PATH']}")
    plant(
        user_home / ".npmrc",
        "@ours:registry=https://npm.example/\n//npm.example/:_authToken=TOKEN_ours\n"
        "//public.example/:_authToken=TOKEN_public\n//unused.example/:_authToken=TOKEN_unused\n"
        "; //npm.example/:_authToken=TOKEN_old\nproxy=http://a:TOKEN_proxy@proxy.example",
    )
    plant(user_home / ".config/pip/pip.conf", "[global]\nindex-url=https://a:TOKEN_pip@py.example")
    monkeypatch.setenv("UV_INDEX_OURS_PASSWORD", "TOKEN_uv")
    monkeypatch.setenv("GOPROXY", "https://a:TOKEN_go@go.example")

    async def held(words, network="packages"):
        look = f'(env; grep -rs "" /tmp/xyglue-network-* "$NPM_CONFIG_USERCONFIG" {user_home})'
        seen = await output_of(sandbox, f"{look} | grep -o 'TOKEN_[a-z]*'; : {words}", network)
        return {token.removeprefix("TOKEN_") for token in seen.split()}

    assert await held("curl", ["a.example"]) == set()
    assert await held("pip install a") == {"pip", "uv"}
    assert await held("npm install @types/node") == {"ours"}
    assert await held("npm install @acme/private") == {"ours", "public"}
    assert {"unused", "pip", "go"} <= await held("curl", True)
