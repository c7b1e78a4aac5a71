"""Scratch copies of the project. Installs and tests happen there, so they leave nothing behind."""

import filecmp
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from chore import COPY, PACKAGE, SCRATCH, START, root_of

_CACHES = {".git", "node_modules", "__pycache__", ".pytest_cache", ".ruff_cache", ".tox"}


def files_in(root: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(root):
        here = Path(parent)
        links = [name for name in folders if (here / name).is_symlink()]
        folders[:] = [name for name in folders if _is_source(here / name)]
        for name in files + [link for link in links if link in folders]:
            if name != ".git":
                yield str((here / name).relative_to(root))


def _is_source(folder: Path) -> bool:
    marks = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
    return folder.name not in _CACHES and not any((folder / mark).exists() for mark in marks)


def differ(one: Path, other: Path) -> bool:
    if one.is_symlink():
        return False
    filecmp.clear_cache()
    return not (one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False))


def changed_files() -> list[str]:
    """What the working copy has altered, added or lost since the start."""
    start, copy = root_of(START), root_of(COPY)
    changed = (n for n in {*files_in(start), *files_in(copy)} if differ(copy / n, start / n))
    return sorted(os.path.relpath(copy / name, COPY) for name in changed)


def synced_copy(name: str, source: Path) -> Path:
    """The scratch copy of this name, with the files of `source`. What was installed stays."""
    folder, source = SCRATCH / name / "project", root_of(source)
    folder.mkdir(parents=True, exist_ok=True)
    for file in files_in(source):
        target = folder / file
        if not os.path.lexists(target) or differ(source / file, target):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            shutil.copy(source / file, target, follow_symlinks=False)
            # A linter passes over a read-only file, which would then look as if it had no fix.
            if not target.is_symlink():
                target.chmod(target.stat().st_mode | stat.S_IWUSR)
    # Many projects take their version from their tags.
    if (root_of(COPY) / ".git").is_dir() and not (folder / ".git").exists():
        shutil.copytree(root_of(COPY) / ".git", folder / ".git", symlinks=True)
    return folder / PACKAGE


def altered(folder: Path) -> list[str]:
    """The working copy's files that differ on this scratch copy, as seen from the package."""
    scratch, copy = root_of(folder), root_of(COPY)
    names = (n for n in files_in(copy) if (scratch / n).is_file() and differ(copy / n, scratch / n))
    return [os.path.relpath(copy / name, COPY) for name in names]


def bring_back(folder: Path) -> None:
    """Copy what changed into the working copy, but no file that a tool created."""
    for name in altered(folder):
        mode = (COPY / name).stat().st_mode
        (COPY / name).chmod(mode | stat.S_IWUSR)
        (COPY / name).write_bytes((folder / name).read_bytes())
        (COPY / name).chmod(mode)
