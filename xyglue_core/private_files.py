"""Small JSON files of the data folder that only their owner can read."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def read_private(file: Path) -> dict[str, Any]:
    """Empty if there is no file. Raises OSError or ValueError for one that cannot be read."""
    try:
        content = json.loads(file.read_bytes())
    except FileNotFoundError:
        return {}
    if not isinstance(content, dict):
        raise ValueError("it should hold a JSON object")
    return content


@contextmanager
def changing_private(file: Path) -> Iterator[dict[str, Any]]:
    """Writers take turns, and a reader sees the whole of one version."""
    from filelock import FileLock  # Slow to import, and most commands only read.

    with FileLock(f"{file}.lock", mode=0o600):
        content = read_private(file)
        yield content
        write_private(file, json.dumps(content, indent=2))


def write_private(file: Path, text: str) -> None:
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=f"{file.name}.") as scratch:
        draft = Path(scratch, file.name)
        draft.touch(0o600)
        draft.write_bytes(text.encode())
        draft.replace(file)
