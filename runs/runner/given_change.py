"""The phases of a proof of someone else's change: there is no path to think of, and no step."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from django.utils import timezone

from runs.lifecycle import State, Status
from runs.models import Attempt
from runs.runner import planning, proving
from runs.runner.context import RunContext
from runs.runner.criteria import criteria_of
from runs.runner.thinking.thinkers import Thinking
from runs.verdict import verdict_of
from thinking.agents import merge_checks
from xyglue_core.proof.model import Circumstances, Criteria
from xyglue_core.proof.protection import idle_patterns
from xyglue_core.proof.suite import suite_in
from xyglue_core.workspace.patch import lay

# A change is stored as the one attempt of its run.
LETTER = "A"


def _only_moves(state: State) -> Callable[[RunContext], Awaitable[None]]:
    async def move(context: RunContext) -> None:
        await context.journal.commit(move=state)

    return move


async def _write_blind_checks(context: RunContext) -> None:
    """The Physicist's guess at protected files stays out, since the author could not know it."""
    assert context.options.change
    if not context.options.change.has_goal:
        await context.journal.commit(move=State.EXECUTING_WORKFLOW)
        return
    analysis = await (await Thinking.of(context)).blind_analysis()
    notes = list(analysis.notes)
    if analysis.voice.form == "rules":
        notes.append(f"No check was written for the goal. {analysis.voice.note}")
    if unseen := analysis.not_reproduced:
        notes.append(f"The bug could not be reproduced on the old code. {unseen.question}")
    written = {
        "checks": merge_checks(context.brief.checks, analysis.checks),
        "constraints": [c for c in analysis.constraints if c.kind == "physics"],
        "not_reproduced": unseen,
        "voices": [analysis.voice],
        "notes": notes,
    }
    stored = context.secrets.storable(context.brief.model_copy(update=written))
    context.brief = context.secrets.restored(stored)
    await context.journal.commit(
        also=partial(planning.store, context, stored), move=State.EXECUTING_WORKFLOW
    )


async def _ask(context: RunContext) -> None:
    """A run can wait for a person only from here."""
    sandboxed = await asyncio.to_thread(lambda: context.environments.sandbox is not None)
    await context.journal.commit(sandboxed=sandboxed, first_path=LETTER)
    await proving.set_up_unless_done(context)
    await asyncio.to_thread(_terms, context)
    await context.journal.commit(move=State.OBSERVING_RESULT)


async def _prove(context: RunContext) -> None:
    assert context.options.change
    tree, redactor = context.options.change.tree, context.journal.redactor
    criteria, circumstances = await asyncio.to_thread(_terms, context)
    proof = await proving.prove_tree(context, LETTER, tree, criteria, circumstances)
    changes = await asyncio.to_thread(context.workspace.changes, tree)
    is_broken = proof.grade == "broken"
    attempt = Attempt(
        run=context.run,
        path=LETTER,
        tree=tree,
        status=Status.FAILED if is_broken else Status.SUCCESS,
        error=redactor.text("\n".join(proof.reasons)) if is_broken else "",
        proof=redactor.value(proof.to_dict()),
        verdict=redactor.value(verdict_of(proof, context.brief.checks).model_dump(mode="json")),
        seconds=context.seconds_spent,
        files_changed=len(changes),
        additions=sum(change.additions for change in changes),
        deletions=sum(change.deletions for change in changes),
        finished_at=timezone.now(),
    )
    await context.journal.commit(also=attempt.save, move=State.REFLECTING)
    context.attempts.append(attempt)


async def _end(context: RunContext) -> None:
    (attempt,) = context.attempts
    # A hook can make a proof every few minutes, and only its diff is ever read again.
    await context.environments.close(give_up_the_capture=True)
    await asyncio.to_thread(context.workspace.prune)
    await context.journal.commit(
        move=State.FAILED if attempt.error else State.COMPLETED,
        error=attempt.error,
        path_used=LETTER,
        verified=attempt.verified,
        grade=attempt.grade,
        pruned=True,
        seconds_spent=context.seconds_spent,
    )


def _terms(context: RunContext) -> tuple[Criteria, Circumstances]:
    change, workspace = context.options.change, context.workspace
    assert change
    patch = context.patch(change.tree)

    def first_tests() -> list[str]:
        copy = workspace.copy(LETTER)
        if not copy.path.exists():
            copy.clone(context.environments.of(copy).shares, nested=True)
            lay(patch.edits, workspace, copy.path)
        return suite_in(copy.path, patch.package)

    criteria = criteria_of(context, first_tests, patch.files)
    criteria, circumstances = proving.permitted_terms(context, criteria, patch, change.vouched)
    notes = [*workspace.origin().warnings, *idle_patterns(context.brief.protect, workspace)]
    notes += [*context.brief.notes, *context.project.original.notes]
    notes += context.project.origin.setup_failures
    return criteria, replace(circumstances, limits=[*circumstances.limits, *notes])


PHASES: dict[State, Callable[[RunContext], Awaitable[None]]] = {
    State.CREATED: _only_moves(State.INITIALIZED),
    State.INITIALIZED: _only_moves(State.OBSERVING),
    State.OBSERVING: _only_moves(State.PLANNING),
    State.PLANNING: _write_blind_checks,
    State.EXECUTING_WORKFLOW: _ask,
    State.OBSERVING_RESULT: _prove,
    State.REFLECTING: _end,
}
