"""Splits a change to a file that holds both code and tests, or both code and the harness."""

import json
import posixpath
import re
from collections.abc import Callable, Container, Iterator
from difflib import SequenceMatcher
from itertools import groupby, zip_longest
from typing import Any, NamedTuple

from xyglue_core.project.outcomes.runners import TEST_RUNNERS
from xyglue_core.project.requirements import json_in
from xyglue_core.proof.checkers import CHECKER
from xyglue_core.proof.tasks import TASK_FILE, owners_of, scripts_of

SECTIONS = {
    "pyproject.toml": rf"tool\.({CHECKER})\b|tool\.hatch\.envs\.(hatch-)?test",
    "setup.cfg": rf"(tool:)?({CHECKER})\b",
    "Cargo.toml": r"(target\..*\.)?dev-dependencies|test$|(workspace\.)?lints|profile\.test",
}
_PACKAGE_KEYS = {*TEST_RUNNERS, "c8", "nyc", "eslintConfig", "eslintIgnore", "prettier", "xo"}
_RUST_TEST = re.compile(r"\s*#\[(cfg\((all\()?test\b|(\w+::)?test\b)")
# These reach every recipe without being named in it.
_AMBIENT = re.compile(
    r"SHELL|\.(SHELLFLAGS|IGNORE|ONESHELL|DEFAULT_GOAL)|MAKE(FLAGS)?|PATH|PYTEST_\w+"
)

# Each line, and whether it is of the test side.
Marked = list[tuple[bool, str]]


class Split(NamedTuple):
    new_code_old_tests: str
    old_code_new_tests: str
    had_tests: bool


def split(path: str, old: str, new: str, harness: Container[str]) -> Split | None:
    """None for a kind of file that is never shared. `harness` has the names of the tasks and
    variables that do the checking."""
    name = posixpath.basename(path)
    if name == "package.json":
        return _split_package(old, new, harness)
    mark: Callable[[list[str]], Iterator[bool]]
    if name in SECTIONS or TASK_FILE.fullmatch(name):
        mark = lambda lines: _in_settings_or_harness(name, lines, harness)  # noqa: E731
    elif name.endswith(".rs"):
        mark = _in_rust_tests
    elif name.endswith((".py", ".rst", ".md", ".txt")) and ">>>" in old + new:
        mark = _in_doctests
    else:
        return None
    before, after = (_marked(text, mark) for text in (old, new))
    return _split_lines(before, after)


def _in_settings_or_harness(name: str, lines: list[str], harness: Container[str]) -> Iterator[bool]:
    in_sections = _in_sections(lines, SECTIONS.get(name, "$"))
    for inside, owners in zip(in_sections, owners_of(name, lines), strict=True):
        yield inside or any(owner in harness or _AMBIENT.fullmatch(owner) for owner in owners)


def _marked(text: str, mark: Callable[[list[str]], Iterator[bool]]) -> Marked:
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    return list(zip(mark(lines), lines, strict=True))


def _in_sections(lines: list[str], pattern: str) -> Iterator[bool]:
    inside = False
    for line in lines:
        if header := re.match(r"\ufeff?\[+\s*([\w.:'\"()= -]+?)\s*\]+\s*([#;].*)?$", line.rstrip()):
            inside = bool(re.match(pattern, header[1]))
        yield inside


def _in_rust_tests(lines: list[str]) -> Iterator[bool]:
    """An item under a test attribute ends with the first `}` or `;` at its own indentation."""
    indent: str | None = None
    in_example = False
    for line in lines:
        if indent is None and _RUST_TEST.match(line):
            indent = line[: len(line) - len(line.lstrip())]
        is_fence = bool(re.match(r"\s*//[/!]\s*```", line))
        yield indent is not None or in_example or is_fence
        in_example ^= is_fence
        if indent is not None and re.match(rf"{indent}(}}|[^\s/].*[;}}]\s*$)", line):
            indent = None


def _in_doctests(lines: list[str]) -> Iterator[bool]:
    inside = False
    for text in map(str.strip, lines):
        goes_on = inside and bool(text) and not text.startswith("```")
        inside = (text.startswith(">>>") or goes_on) and '"""' not in text and "'''" not in text
        yield inside


def _split_lines(before: Marked, after: Marked) -> Split:
    new_code: list[str] = []
    new_tests: list[str] = []
    for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        old, new = before[a:b], after[c:d]
        if tag == "equal":
            new_code += (line for _, line in old)
            new_tests += (line for _, line in old)
            continue
        sides = {is_test for is_test, line in old + new if line.strip()}
        # An example cannot stand without the function that it documents.
        if sides == {True, False} and any(map(_is_example, old + new)):
            sides = {False}
        if sides != {True, False}:
            old, new = ([(True in sides, line) for _, line in part] for part in (old, new))
        new_code += _interleaved(code=new, tests=old)
        new_tests += _interleaved(code=old, tests=new)
    return Split(_joined(new_code), _joined(new_tests), any(is_test for is_test, _ in before))


def _is_example(marked: tuple[bool, str]) -> bool:
    return marked[0] and marked[1].lstrip().startswith((">>>", "/// ```", "//! ```"))


def _interleaved(*, code: Marked, tests: Marked) -> Iterator[str]:
    """The code of one version and the tests of the other, in the order in which they take turns."""

    def stretches(marked: Marked, wanted: bool) -> list[list[str]]:
        groups = groupby(marked, lambda pair: pair[0])
        return [[line for _, line in group] for is_test, group in groups if is_test == wanted]

    turns = [stretches(code, False), stretches(tests, True)]
    if any(part and part[0][0] and not all(mark for mark, _ in part) for part in (code, tests)):
        turns.reverse()
    for pair in zip_longest(*turns, fillvalue=[]):
        for stretch in pair:
            yield from stretch


def _joined(lines: list[str]) -> str:
    """A line that ended its file may now stand in the middle."""
    return "".join(line if line[-1] == "\n" else f"{line}\n" for line in lines[:-1]) + "".join(
        lines[-1:]
    )


def _split_package(old: str, new: str, harness: Container[str]) -> Split | None:
    before, after = json_in(old), json_in(new)
    if not before or not after:
        return None

    def tests_of(package: dict[str, Any]) -> dict[str, Any]:
        scripts = {name: text for name, text in scripts_of(package).items() if name in harness}
        return {key: package[key] for key in _PACKAGE_KEYS & package.keys()} | {"scripts": scripts}

    def mixed(code: dict[str, Any], tests: dict[str, Any]) -> str:
        kept = {name: text for name, text in scripts_of(code).items() if name not in harness}
        package = {key: value for key, value in code.items() if key not in _PACKAGE_KEYS}
        package |= tests_of(tests)
        package["scripts"] |= kept
        return json.dumps(package, indent=2) + "\n"

    if tests_of(before) == tests_of(after):
        return Split(new, old, True)
    # What `npm init` writes is a place for a script, not a script.
    had_tests = any(
        "no test specified" not in text for text in tests_of(before)["scripts"].values()
    )
    if json.loads(mixed(before, after)) == {"scripts": {}} | after:
        return Split(old, new, had_tests)
    return Split(mixed(after, before), mixed(before, after), had_tests)
