"""The queue that workers share on PostgreSQL. A job only names a run; the lease says who has it."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from django.db import transaction
from procrastinate import App
from procrastinate.contrib.django import app as django_app
from procrastinate.contrib.django.django_connector import DjangoConnector
from procrastinate.contrib.django.models import ProcrastinateJob
from procrastinate.exceptions import AlreadyEnqueued
from procrastinate.jobs import Status

from runs.runner.advance import advance
from runs.runtime import Runtime

_TASK = "advance"
_RETRY_SECONDS = 2.0
_TIDY_SECONDS = 60.0

logger = logging.getLogger(__name__)


def defer(run_id: str, *, was_running: bool = False) -> None:
    """A run that already waits keeps its place. One that was interrupted goes to the front."""
    job = django_app.configure_task(_TASK, queueing_lock=run_id, priority=int(was_running))
    with suppress(AlreadyEnqueued), transaction.atomic():
        job.defer(run_id=run_id)


def waiting() -> set[str]:
    jobs = ProcrastinateJob.objects.filter(status=Status.TODO.value)
    return set(filter(None, jobs.values_list("queueing_lock", flat=True)))


async def work(runtime: Callable[[], Runtime], concurrency: int) -> None:
    """Take jobs until cancelled. Procrastinate gives up on a lost database, so it is restarted."""
    while True:
        app = App(connector=DjangoConnector().get_worker_connector())

        @app.task(name=_TASK)
        async def carry_on(run_id: str) -> None:
            await advance(run_id, runtime())

        try:
            async with app.open_async(), asyncio.TaskGroup() as group:
                tidying = group.create_task(_drop_jobs_of_dead_workers(app))
                await app.run_worker_async(
                    concurrency=concurrency,
                    install_signal_handlers=False,
                    shutdown_graceful_timeout=0,
                    delete_jobs="always",
                )
                tidying.cancel()
        except Exception:
            logger.exception("The worker lost its queue, and will try again.")
        if (task := asyncio.current_task()) and task.cancelling():
            return
        await asyncio.sleep(_RETRY_SECONDS)


async def _drop_jobs_of_dead_workers(app: App) -> None:
    """Their runs have long been queued again, by the sweep."""
    while True:
        await asyncio.sleep(_TIDY_SECONDS)
        for job in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=_TIDY_SECONDS):
            # Another worker may be quicker.
            with suppress(Exception):
                await app.job_manager.finish_job(job, Status.FAILED, delete_job=True)
