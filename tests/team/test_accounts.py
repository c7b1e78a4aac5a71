"""Passwords, tokens, and what admins and the command line do to accounts."""

import json
import re
from datetime import timedelta
from unittest import mock

import pytest
from click.testing import CliRunner
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.db.models import F
from django.test import Client

from tests.team.conftest import PASSWORD
from xyglue.cli.team import user as command
from xyglue_apps.team import accounts, api_tokens, throttle
from xyglue_apps.team.models import ApiToken, PasswordAttempt
from xyglue_apps.team.roles import Role, role_of
from xyglue_core.errors import XyglueError
from xyglue_core.server_config import ServerConfig
from xyglue_site.sign_in import sign_in_path
from xyglue_site.tokens import api_token

ADMIN = "/admin/team/account/"
OTHER = "another long phrase"


def sign_in(name, password=PASSWORD, **request):
    return Client().post("/sign-in/", {"name": name, "password": password}, **request)


def xyglue_user(*arguments, typed=""):
    return CliRunner().invoke(command, arguments, input=typed, catch_exceptions=False).stdout


def is_signed_in(client):
    return client.get("/account/").status_code == 200


def test_a_name_forgives_case_and_a_wrong_one_is_answered_as_a_wrong_password_is(person):
    assert 'name="password"' not in Client().get("/sign-in/").text
    person("Ada", "viewer")
    assert 'name="password"' in Client().get("/sign-in/").text
    assert is_signed_in(sign_in(" ADA ").client)
    for name, password in [("ada", OTHER), ("nobody", PASSWORD), ("owner", ""), ("a\0", "\0")]:
        refused = sign_in(name, password)
        assert refused.status_code == 403 and "name or the password is wrong" in refused.text


def test_wrong_passwords_earn_a_wait_that_grows_and_holds_up_no_one_else(person):
    person("ada", "viewer")
    assert [sign_in("ada", OTHER).status_code for _ in range(6)] == [403] * 5 + [429]
    assert sign_in("ada").status_code == 429
    assert sign_in("ada", headers={"X-Forwarded-For": "127.0.0.9"}).status_code == 429
    assert sign_in("ada", REMOTE_ADDR="127.0.0.2").status_code == 302

    def wait(seconds):
        PasswordAttempt.objects.update(at=F("at") - timedelta(seconds=seconds))

    wait(15)
    assert sign_in("ada", OTHER).status_code == 403
    wait(15)
    assert 0 < int(sign_in("ada")["Retry-After"]) <= 15
    wait(15)
    assert sign_in("ada").status_code == 302
    assert not PasswordAttempt.objects.exists()


def test_behind_a_proxy_the_address_is_the_last_one_forwarded(person, settings):
    settings.XYGLUE_SERVER = ServerConfig(origin="https://xyglue.example")
    person("ada", "viewer")
    for claimed in range(6):
        last = sign_in("ada", OTHER, headers={"X-Forwarded-For": f"{claimed}, 127.0.0.8"})
    assert last.status_code == 429
    assert sign_in("ada", headers={"X-Forwarded-For": "127.0.0.9"}).status_code == 302


def test_one_address_cannot_try_name_after_name_nor_many_passwords_at_once(db):
    for number in range(30):
        throttle.attempt(f"name {number}", "here", lambda: False)
    with pytest.raises(throttle.TooManyAttempts):
        throttle.attempt("another", "here", lambda: True)

    under_way = []

    def another_begins():
        under_way.append(1)
        throttle.attempt("ada", "there", another_begins)

    with pytest.raises(throttle.TooManyAttempts):
        throttle.attempt("ada", "there", another_begins)
    assert len(under_way) == 5


def test_changing_ones_password_takes_the_old_one_and_signs_out_only_elsewhere(person):
    ada = person("ada", "viewer")
    elsewhere = sign_in("ada").client

    def change(old=PASSWORD, new=OTHER, again=None):
        return ada.pages.post("/account/password/", {"old": old, "new": new, "again": again or new})

    assert "not your present password" in change(old="wrong").text
    assert "differ" in change(again="something else").text
    assert "too short" in change(new="short").text
    assert is_signed_in(elsewhere) and change().status_code == 302
    assert Session.objects.count() == 1
    assert is_signed_in(ada.pages) and not is_signed_in(elsewhere)
    assert (sign_in("ada").status_code, sign_in("ada", OTHER).status_code) == (403, 302)
    assert [change(old="wrong").status_code for _ in range(6)][-2:] == [422, 429]


