"""What the scripts that change a project share: places, tools, and how they end."""

import json
import os
import shlex
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterable
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from shell import FinishedCommand, run

from xyglue_core.project.folder import Folder, whole_text
from xyglue_core.project.workspaces import members_of

COPY = Path.cwd()
START = Path(os.environ.get("XYGLUE_START", "."))
SCRATCH = Path.home() / "chore"
# Where these two lie in their workspace, if the run is on one of its packages.
PACKAGE = os.environ.get("XYGLUE_PACKAGE", "")


class Stop(Exception):
    """The script cannot go on. The message is for the user."""


def main(commands: dict[str, Callable[..., None]]) -> None:
    SCRATCH.mkdir(exist_ok=True)
    try:
        commands[sys.argv[1]](*_values(sys.argv[2:]))
    except Stop as reason:
        sys.exit(str(reason))


def option(name: str) -> list[str]:
    """The words after `--name` on the command line."""
    flag = f"--{name}"
    return _values(sys.argv[sys.argv.index(flag) + 1 :]) if flag in sys.argv else []


def _values(words: list[str]) -> list[str]:
    return list(takewhile(lambda word: not word.startswith("--"), words))


def root_of(folder: Path) -> Path:
    """The top of the copy, start or scratch copy whose package this is."""
    return folder.parents[PACKAGE.count("/")] if PACKAGE else folder


def call(words: Iterable[object], folder: Path, **variables: str) -> FinishedCommand:
    return run(shlex.join(map(str, words)), folder, extra=variables)


def output_of(
    words: Iterable[object], folder: Path, **variables: str
) -> tuple[str, FinishedCommand]:
    """Standard output, apart from the warnings that would spoil it."""
    with tempfile.NamedTemporaryFile(dir=SCRATCH) as file:
        command = f"{shlex.join(map(str, words))} > {shlex.quote(file.name)}"
        done = run(command, folder, extra=variables)
        return whole_text(Path(file.name)), done


def reach_to_check(widest: str, narrowest: str) -> str:
    """Where nothing changed, the reach that must hold nothing to do. The old code is held to the
    widest. A path that has answered may be the most careful, after the bolder ones failed."""
    return narrowest if whole_text(Path(os.environ["XYGLUE_ANSWER"])).strip() else widest


def toml_of(file: Path) -> dict[str, Any]:
    """For a manifest that the chore cannot do without. A missing one is empty."""
    try:
        return tomllib.loads(whole_text(file))
    except tomllib.TOMLDecodeError as error:
        raise Stop(f"{file.name} cannot be read: {error}") from None


def remember(name: str, value: Any) -> None:
    """For a later step of the path. No check sees it."""
    (SCRATCH / f"{name}.json").write_text(json.dumps(value))


def recall(name: str) -> Any:
    return json.loads((SCRATCH / f"{name}.json").read_text())


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def own_program(name: str) -> Path | None:
    """A program in the project's own virtual environment."""
    folders = (COPY, root_of(COPY))
    places = (f / environment / "bin" / name for f in folders for environment in (".venv", "venv"))
    return next((place for place in places if place.exists()), None)


@cache
def python() -> str:
    """The project's interpreter, or else the machine's."""
    asked = [own_program("python") or "python3", "-c", "import sys; print(sys.executable)"]
    return output_of(asked, COPY)[0].strip() or sys.executable


@cache
def pip() -> list[str]:
    """A pip that is new enough to report what it resolves and to fill other environments."""
    apart = SCRATCH / "pip" / "bin" / "python"
    if apart.exists():
        return [str(apart), "-m", "pip"]
    new_enough = "import pip; assert int(pip.__version__.split('.')[0]) >= 23"
    if call([python(), "-c", new_enough], SCRATCH).ok:
        return [python(), "-m", "pip"]
    done = call([python(), "-m", "venv", SCRATCH / "pip"], SCRATCH)
    if not done.ok:
        raise Stop(f"This Python has no recent pip, and cannot make one: {done.reason()}")
    call([apart, "-m", "pip", "install", "--upgrade", "pip"], SCRATCH)
    return [str(apart), "-m", "pip"]


@cache
def program(name: str, version: str = "") -> str:
    """The project's own, or the version that it asks for, or the machine's, or the newest."""
    apart = SCRATCH / "tools" / name
    fetched = apart / "bin" / name
    if found := own_program(name) or (fetched.exists() and fetched):
        return str(found)
    if not version and call([name, "--version"], SCRATCH).ok:
        return name
    call([python(), "-m", "venv", "--without-pip", apart], SCRATCH)
    done = call([*pip(), "--python", apart, "install", "--no-compile", name + version], SCRATCH)
    if not done.ok:
        raise Stop(f"{name}{version} could not be installed: {done.reason()}")
    return str(fetched)


@cache
def members_in(language: str) -> list[str]:
    """The folders of the workspace's packages, from its root."""
    return members_of(Folder(root_of(START)), language)


def has_lock(root: Path, name: str) -> bool:
    """One that git ignores is no part of the project, and no change to it would be delivered."""
    return (root / name).is_file() and not call(["git", "check-ignore", name], root_of(COPY)).ok
