"""Several processes on PostgreSQL: a server that only queues, and two workers."""

import signal
import subprocess
import sys

import pytest

from tests import postgres
from tests.runs.helpers import files_in, is_running
from tests.web.processes import ROOT, Server, brief_of, eventually, sign_in

pytestmark = pytest.mark.postgres

ONLY_QUEUES = """
import functools, xyglue_site.server as server
server.serve = functools.partial(server.serve, take_runs=False)
"""
WORKER = """
import sys, xyglue.cli, xyglue_site.settings.base as settings
settings.XYGLUE_LEASE_SECONDS, sys.argv = 6, ["xyglue", "worker"]
xyglue.cli.main()
"""


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path / "home", prelude=ONLY_QUEUES).start()
    yield server
    server.stop()


@pytest.fixture
def start_worker(server):
    workers = []

    def start():
        command = [sys.executable, "-c", WORKER]
        piped = {"stdout": subprocess.PIPE, "text": True}
        workers.append(subprocess.Popen(command, env=server.environment, cwd=ROOT, **piped))
        assert "ready" in workers[-1].stdout.readline()
        return workers[-1]

    yield start
    for worker in workers:
        worker.send_signal(signal.SIGCONT)
        worker.terminate()
        worker.communicate(timeout=30)


def hanging_once(server, marker):
    once = f"echo half >> log; test -e ~/tried || {{ touch ~/tried; sleep {marker}; }}"
    return server.start_run(brief=brief_of(["echo first >> log", once]), mode="auto")["id"]


def finished_once(server, run_id):
    assert files_in(server.wait_for(run_id, "success")["workspace"]) == {"log": b"first\nhalf\n"}
    events = server.api.get(f"/api/runs/{run_id}/events").json()["items"]
    started = [event["step"] for event in events if event["type"] == "step_started"]
    assert started == ["step 1", "step 2", "step 2"]


def test_the_admin_lists_the_runs_that_wait_for_a_worker(server):
    run_id = server.start_run(brief=brief_of(["true"]))["id"]
    with server.client() as owner:
        sign_in(owner, server.link)
        assert "Workers&#x27; jobs" in owner.get("/admin/").text
        jobs = owner.get("/admin/procrastinate/procrastinatejob/").text
    assert f'/runs/{run_id}/">{run_id[:8]}</a>' in jobs and "Waiting for a worker" in jobs


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
def test_when_one_of_two_workers_is_lost_the_other_finishes_its_run(server, start_worker, how):
    marker = 7480 + how
    run_id = hanging_once(server, marker)
    assert server.api.get(f"/api/runs/{run_id}").json()["status"] == "queued"
    first = start_worker()
    eventually(lambda: is_running(f"\nsleep {marker}"))
    start_worker()
    first.send_signal(how)
    finished_once(server, run_id)
    assert not is_running(f"sleep {marker}")
    if how == signal.SIGTERM:
        assert first.wait(30) == 0


def test_a_worker_stops_whichever_of_its_threads_gets_the_signal(server):
    prelude = (
        "import signal, sys, threading\n"
        "def end(): sys.stdin.read(); signal.pthread_kill(threading.get_ident(), signal.SIGTERM)\n"
        "threading.Thread(target=end).start()"
    )
    piped = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", prelude + WORKER]
    with subprocess.Popen(command, env=server.environment, cwd=ROOT, **piped) as worker:
        try:
            assert "ready" in worker.stdout.readline()
            worker.communicate(timeout=30)
        finally:
            worker.kill()
    assert worker.returncode == 0


def test_a_run_and_its_worker_outlive_the_loss_of_every_connection(server, start_worker):
    start_worker()
    run_id = hanging_once(server, 7479)
    eventually(lambda: is_running("\nsleep 7479"))
    name = postgres.database_of(str(server.home)).rpartition("/")[2]
    postgres.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", name
    )
    finished_once(server, run_id)
    server.start_run(brief=brief_of(["true"]), mode="auto", until="success")


async def test_a_commit_wakes_readers_through_a_notification(engine, monkeypatch):
    import asyncio

    from runs.web.live import tail

    run = await engine.create("Go")
    monkeypatch.setattr(tail, "_LONGEST_WAIT_SECONDS", 300)
    with tail.JournalWatch(run.id) as watch:
        await watch.changed()  # It has begun to listen.
        subprocess.run([sys.executable, "-m", "xyglue", "cancel", run.id], check=True)
        await asyncio.wait_for(watch.changed(), 20)
    assert (await engine.result(run)).status == "cancelled"
