"""Throwaway copies of the project, so that trying things leaves no trace in the working copy."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NOT_SOURCE = {"node_modules", "__pycache__", "site-packages", "build", "dist"}
_NAMING_THE_PROJECT = (
    *("bin/*", ".bin/*", "lib/*/site-packages/*.pth", "lib/*/site-packages/*.egg-link"),
    "lib/*/site-packages/*editable*.py",
)


def is_environment(folder: Path) -> bool:
    return folder.name == "node_modules" or (folder / "pyvenv.cfg").is_file()


def source_files(root: Path) -> Iterator[Path]:
    """Relative paths, leaving out hidden, built and dependency folders."""
    for parent, folders, names in os.walk(root):
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and name not in _NOT_SOURCE and not is_environment(Path(parent, name))
        )
        yield from (Path(parent, name).relative_to(root) for name in sorted(names))


@contextmanager
def scratch_copy(root: Path, *, environments: bool) -> Iterator[Path]:
    """Without its environments, the copy is what a fresh checkout would be."""

    def left_out(parent: str, names: list[str]) -> list[str]:
        # Cargo's build folder is large, and names the place where it was built.
        built = ["target"] if "Cargo.toml" in names else []
        return built + [n for n in names if not environments and is_environment(Path(parent, n))]

    # Not under /tmp, which in the sandbox is memory.
    with tempfile.TemporaryDirectory(dir=Path.home(), ignore_cleanup_errors=True) as place:
        copy = Path(place).resolve() / "project"
        # A package of a workspace needs its siblings.
        package = os.environ.get("XYGLUE_PACKAGE", "") if root == Path.cwd() else ""
        top = root.parents[package.count("/")] if package else root
        shutil.copytree(top, copy, symlinks=True, ignore=left_out)
        for environment in filter(is_environment, {*copy.iterdir(), *(copy / package).iterdir()}):
            relocate(environment, top, copy)
        yield copy / package


def relocate(environment: Path, old: Path, new: Path) -> None:
    """Point scripts and editable installs at `new`, or they would go on running `old`'s code."""
    named = re.compile(re.escape(os.fsencode(old)) + rb"(?![\w.-])")
    for file in (file for pattern in _NAMING_THE_PROJECT for file in environment.glob(pattern)):
        if file.is_symlink() or not file.is_file() or b"\0" in (text := file.read_bytes()):
            continue
        if named.search(text) and file.resolve().is_relative_to(new):
            file.write_bytes(named.sub(lambda _: os.fsencode(new), text))
