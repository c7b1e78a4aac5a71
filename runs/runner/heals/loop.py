"""The loop of healing: choose a fix, apply it, retry, and record the outcomes when that ends."""

from collections.abc import Sequence

from runs.events import HealStarted, Notice
from runs.journal.history import Heal
from runs.runner.failures import FailedStep, failed_in_proof, failed_step
from runs.runner.heals.applying import apply
from runs.runner.heals.choice import next_heal
from runs.runner.heals.outcomes import record_outcomes
from runs.runner.heals.setup import choose_setup
from runs.runner.path_run import PathRun
from xyglue_core.brief.model import Step


async def heal_step(path_run: PathRun, step: Step) -> bool:
    """True if a fix is in place and the step is due again."""
    failures = failed_step(path_run, step)
    while failures:
        if heal := _unapplied(path_run, step.id):
            if await apply(path_run, heal, failures[0]):
                return True
        elif not await _start_next(path_run, failures):
            break
    await record_outcomes(path_run, step.id, failures, passed=not failures)
    return False


async def heal_checks(path_run: PathRun) -> bool:
    """While reflecting. True if a fix is chosen, to be applied where the run can ask."""
    failures = failed_in_proof(path_run)
    # A path that changed a protected file has failed. Healing it would only hide that.
    is_fixable = failures and not (path_run.attempt.proof or {}).get("protected")
    if _unapplied(path_run, None) or (is_fixable and await _start_next(path_run, failures)):
        return True
    await record_outcomes(path_run, None, failures, passed=not failures)
    return False


async def prepare_checks(path_run: PathRun) -> None:
    """After the steps: apply the fix that `heal_checks` chose, and keep the baseline comparable."""
    if path_run.attempt.proof and (heal := _unapplied(path_run, None)):
        failures = failed_in_proof(path_run)
        await apply(path_run, heal, next(t for t in failures if t.step.id == heal.started.name))
    await choose_setup(path_run)


def _unapplied(path_run: PathRun, target: str | None) -> Heal | None:
    return next(
        (h for h in path_run.history.heals_of(target) if not (h.applied or h.finished)), None
    )


async def _start_next(path_run: PathRun, failures: Sequence[FailedStep]) -> bool:
    async with path_run.context.heal_lock:
        chosen = await next_heal(path_run, failures)
        if isinstance(chosen, HealStarted):
            await path_run.context.journal.commit(chosen)
            return True
    if chosen:
        path_run.context.journal.note(Notice(path=path_run.path.id, text=chosen))
    return False
