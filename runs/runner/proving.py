"""A run's side of the proof: permission for its commands, and its events in the journal."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from runs.events import BASELINE, CheckFinished, CheckStarted, Notice, ProofProgressed
from runs.runner import permissions
from runs.runner.context import RunContext
from runs.runner.criteria import criteria_of, criteria_on
from runs.runner.output import OutputStream
from runs.runner.path_run import PathRun
from runs.runner.setup import rebuilds, set_up
from xyglue_core.brief.model import AGENT_TOOL, Check, visible
from xyglue_core.errors import XyglueError
from xyglue_core.project.requirements import ecosystem_of
from xyglue_core.proof import states
from xyglue_core.proof.dependencies import installs_for
from xyglue_core.proof.experiments import Listener
from xyglue_core.proof.model import Circumstances, Criteria, Proof
from xyglue_core.proof.prove import prove
from xyglue_core.proof.running import CheckRun
from xyglue_core.workspace.patch import Patch


class _Journaled(Listener):
    def __init__(self, context: RunContext, path: str) -> None:
        self._context, self._journal, self._path = context, context.journal, path

    async def started(self, check: Check) -> None:
        await self._journal.commit(
            CheckStarted(path=self._path, name=check.name, command=check.run)
        )

    def output(self, check: Check) -> AbstractContextManager[Callable[[str], None]]:
        return OutputStream(self._journal, "check", check.name, self._path)

    def finished(self, run: CheckRun) -> None:
        report = run.model_dump(mode="json", include={"name", "status", "exit_code", "output"})
        self._journal.note(
            CheckFinished(
                path=self._path,
                name=run.name,
                status=run.status,
                seconds=run.seconds,
                report=report,
            )
        )

    async def reused(self, check: Check, run: CheckRun) -> None:
        if check.name not in self._context.history.paths[self._path].checks:
            await self.started(check)
            self.progress(f"'{check.name}' is not run again: it has run on these very files.")
            with self.output(check) as emit:
                emit(run.output)
            self.finished(run)

    def progress(self, text: str) -> None:
        self._journal.note(ProofProgressed(path=self._path, text=text))


class _ToTheStep(Listener):
    """A trial's output shows under the step whose model asked for it."""

    def __init__(self, emit: Callable[[str], None]) -> None:
        self._emit = emit

    def output(self, check: Check) -> AbstractContextManager[Callable[[str], None]]:
        return nullcontext(self._emit)


async def take_baseline(context: RunContext) -> None:
    """Checks get their permission here, for the whole run."""
    await set_up_unless_done(context)
    criteria, _ = _permitted(context, await asyncio.to_thread(criteria_of, context))
    await states.take_baseline(
        context.environments.experiments, criteria, (), _Journaled(context, BASELINE)
    )


async def set_up_unless_done(context: RunContext) -> None:
    """What had to wait for approval, or for the user to trust the project's settings."""
    before = context.project.origin
    await set_up(context, context.brief.checks, preapproved=_is_suite_preapproved(context))
    if (origin := context.project.origin).set_up_with != before.set_up_with:
        for note in (*origin.setup_failures, *origin.setup_notes):
            context.journal.note(Notice(text=note))


async def ask_for_the_proof(path_run: PathRun, tree: str) -> None:
    """A run cannot wait for a person while it observes its result, so all is asked beforehand."""
    await _terms(path_run, tree)


async def prove_path(path_run: PathRun) -> Proof:
    tree = path_run.attempt.tree
    return await prove_tree(path_run.context, path_run.path.id, tree, *await _terms(path_run, tree))


async def prove_tree(
    context: RunContext, letter: str, tree: str, criteria: Criteria, circumstances: Circumstances
) -> Proof:
    proof = await prove(
        context.environments.experiments,
        context.patch(tree),
        criteria,
        circumstances,
        listener=_Journaled(context, letter),
        baseline_listener=_Journaled(context, BASELINE),
        unneeded_seconds=context.config.unneeded_seconds,
    )
    proof.run_id = context.run.pk
    return proof


