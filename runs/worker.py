"""Has runs carried on in the background: in this process, or on PostgreSQL by any worker."""

import threading
from functools import cache

from django.db import connection

from runs.actions.housekeeping import PRUNE_SECONDS, prune
from runs.actions.interrupted_applies import recover_interrupted_applies
from runs.background.local import Worker
from runs.background.maintenance import abandoned, repeat_every
from runs.lifecycle import Status
from runs.runtime import Runtime, Unredacted
from xyglue_core.errors import InputError

_SWEEP_SECONDS = 1.0

_worker = cache(Worker)
_unredacted: dict[str, Unredacted] = {}
_stop = threading.Event()


def server_runtime() -> Runtime:
    """The server's runtime. `config.toml` is read anew, so a change needs no restart."""
    return Runtime(unredacted=_unredacted)


def enqueue(run_id: str) -> None:
    """Have the run carried on in the background. Call this after its transaction commits."""
    _enqueue(run_id, was_running=False)


def resume_server_runs(*, take_runs: bool = True) -> None:
    """Begin the background work, and pick up what any server or worker left unfinished."""
    if not take_runs and not has_a_shared_queue():
        raise InputError("With SQLite there are no other workers, so the server has to be one.")
    _stop.clear()
    if take_runs and has_a_shared_queue():
        from runs.background import jobs

        _worker().start(jobs.work(server_runtime, server_runtime().config.max_concurrent_runs))
    repeat_every(sweep, _SWEEP_SECONDS, _stop)
    repeat_every(prune, PRUNE_SECONDS, _stop)


def stop_worker() -> None:
    _stop.set()
    _worker().stop()


def sweep() -> None:
    taken = _worker().run_ids
    if has_a_shared_queue():
        from runs.background import jobs

        taken |= jobs.waiting()
    for run in abandoned(server_runtime().provides, taken):
        _enqueue(run.pk, was_running=run.status != Status.QUEUED)
    recover_interrupted_applies()


def _enqueue(run_id: str, *, was_running: bool) -> None:
    # A secret that was given with a run is known only to this process.
    if has_a_shared_queue() and run_id not in _unredacted:
        from runs.background import jobs

        jobs.defer(run_id, was_running=was_running)
    else:
        _worker().enqueue(run_id, server_runtime())


def has_a_shared_queue() -> bool:
    return connection.vendor == "postgresql"
