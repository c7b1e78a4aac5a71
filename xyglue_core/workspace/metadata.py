"""What a file has besides its content and mode, and how to rewrite one without losing that."""

import errno
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

# Python reads extended attributes, and with them ACLs, on Linux alone.
CAN_READ_ATTRIBUTES = hasattr(os, "listxattr")


@dataclass
class Metadata:
    owner: int
    group: int
    special_bits: int  # setuid, setgid and sticky
    attributes: dict[str, str]  # in hexadecimal
    inode: str | None  # Names a file that has other hard links.

    @classmethod
    def of(cls, path: Path) -> Self:
        info = path.lstat()
        is_linked = stat.S_ISREG(info.st_mode) and info.st_nlink > 1
        inode = f"{info.st_dev}-{info.st_ino}" if is_linked else None
        return cls(info.st_uid, info.st_gid, info.st_mode & 0o7000, _attributes(path), inode)

    def give_to(self, path: Path) -> bool:
        """False if some of it was refused, as another user's ownership is to all but root."""
        info, is_whole = path.lstat(), True
        is_link = stat.S_ISLNK(info.st_mode)
        for owner, group in ((-1, self.group), (self.owner, -1)):
            if (self.owner, self.group) != (info.st_uid, info.st_gid):
                try:
                    os.chown(path, owner, group, follow_symlinks=False)
                except OSError:
                    is_whole = False
        if is_link:
            return is_whole
        # A new file may have inherited an ACL from its folder.
        present = _attributes(path)
        if present != self.attributes:
            path.chmod(info.st_mode | stat.S_IWUSR)
        for name in present.keys() | self.attributes.keys():
            try:
                if name not in self.attributes:
                    os.removexattr(path, name)
                elif present.get(name) != self.attributes[name]:
                    os.setxattr(path, name, bytes.fromhex(self.attributes[name]))
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
                is_whole = False
        path.chmod(info.st_mode & 0o777 | self.special_bits)
        return is_whole


def give_to_folders_owner(path: Path) -> None:
    """What root adds to someone's project must be theirs to edit."""
    if os.geteuid() == 0 and (folder := path.parent.stat()).st_uid != 0:
        with suppress(OSError):
            os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def overwrite(path: Path, content: bytes, mode: int) -> None:
    """Rewrites the file itself. If this is cut short, `is_torn` knows what it leaves."""
    present = stat.S_IMODE(path.lstat().st_mode)
    mode |= present & 0o7000
    if not (mode | present) & stat.S_IWUSR or mode != present:
        path.chmod(mode | stat.S_IWUSR)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_NOFOLLOW), "wb") as file:
        # Never emptied first: the old content keeps its room on a disk that fills up.
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())
    if stat.S_IMODE(path.lstat().st_mode) != mode:
        path.chmod(mode)


def is_torn(content: bytes, old: bytes, new: bytes) -> bool:
    """True if one was being written over the other: each byte is one of theirs, in its place."""
    shorter, longer = sorted((old, new), key=len)
    if content in (old, new) or len(content) < len(shorter):
        return False
    mixed = zip(content, old, new, strict=False)
    return longer.startswith(content[len(shorter) :], len(shorter)) and all(
        byte in sides for byte, *sides in mixed
    )


def _attributes(path: Path) -> dict[str, str]:
    if not CAN_READ_ATTRIBUTES or path.is_symlink():
        return {}
    try:
        return {name: os.getxattr(path, name).hex() for name in os.listxattr(path)}
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return {}
