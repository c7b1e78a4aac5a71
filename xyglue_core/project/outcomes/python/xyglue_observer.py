"""Loaded when the project's Python starts. Waits for pytest or unittest to be imported."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # every Python that a check starts would pay for importing `typing`
if TYPE_CHECKING:
    from typing import Any

WATCH = "XYGLUE_WATCH"
FOLDER = os.environ.get("XYGLUE_WATCHED", "") + "/"
PLUGINS = ("xyglue_pytest", "xyglue_unittest", "xyglue_exits")
HERE = __file__.rpartition("/")[0]


class ReportWriter:
    """One runner's report, written line by line so that a sudden exit loses nothing."""

    def __init__(self, scratch: str) -> None:
        import json

        self._scratch = scratch
        name = f"{scratch}/reports/{os.urandom(8).hex()}.jsonl"
        self._descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        # Held here because tests replace both with mocks.
        self._write, self._encode = os.write, json.JSONEncoder().encode
        self.only: dict[str, set[str]] | None = None
        if os.access(f"{scratch}/only.json", os.R_OK):
            with open(f"{scratch}/only.json", "rb") as file:  # noqa: PTH123
                self.only = {place: set(tests) for place, tests in json.load(file).items()}

    def write(self, **record: Any) -> None:
        self._write(self._descriptor, (self._encode(record) + "\n").encode())

    def wants(self, file: str, test: str | None = None) -> bool:
        """Whether this test, or with None any in the file, is among those that were asked for."""
        if self.only is None:
            return True
        file = os.path.normpath(file)
        if file in self.only and (test is None or test.replace(FOLDER, "") in self.only[file]):
            return True
        while file and "" not in self.only.get(file, ()):
            file = file.rpartition("/")[0]
        return bool(file)

    def exclude_children(self) -> None:
        """A runner that one of the tests starts is that test's own business."""
        os.environ.pop(WATCH, None)

    def close(self) -> None:
        os.close(self._descriptor)
        os.environ[WATCH] = self._scratch


def is_watched() -> bool:
    return WATCH in os.environ and os.access(f"{os.environ[WATCH]}/reports", os.W_OK)


def start_report() -> ReportWriter | None:
    return ReportWriter(os.environ[WATCH]) if is_watched() else None


def is_project_file(file: str) -> bool:
    return file.startswith(FOLDER) and "/site-packages/" not in file[len(FOLDER) :]


def raised_in(traceback: Any) -> str | None:
    """The last of the project's files that an exception came through."""
    found = None
    while traceback:
        file = os.path.realpath(traceback.tb_frame.f_code.co_filename)
        if is_project_file(file) and os.access(file, os.F_OK):
            found = file
        traceback = traceback.tb_next
    return found


def _watch_pytest(config: Any) -> None:
    # Unlike PYTEST_PLUGINS, this cannot reach a child process that is unable to import the plugin.
    if hasattr(config, "default_plugins"):
        config.default_plugins += ("xyglue_pytest",)


def _watch_unittest(runner: Any) -> None:
    __import__("xyglue_unittest").watch(runner.TextTestRunner)


def _watch_loader(loader: Any) -> None:
    __import__("xyglue_unittest").watch_loader(loader)


class _AfterImport:
    """An import hook that calls a function once its module has loaded."""

    waiting = {
        "_pytest.config": _watch_pytest,
        "unittest.runner": _watch_unittest,
        "unittest.loader": _watch_loader,
    }

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.waiting and name not in PLUGINS:
            return None
        from importlib.machinery import PathFinder

        if name in PLUGINS:  # found even by a program that has replaced sys.path
            return PathFinder.find_spec(name, [HERE])
        watch = self.waiting.pop(name)
        spec: Any = PathFinder.find_spec(name, path)
        if spec is not None:
            load = spec.loader.exec_module

            def load_and_watch(module: Any) -> None:
                load(module)
                watch(module)

            spec.loader.exec_module = load_and_watch
        return spec


def install() -> None:
    if WATCH in os.environ and not any(isinstance(f, _AfterImport) for f in sys.meta_path):
        sys.meta_path.insert(0, _AfterImport())
        script = getattr(sys, "argv", ["-m"])[0]
        if script != "-m" and not _is_installed(script):
            __import__("xyglue_exits").watch()


def _is_installed(script: str) -> bool:
    return "/site-packages/" in script or script.startswith(f"{sys.prefix}/bin/")


def install_as(module: str) -> None:
    """Install from `sitecustomize`, then load the one that ours hides."""
    install()
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    ours = os.path.realpath(HERE)
    spec = PathFinder.find_spec(module, [p for p in sys.path if os.path.realpath(p) != ours])
    if spec is not None and spec.loader is not None:
        hidden = sys.modules[module] = module_from_spec(spec)
        spec.loader.exec_module(hidden)
