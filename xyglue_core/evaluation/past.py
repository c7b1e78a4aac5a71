"""The project as it was before a commit, with nothing in it that tells of what came later."""

import json
import os
import time
from contextlib import suppress
from importlib.metadata import Distribution
from pathlib import Path

from xyglue_core.proof.protection import protect_spec
from xyglue_core.text import decode
from xyglue_core.workspace.files import explaining, is_within, parents, remove
from xyglue_core.workspace.git import line, run_git
from xyglue_core.workspace.index import SUBMODULE
from xyglue_core.workspace.proposed import ProposedChange, capture_change
from xyglue_core.workspace.repository import Repository
from xyglue_core.workspace.scan import Found, Listing, classify_folder, list_folder, walk
from xyglue_core.workspace.workspace import Workspace

# Enough for `git log` and `git blame` to help, and quick to copy from any repository.
_COMMITS_KEPT = 200
_BUNDLERS_CACHES = (".cache", ".vite", ".vitest")


def capture_commit(
    workspace: Workspace,
    repository: Repository,
    parent: str,
    commit: str,
    keep: list[str],
    package: str,
) -> str:
    """Captures the parent with today's dependencies, and returns the checkpoint of the commit.

    Ignored files are left out unless `keep` names them: a build or a coverage report of today's
    code would give the answer away.
    """
    entries = repository.inside(repository.files_of(parent))
    tracked = {entry.path for entry in entries}
    folders = {"", *(folder for path in tracked for folder in parents(path))}
    submodules = [entry.path for entry in entries if entry.mode == SUBMODULE]
    kept = protect_spec(keep, package)

    def belongs(found: Found, path: str, entry: os.DirEntry[str]) -> bool:
        if path in tracked or is_within(path, submodules) or kept.match_file(path):
            return True
        is_apart = found in (Found.DEPENDENCIES, Found.HISTORY) or _links_to_dependencies(entry)
        return is_apart and path.rpartition("/")[0] in folders

    def narrow(listing: Listing) -> Listing:
        wanted = {path for found, path, entry in listing if belongs(found, path, entry)}
        wanted |= {folder for path in wanted for folder in parents(path)}
        return [item for item in listing if item[1] in wanted]

    change = ProposedChange(kind="ref", title=commit[:12], base=parent, head=commit)
    tree = capture_change(workspace, repository.folder, change, package=package, narrow=narrow)
    with explaining("capture the parent commit"):
        for dependencies in workspace.origin().dependency_folders:
            _remove_todays_code(workspace.origin_path / dependencies.path, repository.folder)
    return tree


def starting_folder(workspace: Workspace) -> Path:
    """A copy of the capture that stands alone: its `.git` holds the past, and borrows nothing."""
    copy = workspace.copy("start")
    copy.clone()
    now = time.time()
    with explaining("prepare the parent commit"):
        for found, _, entry in list(walk(copy.path)):
            if found is Found.HISTORY:
                _cut_off(Path(entry.path))
            else:
                # The files that changed since would otherwise be the newest.
                os.utime(entry.path, (now, now), follow_symlinks=False)
    return copy.path / workspace.origin().package


def _cut_off(git_folder: Path) -> None:
    def git(*arguments: str, feed: bytes = b"") -> bytes:
        return run_git(git_folder.parent, "--git-dir=.git", *arguments, feed=feed)

    head = line(git("rev-parse", "HEAD"))
    # A partial clone has not the files of earlier commits.
    is_partial = "partialclone" in decode((git_folder / "config").read_bytes()).lower()
    listed = git("rev-list", "--parents", f"-{1 if is_partial else _COMMITS_KEPT}", head)
    commits = {commit: above for commit, *above in map(str.split, decode(listed).splitlines())}
    ends = [c for c, above in commits.items() if any(each not in commits for each in above)]
    with suppress(FileNotFoundError):
        ends += (c for c in decode((git_folder / "shallow").read_bytes()).split() if c in commits)
    # Even a branch that is no later than HEAD can be named after what was done on it.
    for name in ("packed-refs", "refs/heads", "shallow", "logs"):
        remove(git_folder / name)
    if ends:
        (git_folder / "shallow").write_text("".join(f"{commit}\n" for commit in ends))
    (git_folder / "HEAD").write_text(f"{head}\n")
    git("pack-objects", "--revs", "--quiet", ".git/objects/pack/pack", feed=f"{head}\n".encode())
    remove(git_folder / "objects/info/alternates")


def _links_to_dependencies(entry: os.DirEntry[str]) -> bool:
    with suppress(OSError):
        if entry.is_symlink() and entry.is_dir():
            return classify_folder(entry.name, list_folder(entry.path)) is Found.DEPENDENCIES
    return False


def _remove_todays_code(dependencies: Path, project: Path) -> None:
    """What `pip install .` or a bundler put among the dependencies."""
    for name in _BUNDLERS_CACHES:
        remove(dependencies / name)
    for record in dependencies.glob("lib/*/site-packages/*.dist-info/direct_url.json"):
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            origin = json.loads(record.read_bytes())
            is_ours = f"{origin['url']}/".startswith(f"{project.as_uri()}/")
            if not is_ours or origin.get("dir_info", {}).get("editable"):
                continue
            for file in Distribution.at(record.parent).files or ():
                place = Path(os.path.normpath(record.parent.parent / file))
                # Its metadata and its commands stay, since tests may ask for them.
                is_code = file.parts[0] not in ("..", record.parent.name)
                if is_code and place.parent.resolve().is_relative_to(dependencies.resolve()):
                    remove(place)
