"""Commands about accounts. Whoever runs them has the data folder, and so acts as the owner."""

import json
import sys

import click

from xyglue.cli.options import json_option
from xyglue.cli.terminal import say
from xyglue_apps.team import accounts, api_tokens
from xyglue_apps.team.models import Account
from xyglue_apps.team.roles import ROLES
from xyglue_core.errors import InputError
from xyglue_core.text import decode
from xyglue_site.startup import open_database

_ROLE = click.Choice(["viewer", "approver", "admin"], case_sensitive=False)


@click.group()
def user() -> None:
    """Manage the accounts of a team.

    A password is asked for at a terminal, and otherwise read from the first line of the input.
    """
    open_database()


@user.command()
@click.argument("name")
@click.option("--role", type=_ROLE, default="viewer", show_default=True)
@click.option("--no-password", is_flag=True, help="For a program, which only uses API tokens.")
def add(name: str, role: str, no_password: bool) -> None:
    """Create an account."""
    name = accounts.check_new_name(name)
    accounts.add(name, ROLES[role], None if no_password else _new_password(), by=accounts.owner())
    say(f"Added {name} as {ROLES[role].with_article}.")


@user.command("list")
@json_option
def list_accounts(as_json: bool) -> None:
    """Show every account."""
    accounts.owner()
    rows = [
        (account.username, str(accounts.granted_role(account)), account.is_active)
        for account in Account.objects.order_by("username")
    ]
    if as_json:
        listed = [{"name": name, "role": role, "active": active} for name, role, active in rows]
        click.echo(json.dumps(listed, indent=2))
        return
    width = max(len(name) for name, _, _ in rows)
    for name, role, active in rows:
        say(f"{name:{width}}  {role:8}  {'' if active else 'deactivated'}".rstrip())


@user.command("role")
@click.argument("name")
@click.argument("role", type=_ROLE)
def set_role(name: str, role: str) -> None:
    """Change an account's role. It takes effect at once."""
    account = accounts.find(name)
    accounts.set_role(account, ROLES[role], by=accounts.owner())
    say(f"{account} is {ROLES[role].with_article}.")


@user.command()
@click.argument("name")
def password(name: str) -> None:
    """Set an account's password, and end its sessions and API tokens."""
    account = accounts.find(name)
    accounts.set_password(account, _new_password(), by=accounts.owner())
    say(f"Changed the password of {account}. Its sessions and API tokens have ended.")


@user.command()
@click.argument("name")
def deactivate(name: str) -> None:
    """Shut an account out, and end its sessions and API tokens."""
    account = accounts.find(name)
    accounts.set_active(account, False, by=accounts.owner())
    say(f"{account} is deactivated.")


@user.command()
@click.argument("name")
def activate(name: str) -> None:
    """Let a deactivated account in again."""
    account = accounts.find(name)
    accounts.set_active(account, True, by=accounts.owner())
    say(f"{account} is active.")


@user.command()
@click.argument("name")
@click.option("--label", default="From the command line", help="What the token is for.")
def token(name: str, label: str) -> None:
    """Print a new API token for an account. It cannot be shown again."""
    click.echo(api_tokens.issue(accounts.find(name), label, by=accounts.owner()))


def _new_password() -> str:
    """Never an option, which other users of the machine could read."""
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    line = decode(sys.stdin.buffer.readline(), "surrogateescape").rstrip("\r\n")
    if not line:
        raise InputError("There is no terminal to ask for the password, and none was piped in.")
    return line
