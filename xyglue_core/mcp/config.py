"""Reads the `mcpServers` JSON that MCP clients share. No message quotes a value from it."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from xyglue_core.brief.files import without_repeats
from xyglue_core.environment.hosts import Host
from xyglue_core.errors import InputError, SetupError, did_you_mean, quoted
from xyglue_core.known_secrets import setting_secrets
from xyglue_core.tools.mcp_names import prefix_of
from xyglue_core.written_files import written_text

McpConfig = str | os.PathLike[str] | Mapping[str, Any]

_MOST_BYTES = 2**20
_VARIABLE = re.compile(r"\$\{(?:env:)?([^}:]+|input:[^}]+)(?::-([^}]*))?\}")
_ONLY_REFERS = re.compile(r"((Bearer|Basic|Token) )?\$\{(env:)?\w+\}", re.IGNORECASE)
_OTHER_SPELLINGS = {"serverurl": "url", "httpurl": "url", "transport": "type"}
_PLACES = ("hosts", "folders", "writable")
_TRANSPORTS = ("", "stdio", "http", "streamablehttp")
_PLAIN_HEADERS = ("accept", "content-type", "user-agent", "origin", "host")


class ServerDefinition(BaseModel):
    """One entry. Other clients keep settings of their own there, which are passed over."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, coerce_numbers_to_str=True)

    type: str = ""
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False
    # What it needs if it runs in the sandbox, beside the working copy and the package indexes.
    hosts: list[str] = []
    folders: list[str] = []
    writable: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, entry: Any) -> Any:
        if not isinstance(entry, Mapping):
            return entry
        tidy = {}
        for written, value in entry.items():
            key = _OTHER_SPELLINGS.get(_folded(written), _folded(written))
            if key in ("env", "headers") and isinstance(value, Mapping):
                value = {n: json.dumps(v) if isinstance(v, bool) else v for n, v in value.items()}
            elif key in _PLACES and isinstance(value, str | os.PathLike):
                value = [str(value).strip()]
            elif key in ("args", *_PLACES) and isinstance(value, list | tuple):
                value = [os.fspath(v) if isinstance(v, os.PathLike) else v for v in value]
            elif isinstance(value, str | os.PathLike):
                value = str(value).strip()
            if value is not None:
                tidy[key] = value
        return tidy

    @model_validator(mode="after")
    def _is_somewhere(self) -> Self:
        if bool(self.command) == bool(self.url) and not self.disabled:
            raise ValueError("it needs either a `command` or a `url`")
        return self

    def __repr_args__(self) -> list[tuple[str, str]]:
        return [("command", self.command)]

    def expanded(self) -> Self:
        """With each `${VARIABLE}` filled in. Raises SetupError if the server cannot be used."""
        if _folded(self.type) not in _TRANSPORTS:
            raise SetupError(
                f"its type is {quoted(self.type)}; only stdio and Streamable HTTP work"
            )
        filled = self.model_validate(_filled(self.model_dump()))
        if filled.url and not re.match("https?://", filled.url, re.IGNORECASE):
            raise SetupError("its url does not start with http:// or https://")
        for number, host in enumerate(filled.hosts, 1):
            try:
                Host.parse(host)
            except ValueError:
                raise SetupError(f"entry {number} of its `hosts` is no host or host:port") from None
        for name, value in filled.headers.items():
            if not (name + value).isascii():
                raise SetupError(f"its header {name!r:.60} holds a character that is not ASCII")
        return filled

    def secrets(self) -> Iterator[str]:
        """What must not be repeated: a server can echo it, and a command can find the file."""
        for name, _ in _VARIABLE.findall(self.model_dump_json()):
            yield from setting_secrets(name, os.environ.get(name, ""))
        filled = _filled(self.model_dump(), strictly=False)
        for name, value in filled["env"].items():
            yield from setting_secrets(name, value)
        for name, value in filled["headers"].items():
            if name.lower() not in _PLAIN_HEADERS:
                yield value.strip().rpartition(" ")[2]
        yield from setting_secrets("", filled["url"])
        words = [*filled["args"], *re.split("[?&]", filled["url"])[1:]]
        for before, word in zip(["", *words], words, strict=False):
            flag, equals, value = word.partition("=")
            if not equals:
                flag, value = before if before.startswith("-") else "", word
            yield from setting_secrets(flag.strip("-").replace("-", "_"), value)

    @property
    def may_hold_a_secret(self) -> bool:
        """Any written value of `env` or `headers` may be one, whatever it looks like."""
        values = [*self.env.values(), *self.headers.values()]
        written = self.model_dump_json()
        return (
            not all(map(_ONLY_REFERS.fullmatch, values))
            or any(secret and secret in written for secret in self.secrets())
            or "?" in self.url
        )


def read_config(file: Path) -> bytes:
    try:
        if file.exists() and not file.is_file():
            raise InputError(f"{file} is not a plain file, so it could not be read again later.")
        with file.open("rb") as stream:
            content = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    if len(content) > _MOST_BYTES:
        raise InputError(f"{file} is over 1 MB, which is the limit for a list of MCP servers.")
    return content


def parse_servers(content: bytes, name: str) -> dict[str, ServerDefinition]:
    text = written_text(content, name)
    try:
        data = json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: not valid JSON: {error.msg}. "
            "JSON allows no comments, code fences or trailing commas."
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: {error}.") from None
    return servers_in(data, name)


def servers_in(data: object, name: str) -> dict[str, ServerDefinition]:
    """By the prefix of their tools. Disabled ones are there too, since they override others."""
    parts = {_folded(k): v for k, v in data.items()} if isinstance(data, Mapping) else {}
    entries = parts.get("mcpservers", parts.get("servers"))
    if not isinstance(entries, Mapping):
        raise InputError(f'{name} should hold {{"mcpServers": {{"NAME": {{"command": ...}}}}}}.')
    servers: dict[str, ServerDefinition] = {}
    for written, entry in entries.items():
        prefix, place = prefix_of(str(written)), f"{name}, server {written!r:.60}"
        if prefix in servers:
            raise InputError(f"{place}: another server's tools are named {prefix}__TOOL too.")
        try:
            servers[prefix] = ServerDefinition.model_validate(entry)
        except ValidationError as error:
            raise InputError(f"{place}: {_problem(error, entry)}") from None
    return servers


def _problem(error: ValidationError, entry: object) -> str:
    problem = error.errors()[0]
    if not isinstance(entry, Mapping):
        return "it should be an object with a `command` or a `url`."
    if problem["loc"]:
        return f"`{'.'.join(map(str, problem['loc']))}` {problem['msg'].removeprefix('Input ')}."
    unknown = (str(key) for key in entry if _folded(key) not in ServerDefinition.model_fields)
    hint = "".join(did_you_mean(key, ["command", "url"]) for key in unknown)
    return f"{problem['msg'].removeprefix('Value error, ')}.{hint}"


def _folded(key: object) -> str:
    return re.sub(r"[\s_-]", "", str(key)).lower()


def _filled(value: Any, strictly: bool = True) -> Any:
    def fill(found: re.Match[str]) -> str:
        name, default = found.groups()
        text = os.environ.get(name) or (os.environ.get(name) if default is None else default)
        if text is None and strictly:
            raise SetupError(f"the environment variable {name} is not set")
        return text or ""

    if isinstance(value, dict):
        return {key: _filled(item, strictly) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, strictly) for item in value]
    return _VARIABLE.sub(fill, value) if isinstance(value, str) else value
