"""Builds an environment for a Python project on a scratch copy, and runs its tests there."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from bench import files_in
from chore import SCRATCH, call, members_in, own_program, pip, program, python, root_of
from known_packages import package_for
from outcome import SuiteOutcome, watch_tests
from results import WHOLE, SuiteResults

from xyglue_core.project.declared import Declared
from xyglue_core.project.folder import whole_text
from xyglue_core.project.workspaces import package_at

_FOUND_BY_PYTEST = re.compile(r"test_.*\.py|.*_test\.py")
# How each tool installs from its lock, and what it needs to install every extra and group too.
_SYNCS = {
    "uv": ("sync --all-packages", "--all-extras --all-groups"),
    "poetry": ("install", "--all-extras --all-groups"),
    "pdm": ("sync", "-G:all"),
}
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini")


def pieces(folder: Path) -> list[list[str]]:
    """Arguments for pip: the project, and each list that its tests need."""
    declared = Declared(folder)
    sources = list(dict.fromkeys([*declared.main_files, *declared.for_tests]))
    found = [["-r", source.name] for source in sources if source.kind == "file"]
    # tox's and setup.py's lists often repeat those files with older pins, which would clash.
    kinds = ("extra", "group") if len(found) > len(declared.main_files) else None
    found += [
        list(source.requirements)
        for source in sources
        if source.kind != "file" and source.requirements and (not kinds or source.kind in kinds)
    ]
    if declared.installable:
        found.append(["-e", "."])
    return [*found, declared.runtime] if declared.runtime else found


def run_tests(folder: Path, pins: Sequence[str] = (), own: bool = False) -> SuiteResults:
    """`own` allows the project's own environment, if it has one that can run the tests."""
    folder = root_of(folder) if members_in("Python") else folder
    tests = _test_files(folder)
    runner = [] if _is_django(folder) or not tests else ["pytest"]
    interpreter = own_program("python") if own else None
    if own and not tests:
        return SuiteResults(error="the project has no tests")
    if interpreter and call([interpreter, "-c", f"import os, {(runner or ['os'])[0]}"], folder).ok:
        results = SuiteResults()
    else:
        interpreter = (
            SCRATCH / folder.relative_to(SCRATCH).parts[0] / "environment" / "bin" / "python"
        )
        results = _install(folder, interpreter, runner, pins)
    if not tests:
        results.error = results.error or "the project has no tests"
    elif runner:
        missing = _pytest(folder, interpreter, tests, results)
        # Never for an upgrade, where a missing module may be the very damage.
        if own and interpreter != own_program("python") and _add_missing(interpreter, missing):
            results = SuiteResults(worked=results.worked - {WHOLE})
            _pytest(folder, interpreter, tests, results)
    else:
        _finish(results, {"": _watch(folder, interpreter, "manage.py", "test", "--noinput")})
    return results


def _add_missing(interpreter: Path, missing: list[str]) -> bool:
    """Installs well-known packages that the tests import and nothing declares."""
    modules = {name.partition(".")[0] for name in missing}
    packages = sorted(filter(None, map(package_for, modules)))
    install = [*pip(), "--python", interpreter, "install", "--no-compile", *packages]
    return bool(packages) and call(install, interpreter.parent).ok


def _test_files(folder: Path) -> list[str]:
    return sorted(
        name
        for name in files_in(folder)
        if re.fullmatch(r"test.*\.py|.*_tests?\.py", Path(name).name)
        and re.search(r"def test|TestCase|doctest", whole_text(folder / name))
    )


def _is_django(folder: Path) -> bool:
    return (folder / "manage.py").is_file() and not Declared(folder).configures_pytest


def _install(
    folder: Path, interpreter: Path, runner: list[str], pins: Sequence[str]
) -> SuiteResults:
    """An environment is kept only while it was built from the same manifests."""
    environment, wanted = interpreter.parents[1], pieces(folder)
    manifests = (name for name in sorted(files_in(folder)) if name.endswith((".txt", ".toml")))
    texts = [whole_text(folder / name) for name in manifests if "egg-info" not in name]
    tool = next((tool for tool in _SYNCS if (folder / f"{tool}.lock").exists()), None)
    lock = whole_text(folder / f"{tool}.lock")
    stamp = repr([wanted, list(pins), Declared(folder).requirements, lock])
    stamp += repr([text for text in texts if "==" in text])
    if whole_text(environment / "built-from") != stamp:
        shutil.rmtree(environment, ignore_errors=True)
        call([python(), "-m", "venv", "--without-pip", environment], folder)
        if tool:
            results = _sync(folder, environment, tool, runner)
        else:
            results = _pip_install(folder, environment, [*wanted, runner], pins)
        (environment / "outcome").write_text("\n".join([results.error, *results.worked]))
        (environment / "built-from").write_text(stamp)
    error, *worked = whole_text(environment / "outcome").split("\n")
    return SuiteResults(worked=set(worked), error=error)


