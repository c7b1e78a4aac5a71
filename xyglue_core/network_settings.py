"""The user's certificate, proxy and package index settings, which only network steps get."""

import os
import re
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from xyglue_core.secret_files import secret_text

_VARIABLE = re.compile(
    r"""
    (HTTPS?|ALL|NO)_PROXY | SSL_CERT_(FILE|DIR) | (REQUESTS|CURL)_CA_BUNDLE
    | NODE_EXTRA_CA_CERTS | GIT_SSL_CA(INFO|PATH)
    | PIP_((EXTRA_)?INDEX_URL|NO_INDEX|FIND_LINKS|TRUSTED_HOST|(CLIENT_)?CERT|PROXY
          |(DEFAULT_)?TIMEOUT|RETRIES|CONFIG_FILE)
    | UV_((DEFAULT_|EXTRA_)?INDEX(_\w+)?|FIND_LINKS|INSECURE_HOST|NATIVE_TLS|SYSTEM_CERTS
         |HTTP_TIMEOUT|CONFIG_FILE)
    | NPM_CONFIG_(REGISTRY|CAFILE|(HTTPS_|NO)?PROXY|STRICT_SSL|USERCONFIG)
    | YARN_(NPM_)?REGISTRY(_SERVER)? | COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS)
    | CARGO_HTTP_\w+ | CARGO_REGISTRIES_\w+_INDEX | GO(PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LOCAL_PATH = re.compile(r"""(?:^|[\s="',\[]|file://)(/[^/\s"',\]][^\s"',\]]*)""")
PROXY_LINE = re.compile(
    r"""(?im)^[ \t]*(?:https?[-_])?proxy[ \t]*[=:][ \t"']*(?:null|false|([^\s"']*)).*$"""
)
_USUAL_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_SYSTEM_FILES = ("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml", "/etc/xdg/uv/uv.toml")


@dataclass(frozen=True)
class NetworkSettings:
    variables: dict[str, str]
    config_files: dict[Path, str]

    @property
    def readable(self) -> list[Path]:
        """The config files, and the certificates and local wheel folders that settings name."""
        texts = [value for name, value in self.variables.items() if _VARIABLE.fullmatch(name)]
        named = _LOCAL_PATH.findall("\n".join([*texts, *self.config_files.values()]))
        # A variable that holds one path may have spaces in it.
        whole = [text for text in texts if text.startswith("/")]
        paths = [Path(path) for path in named + whole]
        # A local index keeps its files beside its pages.
        return [*self.config_files, *(p.parent if p.name == "simple" else p for p in paths)]

    @property
    def with_the_systems(self) -> "NetworkSettings":
        """Also the files for the whole machine, which the tools find by themselves."""
        files = {file: text for name in _SYSTEM_FILES for file, text in _read(Path(name)).items()}
        return NetworkSettings(self.variables, self.config_files | files)

    @property
    def proxies(self) -> dict[str, str]:
        """The user's own, under the usual names: from the variables, or else from a tool's."""
        given = {name.lower(): value for name, value in sorted(self.variables.items()) if value}
        found = {name: given[name] for name in _USUAL_PROXIES if name in given}
        of_tools = [value for name, value in given.items() if re.search("(?<!no)_proxy$", name)]
        for text in self.config_files.values():
            of_tools += filter(None, PROXY_LINE.findall(text))
        if of_tools and found.keys() <= {"no_proxy"}:
            found["all_proxy"] = of_tools[0]
        return found


def network_settings() -> NetworkSettings:
    """Config files are pointed at, never copied: a copy would be there for later steps too."""
    variables = {name: value for name, value in os.environ.items() if _VARIABLE.fullmatch(name)}
    home = Path.home()
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")

    files = _read(config / "pip/pip.conf") | _read(config / "uv/uv.toml")
    if files:
        # Offered as system-wide settings, since UV_CONFIG_FILE would override the project's own.
        variables["XDG_CONFIG_DIRS"] = f"{config}:/etc/xdg"
    for name, usual in (
        ("PIP_CONFIG_FILE", "Library/Application Support/pip/pip.conf"),
        ("PIP_CONFIG_FILE", ".pip/pip.conf"),
        ("NPM_CONFIG_USERCONFIG", ".npmrc"),
    ):
        chosen = variables.get(name) or variables.get(name.lower())
        file = Path(chosen) if chosen else home / usual
        if found := _read(file):
            files |= found
            variables[name] = str(file)
    of_go = {name: value for name, value in go_settings().items() if _VARIABLE.fullmatch(name)}
    return NetworkSettings(of_go | _cargo_settings(home) | variables, files)


def go_settings() -> dict[str, str]:
    """What `go env -w` stored, which go would look for in the command's own home."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    if sys.platform == "darwin":
        config = Path.home() / "Library/Application Support"
    text = "".join(_read(Path(os.environ.get("GOENV") or config / "go/env")).values())
    pairs = (line.strip().partition("=") for line in text.splitlines())
    return {name: value for name, _, value in pairs}


def _cargo_settings(home: Path) -> dict[str, str]:
    file = Path(os.environ.get("CARGO_HOME") or home / ".cargo", "config.toml")
    try:
        config = tomllib.loads("".join(_read(file).values()))
        registries = {
            f"registries_{n}_index": r.get("index") for n, r in config.get("registries", {}).items()
        }
        # So that a mirror is known as an index.
        mirrors = config.get("source", {}).items()
        registries |= {
            f"registries_{n}_index": s["registry"] for n, s in mirrors if "registry" in s
        }
        found = registries | {
            f"http_{name}": value for name, value in config.get("http", {}).items()
        }
    except (ValueError, AttributeError, TypeError):
        return {}
    named = {f"CARGO_{name}".upper().replace("-", "_"): value for name, value in found.items()}
    return {name: value for name, value in named.items() if isinstance(value, str)}


def _read(file: Path) -> dict[Path, str]:
    try:
        return {file: secret_text(file.read_bytes())}
    except OSError:
        return {}
