"""The one place where a change is judged. docs/proof.md describes the method."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from xyglue_core.brief.model import Check
from xyglue_core.environment.output import tail_of
from xyglue_core.limits import DEFAULT_UNNEEDED_SECONDS
from xyglue_core.project.outcomes.report import OWN_FILES, Case
from xyglue_core.project.outcomes.text import without_colour
from xyglue_core.proof.comparison import Comparison, Results, Test
from xyglue_core.proof.experiments import SILENT, Experiments, Listener, Runs, Variant, together
from xyglue_core.proof.grading import Evidence, Grader, Grading, Observation, State
from xyglue_core.proof.imports import undeclared_imports
from xyglue_core.proof.left_out import describe_left_out
from xyglue_core.proof.model import Criteria, Failure, Proof, ProvenCheck
from xyglue_core.proof.protection import Protection, protected_changes
from xyglue_core.proof.repeating import wavering
from xyglue_core.proof.running import CheckRun
from xyglue_core.proof.sides import Sides
from xyglue_core.proof.sources import Sources
from xyglue_core.proof.unneeded import find_unneeded
from xyglue_core.proof.wording import counted, error_in
from xyglue_core.workspace.files import printable
from xyglue_core.workspace.patch import Edits, Patch

_MOST_FAILURES = 20
_LONGEST_FAILURE = 3_000


@dataclass(frozen=True)
class Circumstances:
    """What a proof needs to know of the work, beyond its patch."""

    # Commands that mend the surroundings. They come before every run, the baseline too.
    setup: Sequence[Check] = ()
    # Those of `installs_for(patch)` that may run, and why any other may not.
    installs: Sequence[Check] = ()
    refused_installs: Sequence[str] = ()
    answer: str = ""
    # The work called a service or a program's own tool, so the old state cannot be had again.
    acted_outside: bool = False
    limits: Sequence[str] = ()


async def take_baseline(
    experiments: Experiments,
    criteria: Criteria,
    setup: Sequence[Check] = (),
    listener: Listener = SILENT,
) -> Runs:
    """Call this before the work begins, since a check may look at more than the project."""
    groups = (criteria.checks, criteria.suite)
    checks, suite = await together(*(experiments.baseline(setup, g, listener) for g in groups))
    return suite | checks


async def prove(
    experiments: Experiments,
    patch: Patch,
    criteria: Criteria,
    circumstances: Circumstances = Circumstances(),
    *,
    listener: Listener = SILENT,
    baseline_listener: Listener = SILENT,
    repeat: bool = True,
    unneeded_seconds: float = DEFAULT_UNNEEDED_SECONDS,
) -> Proof:
    """Without `repeat`, nothing is run twice, so the grade is a forecast and no more."""
    protected = await asyncio.to_thread(protected_changes, criteria.protect, patch)
    if protected:
        kept = experiments.kept_baseline(circumstances.setup, criteria.checks) or {}
        before = Results(kept)
        checks = [
            ProvenCheck.model_validate(
                {"name": c.name, "before": before.status(c.name), "after": "not_run"}
            )
            for c in criteria.checks
        ]
        files = [path for paths in protected.values() for path in paths]
        return Proof(grade="broken", reasons=list(protected), checks=checks, protected=files)

    proving = _Proving(experiments, patch, criteria, circumstances, listener)
    evidence = await proving.gather_evidence(baseline_listener)
    grader, grading = await proving.grade(evidence, repeat=repeat)
    proof = await asyncio.to_thread(proving.written_up, evidence, grader, grading)
    if not proof.reaches("tested"):
        proof.reasons[:0] = await proving.needs_what_is_left_out(evidence)
    elif unneeded_seconds:
        await proving.add_unneeded(proof, grader, grading, unneeded_seconds)
    return proof


class _Proving:
    def __init__(
        self,
        experiments: Experiments,
        patch: Patch,
        criteria: Criteria,
        circumstances: Circumstances,
        listener: Listener,
    ) -> None:
        self._experiments, self._patch, self._listener = experiments, patch, listener
        self._circumstances, self._limits = circumstances, list(circumstances.limits)
        kept = experiments.kept_baseline(circumstances.setup, criteria.suite) or {}
        if endless := [run for run in kept.values() if run.status == "timed_out"]:
            criteria = replace(criteria, suite=())
            self._limits.append(
                f"The suite took over {endless[0].seconds:.0f} s on the old code, so it was left "
                "out. Name a quicker one with --suite, or raise check_timeout."
            )
        self._criteria = criteria
        self._counted = {check.name for check in (*criteria.required, *criteria.suite)}
        self._variants: dict[State, Variant] = {
            "old": Variant(setup=tuple(circumstances.setup)),
            "new": self._with_new_code(patch.edits),
        }
        self._results: dict[State, Results] = {}
        self._sides: Sides

    async def gather_evidence(self, baseline_listener: Listener) -> Evidence:
        patch, criteria, circumstances = self._patch, self._criteria, self._circumstances
        # With nothing changed, the suite's baseline is all that there is to know of it.
        commands = criteria.commands if patch.edits else criteria.checks
        old, new = await together(
            take_baseline(self._experiments, criteria, circumstances.setup, baseline_listener),
            self._run(self._variants["new"], commands, self._listener),
        )
        new = {check.name: old[check.name] for check in criteria.suite} | new
        listed = {
            case.file for runs in (old, new) for r in runs.values() for case in r.tests.values()
        }
        sides = self._sides = await asyncio.to_thread(Sides, patch, criteria, listed)
        self._results = {"old": self._read(_unless_set_up(old, circumstances.setup), old_code=True)}
        self._results["new"] = self._read(new)

        unedited = None
        if not sides.parts:
            self._variants["old_tests"], self._results["old_tests"] = self._of("new")
        elif all(self._could_pass(check) for check in criteria.required):
            unedited = await self._cross()
        sources = await asyncio.to_thread(Sources, patch, patch.files)
        crossed = self._results.get("old_tests"), self._results.get("new_tests")
        states = self._results["old"], self._results["new"], *crossed
        comparison = await asyncio.to_thread(Comparison, *states, sources, sides.code_files)
        edits_tests = not all(part.is_new for part in sides.parts)
        for check in (*criteria.required, *criteria.suite):
            comparison.add_command(
                check.name, is_check=check in criteria.checks, edits_tests=edits_tests
            )
        return Evidence(
            criteria,
            comparison,
            sides,
            unedited,
            changes_files=bool(patch.edits),
            did_more=circumstances.acted_outside or bool(circumstances.answer),
            broken_because=await self._failed_installs(),
            unproven_because=await asyncio.to_thread(lambda: list(self._doubts())),
        )

    async def grade(self, evidence: Evidence, *, repeat: bool) -> tuple[Grader, Grading]:
        flaky: set[str] = set()
        settled: set[tuple[str, State]] = set()
        while True:
            grader = Grader(evidence, flaky)
            grading = grader.grading()
            due = [o for o in grading.rests_on if (o.test.id, o.state) not in settled]
            if not repeat or not (due := list(filter(self._can_be_repeated, due))):
                return grader, grading
            if not settled:
                self._listener.progress("Running again what decides the grade.")
            settled |= {(each.test.id, each.state) for each in due}
            states = dict.fromkeys(each.state for each in due)
            for found in await together(*(self._wavering(state, due) for state in states)):
                flaky |= found
            if flaky:
                self._experiments.distrust_baselines()

    def written_up(self, evidence: Evidence, grader: Grader, grading: Grading) -> Proof:
        new = self._results["new"]
        return Proof(
            grade=grading.grade,
            reasons=grading.reasons,
            checks=grader.checks(),
            tests=grader.tests,
            verified_by=grading.verified_by,
            to_confirm=grading.to_confirm,
            passing=sum(new.seen(test) == "passed" for test in new.tests.values()),
            failing=[test.id for test in self._failing(grader)],
            failures=self._failures(evidence.comparison, grader),
            limits=[*self._limits, *self._unseen()],
        )

    async def needs_what_is_left_out(self, evidence: Evidence) -> list[str]:
        """Whether what fails would pass with the files that apply does not bring."""
        patch, new = self._patch, self._results["new"]
        commands = [c for c in self._criteria.commands if new.status(c.name) != "passed"]
        if not commands or not await asyncio.to_thread(lambda: patch.left_out):
            return []
        edits = await asyncio.to_thread(patch.with_what_is_left_out)
        oversized = [path for path in patch.left_out if path not in edits]
        failing = [test for test in new.tests.values() if new.seen(test) == "failed"]
        failing += [Test(check.name, check.name) for check in commands]
        helps = False
        if len(oversized) < len(patch.left_out):
            self._listener.progress("Trying it with the files that apply would leave out.")
            whole = self._read(
                await self._run_briefly(self._with_new_code(edits), self._through(failing))
            )
            helps = any(whole.seen(test) == "passed" for test in failing)
        errors = "\n".join(new.output_of(test) for test in failing[:_MOST_FAILURES])
        suspects = [path for path in patch.left_out if path not in oversized] if helps else []
        return await asyncio.to_thread(describe_left_out, patch, suspects, oversized, errors)

    async def add_unneeded(
        self, proof: Proof, grader: Grader, grading: Grading, seconds: float
    ) -> None:
        observations = grading.rests_on + grader.observations(
            "added", "new_tests", proof.tests.added
        )
        tests = list({o.test.id: o.test for o in observations if o.state == "new"}.values())
        commands = [*self._variants["new"].setup, *self._through(tests)]
        # In a new project every file is a hunk, and all of it is to be read anyway.
        if (
            any(check.network for check in commands)
            or not self._patch.workspace.origin().file_count
        ):
            return

        async def still_holds(edits: Edits) -> bool:
            results = await self._run_again(self._with_new_code(edits), tests, True)
            return all(results.seen(test) == "passed" for test in tests)

        def on_start(hunks: int) -> None:
            self._listener.progress(f"Taking back each of {counted(hunks, 'hunk')} in turn.")

        proof.unneeded, tried_all = await find_unneeded(
            self._patch, self._sides, still_holds, seconds, on_start
        )
        if not tried_all:
            proof.limits.append(f"In {seconds:g} s, not every hunk could be taken back and tried.")

    async def _cross(self) -> Results | None:
        """Runs 2 and 4. Returns the run without the edits to existing tests, if that is needed."""
        sides, criteria, protection = (
            self._sides,
            self._criteria,
            Protection(self._criteria.protect),
        )
        old, new = self._results["old"], self._results["new"]
        self._listener.progress("Running the old tests on the new code, and the new on the old.")
        # A check that failed and lists no test could only fail again on the old code.
        telling = [
            c for c in criteria.required if new.runs[c.name].tests or old.status(c.name) == "passed"
        ]
        tests = [Test(check.name, check.name) for check in (*telling, *criteria.suite)]
        self._variants["old_tests"] = self._with_new_code(sides.code_with(lambda part: False))
        # The new tests may need what the new manifests declare.
        self._variants["new_tests"] = replace(self._variants["new"], edits=sides.tests(), answer="")
        self._results["old_tests"], self._results["new_tests"] = await together(
            self._results_for(self._variants["old_tests"], criteria.commands),
            self._results_for(self._variants["new_tests"], self._through(tests)),
        )
        states = (old, self._results["old_tests"])
        if not any(all(s.status(c.name) != "passed" for s in states) for c in criteria.required):
            return None
        edits = sides.code_with(lambda part: part.is_new or protection.releases(part.path))
        return await self._results_for(self._with_new_code(edits), criteria.checks)

    def _could_pass(self, check: Check) -> bool:
        """Once a check has failed for certain, no further run can change the grade."""
        old, new = self._results["old"], self._results["new"]
        failing = [
            Test(n, check.name, new.runs[check.name].tests[n]) for n in new.runs[check.name].failing
        ]
        return new.status(check.name) == "passed" or all(
            old.seen(test) == "passed" for test in failing or [Test(check.name, check.name)]
        )

    async def _results_for(self, variant: Variant, commands: Sequence[Check]) -> Results:
        """Some states are one and the same, as when a patch has tests and no code."""
        for state in ("old", "new", "old_tests"):
            if self._variants.get(state) == variant and state in self._results:
                return self._results[state]
        return self._read(await self._run_briefly(variant, commands))

    def _of(self, state: State) -> tuple[Variant, Results]:
        return self._variants[state], self._results[state]

    def _with_new_code(self, edits: Edits) -> Variant:
        given = self._circumstances
        return Variant(edits, (*given.setup, *given.installs), given.answer)

    async def _run(
        self,
        variant: Variant,
        commands: Sequence[Check],
        listener: Listener = SILENT,
        only: dict[str, dict[str, Case]] | None = None,
    ) -> Runs:
        """The checks share a copy, since one may build on another. The suite has its own."""
        of_suite = {check.name for check in self._criteria.suite}
        groups = (
            [c for c in commands if (c.name in of_suite) == wanted] for wanted in (False, True)
        )
        run = self._experiments.run
        checks, suite = await together(*(run(variant, g, listener, only) for g in groups))
        return suite | checks

    async def _run_briefly(
        self,
        variant: Variant,
        commands: Sequence[Check],
        only: dict[str, dict[str, Case]] | None = None,
    ) -> Runs:
        """Half a patch can loop for ever, and by now it is known how long each command takes."""

        def limited(check: Check) -> Check:
            runs = (self._results[state].runs.get(check.name) for state in ("old", "new"))
            enough = 30 + 5 * max(run.seconds if run else 0 for run in runs)
            return check.model_copy(update={"timeout": min(check.timeout or enough, enough)})

        return await self._run(variant, list(map(limited, commands)), only=only)

    async def _run_again(self, variant: Variant, tests: Sequence[Test], alone: bool) -> Results:
        whole = {test.command for test in tests if test.case is None}
        only: dict[str, dict[str, Case]] = defaultdict(dict)
        for test in tests:
            if alone and test.case and test.command not in whole:
                only[test.command][test.id] = test.case
        runs = await self._run_briefly(variant, self._through(tests), only)
        return self._read(runs, old_code=variant is self._variants["old"])

    def _through(self, tests: Sequence[Test]) -> list[Check]:
        """The commands of these tests, with the checks that come before them."""
        names, checks = {test.command for test in tests}, self._criteria.checks
        last = max((place for place, check in enumerate(checks) if check.name in names), default=-1)
        return [*checks[: last + 1], *(c for c in self._criteria.suite if c.name in names)]

    def _can_be_repeated(self, observation: Observation) -> bool:
        if observation.state not in self._results:
            return False
        if observation.state != "old" or not self._circumstances.acted_outside:
            return True
        return self._experiments.is_isolated(self._through([observation.test]))

    async def _wavering(self, state: State, due: Sequence[Observation]) -> set[str]:
        observations = [each for each in due if each.state == state]
        tests = list({each.test.id: each.test for each in observations}.values())
        variant, first = self._of(state)
        once = any(check.network for check in (*variant.setup, *self._through(tests)))
        flaky = await wavering(tests, first, partial(self._run_again, variant), once=once)
        return {name for o in observations if o.test.id in flaky for name in (o.finding, o.test.id)}

    def _read(self, runs: Runs, *, old_code: bool = False) -> Results:
        return Results(
            runs if old_code else {n: self._to_its_end(r) for n, r in runs.items()}, self._counted
        )

    def _to_its_end(self, run: CheckRun) -> CheckRun:
        """A script that checks has not passed if the code under test ended it with status 0."""
        for early in run.early_exits if run.status == "passed" else ():
            script = early.script or OWN_FILES
            is_a_check = script.startswith((OWN_FILES, "/")) or self._sides.holds_tests(script)
            if is_a_check and early.by in self._sides.code_files:
                what = early.script or "the check"
                note = f"error: {early.by} exits with status 0 before {what} has finished."
                return run.model_copy(
                    update={"status": "failed", "output": f"{run.output}\n{note}"}
                )
        return run

    async def _failed_installs(self) -> list[str]:
        """Unless they fail alike on the old code, as for a package that needs a compiler."""
        new, installs = self._results["new"], self._circumstances.installs
        failed = [c for c in installs if new.status(c.name) not in ("passed", "not_run")]
        before = await self._experiments.run(self._variants["old"], failed)
        reasons: list[str] = []
        for check in failed:
            error = error_in(new.runs[check.name].output)
            reason = f"The {check.name} fails" + (f": {error}" if error else ".")
            was = before[check.name]
            is_an_old_fault = was.status != "passed" and error_in(was.output) == error
            (self._limits if is_an_old_fault else reasons).append(reason)
        return reasons

    def _doubts(self) -> Iterator[str]:
        yield from self._circumstances.refused_installs
        for module, path in sorted(undeclared_imports(self._patch, self._sides.code_files).items()):
            yield f"{printable(path)} now imports {module}, which no manifest declares."
        if moved := self._patch.moved_out_of_the_diff():
            old, new = map(printable, moved)
            yield f"Apply would delete {old} and leave out {new}, which is ignored or too large."

    def _unseen(self) -> Iterator[str]:
        old, new = self._results["old"], self._results["new"]
        for check in self._criteria.suite:
            run = new.runs[check.name]
            if run.status != "passed" and old.status(check.name) != "passed" and not run.tests:
                yield f"`{check.run}` fails before and after, and lists no test: {error_in(run.output)}"
            elif not run.tests:
                yield f"`{check.run}` lists no test, so only its exit status was compared."

    def _failing(self, grader: Grader) -> Iterator[Test]:
        for check in (*self._circumstances.installs, *self._criteria.checks):
            run = self._results["new"].runs.get(check.name)
            if run and run.status != "passed":
                tests = [Test(name, check.name, run.tests[name]) for name in run.failing]
                tests = tests or [Test(check.name, check.name)]
                yield from (test for test in tests if test.id not in grader.tests.flaky)

    def _failures(self, comparison: Comparison, grader: Grader) -> list[Failure]:
        """What is broken comes first, and then how the old code failed."""
        old, new, tests = self._results["old"], self._results["new"], grader.tests
        shown: list[tuple[str, Results | None, Test]] = [
            ("new", new, t) for t in self._failing(grader)
        ]
        for finding, code, results, side in (
            ("regressed", "new", new, 1),
            ("rewritten", "new", comparison.old_tests, 0),
            ("fixed", "old", old, 0),
            ("added", "old", comparison.new_tests, 1),
            ("already_failing", "new", new, 1),
        ):
            pairs = (comparison.found[finding][name] for name in tests[finding])
            shown += ((code, results, pair[side]) for pair in pairs)
        alike: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for code, results, test in shown:
            output = without_colour(results.output_of(test)).strip() if results else ""
            if (code, output) in alike or (output and len(alike) < _MOST_FAILURES):
                alike[code, output][test.id] = None
        return [
            Failure.model_validate(
                {"names": list(names), "code": code, "output": tail_of(output, _LONGEST_FAILURE)}
            )
            for (code, output), names in alike.items()
        ]


def _unless_set_up(runs: Runs, setup: Sequence[Check]) -> Runs:
    """A failure says nothing of the old code when what was to be mended first was not."""
    if all(runs[check.name].status == "passed" for check in setup if check.name in runs):
        return runs
    unknown = {"status": "no_runner", "tests": {}}
    return {n: r.model_copy(update=unknown) if r.status == "failed" else r for n, r in runs.items()}
