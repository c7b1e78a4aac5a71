"""Packages that a tool has already downloaded, shown read-only to commands that fetch none.

Only the packages are shown. The settings beside them, which hold credentials, are not.
"""

import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from xyglue_core.network_settings import go_settings
from xyglue_core.project.folder import Folder
from xyglue_core.project.manifests import parsed, table

_LOGIN_IN_URL = re.compile(r"(?<=://)[^\s/]+@")
_CARGO_FOLDERS = ("directory", "local-registry")

# From a home folder.
PNPM_STORE = ".local/share/pnpm/store"


class StoreAccess(NamedTuple):
    variables: dict[str, str]
    readable: list[Path]


class _Tool(NamedTuple):
    manifests: tuple[str, ...]
    # Where it keeps packages in a home with no settings, as a command's own is.
    usual: str
    users: Callable[[Path], str | Path | None]
    # From the store and an empty folder that the command may write.
    show: Callable[[Path, Path], StoreAccess]


def users_stores(project: Folder) -> dict[str, str]:
    """Of the tools that the project uses. Some may not exist."""
    home = Path.home()
    used = {name: tool for name, tool in _TOOLS.items() if project.find(*tool.manifests)}
    places = {name: Path(tool.users(home) or home / tool.usual) for name, tool in used.items()}
    return {name: str(place) for name, place in places.items()}


def stores_in(home: Path) -> dict[str, Path]:
    """Those that commands have filled in their own home."""
    places = {name: home / tool.usual for name, tool in _TOOLS.items()}
    return {
        name: place
        for name, place in places.items()
        if place.resolve() == place and any(place.glob("registry/*" if name == "cargo" else "*"))
    }


def show_stores(
    stores: Mapping[str, str], home: Path, scratch: Path, *, fetches: bool
) -> StoreAccess:
    """A command that `fetches` needs a store that it can write, and so gets its home's."""
    own = stores_in(home)
    variables: dict[str, str] = {}
    readable = []
    for name, store in stores.items():
        (place := scratch / name).mkdir()
        if not fetches and name not in own and Path(store).is_dir():
            shown = _TOOLS[name].show(Path(store), place)
        else:
            shown = _point_at_home(name, home, place)
        variables |= shown.variables
        readable += shown.readable
    if "cargo" in stores and not fetches:
        variables["CARGO_NET_OFFLINE"] = "true"
    return StoreAccess(variables, readable)


def _point_at_home(name: str, home: Path, scratch: Path) -> StoreAccess:
    """For the tools that need more than HOME."""
    if name == "maven":
        # Java takes its home from the system's list of users.
        (scratch / "home").symlink_to(home)
        return StoreAccess({"MAVEN_OPTS": f"-Duser.home={scratch / 'home'}"}, [])
    if name == "gradle":
        return StoreAccess({"GRADLE_USER_HOME": str(home / ".gradle")}, [])
    if name == "cargo":
        for part in (home / ".cargo/registry", home / ".cargo/git"):
            with suppress(OSError):
                if part.resolve() == part:
                    part.mkdir(parents=True, exist_ok=True)
            (scratch / part.name).symlink_to(part)
        return StoreAccess({"CARGO_HOME": str(scratch)}, _write_cargo_sources(scratch))
    return StoreAccess(_for_pnpm(store_dir=str(home / PNPM_STORE)) if name == "pnpm" else {}, [])


def _linked(scratch: Path, store: Path, *names: str) -> list[Path]:
    parts = [store / name for name in names if (store / name).exists()]
    for part in parts:
        (scratch / part.name).symlink_to(part)
    return parts


def _show_cargo(store: Path, scratch: Path) -> StoreAccess:
    parts = _linked(scratch, store, "registry", "git")
    return StoreAccess({"CARGO_HOME": str(scratch)}, [*parts, *_write_cargo_sources(scratch)])