async def try_proof(path_run: PathRun, emit: Callable[[str], None]) -> Proof:
    """It decides nothing. Checks with network are left to the end, since nothing undoes them."""
    context, tree = path_run.context, await path_run.checkpoint()
    criteria, circumstances = await _terms(path_run, tree)
    tried = [
        check
        for check in visible(criteria.checks)
        if not check.network or context.project.has_trusted_network(check)
    ]
    await context.journal.commit(Notice(path=path_run.path.id, text="The model tries the checks."))
    return await prove(
        context.environments.experiments,
        context.patch(tree),
        replace(criteria, checks=tried),
        circumstances,
        listener=_ToTheStep(emit),
        repeat=False,
        unneeded_seconds=0,
    )


def permitted_terms(
    context: RunContext, criteria: Criteria, patch: Patch, preapproved: bool
) -> tuple[Criteria, Circumstances]:
    """`preapproved` says that a person stands behind what the patch writes in a manifest."""
    criteria, limits = _permitted(context, criteria)
    # One answer covers one state of the manifests.
    entries = (patch.edits[path] for path in patch.files if ecosystem_of(path))
    place = " ".join(["install", *(entry.blob for entry in entries if entry)])
    installs, refused = [], []
    for install in (*installs_for(patch), *(rebuilds(context, patch) if patch.edits else ())):
        if refusal := _why_refused(context, place, install, preapproved=preapproved):
            refused.append(f"The {install.name} was not tried. {refusal}")
        else:
            installs.append(install)
    return criteria, Circumstances(
        installs=installs,
        refused_installs=refused,
        limits=limits,
        withheld=context.project.original.withheld,
    )


async def _terms(path_run: PathRun, tree: str) -> tuple[Criteria, Circumstances]:
    patch = await asyncio.to_thread(path_run.context.patch, tree)
    criteria, circumstances = await asyncio.to_thread(
        lambda: permitted_terms(
            path_run.context, criteria_on(path_run, patch.files), patch, path_run.is_a_persons_work
        )
    )
    if path_run.history.heals:
        # Imported here, so that a run in which nothing fails loads none of healing.
        from runs.runner.repeated_heals import setup_for

        circumstances = replace(circumstances, setup=setup_for(path_run))
    answers = (
        path_run.history.finished.get(step.id) for step in path_run.path.steps if step.answers
    )
    answer = "\n\n".join(finished.output for finished in answers if finished)
    return criteria, replace(
        circumstances, answer=answer, acted_outside=_acted_outside(path_run, patch)
    )


def _permitted(context: RunContext, criteria: Criteria) -> tuple[Criteria, list[str]]:
    """Without a suite that may not run, and with why. A check that may not run ends the run."""
    for check in criteria.checks:
        preapproved = permissions.is_preapproved(context, check.source, "checks")
        if refusal := _why_refused(context, f"check/{check.name}", check, preapproved=preapproved):
            raise XyglueError(f"The check '{check.name}' could not run. {refusal}")
    preapproved = _is_suite_preapproved(context)
    suite, limits = [], []
    for command in criteria.suite:
        if refusal := _why_refused(
            context, f"check/{command.name}", command, preapproved=preapproved
        ):
            limits.append(f"`{command.run}` was not run. {refusal}")
        else:
            suite.append(command)
    return replace(criteria, suite=suite), limits


def _is_suite_preapproved(context: RunContext) -> bool:
    """Whoever stands behind all of a Brief's paths stands behind its suite."""
    if context.options.change:
        return context.options.change.vouched
    return all(
        permissions.is_preapproved(context, path.source, "checks") for path in context.brief.paths
    )


def _why_refused(context: RunContext, place: str, check: Check, *, preapproved: bool) -> str | None:
    environment = context.environments.of(context.workspace.copy(BASELINE)).allowing(check.network)
    preapproved = preapproved or (
        context.project.has_trusted_network(check) and context.environments.sandbox is not None
    )
    call = permissions.PendingCall(
        place, context.runtime.toolbox.get("shell_exec"), check.as_params, preapproved, environment
    )
    return permissions.why_refused(context, replace(call, check=check.name))


def _acted_outside(path_run: PathRun, patch: Patch) -> bool:
    """A command with network that also changed files was most likely only fetching something."""
    toolbox = path_run.context.runtime.toolbox
    tools = {step.tool for step in path_run.path.steps} | path_run.history.tools_called
    if any(toolbox.get(name).reach in ("network", "program") for name in tools - {AGENT_TOOL}):
        return True
    return not patch.edits and any(step.network for step in path_run.path.steps)
