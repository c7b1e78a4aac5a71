"""Divides a run's one budget, so that a path that flails leaves the others something to spend."""

import math

from runs.runner.path_run import PathRun
from xyglue_core.agents.budget import Budget
from xyglue_core.models.messages import Usage

# Most runs end on their first path, so it gets more than an equal part.
_PART_BEFORE_A_LATER_PATH = 0.5


def budget_of(path_run: PathRun) -> Budget:
    """Worked out from the journal, so that a pause or a crash neither grants nor costs a turn."""
    context, whole = path_run.context, path_run.context.models.budget
    working = [attempt.path for attempt in context.attempts_in_progress]
    others = [
        letter
        for letter in [*working, *context.untried]
        if letter != path_run.path.id and context.brief.path(letter).needs_model
    ]
    if not others:
        return whole
    compared = context.options.compare
    part = 1 / (len(others) + 1) if compared else _PART_BEFORE_A_LATER_PATH
    usages = context.history.usages()
    earlier = sum((usage for spender, usage in usages.items() if spender not in working), Usage())
    seconds = whole.seconds_left + path_run.history.seconds
    return Budget(
        math.ceil(max(0, whole.max_turns - earlier.model_calls) * part),
        max(0.0, whole.max_dollars - earlier.counted_usd) * part,
        # Compared paths pass the same seconds.
        seconds if compared else seconds * part,
        usages[path_run.path.id],
        path_run.history.seconds,
        part_of=whole,
        kept_for=f"{'paths' if len(others) > 1 else 'path'} {' and '.join(others)}",
    )
