"""The secrets kept in the data folder. Each is made on first use, readable by its owner only."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from xyglue_core.errors import SetupError
from xyglue_core.home import OWNERS_TOKEN_FILE, data_folder
from xyglue_core.text import decode


def api_token() -> str:
    """What the API takes as `Authorization: Bearer`. Deleting its file revokes it."""
    return _kept_secret(OWNERS_TOKEN_FILE)


def is_api_token(given: str) -> bool:
    return secrets.compare_digest(given.strip().encode(errors="replace"), api_token().encode())


def secret_key() -> str:
    """Django's signing key."""
    return _kept_secret("secret-key")


def _kept_secret(name: str) -> str:
    file = data_folder() / name
    try:
        if not file.exists():
            _create(file)
        secret = decode(file.read_bytes(), "strict").strip()
    except (OSError, ValueError) as error:
        raise SetupError(f"{file} cannot be used: {error}") from None
    if not secret:
        raise SetupError(f"{file} is empty. Delete it, and a new one will be made.")
    return secret


def _create(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=file.parent, prefix=f".{file.name}-") as draft:
        draft.write(secrets.token_hex(32) + "\n")
        draft.flush()
        # A link appears whole and never replaces: of processes that race, all read the winner's.
        with suppress(FileExistsError):
            file.hardlink_to(draft.name)
