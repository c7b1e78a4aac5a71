"""The tests behind make, just, tox and nox."""

import ast
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from xyglue_core.project.declared import Declared
from xyglue_core.project.facts import Stack
from xyglue_core.project.folder import Folder
from xyglue_core.project.manifests import table
from xyglue_core.project.requirements import name_in

_RECIPE_FILES = {
    **dict.fromkeys(("GNUmakefile", "makefile", "Makefile"), "make"),
    **dict.fromkeys(("justfile", "Justfile", ".justfile"), "just"),
}
_TARGETS = {"make": r"^([\w .-]+):(?!:?=)", "just": r"^@?([\w-]+)(?: +[*$]\w+| +\S+=\S+)* *:(?!=)"}
_RUNS_TESTS = re.compile(r"\b(py\.?test|unittest|trial|stestr|nose2|run_?tests|tests?)\b")
_SUBSTITUTIONS = {
    r"\{posargs(?::([^{}]*))?\}|\[\]": r"\1",
    r"\{env:\w+:([^{}]*)\}": r"\1",
    r"\{env_?python\}": "python3",
    r"\{env_?bin_?dir\}(/|\{/\})": "",
    r"\{(toxinidir|tox_root)\}": ".",
    r"\{/\}": "/",
    # What measures coverage may not be installed, and changes no outcome.
    r"^(python3? -m )?coverage run( (-[pa]|--(source|rcfile|omit) \S+|--\S+))*": "python3",
    r"^python(?= )": "python3",
}


class Session(NamedTuple):
    """What tox or nox would do. Their own environments need an index, so it is done directly."""

    command: str = ""
    variables: dict[str, str] = {}
    # Those that nox installs. `Declared` has tox's.
    requirements: list[str] = []


def read_recipes(folder: Folder) -> Stack | None:
    """The Makefile or justfile that has a target for tests, or else either."""
    stacks = [_recipes(folder, name) for name in _RECIPE_FILES if name in folder.entries]
    return max(stacks, key=lambda stack: bool(stack.test_command), default=None)


def _recipes(folder: Folder, name: str) -> Stack:
    program = _RECIPE_FILES[name]
    rules = re.findall(_TARGETS[program], folder.read(name), re.MULTILINE)
    targets = {target for rule in rules for target in rule.split()}
    target = next((target for target in ("test", "tests", "check") if target in targets), None)
    return Stack(
        language="Make",
        test_command=target and f"{program} {target}",
        lint_command=f"{program} lint" if "lint" in targets else None,
        test_files=["tests/", "test/", f"/{name}"],
    )


def read_session(folder: Folder) -> Session:
    for commands, variables, requirements in (*_of_tox(folder), *_of_nox(folder)):
        plain = (command for command in map(_substituted, commands) if "{" not in command)
        if command := next(filter(_starts_tests, plain), None):
            values = {name: _substituted(value) for name, value in variables.items()}
            kept = {n: v for n, v in values.items() if n.isidentifier() and "{" not in v}
            return Session(command, kept, [r for r in requirements if not r.endswith(".txt")])
    return Session()


def _starts_tests(command: str) -> bool:
    is_python = re.match(r"(python3|py\.?test|django-admin|trial|stestr|nose2)\b", command)
    return bool(is_python and _RUNS_TESTS.search(command) and " -m pip " not in command)


def _substituted(text: str) -> str:
    for pattern, replacement in _SUBSTITUTIONS.items():
        text = re.sub(pattern, replacement, text)
    return " ".join(text.split())


_Found = Iterator[tuple[list[str], dict[str, str], list[str]]]


def _of_tox(folder: Folder) -> _Found:
    declared = Declared(folder.path)
    yield declared.tox_commands, declared.tox_variables, []


def _of_nox(folder: Folder) -> _Found:
    try:
        module = ast.parse(folder.read("noxfile.py"))
    except (SyntaxError, ValueError, RecursionError):
        return
    for function in module.body:
        if isinstance(function, ast.FunctionDef) and re.fullmatch(r"tests?|unit", function.name):
            commands: list[str] = []
            requirements: list[str] = []
            variables: dict[str, str] = {}
            for call in (node for node in ast.walk(function) if isinstance(node, ast.Call)):
                words = [str(word.value) for word in call.args if isinstance(word, ast.Constant)]
                if getattr(call.func, "attr", "") == "install":
                    requirements += filter(name_in, words)
                elif getattr(call.func, "attr", "") == "run":
                    commands.append(shlex.join(words))
                    for given in (each.value for each in call.keywords if each.arg == "env"):
                        with suppress(ValueError):
                            variables |= {
                                n: str(v) for n, v in table(ast.literal_eval(given)).items()
                            }
            yield commands, variables, requirements
