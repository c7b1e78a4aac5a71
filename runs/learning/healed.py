"""What a healed run's template is: the path that worked, which may not be the one approved.

Waits, retries and fixes to the environment leave the path as it is, since healing will make them
again if they are needed. So does a model's further work on an `agent` step, which joins that
step's recording. Any other heal is written into the steps, and that makes another template.
"""

from dataclasses import dataclass
from typing import Any

from runs.journal.history import Heal, PathHistory, RunHistory
from xyglue_core.brief.model import AGENT_TOOL, Path, Step


@dataclass(frozen=True)
class PathAsRun:
    path: Path
    # For each `agent` step, the names that the journal has its calls under.
    worked_as: dict[str, list[str]]
    # The heals that were written into its steps.
    heals: list[Heal]


def heals_in(history: RunHistory) -> list[dict[str, Any]]:
    told = {"path", "of", "name", "category", "error", "by", "pattern", "summary"}
    return [
        heal.started.model_dump(include=told) | {"outcome": heal.finished and heal.finished.outcome}
        for heal in history.heals.values()
    ]


def fixes_of(heals: list[Heal]) -> dict[str, str]:
    """The key of each pattern among them, with a digest of its fix."""
    # Imported here, since a run in which nothing fails has no use for it.
    from healing.library.curation import fix_digest

    by_patterns = (heal.started for heal in heals if heal.started.pattern)
    return {started.pattern: fix_digest(started.fix) for started in by_patterns}


def path_as_run(path: Path, history: PathHistory) -> PathAsRun:
    approved = [step for layer in path.layers() for step in layer]
    steps: list[Step] = []
    worked_as: dict[str, list[str]] = {}
    written_in: list[Heal] = []

    def add(step: Step, name: str) -> None:
        steps.append(step)
        if step.is_for_an_agent:
            worked_as[step.id] = [name]

    for step in [*approved, None]:
        heals = history.heals_of(step.id if step else None)
        heals = [heal for heal in heals if heal.applied and not heal.undone]
        for heal in heals:
            if heal.started.by == "model" and steps and steps[-1].is_for_an_agent:
                worked_as[steps[-1].id].append(heal.step_id)
                continue
            for added in _steps_of(heal, {other.id for other in (*approved, *steps)}):
                add(added, heal.step_id)
                written_in.append(heal)
        if step:
            healed = history.as_healed(step)
            is_the_same_work = (
                healed.is_for_an_agent and step.is_for_an_agent and healed.fallback == step.fallback
            )
            add(step if is_the_same_work else healed, step.id)
            written_in += [heal for heal in heals if heal.change and not is_the_same_work]
    if not written_in:
        return PathAsRun(path, worked_as, [])
    # The steps are now in running order, so each simply follows the one before.
    steps = [step.model_copy(update={"needs": None}) for step in steps]
    source = path.source if all(heal.started.vouched for heal in written_in) else "model"
    return PathAsRun(
        path.model_copy(update={"steps": steps, "source": source}), worked_as, written_in
    )


def _steps_of(heal: Heal, taken: set[str]) -> list[Step]:
    started = heal.started
    calls: list[dict[str, Any]] = []
    if started.by == "model":
        instruction = (
            f"On an earlier run the {started.of} '{started.name}' failed at this point, with the "
            f"error below. If it would fail again, fix the cause.\n\n{started.error}"
        )
        calls = [{"tool": AGENT_TOOL, "params": {"instruction": instruction}}]
    elif heal.applied and heal.applied.files:
        from healing.remedy import Remedy

        actions = Remedy.model_validate(started.remedy).actions
        # A fix that a person must be asked about never becomes a step that could run without that.
        calls = [a.model_dump(exclude={"question"}) for a in actions if not a.question]
    # Stored templates are known again by these ids and by that instruction, so both stay.
    names = (f"repair-{number}" for number in range(1, len(taken) + len(calls) + 1))
    free = (name for name in names if name not in taken)
    return [Step(id=next(free), label=started.summary[:200], **call) for call in calls]
