"""Every route that the site has, found from its URLs, against every role."""

import re

import pytest
from asgiref.testing import ApplicationCommunicator
from django.contrib.admindocs.views import simplify_regex
from django.db import connection
from django.http import HttpResponse
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, path, resolve

from healing.library.seeding import ensure_seeded
from runs.actions.starting import start_run
from runs.runtime import Runtime
from tests.learning.helpers import brief_for, template_after
from xyglue_apps.learning.promotion import PathOutcome
from xyglue_apps.team import accounts
from xyglue_apps.team.roles import Role
from xyglue_site.asgi_middleware import signed_in

CHANGES = ("POST", "PUT", "PATCH", "DELETE")
urlpatterns = [path(route, lambda _: HttpResponse("done")) for route in ("later/", "api/later")]


def addresses(patterns, above=""):
    """One for each route, with 1 wherever it takes a value."""
    for pattern in patterns:
        route = above + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from addresses(pattern.url_patterns, route)
        else:
            route = re.sub(r"\(\?P<app_label>(\w+)[^)]*\)", r"\1", route)
            yield re.sub(r"<[^>]+>", "1", simplify_regex(route))


@pytest.fixture(scope="module")
def routes():
    found = sorted(set(addresses(get_resolver().url_patterns)))
    assert all(map(resolve, found))
    assert {"/", "/runs/1/apply/", "/api/runs/1/approve", "/admin/team/account/add/"} <= set(found)
    return found


def is_refused(response):
    return response.status_code == 403 and "This takes an" in response.text


def test_every_route_is_closed_without_sign_in(db, routes):
    stranger = Client(headers={"Authorization": "Bearer xyglue_wrong"})

    def is_closed(method, address):
        response = stranger.generic(method, address)
        if address.startswith("/api/"):
            return response.status_code == 401
        return response.get("Location", "").startswith("/sign-in/?next=")

    opened = {a for a in routes for m in ("GET", "HEAD", *CHANGES) if not is_closed(m, a)}
    assert opened == {"/healthz", "/sign-in/"}


def test_every_changing_route_is_closed_to_a_viewer_but_their_own_account(person, routes):
    viewer = person("vi", "viewer")
    # Or the walk would revoke token 1, with which it is walking.
    viewer.api_tokens.update(id=2)
    opened = {
        address
        for address in routes
        for method in CHANGES
        if address != "/sign-out/"
        and not is_refused(client_for(viewer, address).generic(method, address))
    }
    own = {"/account/", "/account/password/", "/account/tokens/", "/account/tokens/1/revoke/"}
    assert opened == {"/healthz", "/sign-in/", *own}


def client_for(user, address):
    return user.api if address.startswith("/api/") else user.pages


def test_nothing_that_a_viewer_may_read_writes_or_lists_the_servers_folders(person, routes):
    viewer = person("vi", "viewer")
    run = start_run(Runtime(), "A goal", brief=brief_for())
    template = template_after(PathOutcome.PROVEN)
    real = {"runs": run.pk, "templates": template.pk, "patterns": "rate-limit"}
    ensure_seeded()
    viewer.api.get("/api/account")
    refused = set()
    with CaptureQueriesContext(connection) as queries:
        for route in routes:
            address = re.sub(
                r"/(runs|templates|patterns)/1", lambda m: f"/{m[1]}/{real[m[1]]}", route
            )
            if is_refused(client_for(viewer, address).get(address)):
                refused.add(route)
    assert [q["sql"] for q in queries if re.match("INSERT|UPDATE|DELETE", q["sql"])] == []
    assert {"/folders/", "/api/folders", *(r for r in routes if r.startswith("/admin/"))} <= refused
    assert not {"/", "/runs/1/", "/api/runs/1", "/patterns/", "/activity/"} & refused


def test_an_approver_drives_runs_and_edits_neither_libraries_nor_accounts(person, routes):
    approver = person("ap", "approver")
    for address in routes:
        drives = re.fullmatch(r"/|(/api)?/(runs.*|templates/1/run/?)", address)
        if drives or re.match(r"(/api)?/(admin|patterns|templates|memory)", address):
            assert is_refused(client_for(approver, address).post(address)) != bool(drives), address


@pytest.mark.urls(__name__)
def test_a_route_that_no_rule_names_is_changed_only_by_an_admin(person):
    approver, admin = person("ap", "approver"), person("ad", "admin")
    assert Client().get("/later/").status_code == 302
    assert approver.api.get("/api/later").text == "done"
    assert approver.api.post("/api/later").json()["code"] == "forbidden"
    assert admin.api.post("/api/later").text == admin.pages.post("/later/").text == "done"


def test_a_new_role_holds_at_once_for_sessions_and_tokens(person):
    user = person("ada", "admin")
    assert user.pages.get("/admin/").status_code == 200
    accounts.set_role(user, Role.VIEWER, by=accounts.owner())
    assert is_refused(user.pages.get("/admin/")) and is_refused(user.api.post("/api/runs"))
    assert user.api.get("/api/account").json() == {"name": "ada", "role": "viewer"}


def test_a_token_counts_and_not_the_session_that_is_sent_with_it(person):
    viewer, admin = person("vi", "viewer"), person("ad", "admin")
    token = {"Authorization": f"Bearer {viewer.token}"}
    assert is_refused(admin.pages.post("/api/runs", headers=token))


@pytest.fixture
def sockets_of(transactional_db, person):
    """What the middleware is told of each role's socket."""
    people = {role: person(role, role) for role in ("viewer", "approver")}
    return {
        role: {"path": "/ws/runs/later/", "user": user, "session": user.pages.session}
        for role, user in people.items()
    }


@pytest.mark.parametrize(("role", "heard"), [("viewer", "disconnect"), ("approver", "receive")])
async def test_what_a_viewer_sends_on_a_socket_reaches_no_consumer(sockets_of, role, heard):
    async def tells_what_it_hears_first(scope, receive, send):
        await send(await receive())

    socket = ApplicationCommunicator(signed_in(tells_what_it_hears_first), sockets_of[role])
    await socket.send_input({"type": "websocket.receive", "text": "approve"})
    await socket.send_input({"type": "websocket.disconnect"})
    assert (await socket.receive_output(30))["type"] == f"websocket.{heard}"
    await socket.wait(30)
