"""Where a result belongs, and the earlier results that it builds on.

A run keeps all of this in its own workspace, so deleting an earlier run takes nothing from it.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from xyglue_core.workspace.changes import Changes, CheckpointDiff, compose, opposite
from xyglue_core.workspace.files import replace_file
from xyglue_core.workspace.git import line, run_git
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.workspace import Workspace

_FILE = "lineage.json"


class EarlierResult(BaseModel):
    run: str
    path: str
    # From the user's folder to this result, so with those before it.
    changes: Changes
    # The next result takes its place, and is not an addition to it.
    is_amended: bool = False
    # Noted when its run is deleted, which knew until then.
    applied_to: list[str] = []


class Lineage(BaseModel):
    # The user's folder that the diff's paths start from, with its HEAD at the first capture.
    folder: str = ""
    commit: str = ""
    branch: str = ""
    earlier: list[EarlierResult] = []
    # From the user's folder to this run's capture.
    start: Changes = {}
    # From this run's capture to the files that its paths begin with.
    seed: Changes = {}
    # False where an earlier run was deleted before its result was noted here.
    is_whole: bool = True

    @classmethod
    def first(cls, workspace: Workspace) -> Self:
        """Of a run that has just captured the user's own folder."""
        origin, head = workspace.origin(), []
        if origin.folder and origin.borrowed_objects:
            asking = ("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
            head = line(run_git(Path(origin.folder), *asking, as_user=True, fine=(0, 128))).split()
        # An unborn HEAD gives less, and a detached one gives its own name for the branch.
        commit, ref = head if len(head) == 2 else ("", "HEAD")
        branch = "" if ref == "HEAD" else ref.removeprefix("refs/heads/")
        return cls(folder=origin.folder or "", commit=commit, branch=branch)

    @classmethod
    def load(cls, workspace: Workspace) -> Self | None:
        try:
            return cls.model_validate(json.loads((workspace.root / _FILE).read_bytes()))
        except FileNotFoundError:
            return None

    def save(self, workspace: Workspace) -> None:
        replace_file(workspace.root / _FILE, json.dumps(self.model_dump()).encode(), durable=True)

    def followed(self, run: str, path: str, own: Changes, seed: Changes | None = None) -> Self:
        """That of a follow-up to `own`, this run's result. With a `seed`, it amends that."""
        whole = compose(self.start, own)
        latest = EarlierResult(run=run, path=path, changes=whole, is_amended=seed is not None)
        start = whole if seed is None else self.start
        return self.model_copy(
            update={"earlier": [*self.earlier, latest], "start": start, "seed": seed or {}}
        )

    def copy_contents(self, source: Workspace, destination: Workspace) -> None:
        every = (self.seed, *(earlier.changes for earlier in self.earlier))
        entries = (side for changes in every for sides in changes.values() for side in sides)
        blobs = {entry.blob for entry in entries if entry and entry.blob}
        with Layout(source.root).store.reader() as read:
            Layout(destination.root).store.keep(map(read, blobs))

    def added_by(self, number: int) -> Changes:
        """What the earlier result of that number changed in the one before it."""
        return compose(opposite(self._after(number)), self.earlier[number].changes)

    def count_held(
        self,
        holds: Callable[[Changes], bool],
        is_applied: Callable[[EarlierResult], bool] | None = None,
    ) -> int:
        """How many of the earlier results a folder or a commit has, up to the latest."""
        for number, earlier in reversed(list(enumerate(self.earlier))):
            if is_applied and is_applied(earlier):
                return number + 1
            # Neither is enough alone where a result only took something back.
            if holds(self.added_by(number)) and holds(earlier.changes):
                return number + 1
        return 0

    def missing(self, held: int) -> Changes:
        """From the first `held` earlier results to this run's capture."""
        return compose(opposite(self._after(held)), self.start)

    def _after(self, count: int) -> Changes:
        return self.earlier[count - 1].changes if count else {}


def own_changes(workspace: Workspace, tree: str) -> Changes:
    return CheckpointDiff(Layout(workspace.root), tree).differences()
