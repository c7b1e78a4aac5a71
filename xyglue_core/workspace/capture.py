"""Takes the user's folder as it is now. The folder itself is only read."""

import os
import posixpath
import stat
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from xyglue_core import limits
from xyglue_core.environment.stores import users_stores
from xyglue_core.errors import InputError
from xyglue_core.project.environments import find_environment
from xyglue_core.project.folder import Folder
from xyglue_core.secret_files import holds_private_key, is_secret_file
from xyglue_core.workspace import ignore_rules
from xyglue_core.workspace.cloning import clone
from xyglue_core.workspace.dependencies import layer_on
from xyglue_core.workspace.dependency_capture import DependencyCapture
from xyglue_core.workspace.files import inward_link, parents, printable, read_plain_file, remove
from xyglue_core.workspace.git import GitError
from xyglue_core.workspace.history import HistoryCopy
from xyglue_core.workspace.listing import list_project
from xyglue_core.workspace.origin import DependencyFolder, Layout, Origin, Relink
from xyglue_core.workspace.repository import Repository
from xyglue_core.workspace.reuse import CaptureStamps, EarlierCapture
from xyglue_core.workspace.scan import Found, Listing, classify_folder, list_folder
from xyglue_core.workspace.snapshot import read_state, snapshot
from xyglue_core.workspace.spares import Spares
from xyglue_core.workspace.stamps import stamp_of

_LARGEST_READ_WHOLE = 2**20


def capture(
    folder: Path | None,
    layout: Layout,
    withhold: Callable[[Path], bool] | None,
    package: str,
    spares: Spares | None,
) -> Origin:
    listing, own_data = list_project(folder, layout.root) if folder else ([], [])
    files = ((path, Path(entry.path)) for found, path, entry in listing if found is Found.FILE)
    withheld = [path for path, file in files if withhold(file)] if withhold else []
    if withheld:
        listing = [item for item in listing if item[1] not in withheld]
    return capture_listed(folder, listing, own_data, layout, {}, package, withheld, spares)


def capture_listed(
    folder: Path | None,
    listing: Listing,
    own_data: list[str],
    layout: Layout,
    commits: Mapping[str, str],
    package: str,
    withheld: Sequence[str] = (),
    spares: Spares | None = None,
) -> Origin:
    """All of a capture but saving its record. `commits` replaces the HEAD of repositories."""
    # The record goes first and comes back last, so half a capture is never taken for a whole one.
    for leftover in (layout.record, layout.stamps, layout.files, layout.spare):
        remove(leftover)
    for leftover in (layout.rules, layout.filtered, layout.copies, layout.unused):
        remove(leftover)
    layout.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    layout.store.create()
    ignore_rules.add_rules(layout, "", ignore_rules.LITTER)
    origin = Origin(skipped=list(own_data), withheld=list(withheld), package=package)
    if not folder:
        layout.files.mkdir()
        return origin
    if spares:
        spares.take(folder.resolve(), layout)
    with ThreadPoolExecutor(1) as pool:
        earlier = EarlierCapture(layout, listing)
        stamps = _Capture(folder, layout, origin, commits, earlier, pool).take(listing)
    remove(layout.spare)
    if stamps is None:
        return capture_listed(folder, listing, own_data, layout, commits, package, withheld)
    if spares and spares.settings.shares(origin.size):
        stamps.save(layout.stamps)
    return origin


