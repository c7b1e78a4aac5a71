"""What a follow-up starts from, and what it is told of that."""

import asyncio
from pathlib import Path

from runs.actions.lineage import followed_by, inherit, lineage_of
from runs.journal.thread import in_database
from runs.models import Attempt, Run
from runs.runner.context import RunContext
from xyglue_core.delivery.lineage import Lineage
from xyglue_core.errors import StateError
from xyglue_core.prompt_text import bullets, clip, fenced
from xyglue_core.text import decode
from xyglue_core.workspace.copy import WorkingCopy
from xyglue_core.workspace.origin import Origin
from xyglue_core.workspace.patch import lay

_MOST_GOALS = 5
_MOST_DIFF_CHARACTERS = 12_000
_MOST_CHARACTERS = 3_000


async def folder_followed(context: RunContext) -> tuple[Path, Origin]:
    """The earlier result, and its origin. One that is amended is judged whole, from its start."""
    attempt = await in_database(_followed, context.run)
    workspace = attempt.run.workspace
    copy = workspace.copy(attempt.path)
    if context.options.amends:
        copy = await asyncio.to_thread(workspace.fresh_copy, f"start-{context.run}")
    await asyncio.to_thread(workspace.fill_copy, copy)
    return copy.path, workspace.origin()


async def note_lineage(context: RunContext) -> None:
    run, workspace = context.run, context.workspace
    if run.follows:
        attempt = await in_database(_followed, run)
        await asyncio.to_thread(inherit, run, attempt, await in_database(lineage_of, attempt.run))
    else:
        await asyncio.to_thread(lambda: Lineage.first(workspace).save(workspace))


def seed(context: RunContext, copy: WorkingCopy) -> str | None:
    """Lays the result that the run amends on a fresh copy, and returns its checkpoint."""
    if not context.options.amends:
        return None
    edits = {path: after for path, (_, after) in lineage_of(context.run).seed.items()}
    lay(edits, context.workspace, copy.path)
    return copy.checkpoint()


def note_on_its_start(context: RunContext) -> str:
    earlier, letter = f"run {context.run.follows[:8]}", context.options.follows_path
    if context.options.amends:
        return (
            f"Each path begins with the changes of path {letter} of {earlier}. The diff and the "
            "proof cover those too, so this result takes the place of that one."
        )
    return f"This run starts from the result of {earlier}{f', path {letter}' if letter else ''}."


async def earlier_work(context: RunContext) -> str:
    """Its goal, report and diff. The proof's reasons stay out: they can name a held-out check."""
    if not context.run.follows:
        return ""
    attempt = await in_database(_followed, context.run)
    goal, *before = await in_database(_goals_up_to, attempt.run)
    diff = await asyncio.to_thread(attempt.run.workspace.diff, attempt.tree)
    opening = "The folder already holds this work, and the goal may refer to it."
    if context.options.amends:
        opening = (
            "Each path's copy begins with this work in it, and the goal may refer to it. The "
            "untouched code, on which checks run first, does not have it."
        )
    told = {
        "Its goal": fenced(goal),
        "The goals before that, the latest first": bullets(before),
        "Its report": _quoted(attempt.output, _MOST_CHARACTERS),
        # Those of a broken change never quote one.
        "Why it failed": _quoted(attempt.error, _MOST_CHARACTERS),
        "Its diff": _quoted(decode(diff), _MOST_DIFF_CHARACTERS),
        "What the user has dropped from that diff, which must stay out": bullets(
            context.options.dropped
        ),
    }
    parts = [opening, *(f"{title}:\n{text}" for title, text in told.items() if text)]
    return context.journal.redactor.text("\n\n".join(parts))


def _quoted(text: str, most: int) -> str:
    return fenced(clip(text, most)) if text else ""


def _followed(run: Run) -> Attempt:
    if attempt := followed_by(run):
        return attempt
    raise StateError(f"Run {run.follows[:8]}, which this one starts from, was deleted.")


def _goals_up_to(latest: Run) -> list[str]:
    goals: list[str] = []
    run: Run | None = latest
    while run and len(goals) < _MOST_GOALS:
        goals.append(clip(run.goal, _MOST_CHARACTERS))
        run = Run.objects.filter(pk=run.follows).first()
    return list(dict.fromkeys(goals))
