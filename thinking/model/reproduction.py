"""Whether a check failed on the old code for the right reason, and not for a fault of its own."""

import ast
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from xyglue_core.brief.model import Check
from xyglue_core.project.folder import Folder
from xyglue_core.project.outcomes.text import without_escapes
from xyglue_core.proof.running import CheckRun

# What a shell, a runner, a compiler or an interpreter says of code that never came to be tried.
_MISSING_FILES = re.compile(
    r"No module named '?(?P<python>[\w.]+)|Cannot find (?:module|package) '(?P<node>[^']+)'"
    r"|(?P<program>[^\s:]+): (?:command )?not found$|can't open file '(?P<script>[^']+)'"
    r"|^\S*sh: (?:line \d+: )?(?P<path>[^\s:]+): No such file",
    re.MULTILINE,
)
_MISSING_NAMES = re.compile(
    r"cannot import name '(?P<python>\w+)'|does not provide an export named '(?P<node>\w+)'"
    r"|: undefined: (?P<go>[\w.]+)|\.(?P<field>\w+) undefined \(type"
    r"|error\[E\d+\]: (?:cannot find \w+|unresolved import|no method named) `(?P<rust>[\w:]+)`"
)
_MALFORMED = re.compile(
    r"\b(?:Syntax|Indentation|Tab|Name|UnboundLocal|Reference)Error: .*|syntax error.*"
    r"|unexpected EOF while looking for.*|error\[E\d+\]: .*|^error: (?:expected|unexpected) .*"
    r"|^\S+\.go:\d+:\d+: .*|fixture '\w+' not found|file or directory not found: .*"
    r"|no tests ran|NO TESTS RAN|No test(?: file)?s found",
    re.MULTILINE,
)
_PLACES = re.compile(r'File "([^"]+)", line \d|([\w@./-]+\.\w+):\d')


@dataclass(frozen=True)
class Reproduction:
    """`reported` is what is said to be wrong, and `promised` names what is to be made."""

    folder: Folder
    reported: str
    promised: str = ""

    def fault_in(self, run: CheckRun, fails_with: str) -> str | None:
        """Why the check cannot be kept, as the rest of a sentence that starts with its name."""
        if run.status == "passed":
            return "passes on the untouched code, so it shows nothing"
        if run.status == "timed_out":
            return "did not end. To show a hang, run the program under `timeout`"
        if run.status == "no_runner":
            return "could not start, since its runner is not installed"
        failures = [run.tests[name].output for name in run.failing if run.tests[name].output]
        for output in map(without_escapes, failures or [run.output]):
            if error := self._own_error(output):
                return f"fails for a fault of its own, and not of the project: {error:.200}"
        printed = without_escapes(" ".join([run.output, *failures]))
        if not fails_with.strip() or _squeezed(fails_with) not in _squeezed(printed):
            return f"fails, but its output does not hold its `fails_with`, {fails_with!r:.200}"
        return None

    def _own_error(self, output: str) -> str | None:
        """A loading error is the project's only if it was raised on the way through its code."""
        places = (python or other for python, other in _PLACES.findall(output))
        is_the_projects = any(place.lstrip("./") in self._files for place in places)
        excused = False
        for pattern in (_MISSING_FILES, _MISSING_NAMES):
            for found in pattern.finditer(output):
                name = _last_part(
                    found[found.lastgroup or 0], is_module=found.lastgroup == "python"
                )
                if is_the_projects:
                    # Else it is a dependency that this machine lacks.
                    excused = pattern is _MISSING_NAMES or _names(self.reported, name)
                else:
                    is_module = pattern is _MISSING_FILES and found.lastgroup in ("python", "node")
                    exists = is_module and name in self._modules
                    excused = _names(self.promised, name) and not exists
                if not excused:
                    return found[0]
        # Compilers and Node report a missing name as malformed code.
        malformed = None if excused or is_the_projects else _MALFORMED.search(output)
        return malformed[0] if malformed else None

    @cached_property
    def _files(self) -> set[str]:
        return set(self.folder.files)

    @cached_property
    def _modules(self) -> set[str]:
        return {part.partition(".")[0] for file in self.folder.files for part in file.split("/")}


def fault_seen_by_reading(check: Check) -> str | None:
    """For a check that cannot be run before approval."""
    if check.files and "XYGLUE_CHECKS" not in check.run:
        return "never uses its files, which are in $XYGLUE_CHECKS and not in the project"
    for name, text in check.files.items():
        try:
            if name.endswith(".py"):
                ast.parse(text)
        except (SyntaxError, ValueError) as error:
            return f"has a syntax error in {name}: {error}"
    return None


def _last_part(name: str, *, is_module: bool) -> str:
    if is_module or "/" not in name:
        return re.split(r"\.|::", re.sub(r"\.(?:py|[cm]?[jt]s|sh)$", "", name))[-1]
    return PurePosixPath(name).stem


def _names(text: str, name: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text) is not None


def _squeezed(text: str) -> str:
    return " ".join(text.casefold().split())
