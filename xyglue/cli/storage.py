"""Commands for workers, backups and moving a database."""

import logging
import signal
import time
from pathlib import Path

import click
from django.db import connection

from xyglue.cli.terminal import say
from xyglue_core.errors import InputError
from xyglue_site.startup import open_database


@click.command()
def worker() -> None:
    """Carry on the runs that servers queue. It needs PostgreSQL, at XYGLUE_DATABASE_URL."""
    if connection.vendor != "postgresql":
        raise InputError(
            "A worker needs PostgreSQL: set XYGLUE_DATABASE_URL. With SQLite, `xyglue serve` "
            "does the work itself."
        )
    from runs.worker import resume_server_runs, stop_worker
    from xyglue_apps.automation.services import start_services, stop_services

    logging.basicConfig(level=logging.ERROR, format="%(asctime)s %(name)s: %(message)s")
    endings: list[int] = []
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda number, _: endings.append(number))
    open_database()
    try:
        resume_server_runs()
        start_services()
        say("The worker is ready. Ctrl-C stops it, and other workers take its runs.")
        # A signal that lands on another thread would never wake an endless wait.
        while not endings:
            time.sleep(0.2)
    finally:
        stop_services()
        stop_worker()


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
def backup(file: Path) -> None:
    """Write the database and the data folder to FILE, a .tar.gz. Runs may go on meanwhile."""
    from xyglue_core.models.credentials import stored_keys
    from xyglue_site.storage.backup import back_up

    back_up(file)
    say(f"Wrote {file}. It holds your API token and settings, so keep it private.")
    if stored_keys():
        say("The keys and addresses that were entered in Settings are left out.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill a new installation, on either database, from a backup."""
    from xyglue_site.storage.backup import restore

    count, set_aside = restore(file)
    for path in set_aside:
        say(f"Set aside: {path}")
    say(f"Restored {count} run{'s' * (count != 1)}.")


@click.command()
def move_database() -> None:
    """Move the data folder's SQLite database to the PostgreSQL at XYGLUE_DATABASE_URL."""
    from xyglue_site.storage.moving import move_to_postgres

    count = move_to_postgres()
    say(f"Moved {count} run{'s' * (count != 1)}. Keep XYGLUE_DATABASE_URL set from now on.")


COMMANDS = [worker, backup, restore, move_database]
