"""Learns which tests a commit turned green, and holds another change to the same tests."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from xyglue_core.agents.sessions.locks import to_the_end
from xyglue_core.config import EngineConfig
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.sandbox import sandbox_for
from xyglue_core.errors import InputError, XyglueError
from xyglue_core.evaluation.past import capture_commit
from xyglue_core.project.folder import Folder
from xyglue_core.project.paths import root_above
from xyglue_core.project.workspaces import languages_around
from xyglue_core.proof.comparison import Results, Test
from xyglue_core.proof.experiments import SILENT, Experiments, Variant
from xyglue_core.proof.model import Circumstances, Criteria
from xyglue_core.proof.repeating import find_flaky
from xyglue_core.proof.running import CheckRun
from xyglue_core.proof.shared_files import split
from xyglue_core.proof.sides import Sides
from xyglue_core.proof.states import State, States, take_baseline
from xyglue_core.proof.suite import criteria_for, suite_in
from xyglue_core.proof.wording import error_in, some
from xyglue_core.redaction import Redactor
from xyglue_core.workspace.copy import WorkingCopy
from xyglue_core.workspace.patch import Edits, Patch, lay
from xyglue_core.workspace.repository import Repository
from xyglue_core.workspace.workspace import Workspace

_MOST_FLAKY = 20


class NotATask(XyglueError):
    """No test fails on this commit's parent and passes on it."""


class NothingRuns(NotATask):
    """The commit's tests cannot be run here, so it is not known what they would show."""


@dataclass(frozen=True)
class EvaluatedProject:
    """With no `suite`, each commit's own is found."""

    repository: Repository
    suite: str | None
    keep: list[str]
    config: EngineConfig
    redactor: Redactor
    # Where its folder lies in a monorepo, which is then captured whole.
    package: str = ""

    @property
    def root(self) -> Path:
        folder = self.repository.folder
        return root_above(folder, self.package)

    def environment_in(self, copy: WorkingCopy, start: Path) -> Environment:
        return Environment(
            copy.path / self.package,
            copy.home,
            sandbox_for(self.config.sandbox),
            read_only=copy.read_only,
            hidden=[self.root],
            package=self.package,
            start=start,
            stores=copy.stores,
            overlay=copy.overlay,
            settings=self.config.for_commands,
        )


