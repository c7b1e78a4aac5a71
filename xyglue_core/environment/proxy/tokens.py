"""The user's index settings for one command, without the credentials that it has no use for."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from xyglue_core.environment.hosts import Host
from xyglue_core.network_settings import PROXY_LINE, NetworkSettings
from xyglue_core.project.indexes import Ecosystem, PackageIndex

_PREFIXES: dict[str, Ecosystem] = {
    **dict.fromkeys(("PIP_", "UV_"), "python"),
    **dict.fromkeys(("NPM_", "YARN_", "COREPACK_"), "node"),
    "CARGO_": "rust",
    "GO": "go",
}
_LOGIN_IN_URL = re.compile(r"(?<=://)[^\s/]+@")
_UV_LOGIN = re.compile(r"UV_INDEX_\w+_(USERNAME|PASSWORD)", re.IGNORECASE)
_NPM_LOGIN = re.compile(
    r"(?im)^[ \t]*(?:(//[^=\s]+):)?(_auth|_authToken|_password|key|keyfile)[ \t]*=[ \t]*(.*?)\r?$"
)


@dataclass(frozen=True)
class Needs:
    """What a command installs from.

    The token for npm's own registry can usually publish, so it is given only for a private scope.
    """

    ecosystems: Collection[Ecosystem]
    npm_hosts: Collection[Host]


def ecosystem_of_variable(name: str) -> Ecosystem | None:
    return next((e for start, e in _PREFIXES.items() if name.upper().startswith(start)), None)


def ecosystem_of_file(file: Path, settings: NetworkSettings) -> Ecosystem:
    return "node" if str(file) == settings.variables.get("NPM_CONFIG_USERCONFIG") else "python"


def npm_hosts_with_a_login(settings: NetworkSettings) -> set[Host]:
    logins = (
        login for text in settings.config_files.values() for login in _NPM_LOGIN.findall(text)
    )
    return set(filter(None, (Host.of_url(f"https:{place}") for place, _, _ in logins)))


def for_command(settings: NetworkSettings, needs: Needs, folder: Path) -> NetworkSettings:
    """Copies of the files go in `folder`, which lasts as long as the command. No proxy is kept."""
    variables = {}
    for name, value in settings.variables.items():
        is_needed = ecosystem_of_variable(name) in needs.ecosystems
        is_proxy = name.upper().endswith(("_PROXY", "_NOPROXY"))
        if not is_proxy and (is_needed or not _UV_LOGIN.fullmatch(name)):
            variables[name] = value if is_needed else _LOGIN_IN_URL.sub("", value)

    files = {}
    for number, (file, text) in enumerate(settings.config_files.items()):
        is_needed = ecosystem_of_file(file, settings) in needs.ecosystems
        pointers = [name for name, value in settings.variables.items() if value == str(file)]
        copy = folder / (f"settings-{number}" if pointers else f"{file.parent.name}/{file.name}")
        files[copy] = _kept(text, needs.npm_hosts, is_needed)
        copy.parent.mkdir(exist_ok=True)
        copy.write_text(files[copy], "utf-8")
        variables |= dict.fromkeys(pointers, str(copy))
    if "XDG_CONFIG_DIRS" in variables:
        variables["XDG_CONFIG_DIRS"] = f"{folder}:/etc/xdg"
    return NetworkSettings(variables, files)


def _kept(text: str, npm_hosts: Collection[Host], is_needed: bool) -> str:
    def if_needed(login: re.Match[str]) -> str:
        hosts = (Host.of_url(f"{scheme}:{login[1]}") for scheme in ("https", "http"))
        is_used = not login[1] or any(host in npm_hosts for host in hosts)
        return login[0] if is_needed and is_used else ""

    # An old token often lives on in a comment.
    text = re.sub(r"(?m)^[ \t]*[#;].*", "", text)
    text = _NPM_LOGIN.sub(if_needed, PROXY_LINE.sub("", text))
    return text if is_needed else _LOGIN_IN_URL.sub("", text)


def login_for(index: PackageIndex, settings: NetworkSettings) -> dict[str, str]:
    """The header that the index's own tool would send it, where the URL holds no login."""
    place = f"{index.url.partition(':')[2].rstrip('/')}/"
    for text in settings.config_files.values():
        for prefix, key, value in _NPM_LOGIN.findall(text):
            scheme = {"_authtoken": "Bearer", "_auth": "Basic"}.get(key.lower())
            if scheme and prefix and place.startswith(f"{prefix.rstrip('/')}/"):
                return {"Authorization": f"{scheme} " + value.strip(' "')}
    return {}
