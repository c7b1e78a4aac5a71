"""Reports each test that unittest's text runner, and so Django's, is given."""

from __future__ import annotations

import os
import sys
import traceback
from typing import Any

observer = __import__("xyglue_observer")

OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def watch(runner_class: Any) -> None:
    run = runner_class.run

    def observed_run(runner: Any, suite: Any) -> Any:
        report = observer.start_report()
        if report is None:
            return run(runner, suite)
        report.exclude_children()
        if report.only is not None:
            _select(suite, report)
        for stopping_early in (runner, suite):  # Django's parallel suite has its own setting
            if getattr(stopping_early, "failfast", False):
                stopping_early.failfast = False
        listener = _ResultListener(report, suite)
        make_result = runner._makeResult
        runner._makeResult = lambda: listener.listen_to(make_result())
        try:
            return run(runner, suite)
        finally:
            del runner._makeResult
            report.close()

    runner_class.run = observed_run


def watch_loader(module: Any) -> None:
    """A module that is named on the command line and cannot load must not hide the others."""
    load = module.TestLoader.loadTestsFromName

    def load_or_fail(loader: Any, name: str, *rest: Any, **options: Any) -> Any:
        try:
            return load(loader, name, *rest, **options)
        except Exception:
            if not observer.is_watched():
                raise
            return module._make_failed_import_test(name, loader.suiteClass)[0]

    module.TestLoader.loadTestsFromName = load_or_fail


class _ResultListener:
    def __init__(self, report: Any, suite: Any) -> None:
        self.report = report
        self.waiting = {test.id(): test for test in _flatten(suite)}
        self.failed: set[str] = set()
        for test in self.waiting.values():
            if not _is_stand_in(test):
                self._record(test, "not_run")

    def listen_to(self, result: Any) -> Any:
        for method in ("startTest", *OUTCOMES):
            setattr(result, method, self._listener(getattr(result, method), method))
        return result

    def _listener(self, original: Any, method: str) -> Any:
        def listen(test: Any, *details: Any) -> Any:
            if method == "startTest":
                self._record(test, "failed", unfinished=True)
            elif method != "addSubTest" or details[-1] is not None:
                for affected in self._affected_by(test):
                    self.waiting.pop(affected.id(), None)
                    self._record(affected, OUTCOMES[method], **_explain(method, affected, details))
            return original(test, *details)

        return listen

    def _affected_by(self, test: Any) -> list[Any]:
        if type(test).__name__ == "_ErrorHolder":  # "setUpClass (module.Class)"
            scope = test.id().partition("(")[2].rstrip(")") + "."
            return [waiting for name, waiting in self.waiting.items() if name.startswith(scope)]
        return [getattr(test, "test_case", test)]  # a subtest counts as its test

    def _record(self, test: Any, outcome: str, **details: Any) -> None:
        if test.id() in self.failed:
            return
        if outcome == "failed" and "unfinished" not in details:
            self.failed.add(test.id())
        file, name = _identify(test)
        if outcome == "failed" and not name:
            outcome = "unloaded"
        title = name.rpartition("::")[2].rpartition(".")[2]
        self.report.write(file=file, test=name, outcome=outcome, title=title, **details)


def _explain(method: str, test: Any, details: Any) -> dict[str, Any]:
    if method == "addSkip":
        # A skip that was raised is still being handled. One from a decorator never was.
        by = observer.raised_in(sys.exc_info()[2]) or _identify(test)[0]
        return {"output": str(details[0]), "skipped_by": by}
    if method == "addUnexpectedSuccess":
        return {"output": "This test was expected to fail, and passed."}
    if OUTCOMES[method] != "failed":
        return {}
    parts = traceback.format_exception(*details[-1])
    folders = (observer.HERE, *sys.modules["unittest"].__path__)
    runners_frames = tuple(f'  File "{folder}/' for folder in folders)
    return {"output": "".join(part for part in parts if not part.startswith(runners_frames))}


def _is_stand_in(test: Any) -> bool:
    """For a module that did not load."""
    return type(test).__module__ == "unittest.loader"


def _identify(test: Any) -> tuple[str, str]:
    module = type(test).__module__
    if _is_stand_in(test):
        return _find(test._testMethodName), ""
    if module == "doctest":
        return _absolute(test._dt_test.filename or test.id()), test.id()
    file = getattr(sys.modules.get(module), "__file__", None)
    return _absolute(file or module), test.id().replace(module + ".", "", 1).replace(".", "::", 1)


def _select(suite: Any, report: Any) -> None:
    for part in getattr(suite, "subsuites", ()):
        _select(part, report)
    if hasattr(suite, "_tests"):
        suite._tests = [
            part
            for part in suite._tests
            if not hasattr(part, "id") or _is_stand_in(part) or report.wants(*_identify(part))
        ]
        for part in suite._tests:
            _select(part, report)


def _flatten(suite: Any) -> list[Any]:
    if hasattr(suite, "id"):
        return [suite]
    parts = suite if hasattr(suite, "__iter__") else ()
    return [test for part in parts for test in _flatten(part)]


def _absolute(file: str) -> str:
    return os.path.abspath(file)  # noqa: PTH100


def _find(module: str) -> str:
    """The file of a module that failed to load. unittest may know only the end of its name."""
    from pathlib import Path

    packages = [m.__path__ for m in list(sys.modules.values()) if "__path__" in vars(m or sys)]
    folders = [*sys.path, *(folder for path in packages for folder in path)]
    name = module
    while name:  # it may go on to name a class and a test
        for folder in folders:
            place = Path(folder, name.replace(".", "/"))
            if Path(f"{place}.py").is_file():
                return _absolute(f"{place}.py")
            if name == module and (place / "__init__.py").is_file():
                return _absolute(str(place))
        name = name.rpartition(".")[0]
    return module
