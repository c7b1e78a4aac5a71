"""How each model last answered, so that no page calls one ready after its key was refused."""

import hashlib
from contextlib import suppress
from pathlib import Path

from xyglue_core.home import data_folder
from xyglue_core.private_files import changing_private, read_private

LAST_CALLS_FILE = "last-calls.json"


class LastCall:
    """Of one model under one `setup`, such as its key and address. Another setup starts afresh."""

    def __init__(self, spec: str, *setup: object) -> None:
        self._spec = spec
        self._setup = hashlib.sha256(ascii(setup).encode()).hexdigest()[:8]

    @property
    def failure(self) -> str | None:
        """Empty if it answered, and None if nothing is known."""
        with suppress(OSError, ValueError):
            match read_private(_file()).get(self._spec):
                case {"setup": self._setup, "failure": str(failure)}:
                    return failure
        return None

    def note(self, failure: str = "") -> None:
        """It only informs a page, so a call never fails for want of this."""
        if failure != self.failure and data_folder().is_dir():
            with suppress(OSError, ValueError), changing_private(_file()) as calls:
                calls[self._spec] = {"setup": self._setup, "failure": failure}


def _file() -> Path:
    return data_folder() / LAST_CALLS_FILE
