"""A backup is a data folder in a .tar.gz, with its tables in SQLite whichever database held them.

So a later release opens it with the same migrations that open a data folder.
"""

import json
import os
import sqlite3
import tarfile
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection

from runs.actions.housekeeping import prunable
from xyglue_core.credentials_file import CREDENTIALS_FILE
from xyglue_core.errors import InputError
from xyglue_core.models.last_calls import LAST_CALLS_FILE
from xyglue_core.workspace.files import explaining
from xyglue_core.workspace.overlay import MOUNT_PREFIX
from xyglue_core.workspace.workspace import Workspace
from xyglue_site.databases import SQLITE_FILE
from xyglue_site.startup import open_database
from xyglue_site.storage.tables import copy_tables, require_empty, sqlite_in

VERSION = 1
_MARK = "backup.json"
_SCRATCH = "scratch-"
# Caches and locks, and what is stored in another form.
_LEFT_OUT = (
    *("downloads", "installed", "spares", "baselines", "compiled"),
    *("owners", "reserve", "pruned-at", "migrate.lock"),
    *(SQLITE_FILE, _SCRATCH, _MARK),
    # Backups travel, and a provider's key can be entered again.
    *(CREDENTIALS_FILE, LAST_CALLS_FILE),
)
# Unused copies, and what an overlay mount works in, for the probe or for a command.
_TEMPORARY = ("/runs/*/unused", f"/runs/{_SCRATCH}*", f"/runs/*/copies/*/{MOUNT_PREFIX}*")
_TEMPORARY_NAMES = ("unused", _SCRATCH, MOUNT_PREFIX)


def back_up(file: Path) -> None:
    """Safe while runs go on: the tables are taken first, and checkpoints are only ever added."""
    home = Path(settings.XYGLUE_HOME)
    if os.path.lexists(file):
        raise InputError(f"{file} already exists. Choose another name.")
    if file.resolve().is_relative_to(home):
        raise InputError(f"A backup of {home} belongs outside it.")
    open_database()
    with (
        explaining(f"write {file}"),
        tempfile.TemporaryDirectory(dir=home, prefix=_SCRATCH) as scratch,
        tempfile.TemporaryDirectory(dir=file.parent, prefix=".xyglue-") as beside,
    ):
        ended = _snapshot(Path(scratch))
        Path(scratch, _MARK).write_text(json.dumps({"version": VERSION}))
        copies = {part for run_id in ended for part in Workspace(home / "runs" / run_id).prunable}
        draft = Path(beside, "draft")
        # It holds the API token and any key in config.toml.
        draft.touch(0o600)
        with tarfile.open(draft, "w:gz", compresslevel=1) as archive:
            for name in (_MARK, SQLITE_FILE):
                archive.add(Path(scratch, name), name)
            kept = [path for path in home.iterdir() if not path.name.startswith(_LEFT_OUT)]
            for path in _under(kept, copies):
                with suppress(FileNotFoundError):
                    archive.add(path, str(path.relative_to(home)), recursive=False)
        draft.rename(file)


def restore(file: Path) -> tuple[int, list[Path]]:
    """Fill an empty installation. Returns the number of runs, and the files that were set aside."""
    home = Path(settings.XYGLUE_HOME)
    open_database()
    require_empty()
    set_aside = []
    with (
        explaining(f"restore {file}"),
        tempfile.TemporaryDirectory(dir=home, prefix=_SCRATCH) as scratch,
    ):
        _unpack(file, Path(scratch))
        with sqlite_in(Path(scratch)) as source:
            # The tables come last, so that a restore which is cut short can be made again.
            for path in list(Path(scratch).iterdir()):
                if not path.name.startswith(_LEFT_OUT):
                    if os.path.lexists(place := home / path.name):
                        aside = f"{path.name}.before-restore-{uuid.uuid4().hex[:6]}"
                        set_aside.append(place.rename(home / aside))
                    path.rename(place)
            return copy_tables(source, DEFAULT_DB_ALIAS), set_aside


def _snapshot(folder: Path) -> list[str]:
    """Puts the tables in the folder. Returns the runs whose working copies are left out."""
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(folder / SQLITE_FILE)) as copy:
            connection.connection.backup(copy)
    with sqlite_in(folder) as target:
        if connection.vendor != "sqlite":
            copy_tables(DEFAULT_DB_ALIAS, target)
        runs = prunable(keep_days=0).using(target)
        ended = list(runs.values_list("pk", flat=True))
        runs.update(pruned=True)
    return ended


def _under(paths: list[Path], without: set[Path]) -> Iterator[Path]:
    while paths:
        if (path := paths.pop()) not in without and not _is_temporary(path):
            yield path
            with suppress(FileNotFoundError):
                paths += path.iterdir() if path.is_dir() and not path.is_symlink() else ()


def _is_temporary(path: Path) -> bool:
    if not path.name.startswith(_TEMPORARY_NAMES):
        return False
    inside = path.relative_to(settings.XYGLUE_HOME)
    return any(("/" / inside).match(pattern) for pattern in _TEMPORARY)


def _unpack(file: Path, folder: Path) -> None:
    try:
        with tarfile.open(file, "r:gz") as archive:
            mark = archive.next()
            if mark is None or mark.name != _MARK or not (content := archive.extractfile(mark)):
                raise ValueError(f"it does not begin with {_MARK}")
            version = json.load(content).get("version", 1)
            if version == VERSION:
                # Python's own filters refuse a virtualenv's links, or alter modes.
                archive.extraction_filter = lambda member, _: member
                archive.extractall(folder, _inside(archive, folder))
    except (tarfile.TarError, EOFError, zlib.error, ValueError) as error:
        raise InputError(f"{file} is not a whole XYGLUE backup: {error}.") from None
    if version != VERSION:
        raise InputError(f"{file} is a backup of version {version}. Upgrade XYGLUE to restore it.")


def _inside(archive: tarfile.TarFile, folder: Path) -> Iterator[tarfile.TarInfo]:
    """Each member is checked as it comes, since an earlier one may have made a link."""
    for member in archive:
        names = [member.name, *([member.linkname] if member.islnk() else [])]
        if not all((folder / name).resolve().is_relative_to(folder) for name in names):
            raise ValueError(f"{member.name!r} leads outside it")
        if not member.isdev():
            member.mode &= 0o777
            member.uid, member.gid, member.uname, member.gname = os.getuid(), os.getgid(), "", ""
            yield member