class Examination:
    """`gained` fail on the parent and pass on the commit. `passing` are all that pass on it."""

    def __init__(self, patch: Patch, criteria: Criteria, states: States) -> None:
        self.workspace = patch.workspace
        self._patch, self._criteria, self._states = patch, criteria, states
        new = states.results["new"]
        unlisted = [Test(name, name) for name, run in new.runs.items() if not run.tests]
        self.passing = [t for t in (*new.tests.values(), *unlisted) if new.seen(t) == "passed"]
        self.gained: list[Test] = []

    @classmethod
    async def of(cls, project: EvaluatedProject, parent: str, commit: str, root: Path) -> Self:
        """Works in `root`, in place of whatever is there. Raises NotATask."""
        workspace = Workspace(root)
        patch, criteria = await to_the_end(partial(_capture, project, workspace, parent, commit))
        experiments = Experiments(
            workspace,
            partial(project.environment_in, start=workspace.origin_path.resolve()),
            redact=project.redactor.value,
        )
        baseline = list((await take_baseline(experiments, criteria)).values())
        if all(run.status == "passed" for run in baseline):
            sides = await asyncio.to_thread(Sides, patch, criteria, _test_files(baseline))
            if not sides.parts:
                raise NotATask("it changes no test, and none failed before it")
        states = States(experiments, patch, criteria, Circumstances())
        await states.run(SILENT, SILENT)
        examination = cls(patch, criteria, states)
        await examination._find_gains()
        return examination

    async def why_unsolved(self, result: Patch) -> str | None:
        """None if every test that passes on the commit passes with `result`'s code instead."""
        variant = Variant(await to_the_end(partial(self._with_the_real_tests, result)))
        run = partial(self._states.run_again, variant)
        results = await run(self.passing, False)
        if failing := _not_passing(self.gained, results):
            return _explained("The commit's tests fail", failing, results)
        failing = _not_passing(self.passing, results)
        if 0 < len(failing) <= _MOST_FLAKY:
            flaky = await find_flaky(failing, results, run, once=False)
            failing = [test for test in failing if test.id not in flaky]
        return _explained("It breaks other tests", failing, results) if failing else None

    async def _find_gains(self) -> None:
        results = self._states.results
        if not self.passing or any(r.status == "timed_out" for r in results["new"].runs.values()):
            raise NothingRuns(_why_nothing_runs(list(results["new"].runs.values())))
        state: State = "new_tests" if "new_tests" in results else "old"
        before, old = results[state], results["old"]
        failed = [test for test in self.passing if before.seen(test) == "failed"]
        # One new test that does not compile takes its whole package with it.
        gained = [t for t in failed if before.ran(t.id) or old.seen(t) != "passed"] or failed
        if not gained:
            raise NotATask("no test that passes on it fails on its parent")
        flaky = await self._flaky_among(gained, state) | await self._flaky_among(gained, "new")
        self.passing = [test for test in self.passing if test.id not in flaky]
        self.gained = [test for test in gained if test.id not in flaky]
        if not self.gained:
            raise NotATask(f"its tests are flaky: {some(sorted(flaky))}")

    async def _flaky_among(self, tests: list[Test], state: State) -> set[str]:
        states = self._states
        run = partial(states.run_again, states.variants[state])
        return await find_flaky(tests, states.results[state], run, once=False)

    def _with_the_real_tests(self, result: Patch) -> Edits:
        """The result's code alone, so that no test or setting of its own has a say."""
        copy = self.workspace.fresh_copy("result")
        lay(result.edits, result.workspace, copy.path)
        patch = Patch(self.workspace, copy.checkpoint())
        copy.remove()
        runs = (run for results in self._states.results.values() for run in results.runs.values())
        own, real = Sides(patch, self._criteria, _test_files(list(runs))), self._states.sides
        code, tests = own.code_with(lambda part: False), dict(real.tests())
        halves = {part.path: part.halves.new_code_old_tests for part in own.parts if part.halves}
        for path in tests.keys() & code.keys():
            # Such as a Rust module, which holds the result's code and the commit's tests.
            ours, theirs = halves.get(path, patch.after(path)), self._patch.after(path)
            if ours and theirs and (both := split(path, ours, theirs, real.harness)):
                (tests[path],) = patch.stored([(path, both.old_code_new_tests)])
        return {**code, **tests}


def _capture(
    project: EvaluatedProject, workspace: Workspace, parent: str, commit: str
) -> tuple[Patch, Criteria]:
    workspace.delete()
    if not project.repository.inside(project.repository.files_of(parent)):
        raise NotATask("it begins the project")
    package = project.package
    try:
        whole = Repository.required(project.root) if package else project.repository
        tree = capture_commit(workspace, whole, parent, commit, project.keep, package)
    except InputError as error:
        raise NothingRuns(str(error)) from None
    if package and not languages_around(Folder(workspace.origin_path), package):
        raise NotATask("the project was not yet a member of its monorepo")
    suite = (
        project.suite or suite_in(workspace.origin_path, package) or suite_in(project.root, package)
    )
    return Patch(workspace, tree), criteria_for((), suite, (), project.config.check_timeout)


def _test_files(runs: Sequence[CheckRun]) -> set[str | None]:
    return {case.file for run in runs for case in run.tests.values()}


def _not_passing(tests: list[Test], results: Results) -> list[Test]:
    return [test for test in tests if results.seen(test) != "passed"]


def _explained(what: str, failing: list[Test], results: Results) -> str:
    error = error_in(results.output_of(failing[0]))
    return f"{what}: {some(test.id for test in failing)}. {error}".strip()


def _why_nothing_runs(runs: list[CheckRun]) -> str:
    for run in runs:
        if run.status == "timed_out":
            return f"its tests take over {run.seconds:.0f} s"
    outputs = [case.output for run in runs for case in run.tests.values() if case.output]
    error = error_in("\n".join(outputs[:1] or [run.output for run in runs]))
    return f"none of its tests pass here: {error or 'they gave no reason'}"
