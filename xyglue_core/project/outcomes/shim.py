"""What the stand-ins for `go` and `cargo` share. They run inside the watched command."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path


class Recorder:
    """Writes the records that `records.py` reads."""

    def __init__(self) -> None:
        # Taken away, since a runner that one of the tests starts is that test's own business.
        scratch = Path(os.environ.pop("XYGLUE_WATCH"))
        self._file = scratch / "reports" / f"{os.urandom(8).hex()}.jsonl"
        self.only: dict[str, list[str]] = {}
        if (scratch / "only.json").exists():
            self.only = json.loads((scratch / "only.json").read_bytes())

    def write(self, file: Path, test: str, outcome: str | None, **details: object) -> None:
        record = {"file": file, "test": test, "outcome": outcome, **details}
        with self._file.open("a") as records:
            records.write(json.dumps(record, default=str) + "\n")

    def wanted_names(self) -> list[str]:
        """Empty where everything is wanted, or some whole file or package."""
        names = sorted({name for names in self.only.values() for name in names})
        return [] if "" in names else names


class RunningProgram:
    """A program whose lines are read as they come."""

    def __init__(self, words: Sequence[str], stderr: int | None = None) -> None:
        self._process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=stderr)

    def __iter__(self) -> Iterator[str]:
        for line in self._process.stdout or ():
            yield line.decode(errors="replace")

    def status(self) -> int:
        status = self._process.wait()
        return status if status >= 0 else 128 - status


def output_of(*words: str) -> str:
    return subprocess.run(words, capture_output=True, check=False).stdout.decode(errors="replace")


def show(text: str, *, error: bool = False) -> None:
    stream = sys.stderr if error else sys.stdout
    stream.buffer.write(text.encode(errors="replace"))
    stream.buffer.flush()
