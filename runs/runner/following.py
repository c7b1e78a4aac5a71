"""What a follow-up is told of the run that it starts from."""

import asyncio

from runs.journal.reading import find_run
from runs.journal.thread import in_database
from runs.models import Run
from runs.runner.context import RunContext
from xyglue_core.agent.calls import clip
from xyglue_core.agent.step import bullets, fenced

_MOST_GOALS = 5
_MOST_DIFF_CHARACTERS = 12_000
_MOST_CHARACTERS = 3_000


async def earlier_work(context: RunContext) -> str:
    """Its goal, report and diff. The proof's reasons stay out: they can name a held-out check."""
    if not context.run.follows:
        return ""
    earlier, tree, report, goals = await in_database(_read, context.run.follows)
    diff = (await asyncio.to_thread(earlier.workspace.diff, tree)).decode(errors="replace")
    parts = [
        "The folder already holds this work, and the goal may refer to it.",
        f"Its goal:\n{fenced(goals[0])}",
        f"The goals before that, the latest first:\n{bullets(goals[1:])}" * (len(goals) > 1),
        f"Its report:\n{fenced(clip(report, _MOST_CHARACTERS))}" * bool(report),
        f"Its diff:\n{fenced(clip(diff, _MOST_DIFF_CHARACTERS))}" * bool(diff),
    ]
    return context.journal.redactor.text("\n\n".join(filter(None, parts)))


def _read(run_id: str) -> tuple[Run, str, str, list[str]]:
    earlier = find_run(run_id)
    attempt = earlier.attempts.get(path=earlier.path_used)
    goals: list[str] = []
    run: Run | None = earlier
    while run and len(goals) < _MOST_GOALS:
        goals.append(clip(run.goal, _MOST_CHARACTERS))
        run = Run.objects.filter(pk=run.follows).first()
    return earlier, attempt.tree, attempt.output, goals
