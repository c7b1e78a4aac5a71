"""Confining a command with bubblewrap. docs/sandbox.md says what that does and does not protect."""

import os
import pwd
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from xyglue_core.environment.access import Access
from xyglue_core.errors import SetupError
from xyglue_core.home import data_folder
from xyglue_core.secret_files import is_secret_file

# Root keeps its capabilities unless told otherwise, and could unmount what hides a folder.
_ISOLATION = (
    *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)
_SCRATCH = (Path("/tmp"), Path("/var/tmp"))
# /mnt holds the Windows drives under WSL.
_PRIVATE = (Path("/home"), Path("/root"), Path("/run"), Path("/mnt"), Path("/media"))
_TOOLCHAIN_CREDENTIALS = {"credentials", "credentials.toml", ".npmrc"}
_DNS_SETTINGS = Path("/etc/resolv.conf")


class Bubblewrap:
    name = "bubblewrap"
    how_to_install = (
        "Install it, for example with `sudo apt install bubblewrap`, and restart XYGLUE."
    )
    how_to_repair = (
        "Allow unprivileged user namespaces. On Ubuntu 24.04 and later, give bwrap an AppArmor "
        "profile with `userns`; in a container, relax its seccomp profile; on WSL, use version 2."
    )

    def is_installed(self) -> bool:
        return shutil.which("bwrap") is not None

    def prefix(self, access: Access) -> list[str]:
        return _arguments(access)


def _arguments(access: Access) -> list[str]:
    program = shutil.which("bwrap")
    if program is None:
        raise SetupError("The sandbox was asked for, but bubblewrap is not installed.")
    data = data_folder()
    covered = _real_folders([*_SCRATCH, *_PRIVATE, *_home_folders(), data, *access.hidden])
    mounts: dict[Path, tuple[str, ...]] = dict.fromkeys(covered, ("--tmpfs",))

    def uncover(paths: Iterable[Path]) -> Iterator[Path]:
        for real, place in _placed(paths, covered):
            if (
                _under(place, covered)
                and not real.is_relative_to(data)
                and not any(root.is_relative_to(real) for root in covered)
                and _nearest_mount(place, mounts) == "--tmpfs"
            ):
                mounts[place] = ("--ro-bind", str(real))
                yield place

    for place in list(uncover(access.toolchains)):
        mounts.update(dict.fromkeys(_credentials_in(place), ("--ro-bind", os.devnull)))
    if access.network:
        # resolv.conf is often a link into /run, or into /mnt under WSL.
        list(uncover([*access.settings, _DNS_SETTINGS]))
    writable = [access.folder, *access.writable]
    for option, paths in (("--bind", writable), ("--ro-bind", access.readable)):
        for real, place in _placed(paths, covered):
            mounts[place] = (option, str(real))
    for file in access.hidden:
        # A link is not followed: its target is hidden, or shown, in its own right.
        if file.is_file() and not file.is_symlink():
            mounts[file.resolve()] = ("--ro-bind", os.devnull)

    arguments = [program, *_ISOLATION, *(["--share-net"] if access.network else [])]
    for place in sorted(mounts):
        arguments += [*mounts[place], str(place)]
    # A write to a hidden folder should fail, not seem to work and then vanish.
    for place in sorted(covered - _real_folders(_SCRATCH)):
        if mounts[place] == ("--tmpfs",):
            arguments += ["--remount-ro", str(place)]
    return [*arguments, "--chdir", str(access.folder), "--"]


def _home_folders() -> Iterator[Path]:
    yield Path.home()
    with suppress(KeyError):
        yield Path(pwd.getpwuid(os.getuid()).pw_dir)


def _real_folders(paths: Iterable[Path]) -> set[Path]:
    # Containers give a user without a home "/" as one.
    return {path.resolve() for path in paths if _exists(path) and path.is_dir()} - {Path("/")}


def _exists(path: Path) -> bool:
    return os.access(path, os.F_OK)


def _under(path: Path, roots: set[Path]) -> bool:
    return path in roots or not roots.isdisjoint(path.parents)


def _nearest_mount(place: Path, mounts: dict[Path, tuple[str, ...]]) -> str | None:
    return next((mounts[above][0] for above in (place, *place.parents) if above in mounts), None)


def _placed(paths: Iterable[Path], covered: set[Path]) -> list[tuple[Path, Path]]:
    """Each existing path's real location, with the places that it must show at, parents first.

    A link inside a hidden folder is hidden too, so its target must also stand in for the link.
    """
    pairs = set()
    for path in filter(_exists, dict.fromkeys(paths)):
        real = path.resolve()
        pairs.add((real, real))
        if real != path:
            place = Path("/")
            for part in Path(os.path.normpath(path.absolute())).parts:
                place = place / part if _under(place, covered) else (place / part).resolve()
            pairs.add((real, place))
    return sorted(pairs, key=lambda pair: pair[1])


def _credentials_in(toolchain: Path) -> list[Path]:
    try:
        with os.scandir(toolchain) as entries:
            names = [entry.name for entry in entries if entry.is_file(follow_symlinks=False)]
    except OSError:
        return []
    return [
        toolchain / name for name in names if name in _TOOLCHAIN_CREDENTIALS or is_secret_file(name)
    ]
