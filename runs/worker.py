"""Has runs carried on in the background: in this process, or on PostgreSQL by any worker."""

import threading
from functools import cache

from django.db import connection

from runs.actions.housekeeping import PRUNE_SECONDS, prune
from runs.actions.interrupted_applies import settle_interrupted_applies
from runs.background.local import Worker
from runs.background.upkeep import abandoned, keep_doing
from runs.host import Host, Unredacted
from runs.lifecycle import Status
from xyglue_core.errors import InputError

_SWEEP_SECONDS = 1.0

_worker = cache(Worker)
_unredacted: dict[str, Unredacted] = {}
_stop = threading.Event()


def server_host() -> Host:
    """The server's host. `config.toml` is read anew, so a change needs no restart."""
    return Host(unredacted=_unredacted)


def enqueue(run_id: str) -> None:
    """Have the run carried on in the background. Call this after its transaction commits."""
    _hand_on(run_id, was_at_work=False)


def resume_server_runs(*, take_runs: bool = True) -> None:
    """Begin the background work, and pick up what any server or worker left unfinished."""
    if not take_runs and not has_a_shared_queue():
        raise InputError("With SQLite there are no other workers, so the server has to be one.")
    _stop.clear()
    if take_runs and has_a_shared_queue():
        from runs.background import jobs

        _worker().start(jobs.work(server_host, server_host().config.max_concurrent_runs))
    keep_doing(sweep, _SWEEP_SECONDS, _stop)
    keep_doing(prune, PRUNE_SECONDS, _stop)


def stop_worker() -> None:
    _stop.set()
    _worker().stop()


def sweep() -> None:
    in_hand = _worker().run_ids
    if has_a_shared_queue():
        from runs.background import jobs

        in_hand |= jobs.waiting()
    for run in abandoned(server_host().provides, in_hand):
        _hand_on(run.pk, was_at_work=run.status != Status.QUEUED)
    settle_interrupted_applies()


def _hand_on(run_id: str, *, was_at_work: bool) -> None:
    # A secret that was given with a run is known only to this process.
    if has_a_shared_queue() and run_id not in _unredacted:
        from runs.background import jobs

        jobs.defer(run_id, was_at_work=was_at_work)
    else:
        _worker().enqueue(run_id, server_host())


def has_a_shared_queue() -> bool:
    return connection.vendor == "postgresql"
