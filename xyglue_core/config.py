"""The settings of an engine: defaults, then `config.toml`, then the caller's own."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    field_validator,
)

from xyglue_core.brief.model import Level, as_tool_name
from xyglue_core.environment.hosts import Host
from xyglue_core.environment.settings import CommandSettings, Copying
from xyglue_core.errors import InputError, describe_invalid, quoted
from xyglue_core.hand_written import AnyCase, HandWritten, Name, Names, Seconds
from xyglue_core.limits import (
    DEFAULT_CHECK_SECONDS,
    DEFAULT_MAX_COPIES_BYTES,
    DEFAULT_MAX_DISK_BYTES,
    DEFAULT_MAX_DOLLARS,
    DEFAULT_MAX_PROCESSES,
    DEFAULT_MAX_SECONDS,
    DEFAULT_MAX_TURNS,
    DEFAULT_STEP_SECONDS,
    DEFAULT_UNNEEDED_SECONDS,
)
from xyglue_core.permissions import Rule
from xyglue_core.written_files import written_text

Mode = Annotated[Literal["semi", "auto"], AnyCase]
Learning = Annotated[Literal["supervised", "auto"], AnyCase]
P = TypeVar("P", bound=HandWritten)

# Tables of `config.toml` that describe the installation, so that no run or caller can change them.
SECTIONS = ("server", "assistant", "telegram", "mcp", "acp")
_VARIABLE = re.compile(r"(?i)\w{1,20}_(API_KEY|BASE_URL)|OLLAMA_HOST|XYGLUE_MODEL")


class AgentNames(HandWritten):
    scout: Name = "Scout"
    physicist: Name = "Physicist"
    architect: Name = "Architect"


def _comma_separated(value: Any) -> Any:
    return [part for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _as_hosts(written: list[str]) -> list[str]:
    return [str(Host.parse(host)) for host in written]


def _as_folders(written: list[str]) -> list[str]:
    folders = [os.path.expanduser(folder) for folder in written]  # noqa: PTH111 (Path's can raise)
    for folder in folders:
        if not folder.startswith("/") or "\0" in folder:
            raise ValueError(f"{quoted(folder)} should be a full path, or start with ~/")
        if not folder.strip("/"):
            raise ValueError("should name folders, not all of /")
    return folders


def _has_a_unit(size: ByteSize) -> ByteSize:
    if size < 10**6:
        raise ValueError('should be 1MB or more, with its unit, as in "8GB"')
    return size


Size = Annotated[ByteSize, AfterValidator(_has_a_unit)]
Folders = Annotated[Names, AfterValidator(_as_folders)]
Hosts = Annotated[Names, AfterValidator(_as_hosts)]


class EngineConfig(HandWritten):
    """Every setting. A run keeps those it started with, except the key, which is never stored."""

    api_key: str | None = Field(default=None, repr=False, exclude=True)
    mode: Mode = "semi"
    divergence: Level = "medium"
    learning: Learning = "supervised"
    agents: AgentNames = AgentNames()

    model: Annotated[Names, BeforeValidator(_comma_separated)] = []
    prices: dict[str, dict[str, float]] = {}
    context_tokens: PositiveInt | dict[str, PositiveInt] | None = None
    max_reply_tokens: PositiveInt | dict[str, PositiveInt] | None = None
    max_turns: PositiveInt = DEFAULT_MAX_TURNS
    budget: Annotated[float, Field(gt=0, allow_inf_nan=False)] = DEFAULT_MAX_DOLLARS
    max_seconds: Seconds = DEFAULT_MAX_SECONDS

    max_heals_per_step: NonNegativeInt = 3
    max_heals_per_run: NonNegativeInt = 12
    max_repairs: NonNegativeInt = 2
    first_heal_wait: Seconds = 1.0
    longest_heal_wait: Seconds = 120.0
    max_patterns: PositiveInt = 500
    promote_after: Annotated[int, Field(ge=2)] = 3

    max_concurrent_runs: PositiveInt = 8

    setup: bool = True
    step_timeout: Seconds = DEFAULT_STEP_SECONDS
    check_timeout: Seconds = DEFAULT_CHECK_SECONDS
    unneeded_seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = DEFAULT_UNNEEDED_SECONDS
    sandbox: Annotated[Literal["auto", "required", "off"], AnyCase] = "auto"
    readable_folders: Folders = []
    allowed_hosts: Hosts = []
    max_memory: Size | None = None
    max_processes: PositiveInt = DEFAULT_MAX_PROCESSES
    max_disk: Size = ByteSize(DEFAULT_MAX_DISK_BYTES)
    copies: Annotated[Copying, AnyCase] = "auto"
    max_copies: Size = ByteSize(DEFAULT_MAX_COPIES_BYTES)
    permissions: dict[str, Annotated[Rule, AnyCase]] = {}

    @field_validator("permissions")
    @classmethod
    def _name_their_tools(cls, rules: dict[str, Rule]) -> dict[str, Rule]:
        """A rule for `Shell-Exec` that matched nothing would deny nothing, silently."""
        return {as_tool_name(name): rule for name, rule in rules.items()}

    @property
    def for_commands(self) -> CommandSettings:
        """What every `Environment` is given as its `settings`."""
        return CommandSettings(
            readable_folders=[Path(folder) for folder in self.readable_folders],
            allowed_hosts=self.allowed_hosts,
            max_memory=self.max_memory,
            max_processes=self.max_processes,
            max_disk=self.max_disk,
            copies=self.copies,
        )

    def changed(self, **settings: Any) -> Self:
        """A copy with these settings, checked. None leaves a setting as it is."""
        given = {name: value for name, value in settings.items() if value is not None}
        try:
            parsed = self.model_validate(given)
        except ValidationError as error:
            raise InputError(describe_invalid(error)) from None
        return self.model_copy(update={n: getattr(parsed, n) for n in parsed.model_fields_set})


def load_config(home: Path) -> EngineConfig:
    """The settings of `config.toml`, if any. `XYGLUE_MODEL` and `XYGLUE_SETUP` come first."""
    file = home / "config.toml"
    settings = {name: value for name, value in _read(file).items() if name not in SECTIONS}
    if variable := next(filter(_VARIABLE.fullmatch, settings), None):
        raise InputError(
            f"{file}: {variable} is a variable of the environment, and no setting. Take that line "
            "out. Then export it, or connect the model on the dashboard's Settings page."
        )
    try:
        config = EngineConfig().changed(**settings)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    given = {name: os.environ.get(f"XYGLUE_{name.upper()}", "") for name in ("model", "setup")}
    return config.changed(**{name: value.strip() or None for name, value in given.items()})


def load_section(home: Path, name: str, form: type[P]) -> P:
    """One of SECTIONS, with the defaults of `form` for whatever is not there."""
    file = home / "config.toml"
    return _as_form(file, name, _read(file).get(name, {}), form)


def load_tables(home: Path, name: str, form: type[P]) -> dict[str, P]:
    """One of SECTIONS that holds a table for each of the user's own names."""
    file = home / "config.toml"
    if not isinstance(tables := _read(file).get(name, {}), dict):
        raise InputError(f"{file}: `{name}` should hold tables, such as [{name}.mine].")
    return {key: _as_form(file, f"{name}.{key}", table, form) for key, table in tables.items()}


def _as_form(file: Path, name: str, table: Any, form: type[P]) -> P:
    try:
        return form.model_validate(table)
    except ValidationError as error:
        raise InputError(f"{file}, under [{name}]: {describe_invalid(error)}") from None


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(written_text(file.read_bytes(), file)) if file.exists() else {}
    except InputError:
        raise
    except (ValueError, OSError, RecursionError) as error:
        raise InputError(f"{file}: {error}") from None
