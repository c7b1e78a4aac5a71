"""Copies of a capture that are as good as new. On a large project, taking one is far less work than
making one, and keeping one far less than deleting it.

Each has the capture's files as they are, with nothing relocated, and lacks the same folders.
"""

import marshal
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from xyglue_core.leftovers import this_boot
from xyglue_core.workspace.cloning import clone
from xyglue_core.workspace.files import is_within, locked, parent_of, remove, replace_file, writable
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.stamps import (
    Stamp,
    Stamps,
    differences,
    is_worth_restoring,
    restore,
    stamp_of,
    stamps_of,
)

_COPIES = "files-"
# As many as a proof uses at once on a small machine.
_MOST_FOR_A_SPARE = 2


class _Record(NamedTuple):
    lacks: list[str]
    # What they are copies of: the capture with this `origin.json`, or an earlier one's files.
    origin: Stamp | None
    earlier: Stamps | None


class UnusedCopies:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._folder = layout, layout.unused

    def put(self, files: Path, lacks: Collection[str]) -> None:
        """Moves a copy here, in place of any that lack other folders."""
        with self._up_to_date() as record:
            if record is None or record.lacks != sorted(lacks):
                for other in self._copies():
                    remove(other)
                self._save(_Record(sorted(lacks), self._origin(), None))
            files.rename(self._folder / f"{_COPIES}{uuid.uuid4().hex}")

    def take(self, destination: Path, without: Collection[str]) -> bool:
        """As `clone` of the capture, if one is here that will do."""
        if not self._folder.exists():
            return False
        with self._up_to_date() as record:
            if record is None or not set(without).issubset(record.lacks):
                return False
            self._copies()[0].rename(destination)
        for folder in self._layout.origin().dependency_folders:
            if folder.path in record.lacks and folder.path not in without:
                source, place = self._layout.files / folder.path, destination / folder.path
                with writable(place.parent):
                    if not clone(source, place, files=folder.files):
                        raise PermissionError
        return True

    def is_empty(self) -> bool:
        """Also brings them up to date, which must be done before `hand_over`."""
        with self._up_to_date() as record:
            return record is None

    def hand_over(self, spare: Layout, left_out: Collection[str]) -> None:
        """Moves them to a spare, whose files are the capture's less the folders `left_out`."""
        lacks = self._load().lacks
        self._folder.rename(spare.unused)
        moved = UnusedCopies(spare)
        for surplus in moved._copies()[_MOST_FOR_A_SPARE:]:
            remove(surplus)
        for files in moved._copies():
            for path in left_out:
                remove(files / path)
        moved._save(_Record(lacks, None, stamps_of(spare.files, without=lacks)))

    @contextmanager
    def _up_to_date(self) -> Iterator[_Record | None]:
        """Under a lock. None if there are no copies."""
        self._folder.mkdir(exist_ok=True)
        with locked(self._folder / "lock"):
            record = None
            with suppress(OSError, EOFError, ValueError):
                record = self._load() if self._copies() else None
                if record and record.origin != self._origin():
                    earlier, record = record, None
                    record = self._update(earlier)
            if record is None:
                for files in self._copies():
                    remove(files)
            yield record

    def _update(self, record: _Record) -> _Record | None:
        # A crash half way must not leave them looking usable.
        remove(self._folder / "record")
        if record.earlier is None:
            return None
        source, origin = self._layout.files, self._layout.origin()
        lacks = [each.path for each in origin.dependency_folders if each.path in record.lacks]
        now = stamps_of(source, without=lacks)
        added, replaced, touched = differences(record.earlier, now)
        paths = [*added, *replaced]
        if not is_worth_restoring(paths, now) or any(is_within(path, paths) for path in lacks):
            return None
        folders = {*touched, *map(parent_of, paths)}
        if not all(restore(files, source, paths, folders) for files in self._copies()):
            return None
        self._save(record := _Record(sorted(lacks), self._origin(), None))
        return record

    def _copies(self) -> list[Path]:
        return sorted(self._folder.glob(f"{_COPIES}*"))

    def _origin(self) -> Stamp:
        return stamp_of(self._layout.record.stat())

    def _load(self) -> _Record:
        boot, *fields = marshal.loads((self._folder / "record").read_bytes())
        if boot != this_boot():
            raise ValueError("a power cut may have emptied their files")
        return _Record(*fields)

    def _save(self, record: _Record) -> None:
        replace_file(self._folder / "record", marshal.dumps((this_boot(), *record)))
