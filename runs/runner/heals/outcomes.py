"""When healing of a step or of the checks ends: what each heal came to, and what is learned.

The library is written in the transaction that stores these events, so it is written once.
"""

import asyncio
from collections.abc import Sequence
from typing import Literal

from healing import learning
from healing.fixes.calls import RecordedFixCall, digest
from healing.library.confidence import add_learned, record_use
from healing.pattern import PatternSpec
from healing.repair import changes_the_environment
from runs.events import HealFinished
from runs.journal.history import Heal
from runs.runner.failures import HELD_OUT, FailedStep, project_of
from runs.runner.path_run import PathRun
from xyglue_core.environment.levels import requested_network
from xyglue_core.redaction import Redactor

Outcome = Literal["worked", "cleared", "failed", "declined"]

_DETAILS: dict[Outcome, str] = {
    "worked": "",
    "cleared": "That failure went away, but another took its place.",
    "failed": "The same failure came back.",
    "declined": "The altered step was not permitted.",
}


async def record_outcomes(
    path_run: PathRun, target: str | None, failures: Sequence[FailedStep], *, passed: bool
) -> None:
    """`failures` is what still fails."""
    heals = path_run.history.heals_of(target)
    if all(heal.finished for heal in heals):
        return
    afterwards = [heal.started.failing for heal in heals[1:]]
    afterwards.append([failed.failure.signature for failed in failures])
    was_denied = any(failed.failure.facts.get("denied") for failed in failures)
    outcomes: list[tuple[Heal, Outcome]] = []
    for heal, failing in zip(heals, afterwards, strict=True):
        if heal.finished:
            continue
        if heal.started.signature in failing:
            outcomes.append((heal, "failed"))
        elif passed:
            outcomes.append((heal, "worked"))
        else:
            outcomes.append((heal, "declined" if was_denied and heal is heals[-1] else "cleared"))
    lessons = await asyncio.to_thread(_lessons, path_run, outcomes)

    def update_library() -> None:
        _score_all(path_run, outcomes)
        config = path_run.context.config
        for number, lesson in lessons.items():
            add_learned(
                lesson,
                example=path_run.context.history.heals[number].started.error,
                run_id=path_run.context.run.pk,
                supervised=config.learning == "supervised",
                most=config.max_patterns,
            )

    finished = [
        HealFinished(
            path=path_run.path.id,
            number=heal.started.number,
            outcome=outcome,
            detail=f"Learned as the pattern {lesson.key}."
            if (lesson := lessons.get(heal.started.number))
            else _DETAILS[outcome],
        )
        for heal, outcome in outcomes
    ]
    await path_run.context.journal.commit(*finished, also=update_library)


def score(path_run: PathRun, heal: Heal, *, worked: bool) -> None:
    if heal.started.pattern:
        record_use(
            heal.started.pattern, path_run.context.run.pk, heal.started.number, worked=worked
        )


def _score_all(path_run: PathRun, outcomes: Sequence[tuple[Heal, Outcome]]) -> None:
    # Several waits for one failure are one use of their pattern, which the last one decides.
    uses = {(h.started.pattern, h.started.signature): (h, outcome) for h, outcome in outcomes}
    for heal, outcome in uses.values():
        # A preapproved fix is not blamed for the next fault. Any other may have caused it.
        if outcome in ("worked", "failed") or (outcome == "cleared" and not heal.started.vouched):
            score(path_run, heal, worked=outcome == "worked")


def _lessons(path_run: PathRun, outcomes: Sequence[tuple[Heal, Outcome]]) -> dict[int, PatternSpec]:
    folder, lessons = str(path_run.environment.folder), {}
    repairs = sum(heal.started.by == "model" for heal, _ in outcomes)
    for heal in (heal for heal, outcome in outcomes if outcome == "worked"):
        started, lesson = heal.started, None
        # That error says nothing of the cause, so the same one is no sign of the same fault.
        if started.of == "check" and started.name == HELD_OUT:
            continue
        if started.by == "rule":
            lesson = learning.from_rule(started.category, started.error, folder, started.fix)
        # Where it took two repairs, neither is known to be the whole fix.
        elif (
            started.by == "model"
            and repairs == 1
            and (calls := _effective(path_run, heal)) is not None
        ):
            lesson = learning.from_repair(
                started.category,
                started.error,
                folder,
                calls,
                heal.change.get("words", {}),
                project=project_of(path_run.context),
                of_check=started.of == "check",
            )
        if lesson and not Redactor.holds_marker([started.error, lesson.definition()]):
            lessons[started.number] = lesson
    return lessons


def _effective(path_run: PathRun, heal: Heal) -> list[RecordedFixCall] | None:
    """The repair's calls that changed something. None if one of them could not be replayed."""
    context, history, tree = path_run.context, path_run.history, heal.started.checkpoint
    step = next((step for step in path_run.path.steps if step.id == heal.started.name), None)
    tried_out = {check.run for check in context.brief.checks}
    tried_out |= {str(step.params.get("command"))} if step else set()
    calls = []
    for made in (made for made in history.calls.values() if made.step == heal.step_id):
        done = history.calls_finished.get(made.call)
        if context.runtime.toolbox.get(made.tool).reach == "program":
            return None
        if done is None or done.checkpoint is None:
            continue
        before, tree = tree, done.checkpoint
        params = dict(made.params)
        asked, command = params.pop("network", None) or False, str(params.get("command", ""))
        if command in tried_out or not (tree != before or changes_the_environment(command)):
            continue
        if not done.success:
            if tree != before:
                return None
            continue
        overwrote = made.tool == "write_file" and context.workspace.read(before, params["path"])
        try:
            replaces = digest(overwrote) if isinstance(overwrote, bytes) else ""
            network = requested_network(asked)
            calls.append(
                RecordedFixCall(tool=made.tool, params=params, network=network, replaces=replaces)
            )
        except ValueError:
            return None
    return calls
