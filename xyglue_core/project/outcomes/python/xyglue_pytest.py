"""A pytest plugin that reports what each test really did, whatever other plugins make of it."""

from __future__ import annotations

import inspect
import sys
import threading
from typing import Any

import pytest

observer = __import__("xyglue_observer")


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> Any:
    result = yield
    conftest = result.excinfo and getattr(result.excinfo[1], "path", None)
    report = conftest and observer.start_report()
    if report:
        cause = result.excinfo[1].__cause__ or result.excinfo[1]
        output = f"{conftest}: {type(cause).__name__}: {cause}"
        report.write(
            file=str(conftest).rpartition("/")[0], test="", outcome="unloaded", output=output
        )
        report.close()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    report = observer.start_report()
    if report is not None:
        # One bad file or test must not hide the others. The run fails all the same.
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0
        config.pluginmanager.register(_Observer(config, report), "xyglue-observer")
        config.add_cleanup(report.close)


def _file(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def _name(item: Any) -> str:
    return str(item.nodeid.partition("::")[2] or item.name)


def _reason(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2]).replace("Skipped: ", "", 1)
    return str(getattr(report, "wasxfail", ""))


class _Observer:
    def __init__(self, config: Any, report: Any) -> None:
        self.config = config
        self.report = report
        self.bodies: dict[str, Any] = {}
        self.marked: set[str] = set()
        self.outcomes: dict[str, str] = {}
        self.suspect: dict[str, str] = {}

    def _record(self, item: Any, outcome: str, **details: Any) -> None:
        title = getattr(item, "originalname", None) or item.name.partition("[")[0]
        if hasattr(item, "dtest"):
            title = title.rpartition(".")[2]
        self.report.write(
            file=_file(item), test=_name(item), outcome=outcome, title=title, **details
        )

    if int(pytest.__version__.partition(".")[0]) >= 7:

        def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
            if self.report.wants(str(collection_path)) or collection_path.name == "__init__.py":
                return None
            return collection_path.is_file() or None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        whole = {"file": _file(collector), "test": ""}
        is_file = isinstance(collector, pytest.File)
        if is_file:
            self.report.write(**whole, outcome="unloaded", unfinished=True)
        result = yield
        if result.excinfo:
            return
        found = result.get_result()
        if found.failed:
            self.report.write(**whole, outcome="unloaded", output=found.longreprtext)
        elif found.skipped and not isinstance(collector, pytest.Class):
            by = str(found.longrepr[0])
            self.report.write(**whole, outcome="skipped", output=_reason(found), skipped_by=by)
        elif is_file:
            self.report.write(**whole, outcome=None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_itemcollected(self, item: Any) -> None:
        if isinstance(item, pytest.Function):
            self.bodies[item.nodeid] = getattr(inspect.unwrap(item.function), "__code__", None)
        if any(mark.name in ("skip", "skipif", "xfail") for mark in item.iter_markers()):
            self.marked.add(item.nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if self.report.wants(_file(item), _name(item))]

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self._record(item, "not_run")

    def pytest_runtest_logstart(self) -> None:
        # Not sooner: xdist's workers are children too.
        self.report.exclude_children()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Any:
        """The innermost wrapper: it sees an exception before another plugin can swallow it."""
        self._record(item, "failed", unfinished=True)
        watch = _BodyWatch(self.bodies.get(item.nodeid))
        result = yield
        entered = watch.stop()
        if result.excinfo:
            self.suspect[item.nodeid] = f"it raised {result.excinfo[0].__name__}"
        elif not entered:
            self.suspect[item.nodeid] = "its body never started"

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Any:
        """The outermost wrapper: it compares what happened with what is reported."""
        result = yield
        if result.excinfo:
            return
        report, test, raised = result.get_result(), item.nodeid, call.excinfo
        if call.when == "setup":  # a new attempt, where a plugin reruns flaky tests
            self.outcomes.pop(test, None)
            self.suspect.pop(test, None)
        output, by = "", None
        if report.failed:
            outcome, output = "failed", report.longreprtext or (raised and raised.exconly())
        elif report.skipped:
            outcome, output = "skipped", _reason(report)
            if test in self.marked:
                by = _file(item)
            elif raised:
                # pytest turns unittest's skips into its own.
                first = getattr(raised.value.__context__, "__traceback__", None)
                by = observer.raised_in(raised.tb) or observer.raised_in(first)
        elif raised or (call.when == "call" and test in self.suspect):
            truth = f"it raised {raised.exconly()}" if raised else self.suspect[test]
            outcome, output = "failed", f"A plugin reported this test as passed, but {truth}"
        elif call.when == "call":
            outcome = "passed"
        else:
            return
        if self.outcomes.get(test) != "failed":
            self.outcomes[test] = outcome
            self._record(item, outcome, output=output, skipped_by=by)


class _BodyWatch:
    """Tells whether a test function was entered. It stands down as soon as it was."""

    def __init__(self, code: Any) -> None:
        self.code = code
        self.watching = code is not None and sys.getprofile() is None
        self.entered = not self.watching
        # Some plugins run the body in a thread, and one that is already alive cannot be watched.
        self.blind = threading.active_count() > 1
        if self.watching:
            sys.setprofile(self._on_event)
            threading.setprofile(self._on_event)

    def _on_event(self, frame: Any, event: str, argument: Any) -> None:
        if self.entered or frame.f_code is self.code:
            self.entered = True
            sys.setprofile(None)

    def stop(self) -> bool:
        if self.watching:
            threading.setprofile(None)
            if sys.getprofile() == self._on_event:
                sys.setprofile(None)
            elif not self.entered:
                return True  # a profiler took the watch's place
        return self.entered or self.blind
