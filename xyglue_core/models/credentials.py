"""The keys and addresses that were entered in Settings. They stay out of config.toml."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from xyglue_core.credentials_file import (
    Credentials,
    credentials_file,
    read_credentials,
)
from xyglue_core.errors import InputError
from xyglue_core.private_files import changing_private


def stored_credentials() -> dict[str, Credentials]:
    """By provider."""
    with _explained():
        return read_credentials()


def store_credentials(provider: str, credentials: Credentials | None) -> None:
    """None forgets them."""
    with _explained(), changing_private(credentials_file()) as stored:
        stored.pop(provider, None)
        if credentials:
            stored[provider] = asdict(credentials)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"{credentials_file()} cannot be used: {error}. Delete it, and connect the model anew."
        ) from None
