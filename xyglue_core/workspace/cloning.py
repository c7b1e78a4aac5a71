"""Copies files and folders with `cp`, a large folder in several processes at once."""

import os
import shutil
import subprocess
import sys
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import FileIO
from pathlib import Path

from xyglue_core.errors import XyglueError
from xyglue_core.leftovers import at_work
from xyglue_core.text import decode
from xyglue_core.workspace.files import parents, printable
from xyglue_core.workspace.scan import list_folder

# An overlay cannot write to a file of another group than the user's own.
_COPYING = ("-c",) if sys.platform == "darwin" else ("--reflink=auto", "--no-preserve=ownership")
_MOST_PROCESSES = min(os.cpu_count() or 1, 8)
_FILES_WORTH_A_PROCESS = 1_000
_PARTS_FOR_A_PROCESS = 4
_DEEPEST_SPLIT = 4
_MOST_NAMES_AT_ONCE = 500


def clone(
    source: Path,
    destination: Path,
    *,
    files: int = 0,
    without: Collection[str] = (),
    link: bool = False,
) -> bool:
    """Copies a file or folder, sharing blocks where the file system can.

    `files` is about how many it holds. `link` makes hard links, and so is only for files that
    nothing will write to under either name. Returns False if parts of it could not be read.
    """
    processes = max(1, min(_MOST_PROCESSES, files // _FILES_WORTH_A_PROCESS))
    with at_work() as lock:
        copy = partial(_cp, lock, ("-l",) if link else _COPYING)
        if processes == 1 and not without:
            return copy(source.parent, [source.name], destination)
        parts = 1 if processes == 1 else processes * _PARTS_FOR_A_PROCESS
        contents = _split(source, without, parts)
        batches = []
        for place, names in contents.items():
            (destination / place).mkdir(mode=0o700)
            count = max(min(parts, len(names)), -(-len(names) // _MOST_NAMES_AT_ONCE))
            batches += [
                (source / place, names[n::count], destination / place) for n in range(count)
            ]
        with ThreadPoolExecutor(processes) as pool:
            are_whole = list(pool.map(lambda batch: copy(*batch), batches))
        for place in reversed(contents):
            shutil.copystat(source / place, destination / place)
    return all(are_whole)


def _split(source: Path, without: Collection[str], parts: int) -> dict[str, list[str]]:
    """The folders to make, outermost first, each with the names to copy into it."""
    on_the_way = {parent for path in without for parent in parents(path)}
    contents: dict[str, list[str]] = {}
    level, depth = [""], 0
    while level:
        listed = {place: list_folder(source / place) for place in level}
        folders = {
            place + name
            for place, entries in listed.items()
            for name, entry in entries.items()
            if entry.is_dir(follow_symlinks=False) and os.access(entry.path, os.R_OK | os.X_OK)
        }.difference(without)
        is_lopsided = len(folders) < parts and (depth := depth + 1) < _DEEPEST_SPLIT
        opened = {path for path in folders if path in on_the_way or is_lopsided}
        for place, entries in listed.items():
            paths = ((name, place + name) for name in entries)
            contents[place] = [n for n, path in paths if path not in opened and path not in without]
        level = [f"{path}/" for path in opened]
    return contents


def _cp(
    lock: FileIO, options: Sequence[str], folder: Path, names: list[str], destination: Path
) -> bool:
    finished = subprocess.run(
        ["cp", "-a", *options, "--", *(f"{folder}/{name}" for name in names), destination],
        env={"PATH": os.defpath + os.pathsep + os.environ.get("PATH", ""), "LC_ALL": "C"},
        stdin=lock,
        capture_output=True,
    )
    complaints = decode(finished.stderr).splitlines()
    serious = [line for line in complaints if not line.endswith("Permission denied")]
    if finished.returncode and (serious or not complaints):
        reason = serious[0] if serious else "cp was stopped"
        copied = folder / names[0] if len(names) == 1 else folder
        raise XyglueError(f"Could not copy {printable(str(copied))}: {reason}")
    return finished.returncode == 0
