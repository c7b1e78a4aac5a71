"""Puts a used copy back as it was made, which is far less work than making another."""

import os
import shutil
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from xyglue_core.workspace.files import clone, is_within, parents, remove

# Inode and change time. Writing, renaming, linking and chmod all set the second, and no program
# can set it back.
Stamp = tuple[int, int]
# For each folder, the stamps of what is in it.
Stamps = dict[str, dict[str, Stamp]]

# Each takes a process, so past this a new copy is quicker.
_MOST_RESTORED = 50


def stamps_of(root: Path, folder: str = "") -> Stamps:
    stamps: Stamps = {}
    waiting = [folder]
    while waiting:
        place = waiting.pop()
        stamps[place] = listed = {}
        for name, info in _listing(root, place):
            listed[name] = info.st_ino, info.st_ctime_ns
            if stat.S_ISDIR(info.st_mode):
                waiting.append(f"{place}{name}/")
    return stamps


def newest(stamps: Stamps) -> int:
    return max((time for listed in stamps.values() for _, time in listed.values()), default=0)


def reset(root: Path, source: Path, stamps: Stamps, own: Collection[str]) -> bool:
    """Makes `root` a copy of `source` again, and brings `stamps` up to date.

    False if it is better thrown away, as when one of the files that are its `own` was changed.
    """
    extra, lost, touched = [], [], [""]
    waiting = [""]
    while waiting:
        place = waiting.pop()
        expected = dict(stamps[place])
        for name, info in _listing(root, place):
            path, stamp = place + name, expected.pop(name, None)
            if stamp is None:
                extra.append(path)
            elif stat.S_ISDIR(info.st_mode) and stamp[0] == info.st_ino and f"{path}/" in stamps:
                waiting.append(f"{path}/")
                touched += [path] if stamp[1] != info.st_ctime_ns else []
            elif stamp != (info.st_ino, info.st_ctime_ns):
                lost.append(path)
        lost += (place + name for name in expected)
    if len(lost) > _MOST_RESTORED or any(is_within(path, lost) for path in own):
        return False

    for path in (*extra, *lost):
        remove(root / path)
    for path in lost:
        if not clone(source / path, root / path):
            return False
        for place in [place for place in stamps if place.startswith(f"{path}/")]:
            del stamps[place]
        if not (root / path).is_symlink() and (root / path).is_dir():
            stamps |= stamps_of(root, f"{path}/")
    folders = {*touched, *(next(parents(path), "") for path in (*extra, *lost))}
    for folder in folders:
        _restore_folder(source / folder, root / folder)
    for path in filter(None, {*lost, *folders}):
        place, _, name = path.rpartition("/")
        info = (root / path).lstat()
        stamps[f"{place}/" if place else ""][name] = info.st_ino, info.st_ctime_ns
    return True


def _restore_folder(source: Path, folder: Path) -> None:
    if hasattr(os, "listxattr"):
        for name in set(os.listxattr(folder)) - set(os.listxattr(source)):
            os.removexattr(folder, name)
    shutil.copystat(source, folder)


def _listing(root: Path, place: str) -> Iterator[tuple[str, os.stat_result]]:
    # By descriptor, so that the system does not look the whole path up again for each entry.
    folder = os.open(f"{root}/{place}".rstrip("/"), os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        for name in os.listdir(folder):  # noqa: PTH208 (Path takes no descriptor)
            yield name, os.lstat(name, dir_fd=folder)
    finally:
        os.close(folder)
