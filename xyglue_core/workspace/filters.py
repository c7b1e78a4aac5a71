"""Stands in for a repository's clean and smudge filters, such as git-lfs and git-crypt.

A filter needs programs, keys or a server, and a copy gets none of them. So the capture keeps a
table of each filtered file beside the id of its stored form, and `filter.sh` looks them up.
"""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from xyglue_core.secret_files import holds_private_key, is_secret_file
from xyglue_core.workspace.checkout import Checkout, Version
from xyglue_core.workspace.files import is_within
from xyglue_core.workspace.git import GitError, quote, split_paths
from xyglue_core.workspace.index import Indexed
from xyglue_core.workspace.repository import Repository

_SCRIPT = Path(__file__).with_name("filter.sh")
# Where `git rebase --abort` goes back to.
_REBASED_HEADS = ("rebase-merge/orig-head", "rebase-apply/orig-head")


class StandIn:
    def __init__(
        self, repository: Repository, captured: Path, table: Path, left_out: Collection[str]
    ) -> None:
        self._repository, self._captured = repository, captured.resolve()
        self._table, self._left_out = table, left_out

    def prepare(self, index: list[Indexed], head: str | None) -> bytes:
        """Fills the table, and returns the attributes that lead git to it, if any are needed.

        `head` is None where the captured files are known to be just those of `index`.
        """
        repository = self._repository
        if not repository.filters:
            return b""
        layers = [index, *map(repository.files_of, self._commits(head) if head else [])]
        prefix = repository.prefix
        files = {e.path for layer in layers for e in layer if e.mode.startswith("100")}
        with tempfile.TemporaryDirectory(prefix="xyglue-") as scratch:
            checkout = Checkout(repository, Path(scratch))
            filtered = checkout.filtered([path for path in files if path.startswith(prefix)])
            if not filtered:
                return b""
            (self._table / "ids").mkdir(parents=True)
            shutil.copyfile(_SCRIPT, self._table / _SCRIPT.name)
            shown = {path for path in filtered if self._may_be_shown(path.removeprefix(prefix))}
            layers = [
                [e for e in layer if e.path in shown and e.mode.startswith("100")]
                for layer in layers
            ]
            changed: list[str] = []
            if head is not None:
                listing = ("ls-files", "-z", "--modified", "--", f":(literal){prefix or '.'}")
                changed = split_paths(checkout.git(checkout.users_index(), *listing))
            self._fill(checkout, layers, set(changed))
        # By the ending of their names, so that a file that is moved is still found.
        patterns = {_pattern(path) for path in filtered}
        return b"* -filter\n" + b"".join(quote(p) + b" filter=xyglue\n" for p in sorted(patterns))

    def settings(self) -> dict[str, str]:
        script = shlex.quote(str(self._table / _SCRIPT.name)).replace("%", "%%")
        settings = {
            f"filter.xyglue.{way}": f"/bin/sh {script} {way} %f" for way in ("clean", "smudge")
        }
        for name in self._repository.filters:
            if f"diff.{name}.textconv" in self._repository.settings:
                settings[f"diff.{name}.textconv"] = "cat"  # git smudges a file before this.
        return settings | {"filter.xyglue.required": "true"}

    def _commits(self, head: str) -> list[str]:
        files = (self._repository.git_folder / name for name in _REBASED_HEADS)
        return [head, *(file.read_text().strip() for file in files if file.is_file())]

    def _may_be_shown(self, name: str) -> bool:
        return not is_secret_file(name) and not is_within(name, self._left_out)

    def _fill(self, checkout: Checkout, layers: list[list[Indexed]], changed: set[str]) -> None:
        prefix, index = self._repository.prefix, layers[0]
        known, sparse = set(), set()
        for entry in index:
            file = self._captured / entry.path.removeprefix(prefix)
            if not file.is_file() or file.resolve() != file:
                if entry.skipped:
                    sparse.add(entry.path)
                continue
            self._enter(entry.path, "now", file)
            if entry.stage == "0" and entry.path not in changed:
                self._enter(entry.path, f"0-{entry.id}", file)
                known.add((entry.path, entry.id))
        # Only the user's filter can give the versions that are not in the folder.
        stages = [[entry for entry in index if entry.stage == stage] for stage in "0213"]
        for number, layer in enumerate([*stages, *layers[1:]]):
            wanted = {
                entry.path: Version(entry.mode, entry.id)
                for entry in layer
                if (entry.path, entry.id) not in known and entry.path not in sparse
            }
            known.update((path, version.id) for path, version in wanted.items())
            for path, file in _written(checkout, wanted).items():
                if not holds_private_key(file):
                    self._enter(path, f"{number}-{wanted[path].id}", file)

    def _enter(self, path: str, name: str, file: Path) -> None:
        entry = self._table / "paths" / path.removeprefix(self._repository.prefix) / name
        entry.parent.mkdir(parents=True, exist_ok=True)
        _share(file, entry)
        if blob := name.partition("-")[2]:
            _share(entry, self._table / "ids" / blob)


def _written(checkout: Checkout, versions: dict[str, Version]) -> dict[str, Path]:
    """Those that the filter can give. git-lfs, for one, fails on a file that it cannot fetch."""
    with suppress(GitError):
        folder = checkout.write(versions)
        return {path: folder / path for path in versions}
    if len(versions) == 1:
        return {}
    return {
        p: f for path in versions for p, f in _written(checkout, {path: versions[path]}).items()
    }


def _share(file: Path, place: Path) -> None:
    if not place.exists():
        try:
            os.link(file, place)
        except OSError:
            shutil.copyfile(file, place)


def _pattern(path: str) -> str:
    _, dot, ending = path.rpartition("/")[2].rpartition(".")
    literal = re.sub(r"[][*?\\!]", r"\\\g<0>", ending)
    return f"*.{literal}" if dot else literal
