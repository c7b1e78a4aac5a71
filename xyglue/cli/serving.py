"""Commands that start the server or a worker."""

import logging
import signal
import time

import click
from django.db import connection

from runs.worker import resume_server_runs, stop_worker
from xyglue.cli.terminal import say
from xyglue_apps.automation.services import start_services, stop_services
from xyglue_core.errors import InputError
from xyglue_site import server
from xyglue_site.startup import open_database


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", default=8000, show_default=True)
@click.option("--no-browser", is_flag=True, help="Only print the sign-in link.")
@click.option("--no-worker", is_flag=True, help="On PostgreSQL, leave the runs to `xyglue worker`.")
def serve(port: int, no_browser: bool, no_worker: bool) -> None:
    """Start the dashboard and the API on 127.0.0.1, or where config.toml's [server] says."""
    server.serve(port, open_browser=not no_browser, take_runs=not no_worker)


@click.command()
def worker() -> None:
    """Carry on the runs that servers queue. It needs PostgreSQL, at XYGLUE_DATABASE_URL."""
    if connection.vendor != "postgresql":
        raise InputError(
            "A worker needs PostgreSQL: set XYGLUE_DATABASE_URL. With SQLite, `xyglue serve` "
            "does the work itself."
        )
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
