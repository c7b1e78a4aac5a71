"""Stands in for `go test`: reads its JSON events, and prints what it would have printed."""

import json
import re
import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from xyglue_core.project.outcomes.shim import Recorder, RunningProgram, output_of, show

_OUTCOMES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_PROGRESS = re.compile(r"=== (RUN|PAUSE|CONT|NAME) ")
_RESULT = re.compile(r" *--- (PASS|FAIL|SKIP): ")
_FUNCTION = re.compile(rb"(?m)^func\s+((?:Test|Example|Fuzz)[^\s(]*)\s*\(")


def main(go: str, *arguments: str) -> int:
    recorder = Recorder()
    start = arguments.index("test") + 1
    end = arguments.index("-args") if "-args" in arguments else len(arguments)
    own = [word for word in arguments[start:end] if not re.match(r"--?failfast(=|$)", word)]
    flags = {word.lstrip("-").removesuffix("=true") for word in own if word.startswith("-")}
    if any(re.match(r"(c|n|h|help|list|bench|fuzz)(=|$)", flag) for flag in flags):
        return subprocess.call([go, *arguments])
    if names := recorder.wanted_names():
        functions = sorted({name.partition(" > ")[0] for name in names})
        own.append(f"-run=^({'|'.join(functions)})$")
    # -C, which changes the folder, must come first.
    moved = own[: 2 if own[:1] == ["-C"] else 0]
    words = [go, *arguments[:start], *moved, "-json", *own[len(moved) :], *arguments[end:]]
    lister = [go, *arguments[: start - 1], "list", *moved, "-e", "-f", "{{.Dir}}"]
    events = _Events(recorder, lister, flags, lists_packages=_names_packages(own))
    run = RunningProgram(words, subprocess.STDOUT)
    for line in run:
        events.read(line)
    if run.status() and "json" not in flags and _names_packages(own):
        show("FAIL\n")
    return run.status()


def _names_packages(words: list[str]) -> bool:
    """With no package named, go also shows what passing tests print."""
    return any(word.startswith(".") or "/" in word for word in words if not word.startswith("-"))


@cache
def _files_of_functions(folder: Path) -> dict[str, Path]:
    return {
        name.decode(errors="replace"): file
        for file in sorted(folder.glob("*_test.go"))
        for name in _FUNCTION.findall(file.read_bytes())
    }


class _Events:
    def __init__(
        self, recorder: Recorder, lister: list[str], flags: set[str], lists_packages: bool
    ) -> None:
        self._recorder, self._lister, self._lists_packages = recorder, lister, lists_packages
        self._raw, self._verbose = "json" in flags, "v" in flags
        self._folders: dict[str, Path] = {}
        self._printed: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._running: dict[str, set[str]] = defaultdict(set)
        self._with_failures: set[str] = set()
        self._build_errors: dict[str, list[str]] = defaultdict(list)
        self._building = ""

    def read(self, line: str) -> None:
        try:
            event = json.loads(line)
            action = event["Action"]
        except (ValueError, KeyError, TypeError):
            self._read_text(line)
            return
        if self._raw:
            show(line)
        package, test = event.get("Package", ""), event.get("Test", "")
        if action == "build-output":
            self._build_errors[event["ImportPath"]].append(event["Output"])
            self._show(event["Output"], error=True)
        elif action == "output":
            if not _PROGRESS.match(event["Output"]):
                self._printed[package, test].append(event["Output"])
            if self._verbose:
                self._show(event["Output"])
        elif action == "run":
            self._running[package].add(test)
            self._record(package, test, "failed", unfinished=True)
        elif action in _OUTCOMES and test:
            self._finish_test(package, test, _OUTCOMES[action])
        elif action in _OUTCOMES:
            self._finish_package(package, event)

    def _read_text(self, line: str) -> None:
        """Before go 1.24, a package that does not build is told of only in plain text."""
        if failed := re.match(r"FAIL\t(\S+) \[(build|setup) failed\]", line):
            show(line)
            self._record_unloaded(
                failed[1], self._build_errors.get(failed[1]) or self._all_errors()
            )
            return
        if line != "FAIL\n":
            show(line, error=True)
        if heading := re.match(r"# (\S+)", line):
            self._building = heading[1].removesuffix("_test")
        self._build_errors[self._building].append(line)

    def _all_errors(self) -> list[str]:
        return [line for lines in self._build_errors.values() for line in lines]

    def _finish_test(self, package: str, test: str, outcome: str) -> None:
        self._running[package].discard(test)
        if outcome == "failed":
            self._with_failures.add(package)
        printed = [] if outcome == "passed" else self._printed[package, test]
        output = "".join(line for line in printed if not _RESULT.match(line))
        self._record(package, test, outcome, output=output)
        if outcome != "failed":
            self._printed.pop((package, test), None)
        elif "/" in test:  # its error is also that of the test that it is part of
            parent = test.partition("/")[0]
            own = sorted(printed, key=lambda line: not _RESULT.match(line))
            # Older versions indent the result's line themselves.
            own = [line.lstrip(" ") if _RESULT.match(line) else line for line in own]
            self._printed[package, parent] += ["    " * test.count("/") + line for line in own]
        elif not self._verbose:
            self._show("".join(sorted(printed, key=lambda line: not line.startswith("--- FAIL"))))

    def _finish_package(self, package: str, event: dict[str, Any]) -> None:
        printed = self._printed.pop((package, ""), [])
        failed = event["Action"] == "fail"
        for test in sorted(self._running.pop(package, ())):
            if self._printed[package, test]:  # a panic, a timeout or an exit cut it short
                self._finish_test(package, test, "failed")
        if failed and package not in self._with_failures:
            errors = self._build_errors.get(event.get("FailedBuild", package), [])
            self._record_unloaded(package, [*errors, *printed])
        if not self._verbose:
            self._show("".join(printed if failed or not self._lists_packages else printed[-1:]))

    def _show(self, text: str, *, error: bool = False) -> None:
        if not self._raw:
            show(text, error=error)

    def _folder(self, package: str) -> Path:
        if package not in self._folders:
            found = output_of(*self._lister, package).strip()
            self._folders[package] = Path(found).absolute()
        return self._folders[package]

    def _record_unloaded(self, package: str, lines: list[str]) -> None:
        self._recorder.write(self._folder(package), "", "unloaded", output="".join(lines))

    def _record(self, package: str, test: str, outcome: str, **details: object) -> None:
        folder, function = self._folder(package), test.partition("/")[0]
        file = _files_of_functions(folder).get(function, folder)
        self._recorder.write(file, test.replace("/", " > "), outcome, title=function, **details)
