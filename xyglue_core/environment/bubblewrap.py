"""Confining a command with bubblewrap. docs/sandbox.md says what that does and does not protect."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress

from xyglue_core.environment.access import Access
from xyglue_core.environment.view import View, view_of
from xyglue_core.errors import SetupError

# Root keeps its capabilities unless told otherwise, and could unmount what hides a folder.
_ISOLATION = (
    *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL"),
    *("--dev", "/dev", "--proc", "/proc"),
)
_SYSTEM = (
    *("/usr", "/etc", "/sys", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"),
    *("/nix/store", "/gnu/store", "/run/current-system", "/snap"),
    # Parts of the system that some distributions keep in /var.
    *("/var/lib/ca-certificates", "/var/lib/alternatives", "/var/lib/gems", "/var/lib/texmf"),
)
_SCRATCH = ("/tmp", "/var/tmp")
# Often a link into /run, or into /mnt under WSL.
_DNS_SETTINGS = "/etc/resolv.conf"


class Bubblewrap:
    name = "bubblewrap"
    how_to_install = (
        "Install it, for example with `sudo apt install bubblewrap`, and restart XYGLUE."
    )
    how_to_repair = (
        "Allow unprivileged user namespaces. On Ubuntu 24.04 and later, give bwrap an AppArmor "
        "profile with `userns`; in a container, relax its seccomp profile; on WSL, use version 2."
    )
    has_namespaces = True

    def is_installed(self) -> bool:
        return shutil.which("bwrap") is not None

    def prefix(self, access: Access) -> list[str]:
        program = shutil.which("bwrap")
        if program is None:
            raise SetupError("The sandbox was asked for, but bubblewrap is not installed.")
        arguments = [program, *_ISOLATION]
        if access.whole_network:
            arguments += [
                "--share-net",
                *_mounts(view_of(access, [*_SYSTEM, _DNS_SETTINGS]), access),
            ]
        else:
            arguments += _mounts(view_of(access, _SYSTEM), access)
        for source, place, is_writable in access.mounts:
            arguments += ["--bind" if is_writable else "--ro-bind", str(source), str(place)]
        if access.hosts_file:
            arguments += ["--ro-bind", str(access.hosts_file), os.path.realpath("/etc/hosts")]
        return [*arguments, "--remount-ro", "/", "--chdir", str(access.folder), "--"]


def _mounts(view: View, access: Access) -> list[str]:
    """The root starts empty, so only what lies inside something shown needs a cover."""
    view.rights |= dict.fromkeys(_sockets_in(view), "none")
    mounts: dict[str, tuple[str, ...]] = dict.fromkeys(_SCRATCH, ("--tmpfs",))
    covers = []
    for place, right in view.rights.items():
        above = place.rpartition("/")[0]
        is_in_scratch = any(place.startswith(f"{scratch}/") for scratch in _SCRATCH)
        if right == "write":
            # A mount inside an overlay would show its upper layer alone.
            if not any(place.startswith(f"{upper}/") for upper in access.layers):
                mounts[place] = ("--bind", place)
        elif right == "read":
            if view.right_to(above) != "read" or is_in_scratch:
                mounts[place] = ("--ro-bind", place)
        elif not os.path.isdir(place):
            if view.shows(above):
                mounts[place] = ("--ro-bind", os.devnull)
        elif view.shows(above) or is_in_scratch:
            mounts[place] = ("--tmpfs",)
            covers.append(place)
    for upper, (lower, work) in access.layers.items():
        below = (word for layer in lower for word in ("--overlay-src", str(layer)))
        mounts[str(upper)] = (*below, "--overlay", str(upper), str(work))
    for place, target in view.links.items():
        if not view.shows(place):
            mounts[place] = ("--symlink", target)

    arguments = []
    for place in sorted(mounts):
        arguments += [*mounts[place], place]
    # A write to a hidden folder should fail, not seem to work and then vanish.
    for place in covers:
        arguments += ["--remount-ro", place]
    return arguments


def _sockets_in(view: View) -> Iterator[str]:
    """A read-only mount does not stop a connection to a Unix socket, so each one is covered."""
    try:
        with open("/proc/net/unix", "rb") as table:
            names = {line.partition(b" /")[2] for line in table.read().splitlines()}
    except OSError:
        return
    for name in filter(None, names):
        with suppress(OSError):
            # Even this can fail: a proxy's socket is named by way of a descriptor, which closes.
            place = os.path.realpath(os.fsdecode(b"/" + name))
            if view.right_to(place) == "read" and stat.S_ISSOCK(os.stat(place).st_mode):
                yield place
