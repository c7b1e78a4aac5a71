"""Which files a confined command sees: the system, toolchains and what it is given. No others."""

import os
import pwd
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

from xyglue_core.environment.access import Access
from xyglue_core.home import data_folder
from xyglue_core.secret_files import is_secret_file

Right = Literal["read", "write", "none"]

# Showing one of these as a whole would show other people's files. /mnt holds WSL's Windows drives.
_NEVER_WHOLE = (
    *("/home", "/Users", "/root", "/run", "/mnt", "/media", "/Volumes"),
    *("/srv", "/opt", "/var", "/var/lib", "/tmp", "/var/tmp", "/private/var", "/private/tmp"),
)
_NEVER = ("/proc", "/dev")
_TOOLCHAIN_CREDENTIALS = {"credentials", "credentials.toml", ".npmrc"}
_MOST_LINKS = 40


@dataclass
class View:
    """The nearest entry of `rights` at or above a real path decides it. With none, it is hidden.

    `links` are those that lead to what is shown, each with its text.
    """

    rights: dict[str, Right] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)

    def right_to(self, place: str) -> Right | None:
        while place:
            if place in self.rights:
                return self.rights[place]
            place = place.rpartition("/")[0]
        return None

    def shows(self, place: str) -> bool:
        return self.right_to(place) in ("read", "write")


def view_of(access: Access, system: Sequence[str]) -> View:
    data = str(data_folder())
    closed = {data}
    files = []
    for path in access.hidden:
        with suppress(OSError):
            # A link is not followed: its target is hidden, or shown, in its own right.
            if stat.S_ISREG(path.lstat().st_mode):
                files.append(os.path.realpath(path))
            elif path.is_dir():
                closed.add(os.path.realpath(path))
    # Containers give a user without a home "/" as one.
    private = {*closed, *map(os.path.realpath, _home_folders())} - {"/"}

    view = View()
    _show(view, _followed(system), "read")
    view.rights |= {place: "none" for place in private if os.path.isdir(place)}
    for real, links in _followed(access.chosen):
        if _may_uncover(real, (), (*closed, *_NEVER)):
            _show(view, [(real, links)], "read")
    never_whole = [*private, *_NEVER_WHOLE]
    writable = _followed([access.folder, *access.writable])
    changeable = tuple(f"{place}/" for place in (data, *(real for real, _ in writable)))
    for found in (_toolchains(access.toolchains), _followed(access.settings)):
        for real, links in found:
            # A command could have pointed such a link at anything.
            if any(link.startswith(changeable) for link in links):
                continue
            if view.shows(real):
                view.links.update(links)
            elif _may_uncover(real, never_whole, (data, *_NEVER)):
                _show(view, [(real, links)], "read")
                view.rights |= dict.fromkeys(_private_parts(real), "none")
    _show(view, writable, "write")
    _show(view, _followed(access.readable), "read")
    view.rights |= dict.fromkeys(files, "none")
    return view


_Followed = tuple[str, dict[str, str]]


def _show(view: View, paths: Iterable[_Followed], right: Right) -> None:
    for real, links in paths:
        view.rights[real] = right
        view.links.update(links)


def _may_uncover(real: str, never_whole: Iterable[str], never: Iterable[str]) -> bool:
    return (
        not any(f"{root}/".startswith(f"{real.rstrip('/')}/") for root in never_whole)
        and not any(f"{real}/".startswith(f"{root}/") for root in never)
        and os.path.exists(real)
    )


def _home_folders() -> Iterator[str]:
    yield str(Path.home())
    with suppress(KeyError):
        yield pwd.getpwuid(os.getuid()).pw_dir


def _toolchains(paths: tuple[Path, ...]) -> list[_Followed]:
    """Remembered until one of them changes, since a proof starts many small commands."""
    return _followed_once(paths, tuple(map(_identity, paths)))


@lru_cache(maxsize=16)
def _followed_once(paths: tuple[Path, ...], _identities: object) -> list[_Followed]:
    return _followed(paths)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _followed(paths: Iterable[str | Path]) -> list[_Followed]:
    """Each existing path's real place, parents first, with the links on the way to it."""
    found = filter(None, map(_follow, dict.fromkeys(map(str, paths))))
    return sorted(found, key=lambda pair: pair[0])


def _follow(path: str) -> _Followed | None:
    real, hops = "", 0
    links: dict[str, str] = {}
    parts = (path if path.startswith("/") else f"{os.getcwd()}/{path}").split("/")[::-1]
    while parts:
        part = parts.pop()
        if part == "..":
            real = real.rpartition("/")[0]
        elif part not in ("", "."):
            place = f"{real}/{part}"
            try:
                if not stat.S_ISLNK(os.lstat(place).st_mode):
                    real = place
                    continue
                links[place] = target = os.readlink(place)
            except (OSError, ValueError):
                return None
            if (hops := hops + 1) > _MOST_LINKS:
                return None
            real = "" if target.startswith("/") else real
            parts += target.split("/")[::-1]
    return (real, links) if real else None


def _private_parts(toolchain: str) -> list[str]:
    """Its credentials, and `var`, where Homebrew and conda keep their servers' data."""
    try:
        with os.scandir(toolchain) as entries:
            return [entry.path for entry in entries if _is_private(entry)]
    except OSError:
        return []


def _is_private(entry: os.DirEntry[str]) -> bool:
    if entry.is_dir(follow_symlinks=False):
        return entry.name == "var"
    return entry.is_file(follow_symlinks=False) and _holds_credentials(entry.name)


@lru_cache(maxsize=8192)
def _holds_credentials(name: str) -> bool:
    return name in _TOOLCHAIN_CREDENTIALS or is_secret_file(name)
