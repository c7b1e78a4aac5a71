"""The course of healing: choose a fix, apply it, retry, and settle up when that ends."""

from collections.abc import Sequence

from runs.events import HealStarted, Notice
from runs.journal.history import Heal
from runs.runner.heals import trouble
from runs.runner.heals.applying import apply
from runs.runner.heals.choice import next_heal
from runs.runner.heals.settling import settle
from runs.runner.heals.setup import choose_setup
from runs.runner.heals.trouble import Trouble
from runs.runner.lane import Lane
from xyglue_core.brief.model import Step


async def heal_step(lane: Lane, step: Step) -> bool:
    """True if a fix is in place and the step is due again."""
    troubles = trouble.of_step(lane, step)
    while troubles:
        if heal := _unapplied(lane, step.id):
            if await apply(lane, heal, troubles[0]):
                return True
        elif not await _start_next(lane, troubles):
            break
    await settle(lane, step.id, troubles, passed=not troubles)
    return False


async def heal_checks(lane: Lane) -> bool:
    """While reflecting. True if a fix is chosen, to be applied where the run can ask."""
    troubles = trouble.of_proof(lane)
    # A path that changed a protected file has failed. Mending it would only hide that.
    mendable = troubles and not (lane.attempt.proof or {}).get("protected")
    if _unapplied(lane, None) or (mendable and await _start_next(lane, troubles)):
        return True
    await settle(lane, None, troubles, passed=not troubles)
    return False


async def prepare_checks(lane: Lane) -> None:
    """After the steps: apply the fix that `heal_checks` chose, and keep the baseline comparable."""
    if lane.attempt.proof and (heal := _unapplied(lane, None)):
        troubles = trouble.of_proof(lane)
        await apply(lane, heal, next(t for t in troubles if t.step.id == heal.started.name))
    await choose_setup(lane)


def _unapplied(lane: Lane, target: str | None) -> Heal | None:
    return next((h for h in lane.history.heals_of(target) if not (h.applied or h.finished)), None)


async def _start_next(lane: Lane, troubles: Sequence[Trouble]) -> bool:
    async with lane.context.turn:
        chosen = await next_heal(lane, troubles)
        if isinstance(chosen, HealStarted):
            await lane.context.journal.commit(chosen)
            return True
    if chosen:
        lane.context.journal.note(Notice(path=lane.path.id, text=chosen))
    return False
