"""What is done to accounts. The command line, the admin and the account page all call these."""

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group, User
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from xyglue_apps.team import throttle
from xyglue_apps.team.activity import record
from xyglue_apps.team.models import Account
from xyglue_apps.team.roles import APPROVERS, Role, role_of
from xyglue_core.errors import InputError, NotFoundError, StateError
from xyglue_core.home import OWNERS_TOKEN_FILE, data_folder

OWNER = "owner"


def owner() -> User:
    """Whom the server's link and `xyglue token` stand for. It is made on first use."""
    defaults = {"is_staff": True, "is_superuser": True, "password": lambda: make_password(None)}
    return User.objects.get_or_create(username=OWNER, defaults=defaults)[0]


def find(name: str) -> User:
    name = tidy_name(name)
    if user := owner() if name == OWNER else User.objects.filter(username=name).first():
        return user
    raise NotFoundError(f"There is no account {name!r:.60}. `xyglue user list` shows them.")


def tidy_name(name: str) -> str:
    """Lower case, so that no name can pass for another, and a phone's capital is harmless."""
    return User.normalize_username(name.strip()).lower()


def check_new_name(name: str) -> str:
    name = tidy_name(name)
    try:
        User._meta.get_field("username").clean(name, None)
    except ValidationError:
        raise InputError(
            f"{name!r:.60} cannot be a name. Use up to 150 letters, digits and @.+-_ only."
        ) from None
    if name == OWNER or User.objects.filter(username=name).exists():
        raise InputError(f"There is already an account named {name}.")
    return name


def check_password(name: str, password: str) -> None:
    try:
        password.encode()
        validate_password(password, User(username=name))
    except UnicodeError:
        raise InputError("The password is not UTF-8 text.") from None
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None


def add(name: str, role: Role, password: str | None, *, by: User) -> User:
    """An account with no password can only use API tokens."""
    name = check_new_name(name)
    if password is not None:
        check_password(name, password)
    user = User(username=name, password=make_password(password))
    try:
        with transaction.atomic():
            user.save()
            _store_role(user, role)
            _record(by, f"Added as {role.with_article}", user)
    except IntegrityError:
        raise InputError(f"There is already an account named {name}.") from None
    return user


@transaction.atomic
def set_role(user: User, role: Role, *, by: User) -> None:
    if user.username == OWNER and role is not Role.ADMIN:
        raise StateError("The owner is always an admin. It can be deactivated instead.")
    if role is not granted_role(user):
        _store_role(user, role)
        _record(by, f"Made {role.with_article}", user)


def granted_role(user: User) -> Role:
    """Its role, or the one that it would have if it were activated again."""
    return role_of(User(pk=user.pk, is_superuser=user.is_superuser)) or Role.VIEWER


def set_password(user: User, password: str, *, by: User) -> None:
    """Ends all of its sessions and API tokens: see `EndsAccess`."""
    check_password(user.username, password)
    user.set_password(password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        throttle.forget(user.username)
        _record(by, "Changed the password", user)


class EndsAccess:
    """Django tells its password validators of every change, by whatever route it came."""

    def validate(self, password: str, user: User | None = None) -> None:
        pass

    def get_help_text(self) -> str:
        return "A new password ends the account's sessions and API tokens."

    def password_changed(self, password: str, user: User) -> None:
        _end_access(user)
        if user.username == OWNER:
            (data_folder() / OWNERS_TOKEN_FILE).unlink(missing_ok=True)


@transaction.atomic
def set_active(user: User, active: bool, *, by: User) -> None:
    """Deactivating deletes its sessions and tokens, so that activating revives none of them."""
    if not User.objects.filter(pk=user.pk, is_active=not active).update(is_active=active):
        return
    user.is_active = active
    # On activation too: a sign-in may have been under way as the account was deactivated.
    _end_access(user)
    _record(by, "Activated" if active else "Deactivated", user)


def _store_role(user: User, role: Role) -> None:
    user.is_staff = user.is_superuser = role is Role.ADMIN
    user.save(update_fields=["is_staff", "is_superuser"])
    approvers, _ = Group.objects.get_or_create(name=APPROVERS)
    (user.groups.add if role is Role.APPROVER else user.groups.remove)(approvers)


def _end_access(user: User) -> None:
    end_sessions_with(SESSION_KEY, str(user.pk))
    user.api_tokens.all().delete()


def end_sessions_with(key: str, value: str) -> None:
    sessions = Session.objects.all()
    ended = [session.pk for session in sessions if session.get_decoded().get(key) == value]
    Session.objects.filter(pk__in=ended).delete()


def _record(by: User, what: str, user: User) -> None:
    record(by, what, Account(pk=user.pk, username=user.username))
