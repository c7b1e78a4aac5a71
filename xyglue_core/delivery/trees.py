"""Brings changes onto a commit of the user's repository, with no use of its index or files.

Files are compared and merged as git stores them: after line ends are converted and filters have
run. Only `write` adds anything to the repository.
"""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain
from pathlib import Path

from xyglue_core.delivery.programs import run
from xyglue_core.errors import StateError
from xyglue_core.secret_files import is_secret_file
from xyglue_core.workspace.changes import Changes
from xyglue_core.workspace.checkout import Checkout, Version
from xyglue_core.workspace.files import is_within, name_some, parents
from xyglue_core.workspace.git import join_paths, line, split_paths
from xyglue_core.workspace.ignore_rules import ignored
from xyglue_core.workspace.index import SUBMODULE
from xyglue_core.workspace.merge import merged_text
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.patch import lay
from xyglue_core.workspace.repository import Repository
from xyglue_core.workspace.store import LINK, PLAIN, RUNNABLE, Entry
from xyglue_core.workspace.workspace import Workspace

# Nothing of the user's may run or be written just because a passing index changed.
_OWN_INDEX = (
    *("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=", "-c", "core.safecrlf=false"),
    *("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "index.sparse=false"),
)
_WORD = re.compile(rb"[\w-]+")
_ADDING = ("update-index", "--add", "--replace", "-z", "--stdin")


@dataclass
class MergePlan:
    """Paths are from the top of the repository."""

    parent: str
    modes: dict[str, str] = field(default_factory=dict)
    # Each path in `modes` has its content in one of these three.
    taken: dict[str, Entry] = field(default_factory=dict)
    merged: dict[str, bytes] = field(default_factory=dict)
    kept: dict[str, str] = field(default_factory=dict)
    removed: set[str] = field(default_factory=set)
    conflicts: set[str] = field(default_factory=set)

    @property
    def files(self) -> list[str]:
        return sorted({*self.modes, *self.removed})


class Trees:
    """A `parent` is a commit's id, or empty before the first commit."""

    def __init__(self, repository: Repository, workspace: Workspace, scratch: Path) -> None:
        self._repository, self._workspace = repository, workspace
        self._layout = Layout(workspace.root)
        self._checkout = Checkout(repository, scratch)
        self._files_of = cache(self._list)

    def plan(self, parent: str, changes: Changes) -> MergePlan:
        files, prefix = self._files_of(parent), self._repository.prefix
        before, after = (
            {prefix + p: e for p, sides in changes.items() if (e := sides[side]) and e.blob}
            for side in (0, 1)
        )
        submodules = {path for path, version in files.items() if version.mode == SUBMODULE}
        if inside := sorted(path for path in {*before, *after} if is_within(path, submodules)):
            raise StateError(
                f"One commit cannot hold changes inside a submodule: {name_some(inside)}. "
                "Apply the result to the folder instead."
            )
        old, new = self._as_stored(parent, before), self._as_stored(parent, after)
        plan = MergePlan(parent)
        for path in old.keys() | new.keys():
            now, base, result = files.get(path), old.get(path), new.get(path)
            if now and base and result:
                self._plan_edit(plan, path, now, base, result, after[path])
            elif (now and now.id) == (result and result.id):
                continue
            elif (now and now.id) != (base and base.id):
                plan.conflicts.add(path)
            elif result:
                plan.modes[path], plan.taken[path] = result.mode, after[path]
            else:
                plan.removed.add(path)
        remaining = (files.keys() - plan.removed) | plan.modes.keys()
        folders = {folder for path in remaining for folder in parents(path)}
        plan.conflicts.update(
            path for path in plan.modes if path in folders or remaining.intersection(parents(path))
        )
        return plan

    def holds(self, parent: str, changes: Changes) -> bool:
        plan = self.plan(parent, changes)
        return not plan.files and not plan.conflicts

    def unlike_the_capture(self, parent: str) -> set[str]:
        """The files in which the commit differs from what the run began with."""
        origin, prefix = self._layout.origin(), self._repository.prefix
        entries = self._layout.store.entries(origin.start_tree)
        captured = {path: entry for path, entry in entries.items() if entry.blob}
        files = {
            path.removeprefix(prefix): version
            for path, version in self._files_of(parent).items()
            if path.startswith(prefix)
        }
        suspects = {
            prefix + path: entry
            for path, entry in captured.items()
            if path in files and files[path].id != entry.blob
        }
        stored = self._as_stored(parent, suspects).items()
        edited = {p.removeprefix(prefix) for p, v in stored if v.id != self._files_of(parent)[p].id}
        new = captured.keys() - files.keys()
        new -= ignored(self._layout, origin, list(new))
        sparse = {e.path for e in self._repository.inside(self._repository.index) if e.skipped}
        gone = {
            path for path in files.keys() - captured.keys() - sparse if not is_secret_file(path)
        }
        unseen = origin.untouchable() | {p for p, v in files.items() if v.mode == SUBMODULE}
        return {prefix + path for path in edited | new | gone if not is_within(path, unseen)}

    def named_by(self, plan: MergePlan, paths: list[str]) -> list[str]:
        """Those that the parent lacks and the change names, as `import tax` names `tax.py`."""
        with self._layout.store.reader() as read:
            contents = chain(plan.merged.values(), (read(e.blob) for e in plan.taken.values()))
            texts = (content for content in contents if b"\0" not in content)
            words = {word for text in texts for word in _WORD.findall(text)}
        absent = (path for path in paths if path not in self._files_of(plan.parent))
        return [path for path in absent if os.fsencode(Path(path).stem) in words]

    def write(self, plan: MergePlan) -> str:
        """Stores the planned tree in the repository, and git-lfs its files."""
        folder = self._laid_out(plan.taken)
        variables = {
            "GIT_DIR": str(self._repository.git_folder),
            "GIT_WORK_TREE": str(folder),
            "GIT_INDEX_FILE": str(self._checkout.empty_index()),
        }
        git = partial(run, folder, "git", *_OWN_INDEX, variables=variables)
        git("read-tree", plan.parent or "--empty")
        git("update-index", "--force-remove", "-z", "--stdin", feed=join_paths([*plan.removed]))
        git(*_ADDING, feed=join_paths([*plan.taken]))
        ids = _ids_in(git("ls-files", "-z", "--stage")) | plan.kept
        for path, content in plan.merged.items():
            ids[path] = line(git("hash-object", "-w", "--no-filters", "--stdin", feed=content))
        entries = [f"{mode} {ids[path]}\t{path}" for path, mode in plan.modes.items()]
        git("update-index", "-z", "--index-info", feed=join_paths(entries))
        # A partial clone lacks most contents.
        return line(git("write-tree", "--missing-ok"))

    def _plan_edit(
        self, plan: MergePlan, path: str, now: Version, base: Version, result: Version, entry: Entry
    ) -> None:
        mode = now.mode if base.mode == result.mode else result.mode
        if base.id == result.id or now.id == result.id:
            content = None
        elif now.id == base.id:
            plan.modes[path], plan.taken[path] = mode, entry
            return
        else:
            read = partial(self._checkout.git, self._checkout.empty_index(), "cat-file", "blob")
            ours, older, theirs = (read(version.id) for version in (now, base, result))
            content = merged_text(self._layout.store, ours, older, theirs)
            if content is None or LINK in (now.mode, base.mode, result.mode):
                plan.conflicts.add(path)
                return
            content = None if content == ours else content
        if content is not None:
            plan.modes[path], plan.merged[path] = mode, content
        elif mode != now.mode:
            plan.modes[path], plan.kept[path] = mode, now.id

    def _list(self, parent: str) -> dict[str, Version]:
        entries = self._repository.files_of(parent) if parent else []
        return {entry.path: Version(entry.mode, entry.id) for entry in entries}

    def _as_stored(self, parent: str, entries: Mapping[str, Entry]) -> dict[str, Version]:
        if not entries:
            return {}
        index = self._checkout.empty_index()
        git = partial(self._checkout.git, index, work_tree=self._laid_out(entries))
        # The parent's own files decide too: one that was committed with CRLF keeps it.
        git("read-tree", parent or "--empty")
        git(*_ADDING, feed=join_paths([*entries]))
        ids = _ids_in(git("ls-files", "-z", "--stage"))
        if refused := sorted(entries.keys() - ids.keys()):
            raise StateError(f"git cannot commit a file with such a name: {name_some(refused)}.")
        return {path: Version(_git_mode(entry), ids[path]) for path, entry in entries.items()}

    def _laid_out(self, entries: Mapping[str, Entry]) -> Path:
        """With the folder's attributes, as for `git add`: a filter may not be committed yet."""
        folder = self._checkout.new_folder()
        for place in {"", *(parent for path in entries for parent in parents(path))}:
            if (file := self._repository.top / place / ".gitattributes").is_file():
                (folder / place).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, folder / place / file.name)
        lay(entries, self._workspace, folder)
        return folder


def _ids_in(listing: bytes) -> dict[str, str]:
    entries = (entry.partition("\t") for entry in split_paths(listing))
    return {path: details.split()[1] for details, _, path in entries}


def _git_mode(entry: Entry) -> str:
    if entry.kind == "link":
        return LINK
    return RUNNABLE if entry.mode & 0o100 else PLAIN
