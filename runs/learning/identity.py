"""The facts beyond its Brief that tell one template from another."""

import hashlib
from pathlib import Path

from runs.playbooks import playbook_folders
from xyglue_core.brief.model import Brief
from xyglue_core.project.folder import Folder
from xyglue_core.project.stacks import read_project


def stack_of(folder: Path) -> str:
    """Such as "Python (Django); python -m pytest -q", or nothing where there is no code."""
    project = read_project(Folder(folder))
    tests = [stack.test_command for stack in project.tested]
    return "; ".join(filter(None, [project.describe(), *tests]))


def playbook_edition(brief: Brief, letter: str, folder: Path) -> str:
    """The playbook that wrote this path and all its checks, with a digest of its files.

    Not for a Brief from a file, which can name any playbook that it likes.
    """
    sources = {brief.path(letter).source, *(check.source for check in brief.checks)}
    if not brief.playbook or "model" in sources:
        return ""
    digest = hashlib.sha256()
    for file in _files_of(brief.playbook, folder):
        if "__pycache__" not in file.parts and file.is_file() and not file.is_symlink():
            digest.update(file.read_bytes())
    return f"{brief.playbook}@{digest.hexdigest()[:12]}"


def _files_of(name: str, folder: Path) -> list[Path]:
    from thinking.playbooks.library import load_library

    playbook = load_library(playbook_folders()).playbooks.get(name)
    if playbook and playbook.file.parent in playbook_folders():
        return [playbook.file]
    # One that neither the user nor XYGLUE has is the project's own.
    home = playbook.file.parent if playbook else folder / ".xyglue" / "playbooks"
    return sorted(home.rglob("*"))
