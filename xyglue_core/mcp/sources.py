"""Where each server is defined. A run stores that, and every process reads the secrets itself."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from xyglue_core.errors import InputError, SetupError
from xyglue_core.mcp.config import (
    McpConfig,
    ServerDefinition,
    parse_servers,
    read_config,
    servers_in,
)
from xyglue_core.trust.record import MCP_SERVERS, SUBJECTS, Trust, contents_of

USERS_FILE = "mcp.json"
# The owner of servers that a program gave to all of its runs.
ENGINE = "engine"
PROJECTS_FILE = SUBJECTS[MCP_SERVERS]


class ServerSource(BaseModel):
    """One of `file`, `entry` and `holder` says where the definition is."""

    # What the definition's relative paths start from.
    base: str
    file: str = ""
    # A definition that a program gave, and that has no secret in it.
    entry: dict[str, Any] | None = None
    # One that may have a secret stays in the memory of the run or engine that this names.
    holder: str = ""
    # A file inside the project counts only with the content that the user named, or trusts.
    digest: str = ""
    needs_trust: bool = False

    @property
    def in_project(self) -> bool:
        return self.needs_trust or bool(self.digest)

    def read(
        self, name: str, held: Mapping[str, "Defined"], trust: Trust | None
    ) -> ServerDefinition:
        """Raises XyglueError if the definition is gone, or is no longer to be believed."""
        if self.entry is not None:
            return ServerDefinition.model_validate(self.entry)
        if self.holder:
            known = held.get(ENGINE, {}) | held.get(self.holder, {})
            if name not in known:
                raise SetupError("only the program that started the run has its definition")
            return known[name][1]
        content = read_config(Path(self.file))
        if self.needs_trust:
            _require_trust(trust, content)
        elif self.digest not in ("", _digest(content)):
            raise SetupError(f"{self.file} has changed since the run began")
        server = parse_servers(content, self.file).get(name)
        if server is None or server.disabled:
            raise SetupError(f"{self.file} no longer offers it")
        return server


Defined = dict[str, tuple[ServerSource, ServerDefinition]]


def given_servers(config: McpConfig, owner: str, project: Path | None = None) -> Defined:
    """Those of a file or a dict that the user named."""
    if isinstance(config, Mapping):
        base = str(Path.cwd())
        return {
            name: (
                ServerSource(base=base, holder=owner)
                if server.may_hold_a_secret
                else ServerSource(base=base, entry=server.model_dump(exclude_defaults=True)),
                server,
            )
            for name, server in servers_in(config, "mcp_config").items()
        }
    if not isinstance(config, str | os.PathLike) or not str(config).strip() or "\0" in str(config):
        raise InputError("mcp_config should be the path of a JSON file, or its content as a dict.")
    if str(config).lstrip().startswith("{"):
        raise InputError("mcp_config takes the path of a JSON file, not JSON text.")
    file = Path(os.path.expanduser(config)).absolute()  # noqa: PTH111 (Path's own can raise)
    content = read_config(file)
    inside = project is not None and file.parent.resolve().is_relative_to(project)
    source = ServerSource(
        base=str(file.parent), file=str(file), digest=_digest(content) if inside else ""
    )
    return {name: (source, server) for name, server in parse_servers(content, str(file)).items()}


def users_servers(home: Path) -> Defined:
    return given_servers(home / USERS_FILE, "") if (home / USERS_FILE).exists() else {}


def projects_servers(trust: Trust) -> Defined:
    """Nothing in an untrusted file is parsed: InputError then says how to trust it."""
    if not contents_of(trust.folder, MCP_SERVERS):
        return {}
    file = trust.folder / PROJECTS_FILE
    content = read_config(file)
    _require_trust(trust, content)
    source = ServerSource(base=str(trust.folder), file=str(file), needs_trust=True)
    return {name: (source, server) for name, server in parse_servers(content, str(file)).items()}


def _require_trust(trust: Trust | None, content: bytes) -> None:
    status = trust.status(MCP_SERVERS, {PROJECTS_FILE: _digest(content)}) if trust else ""
    if status != "trusted":
        why = "has changed since you trusted it" if status == "changed" else "is not trusted"
        command = trust.command if trust else "xyglue trust FOLDER"
        raise InputError(f"{PROJECTS_FILE} {why}. Read it, and to use it run: {command}")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
