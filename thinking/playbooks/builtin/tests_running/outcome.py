"""Runs a project's tests under XYGLUE's reader of outcomes, and says what they lacked."""

import os
import re
import shlex
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from shell import FinishedCommand, run

# Importing `shell` has found the package.
from xyglue_core.project.outcomes.report import Case
from xyglue_core.project.outcomes.watching import watching

# Stands for a failure that belongs to no named test: a crash, a hang, or a bare assertion.
WHOLE_RUN = "the test run as a whole"

_MISSING = re.compile(
    r"No module named '?([\w.]+)|Error importing plugin \"(\w+)"
    r"|Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)"
    r"|(?m:^(?:\S*sh|env): (?:(?:line )?\d+: )?([\w-]+): (?:command )?not found)"
)
_PLUGIN_SIGNS = {
    r"unrecognized arguments:.* --(no-)?cov": "pytest_cov",
    r"unrecognized arguments:.* (-n|--numprocesses|--dist)": "xdist",
    r"unrecognized arguments:.* --timeout|Unknown config option: timeout": "pytest_timeout",
    r"unrecognized arguments:.* --benchmark|fixture 'benchmark' not found": "pytest_benchmark",
    r"async def functions are not natively|Unknown config option: asyncio_": "pytest_asyncio",
    r"Unknown config option: DJANGO_SETTINGS_MODULE": "pytest_django",
    r"fixture 'mocker' not found": "pytest_mock",
    r"fixture 'requests_mock' not found": "requests_mock",
    r"fixture 'fs' not found": "pyfakefs",
}
_NO_TESTS = re.compile(r"no tests ran|Ran 0 tests|No test(s| files) found|\b0 passing")
_COUNTED_AS = {"passed": "pass", "failed": "fail", "unloaded": "fail", "skipped": "skip"}


@dataclass
class SuiteOutcome:
    done: FinishedCommand
    passed: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)
    # Those of `failed` that are whole files, which could not be loaded.
    unloaded: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)
    # "pass", "fail" and "skip". Empty if no known runner got as far as its tests.
    counts: dict[str, int] = field(default_factory=dict)
    # Modules and programs that were not found. Some may be the project's own.
    missing: list[str] = field(default_factory=list)

    @property
    def ran(self) -> int:
        return self.counts.get("pass", 0) + self.counts.get("fail", 0)

    def summary(self) -> str:
        if not self.counts:
            return "they pass" if self.done.ok else "they fail"
        words = {"pass": "passed", "fail": "failed", "skip": "skipped"}
        return ", ".join(f"{self.counts[k]} {word}" for k, word in words.items() if self.counts[k])


def watch_tests(
    command: str, folder: Path, timeout: float = 900, extra: Mapping[str, str] | None = None
) -> SuiteOutcome:
    with (
        tempfile.TemporaryDirectory() as scratch,
        watching(folder, Path.home(), Path(scratch)) as watch,
    ):
        variables = watch.variables | dict(extra or {})
        for name, between in (("PYTHONPATH", os.pathsep), ("NODE_OPTIONS", " ")):
            if extra and name in extra:
                variables[name] = f"{watch.variables[name]}{between}{extra[name]}"
        done = run(watch.command(_watchable(command, Path(scratch))), folder, timeout, variables)
        tests = watch.read(done.output, done.status).tests
    return _outcome(FinishedCommand(done.status, done.output.replace(f"{folder}/", "")), tests)


def _watchable(command: str, scratch: Path) -> str:
    """`python -S` keeps the reader out too. An empty environment hides only the packages."""
    if not (bare := re.match(r"(python[\d.]*) -S (.*)", command)):
        return command
    place = shlex.quote(str(scratch / "bare"))
    return f"{bare[1]} -m venv --without-pip {place} && {place}/bin/python {bare[2]}"


def _outcome(done: FinishedCommand, tests: dict[str, Case]) -> SuiteOutcome:
    def that(*outcomes: str) -> set[str]:
        return {name for name, case in tests.items() if case.outcome in outcomes}

    outcome = SuiteOutcome(
        done, that("passed"), that("failed", "unloaded"), that("unloaded"), that("skipped")
    )
    if tests or _NO_TESTS.search(done.output):
        counts = Counter(_COUNTED_AS.get(case.outcome) for case in tests.values())
        outcome.counts = {kind: counts[kind] for kind in ("pass", "fail", "skip")}
    is_explained = outcome.failed if tests else outcome.counts
    if not done.ok and (done.status is None or that("not_run") or not is_explained):
        outcome.failed.add(WHOLE_RUN)
    if outcome.failed:
        errors = (case.output for case in tests.values() if case.failing)
        outcome.missing = list(dict.fromkeys(missing_in("\n".join([done.output, *errors]))))
    return outcome


def missing_in(text: str) -> Iterator[str]:
    for line in text.splitlines():
        if not line.startswith("SKIPPED") and (found := _MISSING.search(line)):
            yield next(filter(None, found.groups()))
    yield from (module for sign, module in _PLUGIN_SIGNS.items() if re.search(sign, text))
    for names in re.findall(r"Missing required plugins: (.+)", text):
        yield from re.findall(r"(?:^|, )([\w-]+)", names.replace("-", "_"))
