"""Reads the keys that were entered in Settings. XYGLUE's errors need that, to hide them."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from xyglue_core.home import data_folder
from xyglue_core.private_files import read_private

CREDENTIALS_FILE = "credentials.json"


# Gives the user's file to a process that has a data folder of its own.
CREDENTIALS_VARIABLE = "XYGLUE_CREDENTIALS_FILE"


@dataclass(frozen=True)
class Credentials:
    """The key is sent to this address and no other. An empty one is the provider's own."""

    key: str = field(default="", repr=False)
    address: str = ""


def credentials_file() -> Path:
    return Path(os.environ.get(CREDENTIALS_VARIABLE) or data_folder() / CREDENTIALS_FILE)


def read_credentials() -> dict[str, Credentials]:
    found = {}
    for provider, entry in read_private(credentials_file()).items():
        match entry:
            case {"key": str(key), "address": str(address)}:
                found[provider] = Credentials(key, address)
            case _:
                raise ValueError("each provider should have a key and an address")
    return found


def stored_keys() -> list[str]:
    """For redaction, which also serves the error about a file that cannot be read."""
    with suppress(OSError, ValueError):
        return [each.key for each in read_credentials().values()]
    return []
