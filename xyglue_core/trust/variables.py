"""The user's own settings for a project: those passed to its commands, and those withheld."""

import os
import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path

from xyglue_core.environment.settings import Passthrough
from xyglue_core.known_secrets import setting_secrets
from xyglue_core.secret_files import secret_text
from xyglue_core.trust.settings import FILE, FoundSettings

_MOST_BYTES = 512 * 1024
_ENV_FILE = re.compile(r"(?i)\.env(\..+)?|.+\.env")
_NOT_FOR_TESTS = re.compile(r"(?i)prod|stag|live|deploy|vault|back?up|bak|old")
_XYGLUES_OWN = ("HOME", "PATH")
# Variables of the machine or of a tool, which say nothing of what a project needs.
_NOT_A_SETTING = re.compile(
    r"CI|HOME|USER|LOGNAME|LANG|LANGUAGE|TZ|TERM|SHELL|(OLD)?PWD|TMP(DIR)?|TEMP|EDITOR|VISUAL|PAGER"
    r"|DISPLAY|HOSTNAME|COLUMNS|LINES|.*PATH|.*_(HOME|PROXY|COLOR)|VIRTUAL_ENV|.{1,2}"
    r"|(LC|XDG|SSL|SSH|PIP|UV|NPM|GIT|XYGLUE|PYTEST|CONDA|RUNNER)_.*|PYTHON.*|GITHUB_(?!TOKEN).*"
)


@dataclass(frozen=True)
class Withheld:
    """What the user has neither handed over nor declined to. Files are named from the root."""

    files: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    # How to settle that: the folder of `xyglue.toml` from the root, and the command that trusts it.
    place: str = ""
    trust_command: str = ""


def read_passthrough(root: Path, found: FoundSettings) -> tuple[Passthrough, list[str]]:
    """With a note for each thing that the settings name and that is not there."""
    variables: dict[str, str] = {}
    files, notes = {}, []
    for written in found.settings.env_files or ():
        file = root / found.place / os.path.expanduser(written)  # noqa: PTH111 (Path's can raise)
        named, real = Path(os.path.normpath(file)), Path(os.path.realpath(file))
        if not os.path.isfile(real):  # noqa: PTH113 (Path's own can raise)
            notes.append(f"{FILE} names {written} in `env_files`, and there is no such file.")
        elif named.is_relative_to(root) and not real.is_relative_to(root):
            # Trust covers the settings, and not where a link in the project leads today.
            notes.append(f"{written} is a link out of the project. Name its target in `env_files`.")
        else:
            variables |= read_env_file(real)
            if named.is_relative_to(root):
                files[named.relative_to(root).as_posix()] = real
    for name, value in (found.settings.env or {}).items():
        if value is None and name not in os.environ:
            notes.append(f"{FILE} names {name} in `env`, and XYGLUE was started without it.")
        else:
            variables[name] = os.environ[name] if value is None else value
    kept = {name: value for name, value in variables.items() if name not in _XYGLUES_OWN}
    return Passthrough(kept, files, found.settings.network), notes


def secrets_in(passthrough: Passthrough) -> list[str]:
    return [secret for pair in passthrough.variables.items() for secret in setting_secrets(*pair)]


def withheld_from(
    root: Path, package: str, secret_files: Iterable[str], found: FoundSettings, trust_command: str
) -> Withheld:
    settings, files, variables = found.settings, {}, {}
    for path in secret_files if settings.env_files is None else ():
        folder, name = posixpath.split(path)
        is_near = not folder or not package or path.startswith(f"{package}/")
        if is_near and _ENV_FILE.fullmatch(name) and not _NOT_FOR_TESTS.search(name):
            files[path] = read_env_file(root / path)
    if settings.env is None:
        variables = {
            name: value
            for name, value in os.environ.items()
            if value
            and re.fullmatch(r"[A-Z][A-Z0-9_]*", name)
            and not _NOT_A_SETTING.fullmatch(name)
        }
    return Withheld({p: v for p, v in files.items() if v}, variables, found.place, trust_command)


def read_env_file(file: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    try:
        if not file.is_file():
            return {}
        with file.open("rb") as opened:
            text = secret_text(opened.read(_MOST_BYTES))
    except OSError:
        return {}
    values = dotenv_values(stream=StringIO(text, newline=None))
    return {name: value for name, value in values.items() if value is not None and "=" not in name}
