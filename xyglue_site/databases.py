"""The settings of the two databases that XYGLUE works on."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from xyglue_core.errors import SetupError

SQLITE_FILE = "xyglue.sqlite3"
MOVED_SQLITE_FILE = "xyglue.sqlite3.moved"


def sqlite(file: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": file,
        "OPTIONS": {
            # A deferred transaction that turns into a write fails at once instead of waiting.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }


def postgres(url: str) -> dict[str, Any]:
    """No error quotes the URL, which may hold a password."""
    if not all(map(find_spec, ("dj_database_url", "procrastinate", "psycopg"))):
        raise SetupError(
            "XYGLUE_DATABASE_URL needs XYGLUE's `postgres` extra. In its clone, run: "
            'pip install ".[postgres]"'
        )
    import dj_database_url

    try:
        found = dict(dj_database_url.parse(url))
    except ValueError:
        found = {}
    if found.get("ENGINE") != "django.db.backends.postgresql" or not found["NAME"]:
        raise SetupError(
            "XYGLUE_DATABASE_URL should look like postgresql://USER:PASSWORD@HOST/DATABASE, "
            "with any special characters percent-encoded."
        )
    given: Any = found.get("OPTIONS", {})
    # Cut off from the database, a process must notice before its lease runs out.
    timeouts = {"connect_timeout": 10, "tcp_user_timeout": 10_000, "keepalives_idle": 5}
    return found | {"ENGINE": "xyglue_site.postgres", "OPTIONS": timeouts | given}
