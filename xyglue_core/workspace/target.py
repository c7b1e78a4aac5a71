"""The folder that a result is applied to. No link inside it is ever followed."""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from xyglue_core import limits
from xyglue_core.errors import ConflictError
from xyglue_core.workspace.changes import Difference
from xyglue_core.workspace.files import parents, printable, read_plain_file, remove
from xyglue_core.workspace.metadata import (
    CAN_READ_ATTRIBUTES,
    Metadata,
    give_to_folders_owner,
    is_torn,
    overwrite,
)
from xyglue_core.workspace.scan import CACHE_FOLDERS
from xyglue_core.workspace.store import Entry, blob_id

DRAFT = ".xyglue-draft"


def metadata_key(path: str, entry: Entry) -> str:
    return f"{entry.kind} {path}"


def is_rewrite(edit: Difference) -> bool:
    return bool(edit.before and edit.after and edit.before.kind == edit.after.kind == "file")


class Target:
    """What is made anew gets its entry of `metadata`, by `metadata_key`.

    `links` keeps a hard link to each removed file that has others, so that it can rejoin them.
    """

    def __init__(
        self, path: Path, metadata: Mapping[str, Metadata] | None = None, links: Path | None = None
    ) -> None:
        self.path = path
        self._metadata, self._links = metadata or {}, links
        self._listings: dict[str, frozenset[str]] = {}

    def names_in(self, folder: str) -> frozenset[str]:
        """A folder's names when it was first asked about. Empty unless it is a real folder."""
        if folder not in self._listings:
            location = self.path / folder
            real = (not folder or self._lists(folder)) and not location.is_symlink()
            names = location.iterdir() if real and location.is_dir() else ()
            self._listings[folder] = frozenset(path.name for path in names)
        return self._listings[folder]

    def _lists(self, path: str) -> bool:
        # By exact name: where case does not count, `README` must not be mistaken for `readme`.
        folder, _, name = path.rpartition("/")
        return name in self.names_in(folder)

    def look(self, path: str) -> Entry | None:
        try:
            return self._entry(path) if self._lists(path) else None
        except PermissionError:
            return Entry("other")

    def content(self, path: str) -> bytes:
        location = self.path / path
        if location.is_symlink():
            return os.fsencode(os.readlink(location))  # noqa: PTH115 - pathlib would tidy the text
        return read_plain_file(location)

    def _entry(self, path: str) -> Entry | None:
        try:
            info = (self.path / path).lstat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISDIR(info.st_mode):
            return Entry("folder", info.st_mode & 0o777)
        if stat.S_ISLNK(info.st_mode):
            return Entry("link", 0, blob_id(self.content(path)))
        if stat.S_ISREG(info.st_mode) and info.st_size <= limits.MAX_CHECKPOINT_FILE_BYTES:
            return Entry("file", info.st_mode & 0o777, blob_id(self.content(path)))
        return Entry("other")

    def metadata_of_removed(self, edits: dict[str, Difference]) -> dict[str, Metadata]:
        return {
            metadata_key(path, edit.before): Metadata.of(self.path / path)
            for path, edit in edits.items()
            if edit.before and not is_rewrite(edit)
        }

    def hard_links(self, edits: dict[str, Difference]) -> list[list[str]]:
        """The paths to be rewritten, with those that are one file together."""
        by_inode = defaultdict(list)
        for path in sorted(edits):
            if is_rewrite(edits[path]):
                info = (self.path / path).lstat()
                by_inode[(info.st_dev, info.st_ino) if info.st_nlink > 1 else path].append(path)
        return list(by_inode.values())

    def carry_out(self, edits: dict[str, Difference], read: Callable[[str], bytes]) -> None:
        """Makes the edits. If it is cut short, `tidy` leaves each path old, new or empty."""
        cleared = set()
        rewritten = [paths[0] for paths in self.hard_links(edits)]
        for path, edit in sorted(edits.items(), reverse=True):
            before, after = edit
            if before and not is_rewrite(edit):
                self._expect(path, before)
                self._keep_link(path, before)
                if after is None or "folder" in (before.kind, after.kind):
                    self._remove(path, before)
                    cleared.add(path)
        # These go first: a file that comes back joins its hard links only if it equals them.
        for path in (*rewritten, *sorted(p for p in edits if not is_rewrite(edits[p]))):
            before, after = edits[path]
            if after:
                self._expect(path, None if path in cleared else before)
                self._write(path, after, read)
        for path, (_, after) in sorted(edits.items(), reverse=True):
            if after and after.kind == "folder" and after.mode & 0o700 != 0o700:
                (self.path / path).chmod(after.mode)

    def _expect(self, path: str, entry: Entry | None) -> None:
        linked = any((self.path / parent).is_symlink() for parent in parents(path))
        if linked or self._entry(path) != entry:
            raise ConflictError(
                f"{printable(path)} changed just as it was to be written. Nothing was changed.",
                [path],
            )

    def _remove(self, path: str, entry: Entry) -> None:
        location = self.path / path
        if entry.kind != "folder":
            location.unlink()
            return
        for cache in CACHE_FOLDERS:
            remove(location / cache)
        location.rmdir()

    def _write(self, path: str, entry: Entry, read: Callable[[str], bytes]) -> None:
        location = self.path / path
        if entry.kind == "folder":
            location.mkdir()
            location.chmod(entry.mode | 0o700 | location.stat().st_mode & stat.S_ISGID)
            self._adopt(location, path, entry)
            return
        draft, content = location.with_name(DRAFT), read(entry.blob)
        if entry.kind == "link":
            draft.symlink_to(os.fsdecode(content))
            self._adopt(draft, path, entry)
        elif location.is_file() and not location.is_symlink():
            if not self._draft_successor(location, draft, content, entry.mode):
                self._overwrite(path, content, entry.mode)
                return
        elif not self._rejoin_links(draft, path, entry):
            _create(draft, content, entry.mode)
            self._adopt(draft, path, entry)
        draft.replace(location)

    def _draft_successor(self, file: Path, draft: Path, content: bytes, mode: int) -> bool:
        """False if no new file could be all that this one is."""
        metadata = Metadata.of(file)
        if metadata.inode or not CAN_READ_ATTRIBUTES:
            return False
        _create(draft, content, mode)
        if metadata.give_to(draft):
            return True
        draft.unlink()
        return False

    def _overwrite(self, path: str, content: bytes, mode: int) -> None:
        try:
            overwrite(self.path / path, content, mode)
        except PermissionError:
            raise ConflictError(
                f"{printable(path)} belongs to another user, and you may not change it. "
                "Nothing was changed.",
                [path],
            ) from None

    def _adopt(self, made: Path, path: str, entry: Entry) -> None:
        if metadata := self._metadata.get(metadata_key(path, entry)):
            metadata.give_to(made)
        else:
            give_to_folders_owner(made)

    def _kept_link(self, path: str, entry: Entry) -> Path | None:
        metadata = self._metadata.get(metadata_key(path, entry))
        return self._links / metadata.inode if self._links and metadata and metadata.inode else None

    def _keep_link(self, path: str, entry: Entry) -> None:
        if link := self._kept_link(path, entry):
            with suppress(OSError):  # It is kept already, or is on another file system.
                link.parent.mkdir(exist_ok=True)
                link.hardlink_to(self.path / path)

    def _rejoin_links(self, draft: Path, path: str, entry: Entry) -> bool:
        link = self._kept_link(path, entry)
        if link is None or Target(link.parent).look(link.name) != entry:
            return False
        with suppress(OSError):
            draft.hardlink_to(link)
            return True
        return False

    def tidy(self, edits: dict[str, Difference], read: Callable[[str], bytes]) -> None:
        """After `carry_out` was cut short: removes its drafts, and repairs what it half wrote."""
        for folder in {path.rpartition("/")[0] for path in edits}:
            if DRAFT in self.names_in(folder):
                (self.path / folder / DRAFT).unlink()
        self._listings.clear()
        for path, (before, after) in edits.items():
            now = self.look(path)
            if not (now and before and after and now.kind == before.kind == after.kind == "file"):
                continue
            # A read-only file is made writable while it is written.
            modes = [side.mode for side in (before, after)]
            is_opened = now.mode not in modes and now.mode & ~stat.S_IWUSR in modes
            if now.blob not in (before.blob, after.blob):
                if is_torn(self.content(path), old := read(before.blob), read(after.blob)):
                    overwrite(self.path / path, old, before.mode if is_opened else now.mode)
            elif is_opened:
                (self.path / path).chmod(now.mode & ~stat.S_IWUSR)


def _create(file: Path, content: bytes, mode: int) -> None:
    with file.open("xb") as opened:
        os.fchmod(opened.fileno(), mode)
        opened.write(content)
