"""Which of a project's own additions to XYGLUE the user has trusted.

Trust is kept in the data folder, out of the project's reach. It holds for one folder, one subject
and the exact content of that subject's files.
"""

import hashlib
import json
import os
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from xyglue_core.errors import InputError
from xyglue_core.secret_files import holds_private_key, is_secret_file
from xyglue_core.trust.settings import FILE, parse_settings

PLAYBOOKS = "playbooks"
MCP_SERVERS = "mcp"
SETTINGS = "settings"
# What a project can bring, and the file or folder that holds it.
SUBJECTS = {PLAYBOOKS: ".xyglue/playbooks", MCP_SERVERS: ".mcp.json", SETTINGS: FILE}
MOST_FILES = 1_000
MOST_BYTES = 20 * 2**20
# These appear by themselves, so they are neither trusted nor used.
_LITTER = {"__pycache__", ".DS_Store", ".git"}

TrustStatus = Literal["trusted", "changed", "unknown"]
# Each file's path within the project, and the SHA-256 of its content.
Contents = dict[str, str]


@dataclass(frozen=True)
class Trust:
    """The record for one project folder."""

    data_folder: Path
    folder: Path

    @property
    def command(self) -> str:
        return f"xyglue trust {shlex.quote(str(self.folder))}"

    def grant(self) -> list[str]:
        """Trust what the folder holds now, and name those files."""
        if not os.path.isdir(self.folder):  # noqa: PTH112 (Path.is_dir raises for a long name)
            raise InputError(f"{str(self.folder)!r:.200} is not a folder.")
        found = {subject: contents_of(self.folder, subject) for subject in SUBJECTS}
        if not any(found.values()):
            places = ", ".join(SUBJECTS.values())
            raise InputError(f"There is nothing to trust: {self.folder} has none of {places}.")
        if found[SETTINGS]:
            file = self.folder / SUBJECTS[SETTINGS]
            if not file.is_file():
                raise InputError(f"{file} is not a file.")
            parse_settings(file.read_bytes(), file)
        self.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._file.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.write_text(json.dumps({"folder": str(self.folder), "trusted": found}, indent=2))
            draft.replace(self._file)
        return [name for contents in found.values() for name in contents]

    def revoke(self) -> list[str]:
        """Forget the folder, which need no longer exist, and name the files that were trusted."""
        names = [name for contents in self._recorded().values() for name in contents]
        self._file.unlink(missing_ok=True)
        return names

    def status(self, subject: str, contents: Contents) -> TrustStatus:
        """Pass the contents of the copy that will be used: the folder may change meanwhile."""
        recorded = self._recorded().get(subject)
        return "unknown" if not recorded else "trusted" if recorded == contents else "changed"

    @property
    def _file(self) -> Path:
        key = hashlib.sha256(os.fsencode(self.folder)).hexdigest()
        return self.data_folder / "trust" / f"{key}.json"

    def _recorded(self) -> dict[str, Contents]:
        try:
            return dict(json.loads(self._file.read_bytes())["trusted"])
        except (OSError, ValueError, LookupError, TypeError):
            return {}


def trust_of(data_folder: Path, folder: str | os.PathLike[str]) -> Trust:
    """However the folder is spelled: relative, with `~`, or through a link."""
    if not isinstance(folder, str | os.PathLike) or not str(folder) or "\0" in str(folder):
        raise InputError(f"{folder!r:.200} is not the path of a folder.")
    return Trust(data_folder, Path(os.path.realpath(os.path.expanduser(folder))))  # noqa: PTH111


def contents_of(root: Path, subject: str) -> Contents:
    """A subject's files under `root`. Raises InputError for any that trust cannot be bound to."""
    place = Path(SUBJECTS[subject])
    if not os.path.lexists(root / place):
        return {}
    for parent in place.parents[:-1]:
        _refuse_link(root, parent)
    contents: Contents = {}
    waiting, room, seen = [place], MOST_BYTES, 0
    while waiting:
        name = waiting.pop()
        file = root / name
        _refuse_link(root, name)
        seen += 1
        try:
            if file.is_dir():
                waiting += (name / e.name for e in file.iterdir() if e.name not in _LITTER)
            # Secret files among the others never reach a run's copy.
            elif file.is_file() and (
                name == place or not (is_secret_file(str(name)) or holds_private_key(file))
            ):
                with file.open("rb") as stream:
                    content = stream.read(room + 1)
                room -= len(content)
                contents[name.as_posix()] = hashlib.sha256(content).hexdigest()
        except OSError as error:
            raise InputError(f"{name} cannot be read: {error.strerror}.") from None
        if seen > MOST_FILES or room < 0:
            raise InputError(f"{place} is over {MOST_FILES:,} files or {MOST_BYTES // 2**20} MB.")
    return dict(sorted(contents.items()))


def _refuse_link(root: Path, name: Path) -> None:
    if (root / name).is_symlink():
        raise InputError(f"{name} is a link, and trust covers only files that are really there.")