def test_a_token_is_shown_once_stored_hashed_and_revoked_only_by_its_owner(person):
    ada, bob = person("ada", "viewer"), person("bob", "approver")
    assert "needs a label" in ada.pages.post("/account/tokens/", {"label": " "}).text
    token = re.search(r"xyglue_\w{48}", ada.pages.post("/account/tokens/", {"label": "ci"}).text)[0]
    program = Client(headers={"Authorization": f"Bearer {token}"})
    assert program.get("/api/account").json()["name"] == "ada"
    stored = [*ApiToken.objects.values(), *LogEntry.objects.values()]
    stored += [session.get_decoded() for session in Session.objects.all()]
    assert token[7:] not in f"{stored}{ada.pages.get('/account/').text}"
    assert Client().post("/sign-in/", {"token": token}).status_code == 403

    revoke = f"/account/tokens/{ApiToken.objects.get(label='ci').pk}/revoke/"
    assert (bob.pages.post(revoke).status_code, ada.pages.post(revoke).status_code) == (404, 302)
    assert program.get("/api/account").status_code == 401


def test_deactivating_ends_sessions_and_tokens_and_activating_revives_none(person):
    ada, bob = person("ada", "admin"), person("bob", "viewer")
    xyglue_user("deactivate", "Ada")
    assert sign_in("ada").status_code == 403
    xyglue_user("activate", "ada")
    assert not is_signed_in(ada.pages) and ada.api.get("/api/runs").status_code == 401
    assert is_signed_in(bob.pages) and is_signed_in(sign_in("ada").client)


def test_the_owner_needs_no_set_up_and_can_be_switched_off(db):
    program = Client(headers={"Authorization": f"Bearer {api_token()}"})
    assert program.get("/api/account").json() == {"name": "owner", "role": "admin"}
    assert is_signed_in(Client().get(sign_in_path()).client)
    xyglue_user("deactivate", "owner")
    assert program.get("/api/account").status_code == 401
    assert "owner is deactivated" in Client().get(sign_in_path()).text


def test_the_command_line_adds_lists_and_changes_accounts(db):
    xyglue_user("add", "Ada", "--role", "Approver", typed=f"\ufeff{PASSWORD}\r\n")
    xyglue_user("add", "ci", "--no-password")
    assert is_signed_in(signed_in := sign_in("ada").client)
    xyglue_user("role", "ada", "admin")
    xyglue_user("password", "ada", typed=OTHER)
    assert not is_signed_in(signed_in) and sign_in("ada", OTHER).status_code == 302
    listed = [(row["name"], row["role"]) for row in json.loads(xyglue_user("list", "--json"))]
    assert listed == [("ada", "admin"), ("ci", "viewer"), ("owner", "admin")]
    token = {"Authorization": f"Bearer {xyglue_user('token', 'ci').strip()}"}
    assert Client().get("/api/account", headers=token).json()["name"] == "ci"


