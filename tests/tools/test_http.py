import json
import socket
import threading
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest

from xyglue_core.environment.proxy import policy
from xyglue_core.tools.executor import execute
from xyglue_core.tools.toolbox import Toolbox


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        status, headers = {
            "/moved": (302, {"Location": "/echo"}),
            "/circle": (302, {"Location": "/circle"}),
            "/away": (302, {"Location": f"http://localhost:{self.server.server_port}/echo"}),
            "/busy": (429, {"Retry-After": "7"}),
        }.get(self.path, (200, {}))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(json.dumps([self.command, self.headers["X-Note"], body]).encode())
            while self.path == "/endless":
                self.wfile.write(b"more\n" * 10_000)

    do_POST = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


async def test_method_headers_and_a_json_body_are_sent(call, server):
    result = await call(
        "http_request", url=server.url, method="post", headers={"X-Note": "hi"}, body={"a": 1}
    )
    status, body = result.output.split("\n\n")
    assert (status, result.metadata) == ("HTTP 200 OK", {"status": 200})
    assert json.loads(body) == ["POST", "hi", '{"a":1}']


async def test_redirects_are_followed_only_within_the_host(call, server):
    assert (await call("http_request", url=f"{server.url}/moved")).success
    assert "another host" in (await call("http_request", url=f"{server.url}/away")).error
    assert server.paths == ["/moved", "/echo", "/away"]
    assert "more than 10" in (await call("http_request", url=f"{server.url}/circle")).error


async def test_a_refusal_carries_what_healing_needs(call, server):
    result = await call("http_request", url=f"{server.url}/busy")
    assert (result.success, result.retryable) == (False, True)
    assert result.metadata == {"status": 429, "retry_after": 7}


async def test_an_endless_body_is_cut(call, server):
    result = await call("http_request", url=f"{server.url}/endless")
    assert result.success and len(result.output) < 31_000
    assert "Only the first" in result.output


async def test_a_server_that_is_down_is_worth_retrying(call, server):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        result = await call("http_request", url=f"http://127.0.0.1:{unlistening.getsockname()[1]}")
    assert (result.retryable, result.metadata) == (True, {"exception": "ConnectError"})


async def test_a_bad_request_is_explained_and_not_sent(call, server, folder):
    for url in (folder.as_uri(), "no scheme", "http://"):
        assert "http://" in (await call("http_request", url=url)).error
    broken = await call("http_request", url=server.url, headers={"X-Note": "a\r\nX-Other: b"})
    assert "not valid" in broken.error
    assert server.paths == []


def request_under(network, context, url, **params):
    context = replace(context, shell=context.shell.allowing(network))
    return execute(Toolbox().get("http_request"), {"url": url, **params}, context)


@pytest.fixture
def all_names_are_local(monkeypatch):
    async def look_up(name):
        return [ip_address("127.0.0.1")]

    monkeypatch.setattr(policy, "look_up", look_up)


@pytest.mark.parametrize("network", ["packages", ["a.example"]])
async def test_a_step_that_names_its_network_is_held_to_it(context, server, network):
    result = await request_under(network, context, server.url)
    assert server.url.removeprefix("http://") in result.error and "`network`" in result.error
    assert server.paths == [] and result.metadata == {"denied": True}


async def test_a_public_name_for_a_local_address_is_refused(call, server, all_names_are_local):
    result = await call("http_request", url=f"http://a.example:{server.server_port}")
    assert "local or private address" in result.error and server.paths == []


async def test_the_request_goes_to_the_address_that_was_checked(call, server, all_names_are_local):
    result = await call("http_request", url=f"http://api.internal:{server.server_port}/moved")
    assert result.success and server.paths == ["/moved", "/echo"]


async def test_a_redirect_to_a_named_host_is_followed_without_the_headers(context, server):
    named = [f"localhost:{server.server_port}"]
    result = await request_under(named, context, f"{server.url}/away", headers={"X-Note": "key"})
    assert result.output.endswith('["GET", null, ""]')
