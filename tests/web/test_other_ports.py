"""Another server on this machine, opened in the same browser, gains nothing by it."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.web.browsing import click, download, watch
from tests.web.processes import brief_of, held_until, sign_in
from tests.web.test_guards import form_token, handshake
from xyglue_core.server_config import ServerConfig

GOAL = "A goal that is nobody else's business"


class Neighbour(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.heard.append((self.path, dict(self.headers)))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        for cookie in self.server.sets:
            self.send_header("Set-Cookie", cookie)
        self.end_headers()
        self.wfile.write(b"<title>An app</title>")

    def log_message(self, *_):
        pass


@pytest.fixture
def neighbour():
    """Keeps all that it is sent, and sets the cookies in `sets`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as app:
        app.heard, app.sets, app.url = [], [], f"http://127.0.0.1:{app.server_port}"
        threading.Thread(target=app.serve_forever, args=[0.01], daemon=True).start()
        yield app
        app.shutdown()


@pytest.fixture
def page(browser, server):
    """In a browser of its own, signed in by the form, which leaves the most cookies."""
    with browser.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        page.goto(server.url)
        page.locator("[name=token]").evaluate("(field, t) => (field.value = t)", server.token)
        page.locator("[name=token]").evaluate("field => field.form.submit()")
        expect(page.get_by_role("button", name="owner")).to_be_visible()
        yield page


@pytest.fixture(scope="module")
def run(shared_server):
    return shared_server.start_run(GOAL, brief=brief_of(["true"]), until="pending")


def session_path(page):
    [cookie] = [cookie for cookie in page.context.cookies() if "session" in cookie["name"]]
    return cookie["path"].rstrip("/")


def is_pending(server, run):
    return server.api.get(f"/api/runs/{run['id']}").json()["status"] == "pending"


def test_what_another_server_receives_opens_nothing(page, server, neighbour, run):
    address = f"/runs/{run['id']}/"
    pages = ["/", address, f"{address}brief/", f"{address}output/", "/admin/", "/account/"]
    watch(page, server, run)
    with page.expect_navigation():
        page.evaluate("to => { location = to }", neighbour.url)
    for path in [*pages, "/sign-in/", "/~/", "/api/docs", "/ws/runs/"]:
        page.evaluate("path => fetch(path).then(() => {})", path)

    received = {headers.get("Cookie", "") for _, headers in neighbour.heard}
    for cookies in received:
        csrf = re.search(r"xyglue_csrf_\w+=(\w+)", cookies)[1]
        headers = {"Cookie": cookies, "Origin": server.url, "X-CSRFToken": csrf}
        with server.client(headers=headers) as thief:
            for path in pages:
                assert thief.get(path).headers.get("Location", "").startswith("/sign-in/"), path
            for path in ("/api/runs", "/api/docs", "/api/openapi.json"):
                assert thief.get(path).status_code == 401
            for path in ("/ws/runs/", "/ws/attention/", f"/ws{address}"):
                assert handshake(thief, path) == 403
            thief.post(f"{address}approve/", data={"path": "A", "revision": "1"})
            assert "/~" not in thief.get("/sign-in/").text
    assert received and is_pending(server, run)
    heard = json.dumps(neighbour.heard)
    assert "xyglue_session" not in heard and session_path(page) not in heard


READS_AND_ACTS = """async ([dashboard, run, token]) => {
  const learned = [document.cookie, document.referrer, JSON.stringify(localStorage)];
  const attempt = async (look) => { try { learned.push(String(await look())) } catch {} };
  const pause = () => new Promise((done) => setTimeout(done, 500));
  await attempt(async () => (await fetch(dashboard + run, { credentials: "include" })).text());
  const body = new URLSearchParams({ path: "A", revision: 1, csrfmiddlewaretoken: token });
  const sent = { method: "POST", mode: "no-cors", credentials: "include", body };
  await attempt(() => fetch(`${dashboard}${run}approve/`, sent));
  await attempt(() => new Promise((resolve, reject) => {
    const socket = new WebSocket(`${dashboard.replace("http", "ws")}/ws${run}`);
    [socket.onopen, socket.onerror] = [() => resolve("SOCKET"), reject];
  }));
  const frame = Object.assign(document.createElement("iframe"), { src: dashboard + run });
  document.body.append(frame);
  const opened = open(dashboard + run);
  await pause();
  for (const other of [frame.contentWindow, opened]) {
    await attempt(() => other.location.href);
    await attempt(() => other.document.body.textContent);
  }
  opened.close();
  return [...learned, ...performance.getEntries().map(({ name }) => name)].join(" ");
}"""


def test_another_servers_page_can_neither_read_nor_act(page, server, neighbour, run):
    path, token = session_path(page), "a" * 32
    [name] = {cookie["name"] for cookie in page.context.cookies() if "csrf" in cookie["name"]}
    neighbour.sets = [f"{name}={token}; Path=/"]
    page.goto(neighbour.url)
    learned = page.evaluate(READS_AND_ACTS, [server.url, f"/runs/{run['id']}/", token])
    assert neighbour.url in learned
    assert not [word for word in (path, GOAL, "SOCKET") if word in learned]
    assert is_pending(server, run)


