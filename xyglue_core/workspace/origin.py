"""What was captured, and where a workspace keeps it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, PlainSerializer

from xyglue_core.errors import StateError
from xyglue_core.workspace.files import printable, replace_file
from xyglue_core.workspace.store import EMPTY, Store

FilePath = Annotated[str, PlainSerializer(printable, when_used="json")]


class Relink(BaseModel):
    """A link that led back into the user's folder. Checkpoints keep the original text."""

    path: FilePath
    original: FilePath
    in_copy: FilePath


class DependencyFolder(BaseModel):
    path: FilePath
    source: FilePath  # Outside the project, when the project only links to it.
    made_in: FilePath | None = None  # The copy in which it was installed, if not by the user.
    files: int = 0
    # A digest that changes with its packages, if one is known.
    contents: str = ""
    # If git has files in it, tools search it like the project's own.
    is_tracked: bool = False


class Origin(BaseModel):
    """The user's folder as it was when the run began."""

    folder: FilePath | None = None
    given_as: FilePath | None = None  # The same folder, before links were resolved.
    start_tree: str = EMPTY
    file_count: int = 0
    secrets: list[FilePath] = []
    oversized: list[FilePath] = []
    skipped: list[FilePath] = []  # Unreadable things, sockets, pipes and XYGLUE's own data.
    withheld: list[FilePath] = []  # What the run itself keeps from its paths.
    warnings: list[str] = []
    dependency_folders: list[DependencyFolder] = []
    relinks: list[Relink] = []
    borrowed_objects: list[FilePath] = []
    # Where the run's own folder lies in this one, which is then the root of its monorepo.
    package: FilePath = ""
    prefix: FilePath = ""  # From the top of the enclosing repository, ending in `/`.
    # What XYGLUE added for the tests to run. No checkpoint sees it.
    provided: list[FilePath] = []
    # A sentence on which Python environment that is, if it is one of the user's.
    python: str = ""
    stores: dict[str, FilePath] = {}
    set_up_with: list[str] = []
    # The ignored files that each of those wrote from the code, and that a change leaves stale.
    built: dict[str, list[FilePath]] = {}
    # The project's files that each read, and that what it installed may thus be made from.
    read_by_setup: dict[str, list[FilePath]] = {}
    setup_notes: list[str] = []
    setup_failures: list[str] = []

    @property
    def size(self) -> int:
        """In files, those of dependency folders included."""
        return self.file_count + sum(folder.files for folder in self.dependency_folders)

    def untouchable(self) -> set[str]:
        """The paths at and under which a result never changes anything."""
        dependencies = (folder.path for folder in self.dependency_folders)
        absent = (*self.secrets, *self.skipped, *self.withheld)
        return {*absent, *self.oversized, *self.provided, *dependencies}


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def record(self) -> Path:
        return self.root / "origin.json"

    @property
    def files(self) -> Path:
        return self.root / "origin"

    @property
    def rules(self) -> Path:
        return self.root / "ignore-rules"

    @property
    def filtered(self) -> Path:
        return self.root / "filtered"

    @property
    def copies(self) -> Path:
        return self.root / "copies"

    @property
    def stamps(self) -> Path:
        return self.root / "stamps"

    @property
    def spare(self) -> Path:
        return self.root / "spare"

    @property
    def unused(self) -> Path:
        return self.root / "unused"

    @property
    def store(self) -> Store:
        return Store(self.root / "store")

    # The standard library's JSON, unlike pydantic's, keeps file names that are not UTF-8.
    def save_origin(self, origin: Origin) -> None:
        replace_file(self.record, json.dumps(origin.model_dump()).encode())

    def origin(self) -> Origin:
        try:
            return Origin.model_validate(json.loads(self.record.read_bytes()))
        except FileNotFoundError:
            raise StateError(
                f"This run's files are not in {self.root}: they were deleted, or never captured."
            ) from None
