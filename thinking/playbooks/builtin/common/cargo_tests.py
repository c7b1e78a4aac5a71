"""Runs a Rust project's tests on a scratch copy."""

from pathlib import Path

from chore import PACKAGE
from outcome import watch_tests
from results import WHOLE, SuiteResults

# In a package's folder, Cargo keeps to that package.
EVERY_CRATE = [] if PACKAGE else ["--workspace"]


def run_tests(folder: Path) -> SuiteResults:
    """Those of the whole workspace, which shares one lock."""
    results, outcome = SuiteResults(), watch_tests("cargo test --workspace --no-fail-fast", folder)
    results.take_in(outcome)
    if not outcome.done.ok:
        results.error = outcome.done.reason()
    elif results.passed:
        results.worked.add(WHOLE)
    else:
        results.worked.add("the build")
        results.error = "the project has no tests"
    return results