def test_cookies_that_it_sets_neither_end_a_session_nor_plant_one(page, server, neighbour, owner):
    path = session_path(page)
    neighbour.sets = [f"{cookie.name}={cookie.value}; Path=/" for cookie in owner.cookies.jar]
    neighbour.sets += ["=nameless; Path=/", "odd=é; Path=/"]
    page.goto(neighbour.url)
    page.goto(str(owner.base_url))
    page.goto(f"{server.url}/account/")
    assert page.url == f"{server.url}{path}/account/"
    page.get_by_label("What it is for").fill("Still mine")
    click(page, "Create a token")
    expect(page.get_by_text("Copy it now")).to_be_visible()


def test_a_cookie_counts_only_under_its_own_path(server, owner):
    """So one that leaked before sessions had paths is worth nothing."""
    cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in owner.cookies.items())}
    with server.client() as other, server.client() as stranger:
        sign_in(other, server.link)
        assert stranger.get(owner.base_url, headers=cookies).status_code == 200
        assert stranger.get(owner.base_url).status_code == 302
        for address in (server.url, other.base_url, f"{server.url}/~{'0' * 24}/"):
            assert stranger.get(address, headers=cookies).status_code == 302
        claimed = cookies | {"Daphne-Root-Path": "/sign-in"}
        assert stranger.get("/sign-in/settings/", headers=claimed).status_code == 302


def test_a_client_cannot_choose_which_part_of_an_address_the_rules_read(owner):
    assert owner.get("/x/settings/", headers={"Daphne-Root-Path": "/x"}).status_code == 404
    assert owner.get(f"{owner.base_url}{owner.base_url.path[1:]}settings/").status_code == 404


def test_plain_addresses_and_other_peoples_links_lead_to_ones_own_session(page, server, owner, run):
    home, address = server.url + session_path(page), f"/runs/{run['id']}/"
    for plain in (f"{address}?path=A#main", "/admin/", "/api/docs", "/?show=waiting&q=a+b"):
        page.goto(server.url + plain)
        assert page.url.startswith(home + plain)
    page.goto(f"{owner.base_url}{address[1:]}")
    assert page.url == home + address
    page.goto(f"{server.url}/sign-in/?key=spent")
    assert page.url == f"{home}/"
    assert "/api/runs" in owner.get("/api/openapi.json").json()["paths"]


def test_every_link_stays_under_the_path_also_those_that_come_live(page, server):
    brief = brief_of([held_until("go"), "echo hello > a.txt"])
    run = server.start_run(brief=brief, mode="auto")
    watch(page, server, run)
    server.release(run["id"], "go")
    assert download(page, "patch").read_text().endswith("+hello\n")
    strays = """() => [...document.querySelectorAll("body *")]
      .flatMap((element) => [...element.attributes].map(({ value }) => value))
      .filter((value) => /^[/](?!~|static|tmp)([a-z-]+[/]|[?#]|$)/.test(value))"""
    assert page.locator(".timeline a[href*='/changes/']").count()
    assert page.evaluate(strays) == []
    for name in ("", "activity/", "search/?q=hello", "patterns/", "templates/", "schedules/"):
        page.goto(f"{server.url}/{name}")
        assert page.evaluate(strays) == [], name


def test_signing_out_ends_each_of_the_browsers_sessions_and_no_others(page, server, owner):
    earlier = page.url
    page.goto(server.link)
    assert page.url != earlier and page.request.get(earlier, max_redirects=0).status == 200
    click(page, "owner")
    click(page, "Sign out")
    for address in (earlier, server.url):
        page.goto(address)
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert form_token(owner, "/")


def test_the_link_and_forms_work_without_scripts(browser, server):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{server.link}&next=/account/")
        page.get_by_label("What it is for").fill("No scripts")
        page.get_by_label("What it is for").press("Enter")
        expect(page.get_by_text("Copy it now")).to_be_visible()


@pytest.mark.parametrize("host", ["localhost:8443", "a.localhost", "127.0.0.1", "[::1]:8443"])
def test_a_proxy_on_a_loopback_name_shares_its_host_too(host):
    assert ServerConfig(origin=f"https://{host}").shares_its_host
    assert not ServerConfig(origin="https://localhost.example").shares_its_host


@pytest.mark.long
def test_the_admin_roles_and_a_new_password_work_under_a_path(page, server):
    old, new = "correct horse battery", "another long phrase"
    page.goto(f"{server.url}/admin/team/account/add/")
    page.locator("[name=username]").fill("vera")
    page.locator("[name=new_password]").fill(old)
    click(page, "Save")
    expect(page.get_by_text("was added successfully")).to_be_visible()
    page.goto(server.url)
    click(page, "owner")
    click(page, "Sign out")
    page.get_by_label("Name").fill("vera")
    page.get_by_label("Password").fill(old)
    click(page, "Sign in")
    expect(page.get_by_role("button", name="vera")).to_be_visible()
    home = page.url
    for closed in ("admin/", "folders/"):
        assert "This takes an" in page.request.get(home + closed).text()

    page.goto(f"{server.url}/account/")
    for name, typed in (("old", old), ("new", new), ("again", new)):
        page.locator(f"[name={name}]").fill(typed)
    click(page, "Change the password")
    expect(page.get_by_text("Your password is changed")).to_be_visible()
    assert page.request.get(home, max_redirects=0).status == 302
    page.goto(home)
    expect(page.get_by_role("button", name="vera")).to_be_visible()
