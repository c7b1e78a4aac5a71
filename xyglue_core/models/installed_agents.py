"""Which installed agents there are: the four that XYGLUE knows, and those of `config.toml`."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from xyglue_core.config import Folders, Hosts, load_tables
from xyglue_core.errors import InputError, did_you_mean, quoted_name
from xyglue_core.hand_written import HandWritten, Names
from xyglue_core.home import data_folder
from xyglue_core.models.specs import PREFIX


@dataclass(frozen=True)
class LaunchSettings:
    """What one start of an agent is given, beside its variables from the user."""

    variables: dict[str, str] = field(default_factory=dict)
    # The protocol's `_meta` of a session.
    meta: dict[str, Any] = field(default_factory=dict)
    mode: str = ""


@dataclass(frozen=True)
class LaunchConditions:
    sandboxed: bool
    dollars: float


@dataclass(frozen=True)
class Renewal:
    """How to have an agent renew its first `sign_in`, which is then read-only while it works."""

    arguments: tuple[str, ...]
    # The method and parameters of each JSON-RPC request.
    requests: tuple[tuple[str, dict[str, Any]], ...]
    hosts: tuple[str, ...]


@dataclass(frozen=True)
class InstalledAgent:
    name: str
    title: str
    command: list[str]
    hosts: list[str] = field(default_factory=list)
    env: list[str] = field(default_factory=list)
    # Shown read-only, shown writable, and to be sorted into those two by their names.
    settings: list[str] = field(default_factory=list)
    sign_in: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    # More variables: those that hold a key, and those whose address stands in for `hosts`.
    keys: tuple[str, ...] = ()
    addresses: tuple[str, ...] = ()
    # Folders that it is kept from making.
    never_kept: tuple[str, ...] = ()
    # The variable that moves each of its folders.
    moved_by: Mapping[str, str] = field(default_factory=dict)
    # Hosts that the user added, which no address stands in for.
    more_hosts: list[str] = field(default_factory=list)
    how_to_install: str = "Install it, or correct its `command` in config.toml."
    how_to_sign_in: str = "Sign in with the program itself."
    # The program that people know it by, where the protocol needs an adapter.
    adapts: str = ""
    # False if, with its own sandbox off, it acts without a permission request.
    asks_permission: bool = True
    renewal: Renewal | None = None
    start: Callable[[LaunchConditions], LaunchSettings] = lambda terms: LaunchSettings()

    @property
    def spec(self) -> str:
        return f"{PREFIX}{self.name}"

    @property
    def program(self) -> Path | None:
        found = shutil.which(os.path.expanduser(self.command[0]))  # noqa: PTH111 (Path's can raise)
        return Path(found).absolute() if found else None

    @property
    def why_missing(self) -> str:
        program = self.command[0]
        is_the_usual = self.name in _KNOWN and program == _KNOWN[self.name].command[0]
        name = repr(program) if is_the_usual else quoted_name(program)
        return f"{self.title} cannot be started: there is no program {name}. {self.how_to_install}"

    def place_of(self, written: str) -> Path:
        """Where one of its files lies on this machine."""
        for usual, variable in self.moved_by.items():
            if (moved := variable_of(variable)) and f"{written}/".startswith(f"{usual}/"):
                return Path(moved + written.removeprefix(usual))
        return Path(os.path.expanduser(written))  # noqa: PTH111


def variable_of(name: str) -> str:
    return os.environ.get(name, "").strip()


def _start_claude(terms: LaunchConditions) -> LaunchSettings:
    # A rule to ask outranks the user's rules to allow, so that XYGLUE's policy is always heard.
    settings: dict[str, Any] = {"permissions": {"ask": ["Bash", "Edit", "Write", "NotebookEdit"]}}
    unwanted = ["AskUserQuestion", "EnterPlanMode", "EnterWorktree"]
    if terms.sandboxed:
        settings["sandbox"] = {"enabled": False}
        # A search goes out by way of the provider, where the sandbox cannot see it.
        unwanted += ["WebFetch", "WebSearch"]
    options = {
        "settings": settings,
        # The copy's own settings and servers are a path's to rewrite.
        "settingSources": ["user"],
        "strictMcpConfig": True,
        "disallowedTools": unwanted,
        # It reports its cost only at the end of a prompt.
        "maxBudgetUsd": terms.dollars,
    }
    # By itself it tries a refused key for minutes, in silence. Healing waits out a longer outage.
    variables = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_MAX_RETRIES": "4"}
    return LaunchSettings(variables, {"claudeCode": {"options": options}}, "default")


def _start_codex(terms: LaunchConditions) -> LaunchSettings:
    config: dict[str, Any] = {
        # A login shell would put the system's PATH in place of the project's.
        "allow_login_shell": False,
        "check_for_update_on_startup": False,
    }
    variables = {"NO_BROWSER": "1"}
    if terms.sandboxed:
        config["web_search"] = "disabled"
        # It would spend the user's refresh token, and could not save the next. Its error
        # quotes this address, and so reads as a refused sign-in.
        variables["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = "off:the-token-has-expired"
    if address := variable_of("OPENAI_BASE_URL"):
        config["openai_base_url"] = address
    key = next(filter(variable_of, _CODEX.keys), None)
    if key and not _CODEX.place_of(_CODEX.sign_in[0]).exists():
        # Its own way to take a key is a login, which stores it.
        provider = {"name": "OpenAI", "env_key": key, "wire_api": "responses"}
        provider["base_url"] = address or "https://api.openai.com/v1"
        config |= {"model_provider": "xyglue", "model_providers": {"xyglue": provider}}
        variables["MODEL_PROVIDER"] = "xyglue"
    variables["CODEX_CONFIG"] = json.dumps(config)
    # Its other modes need a sandbox of their own, which cannot start inside XYGLUE's.
    return LaunchSettings(
        variables, mode="agent-full-access" if terms.sandboxed else "workspace-write"
    )


def _start_gemini(terms: LaunchConditions) -> LaunchSettings:
    variables = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "NO_BROWSER": "true"}
    if terms.sandboxed:
        variables["GEMINI_SANDBOX"] = "false"
    return LaunchSettings(variables, mode="default")


def _start_opencode(terms: LaunchConditions) -> LaunchSettings:
    config = {"permission": dict.fromkeys(("bash", "edit", "webfetch"), "ask"), "share": "disabled"}
    off = ("PROJECT_CONFIG", "AUTOUPDATE", "LSP_DOWNLOAD")
    variables = {f"OPENCODE_DISABLE_{name}": "1" for name in off}
    return LaunchSettings(variables | {"OPENCODE_CONFIG_CONTENT": json.dumps(config)})


def _within(folder: str, names: str) -> list[str]:
    return [f"{folder}/{name}" for name in names.split()]


_CLAUDE = InstalledAgent(
    "claude",
    "Claude Code",
    ["claude-agent-acp"],
    hosts=["api.anthropic.com:443", "platform.claude.com:443"],
    env=["ANTHROPIC_MODEL"],
    keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    addresses=("ANTHROPIC_BASE_URL",),
    settings=_within("~/.claude", "settings.json CLAUDE.md agents commands hooks rules skills"),
    sign_in=["~/.claude/.credentials.json"],
    moved_by={"~/.claude": "CLAUDE_CONFIG_DIR"},
    how_to_install="Install it with `npm install -g @agentclientprotocol/claude-agent-acp`.",
    how_to_sign_in="Sign in with `claude auth login`. On macOS, whose keychain the sandbox does "
    "not show, set CLAUDE_CODE_OAUTH_TOKEN to what `claude setup-token` gives.",
    adapts="claude",
    start=_start_claude,
)
_CODEX = InstalledAgent(
    "codex",
    "Codex",
    ["codex-acp"],
    hosts=["api.openai.com:443", "chatgpt.com:443"],
    keys=("CODEX_API_KEY", "OPENAI_API_KEY"),
    addresses=("OPENAI_BASE_URL",),
    settings=_within("~/.codex", "config.toml AGENTS.md hooks.json hooks prompts rules"),
    sign_in=["~/.codex/auth.json"],
    moved_by={"~/.codex": "CODEX_HOME"},
    how_to_install="Install it with `npm install -g @agentclientprotocol/codex-acp`.",
    how_to_sign_in="Sign in with `codex login`.",
    # These would hold its key.
    never_kept=("~/.codex/shell_snapshots",),
    adapts="codex",
    asks_permission=False,
    renewal=Renewal(
        ("cli", "app-server"),
        (
            ("initialize", {"clientInfo": {"name": "xyglue", "version": "1"}}),
            ("account/read", {"refreshToken": True}),
        ),
        ("auth.openai.com:443",),
    ),
    start=_start_codex,
)
_GEMINI = InstalledAgent(
    "gemini",
    "Gemini CLI",
    ["gemini", "--acp"],
    hosts=[f"{n}.googleapis.com:443" for n in ("generativelanguage", "cloudcode-pa", "oauth2")],
    env=["GEMINI_MODEL", "GOOGLE_CLOUD_PROJECT"],
    keys=("GEMINI_API_KEY",),
    addresses=("GOOGLE_GEMINI_BASE_URL",),
    settings=_within("~/.gemini", "settings.json GEMINI.md commands hooks skills"),
    sign_in=["~/.gemini/oauth_creds.json"],
    moved_by={"~": "GEMINI_CLI_HOME"},
    how_to_install="Install it with `npm install -g @google/gemini-cli`.",
    how_to_sign_in="Set GEMINI_API_KEY, or run `gemini` and sign in.",
    start=_start_gemini,
)
_OPENCODE = InstalledAgent(
    "opencode",
    "OpenCode",
    ["opencode", "acp"],
    hosts=[
        # Not opencode.ai: with no model chosen, it would send the code to a free one there.
        *("models.opencode.ai:443", "api.anthropic.com:443"),
        *(*_CODEX.hosts, "auth.openai.com:443"),
        *("generativelanguage.googleapis.com:443", "openrouter.ai:443"),
        "api.githubcopilot.com:443",
    ],
    keys=("OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"),
    addresses=("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"),
    settings=_within("~/.config/opencode", "opencode.json opencode.jsonc AGENTS.md agents skills"),
    sign_in=["~/.local/share/opencode/auth.json"],
    moved_by={"~/.config": "XDG_CONFIG_HOME", "~/.local/share": "XDG_DATA_HOME"},
    how_to_install="Install it with `npm install -g opencode-ai`.",
    how_to_sign_in="Sign in with `opencode auth login`.",
    start=_start_opencode,
)
_KNOWN = {agent.name: agent for agent in (_CLAUDE, _CODEX, _GEMINI, _OPENCODE)}


def _as_words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else value


def _as_variables(names: list[str]) -> list[str]:
    if not all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in names):
        raise ValueError("should list the names of variables, without their values")
    return names


class _AgentTable(HandWritten):
    """One table under `[acp]`. For a known agent, the lists add to its own."""

    command: Annotated[list[str], BeforeValidator(_as_words)] = []
    hosts: Hosts = []
    env: Annotated[Names, AfterValidator(_as_variables)] = []
    files: Folders = []
    sign_in: Folders = []


def installed_agents() -> dict[str, InstalledAgent]:
    """Every agent that can be named, whether or not its program is there."""
    agents, home = dict(_KNOWN), data_folder()
    for key, written in load_tables(home, "acp", _AgentTable).items():
        name, where = key.strip().lower(), f"{home / 'config.toml'}, under [acp.{key}]"
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
            raise InputError(f"{where}: a name is up to 40 letters, digits, - and _.")
        agent = agents.get(name) or InstalledAgent(name, f"{PREFIX}{name}", [])
        command = written.command or agent.command
        if not command or not command[0].strip() or "\0" in "".join(command):
            raise InputError(f"{where}: `command` should name a program, and its arguments.")
        agents[name] = replace(
            agent,
            command=command,
            more_hosts=written.hosts,
            env=[*agent.env, *written.env],
            files=written.files,
            sign_in=[*agent.sign_in, *written.sign_in],
        )
    return agents


def own_definitions() -> str:
    """The `[acp]` tables of config.toml alone, for a process that has another data folder."""
    lines = []
    for name, written in load_tables(data_folder(), "acp", _AgentTable).items():
        lines.append(f"[acp.{json.dumps(name)}]")
        lines += (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in written)
    return "\n".join(lines)


def find_agent(spec: str) -> InstalledAgent:
    agents, name = installed_agents(), spec.removeprefix(PREFIX).lower()
    if name not in agents:
        raise InputError(
            f"There is no agent {quoted_name(spec)}.{did_you_mean(name, list(agents))} The agents "
            f"are {', '.join(agent.spec for agent in agents.values())}. Add your own under "
            "[acp.NAME] in config.toml."
        )
    return agents[name]
