"""Confining a command on macOS, with a Seatbelt profile. It counts only where the probe passes."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator

from xyglue_core.environment.access import Access
from xyglue_core.environment.view import View, view_of
from xyglue_core.errors import SetupError

_PROGRAM = "/usr/bin/sandbox-exec"
_LIST_SOCKETS = ("/usr/sbin/netstat", "-an", "-p", "tcp")
_LISTENING = re.compile(r"(?m)^tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\S+\s+LISTEN")
# Not all of /System: the data volume, with the users' folders, is mounted inside it.
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/etc", "/nix/store", "/Library/Apple", "/Library/Developer"),
    *("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes"),
    *("/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app"),
    *("/Library/Preferences/com.apple.dt.Xcode.plist", "/var/select", "/var/db/timezone"),
    *("/var/db/dyld", "/var/db/xcode_select_link"),
)
_BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-shm ipc-posix-sem pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.bsd.dirhelper"))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (literal "/dev/dtracehelper")
  (subpath "/dev/fd"))"""
# Go and the system's own clients ask this service whether a certificate is good.
_CERTIFICATES = '(allow mach-lookup (global-name "com.apple.trustd.agent"))'
_WHOLE_NETWORK = """\
(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))"""
_LOOPBACK = """\
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))"""


class Seatbelt:
    name = "Seatbelt"
    how_to_install = "It is part of macOS. Without it, run XYGLUE in a Linux virtual machine."
    how_to_repair = (
        "Seatbelt cannot run inside another sandbox. Start XYGLUE from a plain terminal, or run it "
        "in a Linux virtual machine."
    )
    has_namespaces = False

    def is_installed(self) -> bool:
        return shutil.which(_PROGRAM) is not None

    def prefix(self, access: Access) -> list[str]:
        # There are no mounts, so links stand in for them.
        for source, place, _ in access.mounts:
            if not place.exists():
                place.symlink_to(source)
        return [_PROGRAM, "-p", profile(access, () if access.whole_network else _ports_in_use())]


def profile(access: Access, ports_in_use: Iterable[int]) -> str:
    """Of the rules that fit an operation, the last one counts.

    There is only the machine's loopback. A command may use it for servers of its own, but not the
    ports on which something listened before it started.
    """
    view = view_of(access, _SYSTEM)
    view.rights |= {str(m.source): "write" if m.writable else "read" for m in access.mounts}
    rules = [_BASE, *_file_rules(view)]
    links = (str(mount.place) for mount in access.mounts if mount.place != mount.source)
    rules += (f"(deny file-write* (literal {json.dumps(p, ensure_ascii=False)}))" for p in links)
    if access.whole_network:
        rules.append(_WHOLE_NETWORK)
    else:
        closed = sorted({*ports_in_use} - {*access.ports})
        rules.append(_LOOPBACK)
        rules += (f'(deny network-outbound (remote ip "localhost:{port}"))' for port in closed)
    if access.whole_network or access.ports:
        rules.append(_CERTIFICATES)
    return "\n".join(rules)


def _file_rules(view: View) -> Iterator[str]:
    for place, right in sorted(view.rights.items()):
        within = f"(subpath {json.dumps(place, ensure_ascii=False)})"
        if right == "write":
            yield f"(allow file-read* file-write* file-map-executable {within})"
            yield f"(allow network-bind network-inbound network-outbound {within})"
            continue
        yield f"(deny file-write* network-bind network-outbound {within})"
        if right == "read":
            yield f"(allow file-read* file-map-executable {within})"
        else:
            # Its metadata stays readable, or no path through it could be resolved.
            yield f"(deny file-read* {within})"
            yield f"(allow file-read-metadata {within})"


def _ports_in_use() -> list[int]:
    try:
        table = subprocess.run(
            _LIST_SOCKETS, capture_output=True, errors="replace", check=True, timeout=10
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise SetupError(f"The machine's servers could not be listed: {error}") from None
    return [int(port) for port in _LISTENING.findall(table.stdout)]
