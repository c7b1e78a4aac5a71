"""The files that a step or check brings with it. They lie outside the copy, so never in a diff."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from xyglue_core.errors import InputError

_step_files: ContextVar[Mapping[str, str] | None] = ContextVar("step_files", default=None)


def write_own_files(files: Mapping[str, str], folder: Path, owner: str) -> None:
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        file = folder / name
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"{owner} cannot have '{name}': {reason}.") from error
        file.chmod(0o555 if text.startswith("#!") else 0o444)


@contextmanager
def bringing(files: Mapping[str, str]) -> Iterator[None]:
    """Within this, shell_exec gives its command these files."""
    token = _step_files.set(files)
    try:
        yield
    finally:
        _step_files.reset(token)


@contextmanager
def laid_out(parent: Path) -> Iterator[Path | None]:
    """A new folder in `parent` with the current step's files, if it has any."""
    if not (files := _step_files.get()):
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="files-", dir=parent) as folder:
        write_own_files(files, Path(folder), "The step")
        yield Path(folder)
