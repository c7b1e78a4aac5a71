"""A real server behind a fake proxy: requests carry the headers that a proxy would add.

Everything is sent to the test's own server on loopback, whatever its Host says.
"""

import re
import subprocess
import sys
import time

import pytest
from django.contrib.admindocs.views import simplify_regex

from runs.web.urls import socket_patterns
from tests.team.conftest import PASSWORD
from tests.web.processes import ROOT, Server, brief_of
from tests.web.test_guards import UPGRADE, handshake
from xyglue_core.errors import InputError
from xyglue_core.server_config import server_config

pytestmark = pytest.mark.long

HOST = "xyglue.example:8443"
ORIGIN = f"https://{HOST}"
PROXIED = {"Host": HOST, "X-Forwarded-Proto": "https"}
# The helper reads the port from a printed link, and this server's link has the proxy's.
TELLS_ITS_PORT = """
from xyglue_site.startup import load_django
load_django('web')
from xyglue_site import listening
announce = listening._announce
def tell(config, port, *rest):
    announce(config, port, *rest)
    print(f"http://127.0.0.1:{port}/healthz", flush=True)
listening._announce = tell
"""


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "config.toml").write_text(f'[server]\norigin = "{ORIGIN}"\n')
    server = Server(home, prelude=TELLS_ITS_PORT).start()
    server.api.headers.update(PROXIED)
    server.announced = server.log.read_text()
    server.owner = Browser(server)
    server.owner.get(re.search(rf"{ORIGIN}(/sign-in/\S+)", server.announced)[1])
    yield server
    server.stop()
    assert server.log.read_text() == server.announced


class Browser:
    """Keeps its own cookies, since a client would not send secure ones to the proxy's far side."""

    def __init__(self, server):
        self.client, self.cookies = server.client(headers=PROXIED), {}
        self.client.event_hooks["response"].append(self._keep_cookies)

    def _keep_cookies(self, response):
        self.cookies.update(response.cookies)
        self.client.headers["Cookie"] = "; ".join(map("=".join, self.cookies.items()))

    def get(self, path):
        return self.client.get(path)

    def post(self, path, origin=ORIGIN, **form):
        self.get("/sign-in/")
        [token] = [value for name, value in self.cookies.items() if "csrf" in name]
        return self.client.post(path, data=form, headers={"Origin": origin, "X-CSRFToken": token})


def joins(server, name, role):
    """Their browser, and an API client with a token of theirs."""
    form = {"username": name, "role": role, "new_password": PASSWORD, "is_active": "on"}
    assert server.owner.post("/admin/team/account/add/", **form).status_code == 302
    browser = Browser(server)
    assert browser.post("/sign-in/", name=name, password=PASSWORD).status_code == 302
    token = re.search(r"xyglue_\w{48}", browser.post("/account/tokens/", label="tests").text)[0]
    return browser, server.client(headers=PROXIED | {"Authorization": f"Bearer {token}"})


@pytest.fixture(scope="module")
def ada(deployed):
    return joins(deployed, "ada", "approver")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('address = "0.0.0.0"', "needs `origin`"),
        ('address = "::"', "needs `origin`"),
        ('address = "everywhere"', "should be an IP address"),
        ('origin = "http://xyglue.example"', "should be https://"),
        ('origin = "https://xyglue.example/team"', "should be https://"),
        ('origin = "https://*.example"', "should be https://"),
        ('orign = "https://xyglue.example"', "Did you mean 'origin'"),
    ],
)
def test_going_beyond_loopback_takes_an_https_origin(configure, table, cause):
    configure(f"[server]\n{table}")
    with pytest.raises(InputError, match=rf"under \[server\].*{cause}"):
        server_config()


def test_an_origin_is_read_as_a_browser_sends_it_and_the_default_is_loopback(configure):
    assert (server_config().address, server_config().origin) == ("127.0.0.1", None)
    configure('[server]\naddress = "0.0.0.0"\norigin = " HTTPS://Xyglue.Example:443/ "')
    assert server_config().origin == "https://xyglue.example"


def test_djangos_deployment_check_is_clean_with_nothing_silenced(deployed):
    check = [sys.executable, "manage.py", "check", "--deploy", "--fail-level", "DEBUG"]
    said = subprocess.check_output(check, env=deployed.environment, cwd=ROOT, text=True)
    assert said == "System check identified no issues (0 silenced).\n"


