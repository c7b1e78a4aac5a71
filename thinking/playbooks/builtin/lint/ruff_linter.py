"""Finds, fixes and formats with ruff."""

import json
import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import python_tests
from bench import files_in
from chore import SCRATCH, START, Stop, call, option, output_of, program, root_of
from findings import UNPARSED, Aim, LintFinding, LintFindings
from results import SuiteResults
from ruff_settings import RuffSettings
from shell import FinishedCommand

from xyglue_core.project.folder import whole_text

_SUFFIXES = (".py", ".pyi", ".ipynb")


def _as_argument(files: list[str]) -> str:
    """A large project's files would not fit on a command line."""
    (SCRATCH / "files").write_text("".join(f"./{name}\n" for name in files))
    return f"@{SCRATCH / 'files'}"


class Ruff:
    stack = "Python"

    def __init__(self, aim: Aim) -> None:
        self._settings, self._aim = RuffSettings(START), aim
        self._ruff = program("ruff", self._settings.version())
        self._modernise = aim.work == "modernise"
        self._rules = self._settings.modernising() if self._modernise else []
        if asked := ",".join(option("rules") or (["E902"] if aim.is_narrow else [])):
            self._rules.append(f"--{'select' if aim.is_narrow else 'extend-select'}={asked}")
        # ruff's layout is close enough in passing, but not where formatting is the goal.
        chosen = option("with") or (["black"] if self._settings.uses_black() else [])
        self._uses_black = aim.formats and chosen == ["black"]
        # A scratch copy also holds what builds and tests leave there.
        self._own = {name for name in files_in(START) if name.endswith(_SUFFIXES)}

    @cached_property
    def _options(self) -> list[str]:
        listing, _ = output_of([self._ruff, "rule", "--all", "--output-format=json"], START)
        stable = (r for r in json.loads(listing) if "Removed" not in str(r.get("status")))
        known = {rule["code"] for rule in stable if rule["code"] and not rule["preview"]}
        return ["--no-cache", "--force-exclude", *self._settings.options(known)]

    def owns(self, file: str) -> bool:
        return file in self._own

    def _black(self, folder: Path, *words: str) -> FinishedCommand:
        pinned = self._settings.pinned("black")
        black = program("black", f"=={pinned}" if pinned else "")
        return call([black, *words], folder)

    def describe(self, folder: Path) -> str:
        version = call([self._ruff, "--version"], folder).output.strip()
        text = f"{version}, with {self._settings.source()}"
        if self._uses_black:
            black = " ".join(self._black(folder, "--version").output.replace(",", "").split()[:2])
            text = black if self._aim.work == "format" else f"{text}, and {black}"
        if oldest := self._modernise and self._settings.oldest_python():
            return f"{text}, for Python 3.{oldest} and later"
        return text

    def _check(self, folder: Path, *words: str) -> str:
        command = [self._ruff, "check", *self._options, *self._rules, "--output-format=json"]
        text, done = output_of([*command, "--exit-zero", "--no-fix-only", *words], folder)
        if not done.ok:
            raise Stop(f"ruff could not run: {' '.join(done.output.split())[:400]}")
        return text

    def _found(self, folder: Path) -> list[LintFinding]:
        found = []
        for item in json.loads(self._check(folder, "--no-fix", ".") or "[]"):
            file = str(Path(item["filename"]).relative_to(folder.resolve()))
            rule = UNPARSED if item["code"] in (None, "invalid-syntax", "E902") else item["code"]
            line = (item["location"] or {}).get("row", 1)
            if file in self._own:
                found.append(LintFinding(file, line, rule, item["message"], bool(item["fix"])))
        return found

    def _unformatted(self, folder: Path) -> list[str]:
        if self._uses_black:
            done = self._black(folder, "--check", ".")
            if done.status not in (0, 1) and "cannot" not in done.output.lower():
                raise Stop(f"Black could not run: {done.reason()}")
            listed = re.findall(r"(?m)^would reformat (.+)", done.output)
            return sorted(self._own & {n.removeprefix(f"{folder.resolve()}/") for n in listed})
        # `--diff` is the one listing that reads the same in every release.
        text, _ = output_of([self._ruff, "format", *self._options, "--diff", "."], folder)
        return sorted(self._own & set(re.findall(r"(?m)^--- (.+?)(?::cell \d+)?$", text)))

    def look(self, folder: Path) -> LintFindings:
        return LintFindings(self._found(folder), self._unformatted(folder))

    def fix(self, folder: Path, reach: str, without: Sequence[str]) -> None:
        found = self._found(folder)
        files = {finding.file for finding in found if finding.fixable}
        passing_on = self._passing_imports_on(folder, found)
        safety = "--unsafe-fixes" if reach == "all" else "--no-unsafe-fixes"
        for group, kept in ((files - passing_on, []), (files & passing_on, ["F401"])):
            # Unlike --unfixable, this adds to the project's own list.
            spared = f"lint.extend-unfixable={json.dumps([*without, *kept])}"
            if group:
                self._check(
                    folder, "--fix", safety, "--config", spared, _as_argument(sorted(group))
                )
        if reach != "minimal" and (unformatted := self._unformatted(folder)):
            if self._uses_black:
                self._black(folder, ".")
            else:
                call([self._ruff, "format", *self._options, _as_argument(unformatted)], folder)

    def _passing_imports_on(self, folder: Path, found: list[LintFinding]) -> set[str]:
        """Files with an "unused" import that another file takes from them. ruff sees one file at
        a time, and calls its removal safe."""
        root = root_of(folder)
        sources = (root / name for name in files_in(root) if name.endswith(_SUFFIXES))
        texts = {os.path.relpath(file, folder): whole_text(file) for file in sources}
        files = set()
        for finding in found:
            unused = finding.rule == "F401" and re.match(r"`([\w.]+)`", finding.message)
            if not unused or finding.file in files:
                continue
            path, name = Path(finding.file), unused[1].rpartition(".")[2]
            module = re.escape(path.parent.name if path.stem == "__init__" else path.stem)
            names = "|".join([name, *re.findall(rf"\b{name} as (\w+)", texts[finding.file])])
            taken = re.compile(
                rf"\b{module}(?:\.| import (?:\([^)]*?|(?:.|\\\n)*?))\b(?:{names})\b"
                rf"|\b{module} import \*"
            )
            if any(taken.search(text) for other, text in texts.items() if other != finding.file):
                files.add(finding.file)
        return files

    def run_tests(self, folder: Path) -> SuiteResults:
        return python_tests.run_tests(folder, own=True)
