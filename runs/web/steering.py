"""The actions after which a run has work to do, each handed on to the server's worker."""

from typing import Any

from runs.actions import amending, rethinking, steering
from runs.actions.proving import start_proof
from runs.actions.starting import start_run
from runs.models import Run
from runs.worker import enqueue, server_host
from thinking.goal import goal_from


def start(goal: str, *, by: str, **options: Any) -> Run:
    return _carried_on(start_run(server_host(), goal_from(goal), by=by, for_server=True, **options))


def prove(**given: Any) -> Run:
    if given.get("goal") is not None:
        given["goal"] = goal_from(given["goal"])
    return _carried_on(start_proof(server_host(), for_server=True, **given))


def amend(run: Run, **review: Any) -> Run:
    return _carried_on(amending.amend(server_host(), run, for_server=True, **review))


def approve(run: Run, **choice: Any) -> Run:
    # Read first: a broken config.toml should refuse the approval, not strand it.
    server_host()
    return _carried_on(steering.approve(run.pk, for_server=True, **choice))


def rethink(run: Run, **asked: Any) -> Run:
    server_host()
    return _carried_on(rethinking.rethink(run.pk, for_server=True, **asked))


def answer(run: Run, question: str | None, decision: str, reason: str, *, by: str) -> Run:
    server_host()
    return _carried_on(
        steering.answer(run.pk, decision, by=by, question=question, reason=reason, for_server=True)
    )


def resume(run: Run, *, by: str) -> Run:
    return _carried_on(steering.resume(run.pk, server_host(), by=by, for_server=True))


def _carried_on(run: Run) -> Run:
    enqueue(run.pk)
    return run
