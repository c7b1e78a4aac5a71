"""Tells what has changed in a folder without reading its files, and copies only that."""

import os
import shutil
import stat
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from xyglue_core.workspace.cloning import clone
from xyglue_core.workspace.files import is_within, parent_of, parents, remove

# Inode, change time, modification time and size. Writing, renaming, linking and chmod all set the
# second, and no program can set it back.
Stamp = tuple[int, int, int, int]
# For each folder, as "" or with a final `/`, the stamps of what is in it.
Stamps = dict[str, dict[str, Stamp]]

# Past both, a new copy is quicker.
_ALWAYS_RESTORED, _MOST_SHARE_RESTORED = 50, 0.1
_LARGEST_FILE_COPIED_HERE = 2**20


class Differences(NamedTuple):
    added: list[str]
    # Or deleted. Nothing inside these, or inside what was added, is listed.
    replaced: list[str]
    # Folders that are still the same ones.
    touched: list[str]


def stamp_of(info: os.stat_result) -> Stamp:
    return info.st_ino, info.st_ctime_ns, info.st_mtime_ns, info.st_size


def stamps_of(root: Path, folder: str = "", without: Collection[str] = ()) -> Stamps:
    stamps: Stamps = {}
    waiting, lstat, is_folder = [folder], os.lstat, stat.S_ISDIR
    while waiting:
        place = waiting.pop()
        stamps[place] = listed = {}
        # By descriptor, so that the system does not look the whole path up again for each entry.
        flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
        opened = os.open(f"{root}/{place}".rstrip("/"), flags)
        try:
            for name in os.listdir(opened):  # noqa: PTH208 (Path takes no descriptor)
                info = lstat(name, dir_fd=opened)
                if is_folder(info.st_mode):
                    if place + name in without:
                        continue
                    waiting.append(f"{place}{name}/")
                listed[name] = info.st_ino, info.st_ctime_ns, info.st_mtime_ns, info.st_size
        finally:
            os.close(opened)
    return stamps


def count(stamps: Stamps) -> int:
    return sum(map(len, stamps.values()))


def newest(stamps: Stamps) -> int:
    return max((stamp[1] for listed in stamps.values() for stamp in listed.values()), default=0)


def differences(old: Stamps, new: Stamps) -> Differences:
    found = Differences([], [], [])
    for place, before in old.items():
        now = new.get(place)
        if now is None or now == before:
            continue
        found.added.extend(place + name for name in now.keys() - before.keys())
        for name, stamp in before.items() - now.items():
            path = place + name
            is_folder = f"{path}/" in old and f"{path}/" in new
            is_the_same = is_folder and now[name][0] == stamp[0]
            (found.touched if is_the_same else found.replaced).append(path)
    gone = set(found.replaced)
    return Differences(*([p for p in paths if gone.isdisjoint(parents(p))] for paths in found))


def is_worth_restoring(paths: Collection[str], stamps: Stamps) -> bool:
    return len(paths) <= max(_ALWAYS_RESTORED, count(stamps) * _MOST_SHARE_RESTORED)


def restore(root: Path, source: Path, paths: Iterable[str], folders: Iterable[str]) -> bool:
    """Makes these paths, and the modes of these folders, as `source` has them, if it can."""
    for path in paths:
        # Never written in place: other captures may have hard links to the file.
        remove(root / path)
        if not os.path.lexists(source / path):
            continue
        info = (source / path).lstat()
        if stat.S_ISREG(info.st_mode) and info.st_size <= _LARGEST_FILE_COPIED_HERE:
            shutil.copy2(source / path, root / path, follow_symlinks=False)
        elif not clone(source / path, root / path):
            return False
    for folder in ("", *folders):
        if hasattr(os, "listxattr"):
            for name in set(os.listxattr(root / folder)) - set(os.listxattr(source / folder)):
                os.removexattr(root / folder, name)
        shutil.copystat(source / folder, root / folder)
    return True


def reset(root: Path, source: Path, stamps: Stamps, own: Collection[str]) -> bool:
    """Makes `root` a copy of `source` again, and brings its `stamps` up to date.

    False if it is better thrown away, as when one of the files that are its `own` was changed.
    """
    added, replaced, touched = differences(stamps, stamps_of(root))
    gone = set(replaced)
    if not is_worth_restoring(replaced, stamps) or any(is_within(p, gone) for p in own):
        return False
    folders = {*touched, *map(parent_of, (*added, *replaced))}
    if not restore(root, source, [*added, *replaced], folders):
        return False
    for place in [place for place in stamps if is_within(place[:-1], gone)] if gone else ():
        del stamps[place]
    for path in replaced:
        if stat.S_ISDIR((root / path).lstat().st_mode):
            stamps |= stamps_of(root, f"{path}/")
    for path in filter(None, {*replaced, *folders}):
        place, _, name = path.rpartition("/")
        stamps[f"{place}/" if place else ""][name] = stamp_of((root / path).lstat())
    return True
