"""What a run's changes are held to, and what its checks have shown so far."""

from collections.abc import Callable, Sequence
from functools import partial

from runs.runner.context import RunContext
from runs.runner.path_run import PathRun
from xyglue_core.proof.model import Criteria
from xyglue_core.proof.protection import protected_changes
from xyglue_core.proof.running import CheckRun
from xyglue_core.proof.suite import as_commands, suite_in


def criteria_of(
    context: RunContext, first_tests: Callable[[], list[str]] = list, changed: Sequence[str] = ()
) -> Criteria:
    """Where the project had no tests, the change's own are its suite."""
    brief, suite, package = context.brief, context.brief.suite, context.project.origin.package
    if suite is None:
        suite = context.project.suite_found or first_tests()
    outside = [path for path in changed if not path.startswith(f"{package}/")]
    is_read = context.project.settings.test is None
    if package and outside and is_read and as_commands(suite) == context.project.suite_found:
        suite = suite_in(context.workspace.origin_path, package, outside)
    return context.project.criteria(brief.checks, suite, brief.protect)


def criteria_on(path_run: PathRun, changed: Sequence[str] = ()) -> Criteria:
    first_tests = partial(suite_in, path_run.copy.path, path_run.environment.package)
    return criteria_of(path_run.context, first_tests, changed)


def check_runs(context: RunContext, path: str) -> dict[str, CheckRun]:
    """As the journal has them, without their tests. Heals and prompts get no held-out one."""
    held_out = {check.name for check in context.brief.checks if check.held_out}
    return {
        name: CheckRun.model_validate(finished.report | {"tests": {}})
        for name, finished in context.history.paths[path].checks.items()
        if name not in held_out
    }


def protected_in(context: RunContext, tree: str) -> list[str]:
    """How the files as they stand would fail a path, whatever its checks say."""
    protect = context.brief.protect
    return list(protected_changes(protect, context.patch(tree))) if protect else []