def _write_cargo_sources(scratch: Path) -> list[Path]:
    """Crates are kept by their source, so the user's mirrors come along. Gives the local ones."""
    users = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    config = parsed(Folder(users), "config.toml")
    carried = {
        f"{section}.{json.dumps(name)}.{key}": _LOGIN_IN_URL.sub("", value)
        for section in ("source", "registries")
        for name, settings in table(config, section).items()
        for key, value in table(settings).items()
        if key in ("replace-with", "registry", "index", *_CARGO_FOLDERS) and isinstance(value, str)
    }
    folders = {key: users.parent / carried[key] for key in carried if key.endswith(_CARGO_FOLDERS)}
    lines = (f"{key} = {json.dumps(str(value))}\n" for key, value in (carried | folders).items())
    (scratch / "config.toml").write_text("".join(lines))
    return list(folders.values())


def _show_go(store: Path, scratch: Path) -> StoreAccess:
    return StoreAccess({"GOMODCACHE": str(store), "GOPROXY": "off"}, [store])


def _show_maven(store: Path, scratch: Path) -> StoreAccess:
    (scratch / ".m2").mkdir()
    (scratch / ".m2/repository").symlink_to(store)
    (scratch / ".m2/settings.xml").write_text("<settings><offline>true</offline></settings>\n")
    # Maven would otherwise refuse what came from a mirror that these settings do not name.
    untracked = "-Daether.enhancedLocalRepository.trackingFilename=none"
    return StoreAccess({"MAVEN_OPTS": f"-Duser.home={scratch} {untracked}"}, [store])


def _show_gradle(store: Path, scratch: Path) -> StoreAccess:
    variables = {"GRADLE_RO_DEP_CACHE": str(scratch), "GRADLE_USER_HOME": str(scratch / "home")}
    return StoreAccess(variables, _linked(scratch, store, "modules-2"))


def _show_pnpm(store: Path, scratch: Path) -> StoreAccess:
    parts = []
    for version in store.glob("v*"):
        (scratch / version.name).mkdir()
        parts += _linked(scratch / version.name, version, "files", "index")
    return StoreAccess(_for_pnpm(store_dir=str(scratch), side_effects_cache="false"), parts)


def _for_pnpm(**more: str) -> dict[str, str]:
    """It would fetch another version of itself, and ask before it replaces a node_modules."""
    # Only `ci` stops that question, and it would also freeze the lock.
    off = ("manage_package_manager_versions", "verify_deps_before_run", "frozen_lockfile")
    settings = dict.fromkeys(off, "false") | {"ci": "true"} | more
    named = {f"{tool}_config_{n}": v for tool in ("npm", "pnpm") for n, v in settings.items()}
    # For a script that runs pnpm again, it empties those in lower case that are false.
    return named | {name.upper(): value for name, value in named.items()}


def _users_go(home: Path) -> str | Path | None:
    settings = go_settings() | {name: value for name, value in os.environ.items() if value}
    first = settings.get("GOPATH", "").partition(os.pathsep)[0]
    return settings.get("GOMODCACHE") or (first and Path(first, "pkg/mod"))


def _users_maven(home: Path) -> str | None:
    settings = re.sub(r"(?s)<!--.*?-->", "", Folder(home / ".m2").read("settings.xml"))
    moved = re.search(r"<localRepository>\s*([^<]*?)\s*<", settings)
    return moved and moved[1].replace("${user.home}", str(home))


def _users_gradle(home: Path) -> Path:
    return Path(os.environ.get("GRADLE_USER_HOME") or home / ".gradle", "caches")


def _users_pnpm(home: Path) -> Path | None:
    data = os.environ.get("XDG_DATA_HOME")
    homes = (os.environ.get("PNPM_HOME"), data and Path(data, "pnpm"), home / "Library/pnpm")
    return next((Path(h, "store") for h in homes if h and Path(h, "store").is_dir()), None)


_TOOLS = {
    "cargo": _Tool(("Cargo.toml",), ".cargo", lambda _: os.environ.get("CARGO_HOME"), _show_cargo),
    "go": _Tool(("go.mod",), "go/pkg/mod", _users_go, _show_go),
    "maven": _Tool(("pom.xml",), ".m2/repository", _users_maven, _show_maven),
    "gradle": _Tool(("*.gradle", "*.gradle.kts"), ".gradle/caches", _users_gradle, _show_gradle),
    "pnpm": _Tool(("pnpm-lock.yaml",), PNPM_STORE, _users_pnpm, _show_pnpm),
}
