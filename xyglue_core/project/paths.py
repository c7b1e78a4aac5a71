"""Paths in a monorepo, where files are named from its root and commands start in a package."""

import posixpath
from pathlib import Path

VIRTUALENV_NAMES = (".venv", "venv")


def seen_from(start: str, path: str) -> str:
    """The way from `start` to `path`. Both are relative to the root, whose own name is empty."""
    return posixpath.relpath(f"/{path}", f"/{start}")


def root_above(folder: Path, package: str) -> Path:
    """The root, given the `folder` of its `package`."""
    return folder.parents[package.count("/")] if package else folder
