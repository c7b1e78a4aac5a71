"""Which of a path's heals a proof repeats in its fresh copies.

A heal may fix the environment and not the project, as an install does. The user's folder does not
get that, so it must earn nothing: it is made before every run of the proof, the baseline too.
"""

from runs.events import BASELINE, BaselineRetaken
from runs.journal.history import Heal
from runs.runner.failures import failed_commands
from runs.runner.path_run import PathRun


async def choose_setup(path_run: PathRun) -> None:
    """Decided once for each heal, since the next baseline no longer fails for what it fixed."""
    chosen = [
        h
        for h in path_run.history.heals
        if not h.is_in_baseline and _fixes_the_old_code(path_run, h)
    ]
    if chosen:
        numbers = [heal.started.number for heal in chosen]
        await path_run.context.journal.commit(BaselineRetaken(path=path_run.path.id, heals=numbers))


def _fixes_the_old_code(path_run: PathRun, heal: Heal) -> bool:
    """What only the new code lacks is missing from the change, unless the project declares it."""
    started, applied = heal.started, heal.applied
    planned = started.remedy.get("actions", ())
    if not applied or applied.files or heal.undone or started.by == "model" or not planned:
        return False
    failures = [each.failure for each in failed_commands(path_run, BASELINE)]
    if any(action.get("question") for action in planned):
        return any(failure.signature == started.signature for failure in failures)
    # Only dependency folders and the home lie outside the checkpoints.
    only_installed = started.of == "check" and applied.checkpoint == started.checkpoint
    return only_installed or any(failure.category == started.category for failure in failures)
