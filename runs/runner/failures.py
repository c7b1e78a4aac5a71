"""What is failing on a path, in the values that healing decides by."""

import posixpath
from dataclasses import dataclass, replace

from healing.context import FailureContext
from healing.detector.diagnosis import TRANSIENT, Category
from healing.effects import may_outlive_timeout
from healing.failure import NEVER_RETRIED, Failure, failure_of
from runs.events import BASELINE
from runs.journal.history import Heal
from runs.runner.context import RunContext
from runs.runner.criteria import check_runs, criteria_on
from runs.runner.path_run import PathRun
from xyglue_core.brief.model import Check, Step
from xyglue_core.proof.model import Proof
from xyglue_core.proof.protection import Protection
from xyglue_core.proof.running import CheckRun

NOT_REPEATED = "The step was not run again."
HELD_OUT = "held-out checks"

_OF_A_SERVICE = {*TRANSIENT, *NEVER_RETRIED, Category.TLS} - {Category.LOCKED}


@dataclass(frozen=True)
class FailedStep:
    """A failed step as it last ran, or a failed check in the form of a step."""

    step: Step
    failure: Failure
    output: str
    check: Check | None = None
    is_for_a_model: bool = True
    # Only held-out checks failed, and it holds no more than the physics that they test.
    is_disputed: bool = False

    @property
    def target(self) -> str | None:
        """Whose heals these are: a step's, or with None the checks', which share theirs."""
        return None if self.check else self.step.id


def failed_step(path_run: PathRun, step: Step) -> list[FailedStep]:
    result = path_run.history.finished[step.id]
    if result.success:
        return []
    error, folder = result.error or "", str(path_run.environment.folder)
    failure = failure_of(
        error, result.output, result.metadata, retryable=result.retryable, folder=folder
    )
    return [FailedStep(path_run.history.as_healed(step), failure, f"{result.output}\n{error}")]


def failed_commands(path_run: PathRun, path: str) -> list[FailedStep]:
    """The required checks and the suite's commands that failed, on this path or at the baseline."""
    runs, criteria = check_runs(path_run.context, path), criteria_on(path_run)
    return [
        FailedStep(_as_step(check), _failure(check, run), run.output, check)
        for check in (*criteria.required, *criteria.suite)
        if (run := runs.get(check.name)) and run.status != "passed"
    ]


def failed_in_proof(path_run: PathRun) -> list[FailedStep]:
    """What keeps a path from a better grade, and could be fixed."""
    proof, failing = (
        Proof.model_validate(path_run.attempt.proof),
        failed_commands(path_run, path_run.path.id),
    )
    if proof.grade != "broken":
        # Whoever wrote a Brief file did not ask for the suite to be set up.
        if proof.grade != "unproven" or path_run.context.options.from_file:
            return []
        before = {each.failure.signature for each in failed_commands(path_run, BASELINE)}
        lacking = (t for t in failing if t.failure.category is Category.MISSING_DEPENDENCY)
        return [replace(t, is_for_a_model=False) for t in lacking if t.failure.signature in before]
    if proof.disputed:
        check, told = Check(name=HELD_OUT, run="true"), proof.reasons[-1]
        failure = replace(failure_of(told, "", {}), category=Category.CHECK_FAILED)
        return [FailedStep(_as_step(check), failure, told, check, is_disputed=True)]
    if checks := [each for each in failing if each.check and each.check.required]:
        return checks
    # The suite's own output may be all about tests that were failing already.
    commands = [each.check for each in failing if each.check]
    commands = commands or criteria_on(path_run).without_held_out().commands
    check = commands[0] if commands else Check(name="the proof", run="true")
    output = next((f.output for f in proof.failures if f.code == "new"), proof.reasons[0])
    run = CheckRun(name=check.name, status="failed", exit_code=1, output=output)
    return [FailedStep(_as_step(check), _failure(check, run), output, check)]


def _as_step(check: Check) -> Step:
    params = {"command": check.run}
    return Step(id=check.name, tool="shell_exec", params=params, network=check.network)


def _failure(check: Check, run: CheckRun) -> Failure:
    timed_out = run.status == "timed_out"
    ending = "timed out" if timed_out else f"exited with code {run.exit_code}"
    facts = {"exit_code": run.exit_code, "timed_out": timed_out}
    failure = failure_of(f"The command {ending}.", run.output, facts)
    # With no network, the service that refused or stalled is the very code under test.
    if timed_out or (failure.category in _OF_A_SERVICE and not check.network):
        return replace(failure, category=Category.CHECK_FAILED)
    return failure


def project_of(context: RunContext) -> str:
    """Runs from an empty folder have only their goal in common."""
    return context.run.folder or f"goal: {context.run.goal[:200]}"


def site_of(
    path_run: PathRun, failed: FailedStep, tree: str, earlier: list[Heal]
) -> FailureContext:
    context, step = path_run.context, failed.step
    workspace, package = context.workspace, path_run.environment.package
    protected = Protection(context.brief.protect)
    tool = None if step.is_for_an_agent else context.runtime.toolbox.get(step.tool)
    idempotent = (tool and tool.idempotent) if step.idempotent is None else step.idempotent
    a_person_wrote_all = path_run.is_a_persons_work

    def read(path: str, tree: str = tree) -> bytes | None:
        return workspace.read(tree, posixpath.normpath(posixpath.join(package, path)))

    def at_the_start(path: str) -> bytes | None:
        return read(path, workspace.start_tree)

    return FailureContext(
        step=step,
        is_check=failed.check is not None,
        folder=path_run.environment.folder,
        project=project_of(context),
        config=context.config,
        timeout=step.timeout or (tool and tool.timeout) or context.config.step_timeout,
        offline=step.tool == "shell_exec"
        and path_run.environment.allowing(step.network).is_isolated,
        may_linger=tool is not None and may_outlive_timeout(tool) and not idempotent,
        waits_so_far=sum(bool(heal.started.not_before) for heal in earlier),
        read=read,
        is_protected=lambda path: protected.protects(path) and at_the_start(path) is not None,
        is_by_a_person=lambda path: a_person_wrote_all or read(path) == at_the_start(path),
        package=package,
    )