class _Capture:
    def __init__(
        self,
        folder: Path,
        layout: Layout,
        origin: Origin,
        commits: Mapping[str, str],
        earlier: EarlierCapture,
        pool: ThreadPoolExecutor,
    ) -> None:
        self.folder, self.layout, self.origin = folder.resolve(), layout, origin
        self.commits, self.earlier, self.stamps = commits, earlier, CaptureStamps()
        self.dependencies = DependencyCapture(layout, origin, earlier, pool)
        self._files = str(layout.files)
        origin.folder, origin.given_as = str(self.folder), os.path.abspath(folder)  # noqa: PTH100
        self.folder_modes: dict[str, int] = {}
        self.caches: list[str] = []

    def take(self, listing: Listing) -> CaptureStamps | None:
        """None if the earlier capture turns out to be damaged."""
        origin, files = self.origin, self.layout.files
        for found, path, entry in listing:
            try:
                self._take_entry(found, path, entry)
            except FileNotFoundError:
                if not self.folder.is_dir() or not files.is_dir():
                    raise
            except PermissionError:
                origin.skipped.append(path)
        nested = [path.rpartition("/")[0] for found, path, _ in listing if found is Found.HISTORY]
        self._take_histories(sorted({"", *nested}))
        # The folder's own rules, also where the listing holds another version of their file.
        for place in ("", *self.folder_modes):
            file = f"{self.folder}/{place}/.gitignore"
            if os.path.lexists(file) and not Path(file).is_symlink():
                rules = ignore_rules.read_rules([Path(file)])
                ignore_rules.add_rules(self.layout, origin.prefix + place, rules)
        # The old code of a change may not have the package yet.
        (files / origin.package).mkdir(parents=True, exist_ok=True)
        self._take_python()
        origin.stores = users_stores(Folder(files))
        for path, mode in self.folder_modes.items():
            (files / path).chmod(mode & 0o777 | 0o500)
        for paths in (origin.secrets, origin.oversized, origin.skipped):
            paths.sort()
        now = read_state(files, self.layout, origin)
        if self.earlier.was_written_to(now):
            return None
        start = snapshot(files, now, self.earlier.last_checkpoint(now), self.layout, origin)
        self.stamps.checkpoint, self.stamps.stored = start, list(now.files)
        self.earlier.drop_objects(start)
        origin.start_tree, origin.file_count = start.id, len(now.files) + len(origin.oversized)
        self.dependencies.finish()
        self.stamps.dependencies = self.dependencies.stamps
        return self.stamps

    def _take_entry(self, found: Found, path: str, entry: os.DirEntry[str]) -> None:
        if found is Found.FILE:
            self._take_file(path, entry)
        elif found is Found.FOLDER:
            self.folder_modes[path] = entry.stat(follow_symlinks=False).st_mode
            (self.layout.files / path).mkdir(exist_ok=True)
        elif found is Found.DEPENDENCIES:
            self.dependencies.begin(path, Path(entry.path))
        elif found is Found.CACHE:
            self.caches.append(path)
        elif found is Found.UNREADABLE:
            self.origin.skipped.append(path)

    def _take_file(self, path: str, entry: os.DirEntry[str]) -> None:
        info = entry.stat(follow_symlinks=False)
        if stat.S_ISLNK(info.st_mode) and (linked := self._linked_dependencies(entry)):
            self.dependencies.begin(path, linked)
        elif is_secret_file(path) or holds_private_key(entry.path):
            self.origin.secrets.append(path)
            remove(self.layout.files / path)
        elif stat.S_ISLNK(info.st_mode):
            text = os.readlink(entry.path)  # noqa: PTH115 - pathlib would tidy the text
            if in_copy := inward_link(self.folder, path, text):
                self.origin.relinks.append(Relink(path=path, original=text, in_copy=in_copy))
            (self.layout.files / path).symlink_to(in_copy or text)
        elif not stat.S_ISREG(info.st_mode):
            self.origin.skipped.append(path)
        else:
            is_oversized = info.st_size > limits.MAX_CHECKPOINT_FILE_BYTES
            if path in self.earlier.kept:
                pass
            elif info.st_size <= _LARGEST_READ_WHOLE:
                _copy_small_file(entry.path, f"{self._files}/{path}", info)
            elif not clone(Path(entry.path), self.layout.files / path):
                raise PermissionError
            elif not is_oversized:
                (self.layout.files / path).chmod(_captured_mode(info))
            if is_oversized:
                self.origin.oversized.append(path)
            self.stamps.files[path] = self.earlier.trusted(stamp_of(info))

    def _linked_dependencies(self, link: os.DirEntry[str]) -> Path | None:
        """An environment kept elsewhere is cloned too, or installs would go through the link."""
        real = Path(os.path.realpath(link.path))
        if real.is_relative_to(self.folder) or not os.access(real, os.R_OK) or not real.is_dir():
            return None
        return real if classify_folder(link.name, list_folder(real)) is Found.DEPENDENCIES else None

    def _take_python(self) -> None:
        """A copy has the user's environment as `.venv`, whatever its name and place."""
        origin, files = self.origin, self.layout.files
        found = find_environment(self.folder, self.folder / origin.package)
        path = posixpath.join(origin.package, ".venv")
        captured = {folder.source: folder.path for folder in origin.dependency_folders}
        if not found or (os.path.lexists(files / path) and path not in captured.values()):
            return
        remove(files / path)
        self.dependencies.forget(path)
        if inside := captured.get(str(found.path)):
            (files / path).symlink_to(os.path.relpath(files / inside, files / origin.package))
        elif found.is_conda:
            layer_on(found.path, files / path, source := str(self.folder / path))
            origin.dependency_folders.append(DependencyFolder(path=path, source=source))
        else:
            self.dependencies.begin(path, found.path)
        origin.provided.append(path)
        origin.python = (
            f"Commands use {found.whose} Python environment, {printable(str(found.path))}."
        )

    def _take_histories(self, places: list[str]) -> None:
        for place in places:
            try:
                repository = Repository.around(self.folder / place)
                if repository is None or (place and repository.prefix):
                    continue  # There is no repository, or a stray `.git` that is not one.
                if not repository.disowns_folder():
                    self._take_history(place, repository)
            except GitError as error:
                remove(self.layout.files / place / ".git")
                self.origin.warnings.append(
                    f"The git history of {printable(str(self.folder / place))} is left out: "
                    f"{error.reason}"
                )

    def _take_history(self, place: str, repository: Repository) -> None:
        origin, layout, lead = self.origin, self.layout, f"{place}/" if place else ""
        excludes = ignore_rules.read_rules(repository.exclude_files())
        ignore_rules.add_rules(layout, place and origin.prefix + place, excludes)
        if not place:
            origin.prefix = repository.prefix
            outer = sorted({"", *parents(origin.prefix[:-1])}) if origin.prefix else []
            for above in outer:
                rules = ignore_rules.read_rules([repository.top / above / ".gitignore"])
                ignore_rules.add_rules(layout, above, rules)
        tracked = [lead + path for path in repository.tracked()]
        if exposed := set(origin.withheld).intersection(tracked):
            raise InputError(
                f"{printable(min(exposed))} has held-out checks, and git tracks it, so a path "
                "could read them in the history. Keep those checks in a file that git does not "
                "track, or outside the project."
            )
        ignore_rules.add_tracked(layout, tracked)
        folders = {path.rpartition("/")[0] for path in tracked}
        folders.update([parent for folder in folders for parent in parents(folder)])
        for dependencies in origin.dependency_folders:
            dependencies.is_tracked |= dependencies.path in folders
        if any(dependencies.is_tracked for dependencies in origin.dependency_folders):
            self.dependencies.finish()
        absent = (*origin.secrets, *origin.skipped, *self.caches)
        left_out = {path.removeprefix(lead) for path in absent if path.startswith(lead)}
        relinked = {r.path.removeprefix(lead) for r in origin.relinks if r.path.startswith(lead)}
        table = layout.filtered / uuid.uuid4().hex
        HistoryCopy(repository, layout.files / place, self.commits.get(place)).create(
            left_out, relinked, table
        )
        borrowed = {*origin.borrowed_objects, *map(str, repository.object_folders())}
        origin.borrowed_objects = sorted(borrowed)


def _captured_mode(info: os.stat_result) -> int:
    return info.st_mode & 0o777 | 0o400


def _copy_small_file(source: str, destination: str, info: os.stat_result) -> None:
    """In half the system calls that `shutil` makes."""
    content = read_plain_file(source)
    with open(destination, "xb") as file:  # noqa: PTH123
        file.write(content)
        file.flush()
        os.fchmod(file.fileno(), _captured_mode(info))
        os.utime(file.fileno(), ns=(info.st_atime_ns, info.st_mtime_ns))
