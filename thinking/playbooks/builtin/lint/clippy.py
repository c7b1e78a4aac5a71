"""Finds, fixes and formats with Clippy, `cargo fix` and rustfmt."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cargo_tests
from cargo_tests import EVERY_CRATE
from chore import Stop, call, output_of, root_of
from findings import UNPARSED, Aim, LintFinding, LintFindings
from results import SuiteResults

_IMPORTS = "unused_imports"


def _is_fixable(message: dict[str, Any]) -> bool:
    spans = (span for part in (message, *message["children"]) for span in part["spans"])
    return any(span["suggestion_applicability"] == "MachineApplicable" for span in spans)


class Clippy:
    stack = "Rust"

    def __init__(self, aim: Aim) -> None:
        self._aim = aim

    def owns(self, file: str) -> bool:
        return file.endswith(".rs")

    def describe(self, folder: Path) -> str:
        tool = "fmt" if self._aim.work == "format" else "clippy"
        version = call(["cargo", tool, "--version"], folder).output.split()[:2]
        return f"{' '.join(version)}, with the project's settings"

    def _clippy(self, folder: Path, *words: str, off: Sequence[str] = ()) -> list[LintFinding]:
        # A lint that is denied would stop the build, and hide those of the crates after it.
        flags = ["--cap-lints=warn", *(f"-A{rule}" for rule in off)]
        command = ["cargo", "clippy", *EVERY_CRATE, "--all-targets", "--message-format=json"]
        # So would a target that does not build, such as a benchmark that needs nightly Rust.
        command.append("--keep-going")
        text, done = output_of([*command, *words, "--", *flags], folder)
        found = list(dict.fromkeys(self._findings(text, folder)))
        if not done.ok and not found:
            raise Stop(f"Clippy could not run: {' '.join(done.output.split())[-400:]}")
        return found

    def _findings(self, text: str, folder: Path) -> Iterator[LintFinding]:
        records = (json.loads(line) for line in text.splitlines() if line.startswith("{"))
        for message in (r["message"] for r in records if r.get("reason") == "compiler-message"):
            for span in [span for span in message["spans"] if span["is_primary"]][:1]:
                is_a_lint = message["level"] == "warning" and message["code"]
                if is_a_lint or message["level"] == "error":
                    yield LintFinding(
                        os.path.relpath(root_of(folder) / span["file_name"], folder),
                        span["line_start"],
                        message["code"]["code"] if is_a_lint else UNPARSED,
                        message["message"],
                        _is_fixable(message),
                    )

    def _format(self, folder: Path, *words: str) -> list[str]:
        every = ["--all"] if EVERY_CRATE else []
        text, done = output_of(["cargo", "fmt", *every, "--", "-l", *words], folder)
        if not done.ok and not text and not re.search(r"(?m)^ *--> ", done.output):
            raise Stop(f"rustfmt could not run: {' '.join(done.output.split())[:400]}")
        return sorted({os.path.relpath(line, folder.resolve()) for line in text.splitlines()})

    def look(self, folder: Path) -> LintFindings:
        found = [] if self._aim.work == "format" else self._clippy(folder)
        if self._aim.is_narrow:
            found = [finding for finding in found if finding.rule in (_IMPORTS, UNPARSED)]
        return LintFindings(found, self._format(folder, "--check"))

    def fix(self, folder: Path, reach: str, without: Sequence[str]) -> None:
        if self._aim.work == "imports":
            without = sorted({f.rule for f in self._clippy(folder)} - {_IMPORTS, UNPARSED})
        if self._aim.work != "format":
            self._clippy(folder, "--fix", "--allow-dirty", "--allow-no-vcs", off=without)
        if reach != "minimal":
            self._format(folder)

    def run_tests(self, folder: Path) -> SuiteResults:
        return cargo_tests.run_tests(folder)