def test_only_the_exact_host_through_tls_is_answered(deployed):
    def status(path="/api/runs", **headers):
        return deployed.api.get(path, headers=headers).status_code

    local = f"127.0.0.1:{deployed.port}"
    assert status() == status("/healthz", Host=local) == 200
    for host in (local, "xyglue.example", "xyglue.example:8444", f"www.{HOST}", "other.example"):
        assert status(Host=host) == status(Host=host, **{"X-Forwarded-Host": HOST}) == 400
    assert status("/healthz", Host="other.example") == 400
    plain = deployed.api.get("/api/runs", headers={"X-Forwarded-Proto": "http"})
    assert plain.headers["Location"] == f"{ORIGIN}/api/runs"
    with deployed.client() as direct:
        assert direct.get("/healthz").status_code == 200
        assert "must send X-Forwarded-Proto" in direct.get("/", headers={"Host": HOST}).text


def test_the_printed_link_works_once_and_cookies_are_for_this_host_over_tls(deployed):
    assert (
        Browser(deployed).get(re.search(r"/sign-in/\S+", deployed.announced)[0]).status_code == 403
    )
    page = deployed.owner.get("/")
    assert f"connect-src 'self' wss://{HOST};" in page.headers["Content-Security-Policy"]
    assert "max-age" in page.headers["Strict-Transport-Security"]
    assert [name[:7] for name in deployed.owner.cookies] == ["__Host-"] * 2
    assert deployed.owner.post("/sign-out/", origin="https://xyglue.example").status_code == 403


@pytest.mark.parametrize("route", [simplify_regex(str(p.pattern)) for p in socket_patterns])
def test_every_socket_needs_a_sign_in_and_exactly_the_public_origin(deployed, route):
    path, signed_in = re.sub(r"<[^>]+>", "1", route), deployed.owner.client
    assert handshake(signed_in, path, Origin=ORIGIN) == 101
    assert handshake(Browser(deployed).client, path, Origin=ORIGIN) == 403
    assert handshake(deployed.api, path, Origin=ORIGIN) == 403
    for origin in (f"http://{HOST}", "https://xyglue.example", "https://other.example", "null"):
        assert handshake(signed_in, path, Origin=origin) == 403
    local = f"127.0.0.1:{deployed.port}"
    assert handshake(signed_in, path, Host=local, Origin=f"http://{local}") == 403


def test_an_approval_and_an_apply_name_who_even_after_the_run_is_deleted(deployed, ada, tmp_path):
    browser, api = ada
    run = deployed.start_run(brief=brief_of(["touch a"]), until="pending")["id"]
    api.post(f"/api/runs/{run[:6]}/approve")
    deployed.wait_for(run, "success")
    browser.post(f"/runs/{run}/apply/", to=str(tmp_path))
    assert api.post(f"/api/runs/{run}/approve").status_code == 409
    events = api.get(f"/api/runs/{run}/events").json()["items"]
    named = [(event["type"], event["by"]) for event in events if "by" in event]
    assert named == [("approved", "ada"), ("applied", "ada")]
    assert "Approved by ada" in browser.get(f"/runs/{run}/").text

    api.delete(f"/api/runs/{run}")
    changes = api.get("/api/activity", params={"q": run[:8]}).json()["items"][::-1]
    done = [f"{change['by']}: {change['what']}" for change in changes]
    assert done == ["owner: Started", "ada: Approved", "ada: Applied", "ada: Deleted"]
    assert changes[1]["subject"] == f"{run[:8]}: A goal"


@pytest.mark.parametrize("change", ["deactivate", "password"])
def test_deactivating_or_a_new_password_closes_open_sockets_and_streams(deployed, change):
    browser, api = joins(deployed, f"to-{change}", "approver")
    run = deployed.start_run(brief=brief_of(["true"]), until="pending")["id"]
    socket = browser.client.stream("GET", "/ws/attention/", headers=UPGRADE | {"Origin": ORIGIN})
    events = api.stream("GET", f"/api/runs/{run}/events", headers={"Accept": "text/event-stream"})
    with socket as upgraded, events as stream:
        lines = stream.iter_lines()
        assert "event: brief_ready" in lines
        command = [sys.executable, "-m", "xyglue", "user", change, f"to-{change}"]
        subprocess.run(
            command, env=deployed.environment, cwd=ROOT, check=True, input=b"a new long phrase"
        )

        frames, closing = b"", b"\x88\x02" + (4401).to_bytes(2)
        while closing not in frames:
            frames += (more := upgraded.extensions["network_stream"].read(4096, timeout=30))
            assert more
        assert api.get("/api/runs").status_code == 401
        # A stream may rely on a look that is a second old.
        time.sleep(1)
        deployed.api.post(f"/api/runs/{run}/cancel")
        assert not any("cancelled" in line for line in lines)
    assert browser.get("/").status_code == 302
