"""What people do with evaluations. Nothing here opens the user's database."""

import asyncio
import os
import secrets
import tempfile
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from runs.actions.folders import folder_named, is_allowed
from runs.evaluation import store
from runs.evaluation.trials import run_trials
from xyglue_core.config import EngineConfig
from xyglue_core.environment.sandbox import probe_sandbox, sandbox_for
from xyglue_core.errors import InputError, StateError, XyglueError, describe_invalid
from xyglue_core.evaluation.examining import EvaluatedProject
from xyglue_core.evaluation.model import Evaluation, EvaluationOptions, Search, Task
from xyglue_core.evaluation.search import find_tasks
from xyglue_core.limits import DEFAULT_EVALUATION_DOLLARS
from xyglue_core.models.access import describe_models
from xyglue_core.models.installed_agents import find_agent
from xyglue_core.models.selection import resolve_models
from xyglue_core.models.specs import is_installed_agent
from xyglue_core.proof.protection import protect_spec
from xyglue_core.proof.suite import suite_in
from xyglue_core.redaction import Redactor
from xyglue_core.workspace.files import explaining, remove
from xyglue_core.workspace.listing import with_its_monorepo
from xyglue_core.workspace.repository import Repository
from xyglue_core.workspace.workspace import inspect_folder

Tell = Callable[[str], None]
Work = Callable[[Evaluation, EvaluatedProject, Tell], Awaitable[None]]

_STOP = "stop"
_TASK = "task"
_POLL_SECONDS = 0.2


async def list_tasks(config: EngineConfig, tell: Tell, **given: Any) -> list[Task]:
    """It needs no model, and stores nothing."""
    terms = _terms(**given)
    project = _project(terms, config)
    search = Search(head=_head_of(project))
    with tempfile.TemporaryDirectory(dir=store.private_home(), prefix="scratch-") as scratch:
        await find_tasks(project, search, terms.limit, Path(scratch, "task"), tell)
    return search.tasks


def begin(
    config: EngineConfig,
    *,
    models: str | Sequence[str] | None = None,
    budget: float | None = None,
    max_turns: int | None = None,
    allow_no_sandbox: bool = False,
    fresh: bool = False,
    **given: Any,
) -> Evaluation:
    """The unfinished evaluation with these terms, or else a new one. Bad input stores nothing."""
    usual = min(config.budget, DEFAULT_EVALUATION_DOLLARS)
    config = config.changed(budget=usual if budget is None else budget, max_turns=max_turns)
    limits: dict[str, Any] = {"budget": config.budget, "max_turns": config.max_turns}
    sandboxed = sandbox_for(config.sandbox) is not None
    terms = _terms(**given, **limits, models=models, sandboxed=sandboxed)
    head = _head_of(_project(terms, config))
    terms = terms.model_copy(update={"models": _models(terms.models, config)})
    if not (sandboxed or allow_no_sandbox):
        raise InputError(_without_a_sandbox(config))
    if config.permissions.get("shell_exec", "allow") != "allow":
        raise InputError(
            "Nobody is asked during an evaluation, and `permissions` in config.toml does not let "
            "shell_exec run unasked."
        )
    for earlier in () if fresh else store.all_evaluations():
        if earlier.terms == terms and earlier.status != "finished":
            return earlier
    evaluation = Evaluation(
        id=secrets.token_hex(4),
        created_at=datetime.now(UTC),
        terms=terms,
        search=Search(head=head),
        settings=config,
    )
    store.save(evaluation)
    return evaluation


async def plan(reference: str, api_key: str | None, tell: Tell) -> Evaluation:
    """Finds the tasks, which costs nothing. After it, the most that it can spend is known."""
    evaluation = store.find(reference)
    if evaluation.status == "running":
        raise store.already_running(evaluation.id)
    if evaluation.search.summary:
        return evaluation

    async def search(evaluation: Evaluation, project: EvaluatedProject, tell: Tell) -> None:
        evaluation.status = "searching"
        tell("Looking for commits whose tests fail on the parent and pass on the commit.")
        root = store.folder_of(evaluation.id) / _TASK
        await find_tasks(project, evaluation.search, evaluation.terms.limit, root, tell)
        evaluation.status = "ready" if evaluation.tasks else "finished"

    return await _under_lock(evaluation.id, api_key, tell, search)


