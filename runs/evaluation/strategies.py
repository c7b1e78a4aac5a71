"""The process of one run in an evaluation. Its data folder holds that run alone."""

import asyncio
import os
import signal
import sys
import threading
from dataclasses import replace
from typing import Any, TextIO

from filelock import FileLock

from runs.actions import control
from runs.actions.revising import edit_brief
from runs.actions.starting import start_run
from runs.evaluation.messages import Job, JobReport, RunOutcome
from runs.events import StepFinished
from runs.journal.reading import brief_of, events_of
from runs.journal.thread import in_database
from runs.lifecycle import Status
from runs.models import Attempt, Run
from runs.runner.advance import advance
from runs.runtime import Runtime
from xyglue_core.brief.model import AGENT_TOOL, PATH_IDS, Brief
from xyglue_core.errors import XyglueError
from xyglue_core.evaluation.model import Strategy
from xyglue_core.home import data_folder
from xyglue_core.models.failover import RetryPolicy
from xyglue_core.models.messages import Usage
from xyglue_core.permissions import Ask, Decision, DefaultPolicy, Deny, ProposedCall

_BY = "the evaluation"
_POLL_SECONDS = 0.5
_THE_WHOLE_GOAL = {"id": "work", "tool": AGENT_TOOL, "params": {"instruction": "Meet the goal."}}


class Unattended(DefaultPolicy):
    """Asks nobody, and allows no network, where a later release would hold the answer."""

    def decide(self, call: ProposedCall) -> Decision:
        if call.network or call.reach == "network":
            return Deny("There is no network in this run. Use what is installed.")
        usual = super().decide(replace(call, vouched=True))
        return Deny(usual.reason) if isinstance(usual, Ask) else usual


def main() -> None:
    job = Job.model_validate_json(sys.stdin.buffer.readline())
    # Whatever else prints must not come between the reports.
    reports = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_stop_with_the_input, daemon=True).start()
    # After a kill, the last process may still be stopping the run.
    with FileLock(data_folder() / "trial.lock"):
        try:
            report = _carry_on(job, reports)
        except XyglueError as error:
            report = JobReport(problem=str(error))
    print(report.model_dump_json(), file=reports)


def _stop_with_the_input() -> None:
    while os.read(0, 1):
        pass
    os.kill(os.getpid(), signal.SIGINT)


def _carry_on(job: Job, reports: TextIO) -> JobReport:
    runtime = Runtime(
        job.settings.changed(api_key=job.api_key),
        policy=Unattended(job.settings.permissions),
        hidden=job.hidden,
        # An outage is no failure of a strategy, so the run waits for the evaluation's resumption.
        retries=RetryPolicy(then_pause=True),
    )
    run = Run.objects.first() or _start(job, runtime)
    if not run.is_finished and (not run.waiting_for or run.waiting_for["kind"] == "provider"):
        control.resume(run.pk, runtime)
    while not run.is_finished:
        asyncio.run(_advance(run.pk, job, runtime, reports))
        run.refresh_from_db()
        match run.waiting_for:
            case {"kind": "brief"}:
                _approve(run, job, runtime)
            case {"kind": "permission"}:
                # The policy never asks, so this is whether to go on, as after an interruption.
                control.answer(run.pk, "allow", by=_BY)
            case {"reason": reason}:
                return JobReport(problem=reason)
    return _report_on(run)


def _start(job: Job, runtime: Runtime) -> Run:
    options: dict[str, Any] = {"mode": "semi", "model": job.model, "suite": job.suite}
    if job.strategy == "single":
        path = {"id": "A", "steps": [_THE_WHOLE_GOAL]}
        brief = Brief.model_validate({"paths": [path], "suite": job.suite})
        # A repair or a heal would be a second agent.
        options |= {"brief": brief, "max_repairs": 0, "max_heals_per_run": 0}
    return start_run(runtime, job.goal, folder=job.folder, **options)


def _approve(run: Run, job: Job, runtime: Runtime) -> None:
    brief = brief_of(run)
    assert brief
    parts = brief.model_dump(mode="json", include={"paths", "checks"})
    paths, checks = sorted(parts["paths"], key=lambda path: path["id"]), parts["checks"]
    # Much that asks for the network does without it, and refusing it would fail the whole path.
    for part in (*checks, *(step for path in paths for step in path["steps"])):
        part["network"] = False
    if job.strategy == "retries":
        paths = [paths[-1] | {"id": letter} for letter in PATH_IDS]
    edit_brief(run.pk, runtime, revision=None, by=_BY, paths=paths, checks=checks)
    control.approve(run.pk, paths[0]["id"], by=_BY)


async def _advance(run_id: str, job: Job, runtime: Runtime, reports: TextIO) -> None:
    work, said = asyncio.create_task(advance(run_id, runtime)), ""
    while not (await asyncio.wait([work], timeout=_POLL_SECONDS))[0]:
        if (now := await in_database(_doing, run_id, job.strategy)) != said:
            print(JobReport(progress=(said := now)).model_dump_json(), file=reports)
    work.result()


def _doing(run_id: str, strategy: Strategy) -> str:
    tried = list(Attempt.objects.filter(run=run_id).values_list("path", flat=True))
    if strategy == "single":
        return "working"
    if not tried:
        return "thinking"
    return f"path {max(tried)}" if strategy == "paths" else f"try {len(tried)}"


def _report_on(run: Run) -> JobReport:
    usage, attempts = Usage.model_validate(run.usage), list(run.attempts.all())
    if not usage.model_calls:
        # Such as a model that does not exist.
        for event in events_of(run.pk, without=["output"]):
            if isinstance(event, StepFinished) and "provider_error" in event.metadata:
                return JobReport(
                    problem=f"The model never answered. {event.error}", starts_over=True
                )
    results = [a.tree for a in attempts if a.path == run.path_used and run.status == Status.SUCCESS]
    outcome = RunOutcome(
        run_id=run.pk,
        tree=next(iter(results), None),
        error=run.error,
        verified=run.verified,
        paths_attempted=[attempt.path for attempt in attempts],
        model_calls=usage.model_calls,
        cost_usd=usage.cost_usd,
        seconds=run.seconds_spent,
    )
    return JobReport(outcome=outcome)
