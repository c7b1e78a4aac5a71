"""Keeps what setting a copy up made, so that this is done once for each lock."""

import json
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from xyglue_core.environment.stores import stores_in
from xyglue_core.project.requirements import NODE_LOCKS
from xyglue_core.workspace.cloning import clone
from xyglue_core.workspace.copy import WorkingCopy
from xyglue_core.workspace.dependencies import ensure_pip
from xyglue_core.workspace.files import explaining, remove
from xyglue_core.workspace.ignore_rules import ignored
from xyglue_core.workspace.origin import DependencyFolder, Layout
from xyglue_core.workspace.scan import Found, walk
from xyglue_core.workspace.stamps import count, stamps_of
from xyglue_core.workspace.workspace import Workspace

KEPT_SECONDS = 14 * 24 * 3600
# What an install writes beside its packages, and that follows from the manifests alone.
_FROM_THE_MANIFESTS = (
    ".egg-info",
    "version.py",
    ".yarn",
    ".pnp.cjs",
    ".pnp.loader.mjs",
    "husky/_",
    *NODE_LOCKS,
)
# Notes that name the copy in which they were made.
_OF_ONE_COPY = (".pdm-python", ".pdm-build")


class _Record(BaseModel):
    made_in: str
    dependency_folders: list[str]
    # Ignored files and folders, such as a build's.
    generated: list[str]
    # How many files each dependency folder holds.
    sizes: dict[str, int] = {}

    @property
    def built(self) -> list[str]:
        return [path for path in self.generated if not path.endswith(_FROM_THE_MANIFESTS)]


class Installed:
    """`key` stands for the commands, manifests and locks. An entry never changes."""

    def __init__(self, folder: Path, key: str, workspace: Workspace) -> None:
        self._folder, self._workspace, self._layout = folder, workspace, Layout(workspace.root)
        self._for_the_lock = folder / key
        # What was built from the code holds only for the same code.
        self._for_the_code = folder / f"{key}-{workspace.start_tree}"

    @property
    def _entry(self) -> Path | None:
        return next((e for e in (self._for_the_lock, self._for_the_code) if e.is_dir()), None)

    def exists(self) -> bool:
        return self._entry is not None

    def keep(self, copy: WorkingCopy, *, with_the_captured: bool) -> None:
        """Takes from a copy that was set up. It may also have changed the `captured` packages."""
        made = dict(self._made_in(copy, with_the_captured))
        stores = stores_in(copy.home.resolve())
        if not made and not stores:
            return
        record = _Record(
            made_in=str(copy.path.resolve()),
            dependency_folders=[
                path for path, found in made.items() if found is Found.DEPENDENCIES
            ],
            generated=[path for path, found in made.items() if found is not Found.DEPENDENCIES],
        )
        draft = self._folder / f"draft-{uuid.uuid4().hex}"
        with explaining("keep what was installed"):
            self._forget_the_unused()
            for path in record.dependency_folders:
                ensure_pip(copy.path / path, str(copy.path.resolve() / path))
                with suppress(OSError):
                    record.sizes[path] = count(stamps_of(copy.path / path))
            # A sandbox is later shown these parts, and would follow a link to anywhere.
            parts = (part for s in stores.values() for at in ("*", "v*/*") for part in s.glob(at))
            for link in filter(Path.is_symlink, parts):
                link.unlink()
            moves = {copy.path / path: draft / "files" / path for path in made}
            moves |= {
                s: draft / "home" / s.relative_to(copy.home.resolve()) for s in stores.values()
            }
            for source, destination in moves.items():
                destination.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                source.rename(destination)
            (draft / "record.json").write_text(json.dumps(record.model_dump()))
            with suppress(OSError):  # Another run was quicker.
                draft.rename(self._for_the_code if record.built else self._for_the_lock)
            remove(draft)

    def add_to_capture(self, command: str, *, link: bool = False) -> None:
        """Adds it to the capture, where no checkpoint sees it. `link` needs a sandbox."""
        if not (entry := self._entry):
            return
        origin, files = self._workspace.origin(), self._layout.files
        with explaining("add what was installed to the capture"):
            entry.touch()
            # With no stamps, no spare is made of a capture that is half changed.
            stamps, aside = self._layout.stamps, self._layout.stamps.with_suffix(".aside")
            remove(aside)
            with suppress(FileNotFoundError):
                stamps.rename(aside)
            record = _Record.model_validate(json.loads((entry / "record.json").read_text()))
            known = {folder.path: folder for folder in origin.dependency_folders}
            captured = known.keys() - set(origin.provided)
            for path in (*record.dependency_folders, *record.generated):
                is_free = path in (*known, *origin.provided) or not os.path.lexists(files / path)
                parent = (files / path).parent
                if (
                    not is_free
                    or not parent.is_dir()
                    or not parent.resolve().is_relative_to(files.resolve())
                ):
                    continue
                remove(files / path)
                size = record.sizes.get(path, 0)
                clone(entry / "files" / path, files / path, files=size, link=link)
                origin.provided += [] if path in (*captured, *origin.provided) else [path]
                if path in record.dependency_folders:
                    source = f"{record.made_in}/{path}"
                    known[path] = DependencyFolder(
                        path=path,
                        source=source,
                        made_in=record.made_in,
                        files=size,
                        contents=record.made_in,
                    )
            origin.dependency_folders = list(known.values())
            origin.built[command] = record.built
            origin.stores |= {n: str(p) for n, p in stores_in(entry.resolve() / "home").items()}
            self._layout.save_origin(origin)
            with suppress(FileNotFoundError):
                aside.rename(stamps)

    def _made_in(self, copy: WorkingCopy, with_the_captured: bool) -> Iterator[tuple[str, Found]]:
        origin, files, new = self._workspace.origin(), self._layout.files, {}

        def stop_at_the_new(path: str, found: Found) -> Found:
            is_new = found is Found.FOLDER and not (files / path).is_dir()
            return Found.FILE if is_new else found

        for found, path, entry in walk(copy.path, overrule=stop_at_the_new):
            # What another install or the user's environment provided is not this one's work.
            is_redone = with_the_captured and path in origin.provided
            is_new = is_redone or not os.path.lexists(files / path)
            if found is Found.DEPENDENCIES and (is_new or with_the_captured):
                yield path, found
            elif found is Found.FILE and not path.endswith(_OF_ONE_COPY):
                is_made = is_new or (with_the_captured and _was_rewritten(entry, files / path))
                if is_made:
                    new[f"{path}/" if entry.is_dir(follow_symlinks=False) else path] = path
        # Any other file would be part of a result without being in its diff.
        kept = ignored(self._layout, origin, list(new)) | {n for n in new if ".pnp." in n}
        yield from (
            (new[name], Found.FILE) for name in sorted(kept) if new[name] not in origin.secrets
        )

    def _forget_the_unused(self) -> None:
        for entry in self._folder.glob("*"):
            with suppress(OSError):
                if time.time() - entry.stat().st_mtime > KEPT_SECONDS:
                    remove(entry.rename(entry.with_name(f"draft-{uuid.uuid4().hex}")))


def _was_rewritten(entry: os.DirEntry[str], captured: Path) -> bool:
    return entry.stat(follow_symlinks=False).st_mtime_ns != captured.lstat().st_mtime_ns
