"""Works out, without writing to it, how to bring differences into a folder that has moved on."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from xyglue_core.secret_files import holds_private_key, is_secret_file
from xyglue_core.workspace.changes import Difference
from xyglue_core.workspace.files import parents
from xyglue_core.workspace.git import GitError
from xyglue_core.workspace.scan import CACHE_FOLDERS
from xyglue_core.workspace.store import Entry, Store, blob_id
from xyglue_core.workspace.target import Target


class Merge:
    """`edits` lead from what is in the target now; `conflicts` are the paths with no safe edit."""

    def __init__(self, wanted: dict[str, Difference], target: Target, store: Store) -> None:
        self.edits: dict[str, Difference] = {}
        self.conflicts: set[str] = set()
        self._wanted, self._target, self._store = wanted, target, store
        self._merged: list[bytes] = []
        with store.reader() as read:
            for path in sorted(wanted, reverse=True):  # A folder's contents come before it.
                now = target.look(path)
                after = self._decide(path, now, read)
                if after != now:
                    self.edits[path] = Difference(now, after)
        for path, (_, after) in list(self.edits.items()):
            if after and not self._provide_folders(path):
                self.conflicts.add(path)
                del self.edits[path]

    def unwritable(self) -> list[str]:
        def locked(folder: str) -> bool:
            location = self._target.path / folder
            is_new = folder in self.edits and self.edits[folder].after is not None
            return not is_new and location.is_dir() and not os.access(location, os.W_OK | os.X_OK)

        return sorted(path for path in self.edits if locked(path.rpartition("/")[0]))

    def keep_contents(self) -> None:
        """Stores both sides of every edit, so that each can be made and taken back."""
        replaced = (path for path, (before, _) in self.edits.items() if before and before.blob)
        self._store.keep([*self._merged, *map(self._target.content, replaced)])

    def _decide(self, path: str, now: Entry | None, read: Callable[[str], bytes]) -> Entry | None:
        base, result = self._wanted[path]
        if base and now is None and self._behind_new_link(path):
            return self._conflict(path, now)
        if now and base and result and now.kind == base.kind == result.kind == "file":
            return self._merge_file(path, now, base, result, read)
        if _same(now, result):
            return now
        if _same(now, base):
            if now and now.kind == "folder" and not self._will_be_empty(path):
                return self._conflict(path, now) if result else now
            return result
        if result is None and base and now and "folder" in (base.kind, now.kind):
            return now  # What was to go has gone, and something else has its name.
        return self._conflict(path, now)

    def _conflict(self, path: str, now: Entry | None) -> Entry | None:
        self.conflicts.add(path)
        return now

    def _behind_new_link(self, path: str) -> bool:
        above = (self._target.look(p) for p in parents(path) if p not in self._wanted)
        return any(entry and entry.kind == "link" for entry in above)

    def _will_be_empty(self, folder: str) -> bool:
        children = (f"{folder}/{name}" for name in self._target.names_in(folder) - CACHE_FOLDERS)
        return all(child in self.edits and self.edits[child].after is None for child in children)

    def _merge_file(
        self, path: str, now: Entry, base: Entry, result: Entry, read: Callable[[str], bytes]
    ) -> Entry | None:
        flipped = base.mode ^ result.mode
        mode = now.mode & ~flipped | result.mode & flipped
        if now.blob in (base.blob, result.blob):
            return Entry("file", mode, result.blob)
        if base.blob == result.blob:
            return Entry("file", mode, now.blob)
        if is_secret_file(path) or holds_private_key(self._target.path / path):
            return self._conflict(path, now)
        merged = merged_text(
            self._store, self._target.content(path), read(base.blob), read(result.blob)
        )
        if merged is None:
            return self._conflict(path, now)
        self._merged.append(merged)
        return Entry("file", mode, blob_id(merged))

    def _provide_folders(self, path: str) -> bool:
        """Plans the folders that a path needs. False if something else is in their way."""
        needed = {}
        for parent in parents(path):
            planned = self.edits.get(parent)
            entry = planned.after if planned else self._target.look(parent)
            if entry and entry.kind != "folder":
                return False
            if entry:
                break
            needed[parent] = Difference(planned and planned.before, Entry("folder", 0o755))
        self.edits |= needed
        return True


def merged_text(store: Store, now: bytes, base: bytes, result: bytes) -> bytes | None:
    """None where the edits overlap, or the file is binary."""
    with tempfile.TemporaryDirectory(dir=store.path) as scratch:
        files = [Path(scratch, name) for name in ("now", "base", "result")]
        for file, content in zip(files, (now, base, result), strict=True):
            file.write_bytes(content)
        try:
            return store.git("merge-file", "--stdout", *map(str, files))
        except GitError:
            return None


def _same(one: Entry | None, other: Entry | None) -> bool:
    return (one and (one.kind, one.blob)) == (other and (other.kind, other.blob))
