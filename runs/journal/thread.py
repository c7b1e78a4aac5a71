"""Async code reaches the database through one thread, so that its writes never queue on a lock."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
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
    loop = asyncio.get_running_loop()
    outcome: asyncio.Future[T] = loop.create_future()

    # Every step comes here, and a shielded `run_in_executor` takes two more turns of the loop.
    def call() -> None:
        try:
            with reconnecting():
                settle = partial(outcome.set_result, work(*args, **kwargs))
        except BaseException as error:
            settle = partial(outcome.set_exception, error)
        with suppress(RuntimeError):  # The loop has closed, so nobody waits.
            loop.call_soon_threadsafe(lambda: outcome.cancelled() or settle())

    _THREAD.submit(call)
    return await outcome


def on_own_connection(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For any other thread, whose connection nothing else would close."""
    try:
        return work(*args, **kwargs)
    finally:
        connection.close()
