"""The keys and addresses that were entered in Settings. They stay out of config.toml."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from xyglue_core.errors import InputError
from xyglue_core.home import data_folder
from xyglue_core.private_files import changing_private, read_private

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


def stored_credentials() -> dict[str, Credentials]:
    """By provider."""
    with _explained():
        return _read()


def stored_keys() -> list[str]:
    """For redaction, which also serves the error about a file that cannot be read."""
    with suppress(OSError, ValueError):
        return [each.key for each in _read().values()]
    return []


def store_credentials(provider: str, credentials: Credentials | None) -> None:
    """None forgets them."""
    with _explained(), changing_private(credentials_file()) as stored:
        stored.pop(provider, None)
        if credentials:
            stored[provider] = asdict(credentials)


def _read() -> dict[str, Credentials]:
    found = {}
    for provider, entry in read_private(credentials_file()).items():
        match entry:
            case {"key": str(key), "address": str(address)}:
                found[provider] = Credentials(key, address)
            case _:
                raise ValueError("each provider should have a key and an address")
    return found


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"{credentials_file()} cannot be used: {error}. Delete it, and connect the model anew."
        ) from None
