"""The one place where a change is judged. docs/proof.md describes the method."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from xyglue_core.brief.model import Check, visible
from xyglue_core.limits import DEFAULT_UNNEEDED_SECONDS
from xyglue_core.proof.built import why_not_rebuilt
from xyglue_core.proof.comparison import Comparison, Results, Test
from xyglue_core.proof.experiments import SILENT, Experiments, Listener, together
from xyglue_core.proof.grading import Evidence, Grader, Grading, Observation
from xyglue_core.proof.imports import undeclared_imports
from xyglue_core.proof.left_out import needs_what_is_left_out
from xyglue_core.proof.model import Circumstances, Criteria, HeldOutCheck, Proof, ProvenCheck
from xyglue_core.proof.protection import Protection, protected_changes
from xyglue_core.proof.repeating import find_flaky
from xyglue_core.proof.sources import Sources
from xyglue_core.proof.states import State, States, kept_baseline
from xyglue_core.proof.unneeded import find_unneeded
from xyglue_core.proof.withheld import find_wants
from xyglue_core.proof.wording import error_in, some
from xyglue_core.proof.write_up import write_up
from xyglue_core.workspace.files import printable
from xyglue_core.workspace.patch import Patch


async def prove(
    experiments: Experiments,
    patch: Patch,
    criteria: Criteria,
    circumstances: Circumstances,
    *,
    listener: Listener = SILENT,
    baseline_listener: Listener = SILENT,
    repeat: bool = True,
    unneeded_seconds: float = DEFAULT_UNNEEDED_SECONDS,
) -> Proof:
    """Without `repeat`, nothing is run twice, so the grade is a forecast and no more."""
    if protected := await asyncio.to_thread(protected_changes, criteria.protect, patch):
        before = Results(kept_baseline(experiments, criteria, circumstances.setup))
        return _of_protected_files(protected, criteria, before)

    limits = list(circumstances.limits)
    kept = experiments.kept_baseline(circumstances.setup, criteria.suite) or {}
    if endless := next((run for run in kept.values() if run.status == "timed_out"), None):
        criteria = replace(criteria, suite=())
        limits.append(
            f"The suite took over {endless.seconds:.0f} s on the old code, so it was left out. "
            "Name a quicker one with --suite, or raise check_timeout."
        )
    states = States(experiments, patch, criteria, circumstances)
    await states.run(listener, baseline_listener)
    new_faults, old_faults = await _failed_installs(experiments, states, circumstances)
    evidence = await asyncio.to_thread(
        _evidence, states, patch, criteria, circumstances, new_faults
    )
    evidence.has_old_packages = bool(old_faults or circumstances.refused_installs)
    old, new = states.results["old"], states.results["new"]
    wants = await find_wants(
        experiments, criteria, old.runs, circumstances.withheld, circumstances.setup
    )
    passing = {name for name, test in new.tests.items() if new.seen(test) == "passed"}
    if any(test not in passing and not new.passed(test) for test in wants.tests):
        evidence.unproven_because = [*evidence.unproven_because, wants.advice]
    elif wants.lines and not wants.tests:
        limits.append(wants.advice)

    commands, files = await states.silenced()
    if commands:
        evidence.unproven_because = [*evidence.unproven_because, _of_silencing(commands, files)]

    flaky: set[str] = set()
    repeated: set[tuple[str, State]] = set()
    while True:
        grader = Grader(evidence, flaky)
        grading = await asyncio.to_thread(grader.grading)
        due = [each for each in grading.rests_on if (each.test.id, each.state) not in repeated]
        if circumstances.acted_outside:
            due = [each for each in due if _can_be_had_again(each, experiments, states)]
        if not (repeat and due):
            break
        if not repeated:
            listener.progress("Running again what decides the grade.")
        repeated |= {(each.test.id, each.state) for each in due}
        if found := await _flaky_among(due, states):
            flaky |= found
            experiments.distrust_baselines()

    given = (circumstances.installs, [*limits, *old_faults])
    proof = await asyncio.to_thread(write_up, evidence, grader, grading, *given)
    if not proof.reaches("tested"):
        shown = criteria.without_held_out()
        proof.reasons[:0] = await needs_what_is_left_out(states, patch, shown, listener)
    elif unneeded_seconds:
        tests = _what_gave_the_evidence(grader, grading)
        proof.unneeded, tried_all = await find_unneeded(
            states, patch, tests, unneeded_seconds, listener
        )
        if not tried_all:
            proof.limits.append(f"In {unneeded_seconds:g} s, not every hunk could be taken back.")
    return proof


def _of_protected_files(found: dict[str, list[str]], criteria: Criteria, before: Results) -> Proof:
    checks = [
        ProvenCheck.model_validate(
            {"name": name, "before": before.status(name), "after": "not_run"}
        )
        for name in (check.name for check in criteria.checks)
    ]
    files = [path for paths in found.values() for path in paths]
    held_out = [
        HeldOutCheck(name=c.name, physics=c.physics, passed=False) for c in criteria.held_out
    ]
    return Proof(
        grade="broken", reasons=list(found), checks=checks, protected=files, held_out=held_out
    )


def _of_silencing(commands: list[str], files: list[str]) -> str:
    return (
        f"The change silences or loosens what {some(map(repr, commands))} checks, in "
        f"{some(map(printable, files))}, so a person must say whether that was meant. If it is "
        "the goal, release the file with `!` in protect."
    )


async def _failed_installs(
    experiments: Experiments, states: States, circumstances: Circumstances
) -> tuple[list[str], list[str]]:
    """Those that the change broke, and those that fail alike on the old code."""
    runs = states.results["new"].runs
    failed = [
        c for c in circumstances.installs if c.name in runs and runs[c.name].status != "passed"
    ]
    before = await experiments.run(states.variants["old"], failed)
    new: list[str] = []
    old: list[str] = []
    for install in failed:
        error, was = error_in(runs[install.name].output), before[install.name]
        is_old = was.status != "passed" and error_in(was.output) == error
        (old if is_old else new).append(f"The {install.name} fails: {error or 'it gave no reason'}")
    return new, old


def _evidence(
    states: States,
    patch: Patch,
    criteria: Criteria,
    circumstances: Circumstances,
    broken_because: Sequence[str],
) -> Evidence:
    sides, results = states.sides, states.results
    comparison = Comparison(
        results["old"],
        results["new"],
        results.get("old_tests"),
        results.get("new_tests"),
        Sources(patch, patch.files),
        sides.code_files,
    )
    edits_tests = not all(part.is_new for part in sides.parts)
    for check in (*visible(criteria.required), *criteria.suite):
        comparison.add_command(check.name, is_check=check.required, edits_tests=edits_tests)
    commands = [*circumstances.installs, *criteria.commands]
    return Evidence(
        criteria,
        comparison,
        sides,
        Protection(criteria.protect, patch.package),
        results.get("unedited_tests"),
        changes_files=bool(patch.edits),
        did_more=circumstances.acted_outside or bool(circumstances.answer),
        broken_because=broken_because,
        unproven_because=[
            *circumstances.refused_installs,
            *_doubts(patch, sides.code_files, commands),
        ],
    )


def _doubts(patch: Patch, code_files: set[str], commands: Sequence[Check]) -> Iterator[str]:
    if stale := why_not_rebuilt(patch, code_files, commands):
        yield stale
    for module, path in sorted(undeclared_imports(patch, code_files).items()):
        yield f"{printable(path)} now imports {module}, which no manifest declares."
    if moved := patch.moved_out_of_the_diff():
        old, new = map(printable, moved)
        yield f"Apply would delete {old} and leave out {new}, which is ignored or too large."


def _can_be_had_again(observation: Observation, experiments: Experiments, states: States) -> bool:
    """After work on the outside, a check that looks there no longer sees what it first saw."""
    commands = states.commands_for([observation.test])
    return observation.state != "old" or experiments.is_isolated(commands)


async def _flaky_among(observations: Sequence[Observation], states: States) -> set[str]:
    async def in_state(state: State) -> set[str]:
        own = [each for each in observations if each.state == state]
        tests = list({each.test.id: each.test for each in own}.values())
        run = partial(states.run_again, states.variants[state])
        once = states.use_the_network(state, tests)
        flaky = await find_flaky(tests, states.results[state], run, once=once)
        return {name for o in own if o.test.id in flaky for name in (o.finding, o.test.id)}

    found = await together(*map(in_state, dict.fromkeys(each.state for each in observations)))
    return set().union(*found)


def _what_gave_the_evidence(grader: Grader, grading: Grading) -> list[Test]:
    added = grader.observations("added", "new_tests", grader.tests.added)
    return list({o.test.id: o.test for o in grading.rests_on + added if o.state == "new"}.values())
