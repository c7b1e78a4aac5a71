"""Copies every table between the installation's database and a SQLite file."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Model

from runs.models import Run
from xyglue_core.errors import SetupError, StateError
from xyglue_core.text import decode
from xyglue_site.databases import SQLITE_FILE, sqlite

_FILE = "file"
_ROWS_AT_ONCE = 1000
# A new installation fills these by itself.
_SEEDED = {"contenttypes.contenttype", "auth.permission", "auth.group", "auth.group_permissions"}
_MIGRATE = "from xyglue_site.startup import *; load_django('web'); open_database()"


@contextmanager
def sqlite_in(folder: Path) -> Iterator[str]:
    """The alias of the folder's SQLite database, which is created or brought up to date."""
    # In a process of its own, since migrations may take the default database for granted.
    environment = os.environ | {"XYGLUE_HOME": str(folder), "XYGLUE_DATABASE_URL": ""}
    done = subprocess.run(
        [sys.executable, "-P", "-c", _MIGRATE], env=environment, capture_output=True
    )
    if done.returncode:
        raise SetupError(decode(done.stderr).strip().rpartition("\n")[2].partition(": ")[2])
    given = {DEFAULT_DB_ALIAS: sqlite(folder / SQLITE_FILE)}
    connections.settings[_FILE] = connections.configure_settings(given)[DEFAULT_DB_ALIAS]
    try:
        yield _FILE
    finally:
        connections[_FILE].close()
        del connections[_FILE], connections.settings[_FILE]


def require_empty() -> None:
    for model in _models():
        rows = model._base_manager.all()
        if model._meta.label_lower == "healing.pattern":
            rows = rows.exclude(origin="seeded")
        if model._meta.label_lower not in _SEEDED and rows.exists():
            raise StateError(
                f"The database already holds {model._meta.verbose_name_plural}, which would be "
                "lost. Use a new data folder, or a new PostgreSQL database. Nothing was changed."
            )


def copy_tables(source: str, target: str) -> int:
    """Replace the target's rows with the source's as of one moment, or do nothing. Counts runs."""
    reading, writing, models = connections[source], connections[target], _models()
    with transaction.atomic(source), transaction.atomic(target), writing.cursor() as cursor:
        if reading.vendor == "postgresql":
            reading.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        for model in models:
            table = writing.ops.quote_name(model._meta.db_table)
            fields = model._meta.local_concrete_fields
            columns = ", ".join(writing.ops.quote_name(str(field.column)) for field in fields)
            # Plain SQL, because saving a model would stamp its times anew.
            insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
            cursor.execute(f"DELETE FROM {table}")
            stored = model._base_manager.using(source).order_by("pk")
            rows = stored.values_list(*(f.attname for f in fields)).iterator(_ROWS_AT_ONCE)
            while batch := [
                [f.get_db_prep_save(value, writing) for f, value in zip(fields, row, strict=True)]
                for row in islice(rows, _ROWS_AT_ONCE)
            ]:
                cursor.executemany(insert, batch)
        for statement in writing.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    return Run.objects.using(target).count()


def _models() -> list[type[Model]]:
    """Procrastinate's are unmanaged. Its queue is filled again from the runs."""
    every = apps.get_models(include_auto_created=True)
    return [model for model in every if model._meta.managed and not model._meta.proxy]
