"""Divides a patch into its test side and the rest."""

import posixpath
import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from xyglue_core.project.outcomes.runners import LINTERS, TEST_RUNNERS
from xyglue_core.project.requirements import ecosystem_of
from xyglue_core.proof.checkers import CHECKER
from xyglue_core.proof.harness import Harness
from xyglue_core.proof.model import Criteria
from xyglue_core.proof.shared_files import SECTIONS, Split, split
from xyglue_core.proof.tasks import TASK_FILE
from xyglue_core.workspace.files import parents
from xyglue_core.workspace.patch import Edits, Patch
from xyglue_core.workspace.store import Entry

Kind = Literal["test", "support", "settings", "script"]

# Where tests are never called specs, a spec is what the product reads or implements.
_SPEC = r"spec(?!.*\.(py|go|rs)$)"
_TEST_FOLDERS = re.compile(
    rf"(^|/)(tests?|{_SPEC}s?|testdata|e2e|__(tests?|mocks|snapshots|fixtures)__)/|^(testing|specs?)/"
    r"|(^|/)test(ing)?[_-]?(utils?|helpers?)[/.]|\.(snap|snapshot|ambr|approved\.\w+)$",
    re.IGNORECASE,
)
_TEST_NAME = re.compile(
    rf"^(test[_.-]|tests\.)|[_.-](test|tests|{_SPEC}|test-d)\.\w+$|[a-z]Tests?\.\w+$"
)
_SETTINGS = (
    *("conftest.py", "sitecustomize.py", "usercustomize.py", "*pytest.ini", "*pytest.toml"),
    *("tox.ini", "tox.toml", "noxfile.py", ".coveragerc", "*ruff.toml", "*mypy.ini", ".flake8"),
    *("pyrightconfig.json", "*pylintrc", ".mocharc*", ".nycrc*", ".c8rc*", ".npmrc", ".eslint*"),
    *(".prettier*", ".shellcheckrc", ".golangci.*", "*clippy.toml", "setupTests.*", "biome.json*"),
    *(f"{tool}.{role}*.*" for tool in TEST_RUNNERS | LINTERS for role in ("conf", "setup")),
)
_NAMED_FOR_A_CHECKER = re.compile(
    rf"(^|/)(\.({CHECKER})(rc|ignore)?([._/-][\w.-]*)?|({CHECKER})\.(toml|ini|cfg|conf|neon)"
    rf"|({CHECKER})[._-](baseline|suppressions)\.(txt|json|neon|xml))$"
)
SOURCE_FILE = re.compile(
    r"\.(pyi?|pyx|[cm]?[jt]sx?|vue|svelte|rs|go|java|kts?|scala|c|cc|cpp|h|hpp|cs|rb|php|pl|swift"
    r"|lua|exs?|sh|bash)$"
)
_PROSE = re.compile(r"\.(md|rst|adoc)$|(^|/)(\.git\w+|MANIFEST\.in|\.\w+ignore)$|^docs?/")
_EXPECTED = re.compile(r"(?i)(?<![a-z])(expected|golden)(?![a-z])")
_FOR_TESTS = re.compile(rf"{_EXPECTED.pattern}|(?<![a-z])(fixture|snapshot|baseline|case)s?\b")
_WRITTEN_LIKE_CODE = re.compile(
    r"\.(html?|s?css|sql|tf|proto|graphql|j2|jinja2?|[Rr]|jl|dart|zig|hs|ml|clj|awk|ps1)$|Dockerfile"
)


@dataclass(frozen=True)
class Part:
    """The test side of the change to one file."""

    path: str
    kind: Kind
    # Nothing that existed was edited.
    is_new: bool
    # For a file whose code changed too.
    halves: Split | None = None


