"""Tells test runners, linters and scripts that check by their names."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from xyglue_core.project.outcomes.runners import LINTERS, TEST_RUNNERS

_MORE_CHECKERS = """ty pyre pyrefly basedpyright pycodestyle pydocstyle codespell vulture deptry
    interrogate rustfmt gofmt clippy tarpaulin nextest staticcheck phpstan psalm phpcs knip
    pre-commit vue-tsc svelte-check""".split()  # noqa: SIM905
# A pattern for the name of any test runner, linter or formatter.
CHECKER = "|".join(
    [*map(re.escape, sorted({*TEST_RUNNERS, *LINTERS, *_MORE_CHECKERS})), r"[a-z]{2,12}lint(?:er)?"]
)
_CHECKING = re.compile(
    r"(pre|post|run|unit|self|py|smoke|type)?(tests?|specs?|checks?|lint)"
    r"|e2e|verify|validate|smoke|ci|acceptance|coverage|qa"
)
# Of a script's own name, as words. A product may well be `lint.py` or `check_prime.py`.
_ONLY_FOR_CHECKING = re.compile(
    r"\b((run|unit|self|smoke)?tests?|e2e|smoke|acceptance|repro(duc(e|er|tion))?\d*)\b"
    r"|^((run|do|all) ?)*(checks?|verify|ci|qa)( ?all)?$"
)
_RUNNERS = "|".join(map(re.escape, TEST_RUNNERS))
_STARTS_TESTS = re.compile(
    rf"(?<![\w./-])(?:[^\s#]*bin/)?(?:{_RUNNERS})(?![\w.-])"
    r"|\b(?:cargo|go|npm|pnpm|yarn|make|mvnw?|gradlew?|manage\.py) +(?:run +)?test\b| --test\b"
)
_STARTS_A_LINTER = re.compile(
    rf"(?<![\w./-])(?:[^\s#]*bin/)?(?:{CHECKER})(?![\w./-])"
    r"|\b(?:go vet|cargo fmt|deno (?:check|lint|fmt|test))\b"
)
_INSTALLS = re.compile(r"\b(?:install|add) [^\n;&|]*$")


def _words_in(name: str) -> list[str]:
    return re.findall(r"[a-z][a-z\d]*", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def checking_words(text: str) -> list[str]:
    return list(filter(_CHECKING.fullmatch, _words_in(text)))


def commands_of_task(text: str) -> list[str]:
    """Roughly, since a task's text is make's, YAML or TOML, and no shell script."""
    return [command.strip() for command in re.split(r"(?<!\\)\n|&&|;", text)]


def starts_a_checker(command: str) -> bool:
    """A linter, a formatter or a test runner."""
    found = _STARTS_A_LINTER.search(command) or _STARTS_TESTS.search(command)
    return found is not None and not _is_installed(command, found.start())


def ends_of_test_runners(text: str) -> Iterator[int]:
    """For each that the text starts, the place where its name ends."""
    return (f.end() for f in _STARTS_TESTS.finditer(text) if not _is_installed(text, f.start()))


def only_lints(text: str) -> bool:
    lints = _STARTS_A_LINTER.search(text) or {"lint", "typecheck"} & set(checking_words(text))
    return bool(lints) and not _STARTS_TESTS.search(text)


def _is_installed(text: str, start: int) -> bool:
    """As in `pip install pytest`."""
    return bool(_INSTALLS.search(text, text.rfind("\n", 0, start) + 1, start))


def is_only_for_checking(path: str) -> bool:
    return bool(_ONLY_FOR_CHECKING.search(" ".join(_words_in(PurePosixPath(path).stem))))