async def carry_on(reference: str, api_key: str | None, tell: Tell) -> Evaluation:
    """Does the runs that are still due. Cancelled or killed, it loses nothing that was paid for."""
    evaluation = await plan(reference, api_key, tell)
    if evaluation.status == "finished" or not evaluation.search.summary:
        return evaluation

    async def work(evaluation: Evaluation, project: EvaluatedProject, tell: Tell) -> None:
        if evaluation.terms.sandboxed and not sandbox_for(project.config.sandbox):
            raise StateError(f"It began in a sandbox. {probe_sandbox().reason}")
        evaluation.status = "running"
        await run_trials(evaluation, project, store.folder_of(evaluation.id) / _TASK, tell)
        evaluation.status = "finished"

    return await _under_lock(evaluation.id, api_key, tell, work)


def stop(reference: str) -> None:
    """Asks whichever process is running it to stop."""
    (store.folder_of(store.find(reference).id) / _STOP).touch()


def delete(reference: str) -> None:
    evaluation = store.find(reference)
    with store.locked(evaluation.id), explaining("delete the evaluation"):
        remove(store.folder_of(evaluation.id))


async def _under_lock(
    evaluation_id: str, api_key: str | None, tell: Tell, work: Work
) -> Evaluation:
    request_to_stop = store.folder_of(evaluation_id) / _STOP
    with store.locked(evaluation_id), _stored_afterwards(store.load(evaluation_id)) as evaluation:

        def store_and_tell(text: str) -> None:
            evaluation.activity = text
            store.save(evaluation)
            tell(text)

        request_to_stop.unlink(missing_ok=True)
        project = _project(evaluation.terms, evaluation.settings.changed(api_key=api_key))
        working = asyncio.ensure_future(work(evaluation, project, store_and_tell))
        try:
            while not (working.done() or request_to_stop.exists()):
                await asyncio.wait([working], timeout=_POLL_SECONDS)
        finally:
            working.cancel()
            await asyncio.wait([working])
        if not working.cancelled():
            working.result()
    return evaluation


@contextmanager
def _stored_afterwards(evaluation: Evaluation) -> Iterator[Evaluation]:
    evaluation.error = None
    try:
        yield evaluation
    except XyglueError as error:
        evaluation.error = str(error)
        raise
    finally:
        if evaluation.status in ("searching", "running"):
            evaluation.status = "stopped"
        evaluation.activity = ""
        store.save(evaluation)
        remove(store.folder_of(evaluation.id) / _TASK)


def _terms(*, folder: str | os.PathLike[str] = ".", **given: Any) -> EvaluationOptions:
    try:
        terms = EvaluationOptions.model_validate(given | {"folder": str(folder_named(folder))})
    except ValidationError as error:
        raise InputError(describe_invalid(error)) from None
    protect_spec(terms.keep)
    return terms


def _project(terms: EvaluationOptions, config: EngineConfig) -> EvaluatedProject:
    folder = folder_named(terms.folder)
    inspect_folder(folder)
    repository = Repository.required(folder)
    redactor = Redactor.for_run(None, (), filter(None, [config.api_key]))
    _, package = with_its_monorepo(folder, is_allowed)
    return EvaluatedProject(repository, terms.suite, terms.keep, config, redactor, package)


def _head_of(project: EvaluatedProject) -> str:
    folder, head = project.repository.folder, project.repository.commit("HEAD")
    if head is None or project.repository.disowns_folder():
        raise InputError(f"{folder} has no commits to take tasks from.")
    if not (project.suite or suite_in(project.root, project.package)):
        raise InputError(f"No tests were found in {folder}. Name their command with --suite.")
    return head


def _models(written: Sequence[str], config: EngineConfig) -> list[str]:
    """Each is one entrant, and may be several in failover order."""
    if not all(model.strip(", ") for model in written):
        raise InputError("Name a model, as provider:model or acp:NAME.")
    key = config.api_key
    chains = [resolve_models(c, api_key=key) for c in [[m] for m in written] or [config.model]]
    if not all(chains):
        raise InputError(
            "An evaluation needs a model: set ANTHROPIC_API_KEY, or give --model. "
            "--list shows the tasks without one."
        )
    for chain in chains:
        statuses = describe_models(chain, key)
        agents = [find_agent(spec) for spec in chain if is_installed_agent(spec)]
        if not any([*(status.ready for status in statuses), *(a.program for a in agents)]):
            raise InputError(statuses[0].detail if statuses else agents[0].why_missing)
    return list(dict.fromkeys(",".join(chain) for chain in chains))


def _without_a_sandbox(config: EngineConfig) -> str:
    why = "The sandbox is off." if config.sandbox == "off" else probe_sandbox().reason
    return (
        f"{why} The model's commands would run unasked with your rights, and could read the real "
        "commits. --allow-no-sandbox accepts that."
    )