@pytest.mark.parametrize(
    ("arguments", "typed", "cause"),
    [
        (["add", "ADA"], OTHER, "already an account"),
        (["add", "owner"], OTHER, "already an account"),
        (["add", "the command line"], OTHER, "cannot be a name"),
        (["add", "bob"], "", "none was piped in"),
        (["add", "bob"], "123456789012", "entirely numeric"),
        (["add", "bob"], b"\xff" * 12, "not UTF-8"),
        (["role", "owner", "viewer"], "", "always an admin"),
        (["token", "nobody"], "", "no account"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(person, arguments, typed, cause):
    person("ada", "viewer")
    before = list(User.objects.order_by("pk").values())
    with pytest.raises(XyglueError, match=cause):
        xyglue_user(*arguments, typed=typed)
    assert list(User.objects.order_by("pk").values()) == before


def test_an_admin_manages_other_accounts_and_cannot_lock_themselves_out(person):
    ada = person("ada", "admin")
    form = {"username": "Bob", "role": "approver", "new_password": "short", "is_active": "on"}
    assert "too short" in ada.pages.post(f"{ADMIN}add/", form).text
    ada.pages.post(f"{ADMIN}add/", form | {"new_password": OTHER})
    bob, his = accounts.find("bob"), sign_in("bob", OTHER).client
    assert role_of(bob) is Role.APPROVER and is_signed_in(his)

    ada.pages.post(f"{ADMIN}{bob.pk}/change/", {"username": "eve", "role": "viewer"})
    bob = accounts.find("bob")
    assert (accounts.granted_role(bob), bob.is_active) == (Role.VIEWER, False)
    assert not is_signed_in(his) and bob.check_password(OTHER)
    assert ada.pages.post(f"{ADMIN}{bob.pk}/delete/", {"post": "yes"}).status_code == 403
    done = ada.api.get("/api/activity?q=bob").json()["items"]
    assert [(change["by"], change["what"]) for change in done] == [
        ("ada", "Deactivated"),
        ("ada", "Made a viewer"),
        ("ada", "Added as an approver"),
    ]

    ada.pages.post(f"{ADMIN}{ada.pk}/change/", {"role": "viewer"})
    assert role_of(accounts.find("ada")) is Role.ADMIN


def test_an_admin_revokes_anyones_token(person):
    ada, bob = person("ada", "admin"), person("bob", "viewer")
    chosen = {"action": "delete_selected", "_selected_action": bob.api_tokens.get().pk}
    ada.pages.post("/admin/team/apitoken/", chosen | {"post": "yes"})
    assert bob.api.get("/api/runs").status_code == 401
    assert ada.api.get("/api/activity").json()["items"][0]["what"] == "Revoked"


def by_the_account_page(ada, admin):
    ada.pages.post("/account/password/", {"old": PASSWORD, "new": OTHER, "again": OTHER})


def by_the_admin(ada, admin):
    form = {"role": "viewer", "new_password": OTHER, "is_active": "on"}
    admin.pages.post(f"{ADMIN}{ada.pk}/change/", form)


def by_the_command(ada, admin):
    xyglue_user("password", "ada", typed=OTHER)


def by_manage_py(ada, admin):
    with mock.patch("getpass.getpass", return_value=OTHER):
        call_command("changepassword", "ada")


@pytest.mark.parametrize(
    "change", [by_the_account_page, by_the_admin, by_the_command, by_manage_py]
)
def test_a_new_password_ends_that_accounts_tokens_and_sessions_and_no_others(person, change):
    ada, admin = person("ada", "viewer"), person("eve", "admin")
    elsewhere = sign_in("ada").client.session.session_key
    change(ada, admin)
    assert ada.api.get("/api/account").status_code == 401
    # An open socket asks only whether its session is still there.
    assert not Session.objects.filter(pk=elsewhere).exists()
    assert admin.api.get("/api/account").status_code == 200 and is_signed_in(admin.pages)
    with pytest.raises(XyglueError, match="has just changed"):
        api_tokens.issue(ada, "Asked for before the change", by=ada)


def test_a_password_for_the_owner_ends_the_servers_token_and_link(db):
    token, link = api_token(), sign_in_path()
    xyglue_user("password", "owner", typed=OTHER)
    for given, status in ((token, 401), (api_token(), 200)):
        program = Client(headers={"Authorization": f"Bearer {given}"})
        assert program.get("/api/account").status_code == status
    assert Client().get(link).status_code == 403


def test_a_stronger_hash_of_the_same_password_ends_nothing(person, settings):
    ada = person("ada", "viewer")
    stronger = "django.contrib.auth.hashers.ScryptPasswordHasher"
    settings.PASSWORD_HASHERS = [stronger, *settings.PASSWORD_HASHERS]
    sign_in("ada")
    assert accounts.find("ada").password.startswith("scrypt")
    assert ada.api.get("/api/account").status_code == 200
