"""The tests behind make, just, tox and nox."""

import ast
import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from xyglue_core.project.declared import Declared
from xyglue_core.project.facts import Stack
from xyglue_core.project.folder import Folder
from xyglue_core.project.manifests import table
from xyglue_core.project.paths import seen_from
from xyglue_core.project.requirements import name_in

RECIPE_FILES = {
    **dict.fromkeys(("GNUmakefile", "makefile", "Makefile"), "make"),
    **dict.fromkeys(("justfile", "Justfile", ".justfile"), "just"),
}
_TARGETS = {"make": r"^([\w .-]+):(?!:?=)", "just": r"^@?([\w-]+)(?: +[*$]\w+| +\S+=\S+)* *:(?!=)"}
# The program must be a runner. A linter is given `tests` too, and `setup.py test` is gone.
_PYTHON = r"python3(?: -[XW] \S+| -[A-Za-ln-z]\S*)*"
_RUNNER = re.compile(rf"(?:{_PYTHON} -m ?)?(py\.?test|unittest|nose2|(twisted\.)?trial|stestr run)")
_OWN_RUNNER = re.compile(
    rf"(django-admin|{_PYTHON} (-m django|\S*manage\.py)) test"
    rf"|{_PYTHON} ((\S*/)?(run_?)?tests?\.py|-m (\w+\.)*(run_?)?tests?)"
)
# Those for tools that only tox or nox would install, and those that place the copy's own.
_NOT_FOR_A_COPY = re.compile(r"(COVERAGE|PIP_|PYTEST_).*|PATH|HOME|VIRTUAL_ENV")
_PASSED_ON = re.compile(r"\{env:(\w+):([\w./:@=+,-]*)\}")
_SUBSTITUTIONS = {
    r"\{posargs(?::([^{}]*))?\}|\[\]": r"\1",
    r"\{env:\w+:([^{}]*)\}": r"\1",
    r"\{env_?python\}": "python3",
    r"\{env_?bin_?dir\}(/|\{/\})": "",
    r"\{/\}": "/",
    # What measures coverage may not be installed, and changes no outcome.
    r"^(python3? -m )?coverage run( (-[pa]|--(source|rcfile|omit) \S+|--\S+))*": "python3",
    r"^python(?= )": "python3",
}


class RunnerSession(NamedTuple):
    """What tox or nox would do. Their own environments need an index, so it is done directly."""

    commands: list[str] = []
    # To put before each command: its folder, then its variables.
    enter: str = ""
    variables: str = ""
    # Those that nox installs. `Declared` has tox's.
    requirements: list[str] = []

    @property
    def has_its_own_runner(self) -> bool:
        """Django or a script, whose settings no usual command would have."""
        return any(_starts(_OWN_RUNNER, command) for command in self.commands)

    @property
    def command(self) -> str:
        return self.enter + " && ".join(self.variables + command for command in self.commands)


def read_recipes(folder: Folder) -> Stack | None:
    """The Makefile or justfile that has a target for tests, or else either."""
    stacks = [_recipes(folder, name) for name in RECIPE_FILES if name in folder.entries]
    return max(stacks, key=lambda stack: bool(stack.test_command), default=None)


def _recipes(folder: Folder, name: str) -> Stack:
    program = RECIPE_FILES[name]
    rules = re.findall(_TARGETS[program], folder.read(name), re.MULTILINE)
    targets = {target for rule in rules for target in rule.split()}
    target = next((target for target in ("test", "tests", "check") if target in targets), None)
    return Stack(
        language="Make",
        test_command=target and f"{program} {target}",
        lint_command=f"{program} lint" if "lint" in targets else None,
        test_files=["tests/", "test/", f"/{name}"],
    )


def read_session(folder: Folder) -> RunnerSession:
    for commands, variables, requirements, written in (*_of_tox(folder), *_of_nox(folder)):
        place = posixpath.normpath(_substituted(written, "."))
        place = place if re.fullmatch(r"\w[\w./-]*", place) else "."
        top = seen_from(place, "")
        plain = (_substituted(command, top) for command in commands)
        tests = [
            c for c in plain if "{" not in c and (_starts(_RUNNER, c) or _starts(_OWN_RUNNER, c))
        ]
        if tests:
            # pytest is run in the usual way, from the top.
            is_entered = place != "." and not any(map(runs_pytest, tests))
            assignments = "".join(_assignments(variables, top if is_entered else "."))
            return RunnerSession(
                tests, f"cd {place} && " if is_entered else "", assignments, requirements
            )
    return RunnerSession()


def runs_pytest(command: str) -> bool:
    return bool((found := _starts(_RUNNER, command)) and found[1] in ("pytest", "py.test"))


def _starts(runner: re.Pattern[str], command: str) -> re.Match[str] | None:
    found = runner.match(command)
    return found if found and command[found.end() :][:1] in ("", " ") else None


def _assignments(variables: dict[str, str], top: str) -> Iterator[str]:
    for name, written in variables.items():
        value = _substituted(written, top)
        if not name.isidentifier() or _NOT_FOR_A_COPY.fullmatch(name) or "{" in value:
            continue
        # A default gives way to what the user hands over.
        if passed_on := _PASSED_ON.fullmatch(written):
            yield f'{name}="${{{passed_on[1]}-{passed_on[2]}}}" '
        else:
            yield f"{name}={shlex.quote(value)} "


def _substituted(text: str, top: str) -> str:
    text = re.sub(r"\{(toxinidir|tox_root)\}", top, text)
    for pattern, replacement in _SUBSTITUTIONS.items():
        text = re.sub(pattern, replacement, text)
    return " ".join(text.split())


# Commands, variables, requirements, and the folder that the commands start in.
_Found = Iterator[tuple[list[str], dict[str, str], list[str], str]]


def _of_tox(folder: Folder) -> _Found:
    declared = Declared(folder.path)
    yield declared.tox_commands, declared.tox_variables, [], declared.tox_folder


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
            place = ""
            calls = (node for node in ast.walk(function) if isinstance(node, ast.Call))
            for call in sorted(calls, key=lambda call: call.lineno):
                given_words = [word for word in call.args if not isinstance(word, ast.Starred)]
                # A word that is computed is unknown, like one of tox's substitutions.
                words = [str(w.value) if isinstance(w, ast.Constant) else "{}" for w in given_words]
                method = getattr(call.func, "attr", "")
                if method == "install":
                    requirements += _requirements_among(words)
                elif method in ("chdir", "cd") and not commands:
                    place = "".join(words)
                elif method == "run":
                    commands.append(shlex.join(words))
                    for given in (each.value for each in call.keywords if each.arg == "env"):
                        with suppress(ValueError):
                            variables |= {
                                n: str(v) for n, v in table(ast.literal_eval(given)).items()
                            }
            yield commands, variables, requirements, place


def _requirements_among(words: list[str]) -> list[str]:
    """An option's value, such as the name of a file, must not be asked of an index."""
    takes_a_value = re.compile(r"-[rcefi]|--(?!upgrade$|pre$|no-deps$|force-reinstall$)[\w-]+")
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if name_in(word) and not takes_a_value.fullmatch(before)]
