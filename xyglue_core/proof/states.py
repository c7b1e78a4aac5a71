"""The states of a project that a proof compares, and what its commands showed on each."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from xyglue_core.brief.model import Check, visible
from xyglue_core.project.outcomes.report import OWN_FILES, Case
from xyglue_core.proof.comparison import Results, Test, failing_in
from xyglue_core.proof.experiments import (
    SILENT,
    Experiments,
    Listener,
    Runs,
    Selection,
    Variant,
    together,
)
from xyglue_core.proof.model import Circumstances, Criteria
from xyglue_core.proof.protection import Protection
from xyglue_core.proof.running import CheckRun
from xyglue_core.proof.sides import Sides
from xyglue_core.proof.silencing import unsilenced
from xyglue_core.workspace.patch import Edits, Patch

# Runs 1 to 4 of docs/proof.md. `unedited_tests` is the new code with all of the test side but its
# edits to files that existed and are not released.
State = Literal["old", "old_tests", "new", "new_tests", "unedited_tests"]


async def take_baseline(
    experiments: Experiments,
    criteria: Criteria,
    setup: Sequence[Check] = (),
    listener: Listener = SILENT,
) -> Runs:
    """Call this before the work begins, since a check may look at more than the project."""
    runs = await together(*(experiments.baseline(setup, g, listener) for g in criteria.groups))
    return _merged(runs)


def kept_baseline(experiments: Experiments, criteria: Criteria, setup: Sequence[Check]) -> Runs:
    return _merged(experiments.kept_baseline(setup, group) or {} for group in criteria.groups)


def _merged(groups: Iterable[Runs]) -> Runs:
    return {name: run for runs in groups for name, run in runs.items()}


class States:
    def __init__(
        self,
        experiments: Experiments,
        patch: Patch,
        criteria: Criteria,
        circumstances: Circumstances,
    ) -> None:
        self._experiments, self._patch = experiments, patch
        self._criteria, self._circumstances = criteria, circumstances
        self.variants: dict[State, Variant] = {
            "old": Variant(setup=tuple(circumstances.setup)),
            "new": self.with_new_code(patch.edits),
        }
        self.results: dict[State, Results] = {}
        self.sides: Sides
        # For each held-out check, the tests that it ran on the old code.
        self._held_out: dict[str, list[str]] = {}

    async def run(self, listener: Listener, baseline_listener: Listener) -> None:
        patch, criteria, setup = self._patch, self._criteria, self._circumstances.setup
        # With nothing changed, the suite's baseline is all that there is to know of it.
        commands = criteria.commands if patch.edits else criteria.checks
        old, new = await together(
            take_baseline(self._experiments, criteria, setup, baseline_listener),
            self._run(self.variants["new"], commands, listener),
        )
        for group in criteria.groups:
            old |= await self._experiments.confirmed_baseline(setup, group, new, baseline_listener)
        new = {check.name: old[check.name] for check in criteria.suite} | new
        for check in criteria.held_out:
            self._held_out[check.name] = [t for t, c in old[check.name].tests.items() if c.ran]
        runs = (*old.values(), *new.values())
        test_files = {case.file for run in runs for case in run.tests.values()}
        self.sides = await asyncio.to_thread(Sides, patch, criteria, test_files)
        self.results["old"] = self._read(_unless_set_up(old, setup), self.variants["old"])
        self.results["new"] = self._read(new, self.variants["new"])
        if not self.sides.parts:
            self.variants["old_tests"] = self.variants["new"]
            self.results["old_tests"] = self.results["new"]
        elif all(map(self._could_pass, visible(criteria.required))):
            listener.progress("Running the old tests on the new code, and the new on the old.")
            await self._cross()

    async def silenced(self) -> tuple[list[str], list[str]]:
        """The commands that pass only by edits that silence them, and the files that have those."""
        criteria, old, two = self._criteria, self.results["old"], self.results.get("old_tests")
        # A test that failed, and now passes, shows a gain that no linter's silence explains.
        gained = [
            Test(check.name, check.name)
            for check in (visible(criteria.required) or criteria.suite)
            if two and two.passed(check.name) and self.results["new"].passed(check.name)
            if not (old.passed(check.name) or old.runs[check.name].failing or check.proves_setup)
        ]
        if not gained:
            return [], []
        is_released = Protection(criteria.protect, self._patch.package).releases
        paths = [path for path in sorted(self.sides.code_files) if not is_released(path)]
        failure = "\n".join(old.runs[test.id].output for test in gained)
        edits = await asyncio.to_thread(unsilenced, self._patch, paths, self.sides.harness, failure)
        if not edits:
            return [], []
        variant = self.with_new_code({**self._patch.edits, **edits})
        results = await self.run_again(variant, gained, False)
        return [test.id for test in gained if not results.passed(test.id)], list(edits)

    def with_new_code(self, edits: Edits) -> Variant:
        given = self._circumstances
        return Variant(edits, (*given.setup, *given.installs), given.answer)

    async def run_again(self, variant: Variant, tests: Sequence[Test], alone: bool) -> Results:
        whole = {test.command for test in tests if test.case is None}
        only: dict[str, dict[str, Case]] = defaultdict(dict)
        for test in tests:
            if alone and test.case and test.command not in whole:
                only[test.command][test.id] = test.case
        return await self._run_briefly(variant, self.commands_for(tests), only)

    def commands_for(self, tests: Sequence[Test]) -> list[Check]:
        """Those that run these tests, with those before them that they may build on."""
        names = {test.command for test in tests}
        suite, *groups = self._criteria.groups
        commands: list[Check] = []
        for checks in groups:
            last = max((place for place, c in enumerate(checks) if c.name in names), default=-1)
            commands += checks[: last + 1]
        # A command of the suite that lists no test may build what a later one tests.
        last = max((place for place, c in enumerate(suite) if c.name in names), default=-1)
        runs = self.results["new"].runs
        prepares = {name for name, run in runs.items() if run.status == "passed" and not run.tests}
        return [*commands, *(c for c in suite[: last + 1] if c.name in names | prepares)]

    def use_the_network(self, state: State, tests: Sequence[Test]) -> bool:
        commands = (*self.variants[state].setup, *self.commands_for(tests))
        return any(check.network for check in commands)

    async def _cross(self) -> None:
        sides, criteria = self.sides, self._criteria
        old, new = self.results["old"], self.results["new"]
        # A check that failed and lists no test could only fail again on the old code.
        telling = [
            Test(check.name, check.name)
            for check in (*visible(criteria.required), *criteria.suite)
            if not check.required or new.runs[check.name].tests or old.passed(check.name)
        ]
        code_alone = self.with_new_code(sides.code_with(lambda part: False))
        # The new tests may need what the new manifests declare.
        tests_alone = replace(self.variants["new"], edits=sides.tests(), answer="")
        await together(
            self._add("old_tests", code_alone, criteria.commands),
            self._add("new_tests", tests_alone, self.commands_for(telling)),
        )
        states = (old, self.results["old_tests"])
        if any(not any(s.passed(check.name) for s in states) for check in criteria.required):
            is_released = Protection(criteria.protect, self._patch.package).releases
            edits = sides.code_with(lambda part: part.is_new or is_released(part.path))
            await self._add("unedited_tests", self.with_new_code(edits), criteria.checks)

    def _could_pass(self, check: Check) -> bool:
        """Once a check fails for more than what may be flaky, no run can change the grade."""
        old, new = self.results["old"], self.results["new"]
        failing = failing_in(new.runs[check.name])
        return new.passed(check.name) or all(old.seen(test) == "passed" for test in failing)

    async def _add(self, state: State, variant: Variant, commands: Sequence[Check]) -> None:
        """Some states are one and the same, as when a patch has tests and no code."""
        same = next((s for s in self.results if self.variants[s] == variant), None)
        self.variants[state] = variant
        self.results[state] = (
            self.results[same] if same else await self._run_briefly(variant, commands)
        )

    async def _run(
        self,
        variant: Variant,
        commands: Sequence[Check],
        listener: Listener = SILENT,
        only: Selection | None = None,
    ) -> Runs:
        names = ({check.name for check in group} for group in self._criteria.groups)
        groups = ([check for check in commands if check.name in own] for own in names)
        return _merged(
            await together(*(self._experiments.run(variant, g, listener, only) for g in groups))
        )

    async def _run_briefly(
        self, variant: Variant, commands: Sequence[Check], only: Selection | None = None
    ) -> Results:
        """Half a patch can loop for ever, and by now it is known how long each command takes."""

        def limited(check: Check) -> Check:
            runs = (self.results[state].runs.get(check.name) for state in ("old", "new"))
            enough = 30 + 5 * max(run.seconds if run else 0 for run in runs)
            return check.model_copy(update={"timeout": min(check.timeout or enough, enough)})

        runs = await self._run(variant, list(map(limited, commands)), only=only)
        return self._read(runs, variant)

    def _read(self, runs: Runs, variant: Variant) -> Results:
        counted = {check.name for check in (*self._criteria.required, *self._criteria.suite)}
        changed = self.sides.code_files & variant.edits.keys()
        runs = {name: self._sealed(self._to_its_end(run, changed)) for name, run in runs.items()}
        return Results(runs, counted)

    def _sealed(self, run: CheckRun) -> CheckRun:
        """A held-out check counts as a whole, since the ids of its tests can hold its inputs."""
        if run.name not in self._held_out:
            return run
        sealed = run.model_copy(update={"tests": {}})
        passed = {test for test, case in run.tests.items() if case.outcome == "passed"}
        dodged = [test for test in self._held_out[run.name] if test not in passed]
        if dodged and run.status == "passed":
            sealed.status, sealed.output = (
                "failed",
                f"{run.output}\nerror: {dodged[0]} did not run.",
            )
        return sealed

    def _to_its_end(self, run: CheckRun, changed_code: set[str]) -> CheckRun:
        """A script that checks has not passed if the code under test ended it with status 0."""
        for early in run.early_exits if run.status == "passed" else ():
            script = early.script or OWN_FILES
            is_a_check = script.startswith((OWN_FILES, "/")) or self.sides.holds_tests(script)
            if is_a_check and early.by in changed_code:
                note = f"{early.by} exits with status 0 before {early.script or 'the check'} ends."
                failure = {"status": "failed", "output": f"{run.output}\nerror: {note}"}
                return run.model_copy(update=failure)
        return run


def _unless_set_up(runs: Runs, setup: Sequence[Check]) -> Runs:
    """A failure says nothing of the old code when what was to be fixed first was not."""
    if all(runs[check.name].status == "passed" for check in setup if check.name in runs):
        return runs
    unknown = {"status": "no_runner", "tests": {}}
    return {n: r.model_copy(update=unknown) if r.status == "failed" else r for n, r in runs.items()}
