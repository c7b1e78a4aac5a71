"""The user's certificate, proxy and package index settings, which only network steps get."""

import os
import re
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
        return [*self.config_files, *map(Path, named + whole)]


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
    return NetworkSettings(variables, files)


def _read(file: Path) -> dict[Path, str]:
    try:
        return {file: secret_text(file.read_bytes())}
    except OSError:
        return {}
