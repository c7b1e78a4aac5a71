"""Gets Django and the database ready, in whichever process needs them."""

import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, connection

from xyglue_core.errors import SetupError
from xyglue_core.home import data_folder
from xyglue_core.workspace.files import locked
from xyglue_site.databases import MOVED_SQLITE_FILE, SQLITE_FILE

_starting = threading.Lock()


def check_process() -> None:
    """Refuse, plainly, a process in which XYGLUE cannot work. Nothing is changed."""
    if settings.configured and not hasattr(settings, "XYGLUE_HOME"):
        raise SetupError(
            "This process already runs another Django project, and XYGLUE needs Django to itself. "
            "Run it in a process of its own: the `xyglue` command, or its REST API."
        )
    if settings.configured and data_folder() != settings.XYGLUE_HOME:
        raise SetupError(
            f"This process already uses the data folder {settings.XYGLUE_HOME}. "
            "Set XYGLUE_HOME before the first Engine is used."
        )


def load_django(flavour: str = "base") -> None:
    """Set Django up with `xyglue_site.settings.<flavour>`. No file is touched."""
    check_process()
    with _starting:
        if not settings.configured:
            # Configured by hand: DJANGO_SETTINGS_MODULE may be the user's project's.
            chosen = import_module(f"xyglue_site.settings.{flavour}")
            settings.configure(**{n: v for n, v in vars(chosen).items() if n.isupper()})
        # With these settings `django.setup` does no more, but imports all that serves requests.
        apps.populate(settings.INSTALLED_APPS)


def open_database() -> None:
    """Create the data folder and bring its database up to date. Quick when it already is."""
    home = Path(settings.XYGLUE_HOME)
    try:
        make_private(home)
        _refuse_if_moved(home)
        with _alone(home):
            if not _migrations_on_disk() <= _migrations_applied():
                from django.core.management import call_command

                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except (OSError, DatabaseError) as error:
        is_remote = isinstance(error, DatabaseError) and connection.vendor == "postgresql"
        what = "The database at XYGLUE_DATABASE_URL" if is_remote else f"The data folder {home}"
        raise SetupError(f"{what} cannot be used: {str(error).strip()}") from error
    # Django has to be set up before anything that defines a table is imported.
    from runs.actions.interrupted_applies import recover_interrupted_applies

    recover_interrupted_applies()


def _refuse_if_moved(home: Path) -> None:
    """A new, empty database would look as if everything had been lost."""
    is_moved = (home / MOVED_SQLITE_FILE).exists() and not (home / SQLITE_FILE).exists()
    if is_moved and connection.vendor == "sqlite":
        raise SetupError(
            f"The database of {home} was moved to PostgreSQL. Set XYGLUE_DATABASE_URL."
        )


def make_private(home: Path) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = home.stat().st_mode
    if mode & stat.S_ISVTX:
        raise SetupError(f"{home} is shared by all users. Set XYGLUE_HOME to a folder inside it.")
    if mode & 0o077:
        home.chmod(0o700)


@contextmanager
def _alone(home: Path) -> Iterator[None]:
    """Processes that start together would otherwise race to create the same tables."""
    if connection.vendor != "postgresql":
        with locked(home / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('xyglue migrations'))")
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(hashtext('xyglue migrations'))")


def _migrations_on_disk() -> set[tuple[str, str]]:
    """Read from file names, because importing the migrations would slow every start."""
    return {
        (app.label, file.stem)
        for app in apps.get_app_configs()
        for file in Path(app.path, "migrations").glob("[0-9]*.py")
    }


def _migrations_applied() -> set[tuple[str, str]]:
    if "django_migrations" not in connection.introspection.table_names():
        return set()
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())
