"""Async code reaches the database through one thread, so that its writes never queue on a lock."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from django.db import InterfaceError, OperationalError, connection

from xyglue_core.errors import SetupError

P = ParamSpec("P")
T = TypeVar("T")

_THREAD = ThreadPoolExecutor(max_workers=1, thread_name_prefix="xyglue-database")


class DatabaseDown(SetupError):
    """The database cannot be reached, or cannot store more."""


@contextmanager
def reconnecting() -> Iterator[None]:
    """For a thread that lives long: after a failure, its next query gets a new connection."""
    try:
        yield
    except (OperationalError, InterfaceError) as error:
        connection.close()
        reason = str(error).strip().partition("\n")[0]
        raise DatabaseDown(f"The database cannot be used: {reason}") from error


async def in_database(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Calls run in the order they were made, and to their end even if the caller is cancelled."""

    def call() -> T:
        with reconnecting():
            return work(*args, **kwargs)

    outcome = asyncio.get_running_loop().run_in_executor(_THREAD, call)
    # A cancelled caller has no use for the error, which asyncio would otherwise log.
    outcome.add_done_callback(lambda done: done.cancelled() or done.exception())
    return await asyncio.shield(outcome)


def on_own_connection(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For any other thread, whose connection nothing else would close."""
    try:
        return work(*args, **kwargs)
    finally:
        connection.close()