def _pip_install(
    folder: Path, environment: Path, wanted: list[list[str]], pins: Sequence[str]
) -> SuiteResults:
    (environment / "pins.txt").write_text("\n".join(pins))
    install = [*pip(), "--python", environment, "install", "--no-compile"]
    install += ["-c", environment / "pins.txt"]
    labels = [f"the install of {_label(piece)}" for piece in wanted]
    words = [word for piece in wanted for word in piece]
    if not words or (whole := call([*install, *words], folder)).ok:
        return SuiteResults(worked={"the install", *labels})
    # An application often cannot be installed itself, and its tests run all the same.
    worked = (
        label
        for label, piece in zip(labels, wanted, strict=True)
        if not piece or call([*install, *piece], folder).ok
    )
    return SuiteResults(worked=set(worked), error=whole.reason())


def _label(piece: list[str]) -> str:
    if piece[:1] in (["-r"], ["-e"]):
        return "the project" if piece[0] == "-e" else piece[1]
    return ", ".join(re.split(r"[^\w.-]", word)[0] for word in piece[:3])


def lock_variables() -> dict[str, str]:
    """With these, Poetry and PDM ask nothing, and use the project's Python."""
    return {
        "POETRY_NO_INTERACTION": "1",
        "POETRY_KEYRING_ENABLED": "false",
        "POETRY_VIRTUALENVS_CREATE": "false",
        "PDM_NON_INTERACTIVE": "1",
        "PDM_USE_VENV": "false",
        "PDM_IGNORE_SAVED_PYTHON": "1",
        "PDM_CHECK_UPDATE": "false",
        "PDM_PYTHON": python(),
    }


def _sync(folder: Path, environment: Path, tool: str, runner: list[str]) -> SuiteResults:
    """By the lock's own tool. It would follow an activated environment, if not the project's."""
    interpreter = environment / "bin" / "python"
    variables = lock_variables() | {"PDM_PYTHON": str(interpreter), "PDM_USE_VENV": "true"}
    variables |= dict.fromkeys(["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"], str(environment))
    basic, everything = (words.split() for words in _SYNCS[tool])
    sync = [program(tool), *basic, *(["--python", python()] if tool == "uv" else [])]
    done = call([*sync, *everything], folder, **variables)
    results = SuiteResults(worked={"the install", "the install of every extra"})
    if not done.ok:
        results = SuiteResults(
            worked={"the install"} if call(sync, folder, **variables).ok else set()
        )
        results.error = done.reason()
    if runner and not call([interpreter, "-c", f"import {runner[0]}"], folder).ok:
        call([*pip(), "--python", environment, "install", "--no-compile", *runner], folder)
    return results


def _variables(folder: Path, interpreter: Path) -> dict[str, str]:
    # The scratch copy's code comes first, whichever folder an editable install points to.
    root = SCRATCH.joinpath(*folder.relative_to(SCRATCH).parts[:2])
    packages = [folder, *(root / member for member in members_in("Python"))]
    places = [
        place for package in packages for place in (package / "src", package) if place.is_dir()
    ]
    return {
        "PYTHONPATH": os.pathsep.join(map(str, places)),
        "PATH": f"{interpreter.parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONHASHSEED": "0",
    }


def _pytest(root: Path, interpreter: Path, tests: list[str], results: SuiteResults) -> list[str]:
    """In each package of a workspace apart. Returns the modules that were missing."""
    members, outcomes = members_in("Python"), {}
    for member in dict.fromkeys(package_at(test, members) for test in tests):
        own = [os.path.relpath(t, member or ".") for t in tests if package_at(t, members) == member]
        others = [] if member else [f"--ignore={other}" for other in members]
        outcomes[member] = _pytest_in(root / member, interpreter, own, others)
    _finish(results, outcomes)
    return [module for outcome in outcomes.values() for module in outcome.missing]


def _pytest_in(
    folder: Path, interpreter: Path, tests: list[str], options: list[str]
) -> SuiteOutcome:
    words = ["-m", "pytest", "-q", "--rootdir=.", *options]
    settings = "".join(whole_text(folder / name) for name in _SETTINGS)
    if "python_files" not in settings and not any(
        _FOUND_BY_PYTEST.fullmatch(Path(name).name) for name in tests
    ):
        words += tests
    # Options may ask for a plugin that nothing declares, and a newer pytest may only warn.
    for relaxed in ([], shlex.split("-o addopts= -o filterwarnings=")):
        outcome = _watch(folder, interpreter, *words, *relaxed)
        if outcome.done.status != 4:
            break
    return outcome


def _watch(folder: Path, interpreter: Path, *words: str) -> SuiteOutcome:
    command = shlex.join([str(interpreter), *words])
    return watch_tests(command, folder, extra=_variables(folder, interpreter))


def _finish(results: SuiteResults, outcomes: dict[str, SuiteOutcome]) -> None:
    for member, outcome in outcomes.items():
        results.take_in(outcome, member)
    failed = [outcome.done for outcome in outcomes.values() if not outcome.done.ok]
    if not failed:
        results.worked.add(WHOLE)
    elif not results.passed:
        results.error = results.error or failed[0].reason()
