"""A project's `xyglue.toml`, which counts only while the user trusts it."""

import tomllib
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, StringConstraints, ValidationError

from xyglue_core.brief.model import Suite
from xyglue_core.environment.levels import WrittenNetwork
from xyglue_core.errors import InputError, describe_invalid
from xyglue_core.hand_written import HandWritten, Names
from xyglue_core.written_files import written_text

FILE = "xyglue.toml"


def _as_variables(value: Any) -> Any:
    """A bare name stands for the value that XYGLUE was started with."""
    if isinstance(value, dict):
        return {n: str(v).lower() if isinstance(v, bool) else v for n, v in value.items()}
    entries = [value] if isinstance(value, str) else value
    if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
        raise ValueError('should be a list of names, such as ["DATABASE_URL"], or a table')
    pairs = (entry.partition("=") for entry in entries)
    return {name.strip(): text if is_given else None for name, is_given, text in pairs}


_Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
_Value = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]


class ProjectSettings(HandWritten):
    """An empty `env` or `env_files` declines to hand any over. None leaves that open."""

    setup: Suite | None = None
    test: Names | None = None
    env: Annotated[dict[_Variable, _Value | None], BeforeValidator(_as_variables)] | None = None
    env_files: Names | None = None
    network: WrittenNetwork = False


class FoundSettings(NamedTuple):
    settings: ProjectSettings = ProjectSettings()
    # Where the file is, relative to the captured folder. Its commands and paths start there.
    place: str = ""
    # Why a file that is there is not used.
    note: str = ""


def parse_settings(content: bytes, shown: object = FILE) -> ProjectSettings:
    text = written_text(content, shown)
    try:
        return ProjectSettings.model_validate(tomllib.loads(text))
    except ValidationError as error:
        raise InputError(f"{shown}: {describe_invalid(error)}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{shown}: {error}") from None
