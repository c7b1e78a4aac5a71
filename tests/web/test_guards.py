"""Who is let in. Every request here goes to the test's own server, whatever its headers say."""

import re

import pytest

from tests.web.processes import Server, brief_of, sign_in

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture
def stranger(server):
    with server.client() as client:
        yield client


@pytest.fixture(scope="module")
def run(shared_server):
    return shared_server.start_run(brief=brief_of(["true"]), until="pending")


def handshake(client, path, **headers):
    with client.stream("GET", path, headers=UPGRADE | headers) as response:
        return response.status_code


def form_token(client, path):
    return re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(path).text)[1]


def test_only_health_sign_in_and_static_files_are_open(stranger, run):
    for path in ("/healthz", "/sign-in/", "/static/xyglue/base.css"):
        assert stranger.get(path).status_code == 200
    of_run = [f"/runs/{run['id']}/{rest}" for rest in ("", "brief/", "output/", "regions/brief/")]
    for path in ("/", "/board/", "/settings/", "/admin/", "/admin/login/", "/later/", *of_run):
        assert stranger.get(path).headers["Location"].startswith("/sign-in/?next="), path
    for path in ("/api/runs", "/api/docs", "/api/openapi.json", "/api/later"):
        assert stranger.get(path).json()["code"] == "unauthorized"


def test_the_api_takes_its_token_and_neither_a_session_nor_another(owner):
    assert owner.get("/api/runs").status_code == 401
    for token in (b"Bearer wrong", b"Bearer", "Bearer é".encode()):
        assert owner.get("/api/runs", headers={"Authorization": token}).status_code == 401


@pytest.mark.parametrize("path", ["/", "/healthz", "/static/xyglue/base.css", "/api/runs"])
def test_a_foreign_host_is_refused(server, owner, path):
    token = {"Authorization": f"Bearer {server.token}"}
    assert owner.get(path, headers=token).status_code == 200
    for host in (f"other.example:{server.port}", f"localhost.example:{server.port}", "127.0.0.1:1"):
        assert owner.get(path, headers=token | {"Host": host}).status_code == 400


@pytest.mark.parametrize("path", ["/ws/runs/", "/ws/runs/{id}/"])
def test_a_websocket_needs_a_sign_in_and_exactly_this_origin(server, owner, stranger, run, path):
    path = path.format(**run)
    assert handshake(owner, path, Origin=server.url) == 101
    assert handshake(stranger, path, Origin=server.url) == 403
    assert handshake(owner, path) == 403
    for origin in ("http://other.example", f"http://127.0.0.1:{server.port + 1}", "null"):
        assert handshake(owner, path, Origin=origin) == 403
    rebound = f"other.example:{server.port}"
    cookie = "; ".join(f"{name}={value}" for name, value in owner.cookies.items())
    assert handshake(owner, path, Host=rebound, Origin=f"http://{rebound}", Cookie=cookie) == 403
    assert handshake(owner, "/ws/nothing/", Origin=server.url) == 403


def test_a_form_needs_its_token_its_origin_and_the_revision_that_was_read(server, owner, run):
    address = f"/runs/{run['id']}/approve/"
    form = {"path": "A", "revision": "1"}
    signed = form | {"csrfmiddlewaretoken": form_token(owner, "/")}
    neighbour = {"Origin": f"http://127.0.0.1:{server.port + 1}"}
    assert owner.post(address, data=form).status_code == 403
    assert owner.post(address, data=signed, headers=neighbour).status_code == 403
    assert owner.get(address, params=form).status_code == 302
    assert owner.post(address, data=signed | {"revision": ""}).status_code == 422
    assert "The Brief has changed" in owner.post(address, data=signed | {"revision": "7"}).text
    assert server.api.get(f"/api/runs/{run['id']}").json()["status"] == "pending"


def test_the_token_signs_in_a_wrong_key_does_not_and_signing_out_ends_it(server, stranger):
    assert stranger.get("/sign-in/?key=wrong").status_code == 403
    form = {"csrfmiddlewaretoken": form_token(stranger, "/sign-in/")}
    assert stranger.post("/sign-in/", data=form | {"token": "wrong"}).status_code == 403
    entered = stranger.post("/sign-in/?next=//other.example", data=form | {"token": server.token})
    assert re.fullmatch(r"/~\w+/", entered.headers["Location"])
    stranger.base_url = server.url + entered.headers["Location"]
    assert stranger.get("/admin/").status_code == 200
    stranger.post("/sign-out/", data={"csrfmiddlewaretoken": form_token(stranger, "/")})
    assert stranger.get("/").status_code == 302


def test_pages_allow_no_inline_code_and_no_framing(owner):
    policy = owner.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


def test_a_missing_run_or_result_is_a_plain_page(owner, run):
    assert "There is no run" in owner.get("/runs/nothing/").text
    assert owner.get(f"/runs/{run['id']}/regions/nothing/").status_code == 404
    assert "has no result yet" in owner.get(f"/runs/{run['id']}/patch/").text


def test_a_key_in_a_wrong_config_reaches_no_page_answer_or_log(tmp_path):
    # A server of its own, since its upkeep may log that the file is wrong.
    server, key = Server(tmp_path / "home").start(), "sk-ant-api03-Zq81x9Lp77aB4tYw0cVn5mKd"
    try:
        with server.client() as owner:
            sign_in(owner, server.link)
            for line in ('api_key = ["{}"]', 'model = "{}"', "{} = 1"):
                (server.home / "config.toml").write_text(line.format(key))
                assert_no_answer_holds(key, server, owner)
    finally:
        server.stop()
    assert key[13:] not in server.log.read_text()


def assert_no_answer_holds(key, server, owner):
    answers = [owner.get(path) for path in ("/", "/settings/")]
    answers += [server.api.get("/api/settings"), server.api.post("/api/runs", json={"goal": "a"})]
    answers += [server.api.post("/api/runs", json={"goal": "a", key: 1, "checks": {"a": key}})]
    assert answers[-1].status_code == answers[-2].status_code == 422
    assert [answer.url for answer in answers if key[13:] in answer.text] == []
