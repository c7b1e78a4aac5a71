"""Passes a checkpoint to another store by hard links, since git never changes an object file.

Its objects are kept in small packs, so that dropping a few of them rewrites little.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from xyglue_core.workspace.git import run_git
from xyglue_core.workspace.store import Store

_OBJECT_FILE = re.compile(r"[0-9a-f]{38}|pack-[0-9a-f]{40}\.(idx|pack)")
_PACKS, _SMALLEST_LIMIT = 32, 2**20
# In version 2 of a pack's index: where the number of objects ends, and their ids begin.
_IDS_START, _ID_BYTES = 1032, 20


def link_objects(source: Store, destination: Store) -> None:
    for file in _object_files(source):
        (folder := destination.path / "objects" / file.parent.name).mkdir(exist_ok=True)
        with suppress(FileExistsError):
            os.link(file, folder / file.name)


def keep_only(store: Store, checkpoint: str) -> None:
    """Drops every other object. Nothing else may be using the store."""
    listed = store.git("rev-list", "--objects", "--no-object-names", checkpoint)
    needed, files = set(listed.decode().split()), _object_files(store)
    sizes = {file: file.stat().st_size for file in files if file.suffix == ".pack"}
    limit = max(_SMALLEST_LIMIT, sum(sizes.values()) // _PACKS)
    kept, to_pack = set(), set(needed)
    for pack, size in sizes.items():
        ids = _ids_in(pack.with_suffix(".idx"))
        if ids <= needed and size >= limit / 4 and (size <= 4 * limit or len(ids) == 1):
            kept.add(pack.stem)
            to_pack -= ids
    if to_pack:
        options = ("--quiet", "--window=0", f"--max-pack-size={limit}", "objects/pack/pack")
        feed = "".join(f"{id}\n" for id in listed.decode().split() if id in to_pack).encode()
        made = run_git(store.path, "--git-dir=.", "pack-objects", *options, feed=feed)
        kept.update(f"pack-{name}" for name in made.decode().split())
    for file in files:
        if file.stem not in kept:
            file.unlink()


def _object_files(store: Store) -> list[Path]:
    return [file for file in store.path.glob("objects/*/*") if _OBJECT_FILE.fullmatch(file.name)]


def _ids_in(index: Path) -> set[str]:
    content = index.read_bytes()
    end = _IDS_START + _ID_BYTES * int.from_bytes(content[_IDS_START - 4 : _IDS_START])
    return set(content[_IDS_START:end].hex(" ", _ID_BYTES).split())