class Sides:
    """`test_files` are those from which a runner has listed tests."""

    def __init__(self, patch: Patch, criteria: Criteria, test_files: Container[str | None]) -> None:
        self._patch, self._commands, self._test_files = patch, criteria.commands, test_files
        self.harness = Harness(criteria.commands, patch)
        found = {path: self._part(path) for path in patch.files}
        data = self._data([path for path, part in found.items() if part is None])
        found |= {path: Part(path, "support", patch.is_new(path)) for path in data}
        parts = [part for part in found.values() if part]
        # Where getting a check to run is the goal, what that takes is the work itself.
        is_about_setup = any(check.proves_setup for check in criteria.required)
        self.moved_for_setup = [part for part in parts if is_about_setup and _sets_up(part)]
        self.parts = [part for part in parts if not (is_about_setup and _sets_up(part))]
        self.code_files = set(patch.files) - {part.path for part in parts if not part.halves}
        shared = [(part.path, part.halves) for part in self.parts if part.halves]
        self._code_halves, self._test_halves = (
            dict(zip((path for path, _ in shared), patch.stored(texts), strict=True))
            for texts in (
                [(path, halves.new_code_old_tests) for path, halves in shared],
                [(path, halves.old_code_new_tests) for path, halves in shared],
            )
        )

    def code_with(self, wanted: Callable[[Part], bool]) -> Edits:
        """The patch, less the parts of its test side that are not wanted."""
        edits = dict(self._patch.edits)
        for part in (part for part in self.parts if not wanted(part)):
            if part.halves:
                edits[part.path] = self._code_halves[part.path]
            else:
                del edits[part.path]
        return self._without_idle_folders(edits)

    def tests(self) -> Edits:
        """The test side alone."""
        if not self.code_files and not self.moved_for_setup:
            return self._patch.edits
        return {part.path: self._patch.edits[part.path] for part in self.parts} | self._test_halves

    def holds_tests(self, path: str) -> bool:
        return is_named_as_a_test(path) or self.harness.has_script(path)

    def _without_idle_folders(self, edits: dict[str, Entry | None]) -> Edits:
        """A folder that only the test side makes or empties is no change of the code's."""
        of_tests = {folder for part in self.parts for folder in parents(part.path)}
        of_tests -= {
            folder for path in self._patch.files if path in edits for folder in parents(path)
        }
        return {path: entry for path, entry in edits.items() if path not in of_tests}

    def _part(self, path: str) -> Part | None:
        patch, name = self._patch, posixpath.basename(path)
        is_new = patch.is_new(path)
        if self.harness.has_script(path) and not _TEST_NAME.search(name):
            return Part(path, "script", is_new)
        if self._is_settings(path):
            return Part(path, "settings", is_new)
        if self.holds_tests(path):
            is_test = _TEST_NAME.search(name) or path in self._test_files
            kind: Kind = (
                "script" if self.harness.has_script(path) else "test" if is_test else "support"
            )
            return Part(path, kind, is_new)
        old, new = patch.before(path), patch.after(path)
        if is_new and TASK_FILE.fullmatch(name) and name not in SECTIONS:
            old = ""
        if old is None or new is None:
            both = None
        elif (both := split(path, old, new, self.harness)) and both.old_code_new_tests == old:
            return None
        if both is None:
            # Doctests and Rust's tests come and go with their code.
            is_test = path in self._test_files and not path.endswith((".py", ".rs"))
            return Part(path, "test", is_new) if is_test or self._defines_tests(path) else None
        kind = "test" if SOURCE_FILE.search(name) or _PROSE.search(name) else "settings"
        if TASK_FILE.fullmatch(name) and name not in SECTIONS:
            kind = "script"
        return Part(
            path, kind, not both.had_tests, None if both.new_code_old_tests == old else both
        )

    def _defines_tests(self, path: str) -> bool:
        text = self._patch.before(path) or self._patch.after(path) or ""
        defines = path.endswith("spec.py") or re.search(r"(?m)^\s*(async )?def test", text)
        return path in self._test_files and bool(defines)

    def _is_settings(self, path: str) -> bool:
        name = posixpath.basename(path)
        if name.startswith("tsconfig"):  # Also how the code is built, unless tsc is a check.
            return any(re.search(r"\btsc\b", check.run) for check in self._commands)
        # `python -m pytest` would run a new pytest.py.
        stem = path.removesuffix("/__init__.py").removesuffix("/__main__.py").removesuffix(".py")
        takes_a_tools_place = self._patch.is_new(path) and stem in TEST_RUNNERS | LINTERS
        is_named = _NAMED_FOR_A_CHECKER.search(path) or any(fnmatchcase(name, p) for p in _SETTINGS)
        is_given = name not in SECTIONS and self.harness.has_settings(path)
        return takes_a_tools_place or bool(is_named) or is_given

    def _data(self, paths: list[str]) -> list[str]:
        """Those that only tests name, or that a check compares its output with."""
        expected = [
            path
            for path in paths
            for name in _names_of(path)
            if _EXPECTED.search(path[: path.rindex(name)] + name) and self.harness.mentions(name)
        ]
        # Code is often named by nothing but its tests, too.
        plain = [path for path in paths if not self._is_code(path) or _EXPECTED.search(path)]
        names = {path: _names_of(path) for path in plain if not _describes_the_project(path)}
        named_in = self._patch.files_with(name for each in names.values() for name in each)
        return [*expected, *(p for p in names if self._is_data(p, names[p], named_in))]

    def _is_code(self, path: str) -> bool:
        if SOURCE_FILE.search(path):
            return True
        text = self._patch.before(path) or self._patch.after(path) or ""
        is_a_program = _WRITTEN_LIKE_CODE.search(path) or text.startswith("#!")
        return bool(is_a_program) and not _FOR_TESTS.search(path)

    def _is_data(self, path: str, names: list[str], named_in: dict[str, set[str]]) -> bool:
        # A script that checks names the product as often as anything else, and a manifest may
        # name the tests' files to leave them out.
        says_nothing = (
            _describes_the_project if _FOR_TESTS.search(path) else self.harness.has_script
        )
        for name in names:
            readers = filter(_may_read, named_in[name] - {path})
            naming = [file for file in readers if not says_nothing(file)]
            if naming:
                # A file that the old tests name and that was missing is what they asked for.
                was_asked_for = name == names[0] and self._patch.is_new(path)
                if was_asked_for and any(name in (self._patch.before(f) or "") for f in naming):
                    return False
                return all(self.holds_tests(file) or self._is_settings(file) for file in naming)
        return False


def is_named_as_a_test(path: str) -> bool:
    return bool(_TEST_NAME.search(posixpath.basename(path)) or _TEST_FOLDERS.search(path))


def _sets_up(part: Part) -> bool:
    is_expected_output = part.kind == "support" and bool(_EXPECTED.search(part.path))
    return part.kind == "settings" or is_expected_output or (part.is_new and part.kind != "test")


def _names_of(path: str) -> list[str]:
    """By which code may reach a file: its own name, or else its folder's."""
    return path.split("/")[:-3:-1]


def _describes_the_project(path: str) -> bool:
    name = posixpath.basename(path)
    return bool(ecosystem_of(path) or TASK_FILE.fullmatch(name))


def _may_read(file: str) -> bool:
    return not _PROSE.search(file)
