"""Which files hold secrets. They stay out of working copies, and file tools refuse them."""

import os
import re
from pathlib import Path

from xyglue_core.text import decode

_SECRET_NAMES = frozenset(
    {
        ".envrc",
        "id_rsa",
        "id_dsa",
        "id_ecdsa",
        "id_ed25519",
        ".netrc",
        ".pypirc",
        ".pgpass",
        ".git-credentials",
        "credentials.json",
        # Lists of MCP servers, with their keys.
        ".mcp.json",
        "mcp.json",
    }
)
_SECRET_ENDINGS = (".env", ".key", ".p12", ".pfx")
_EXAMPLE_NAMES = ("example.env", "sample.env")
_EXAMPLE_ENDINGS = (".example", ".sample", ".template")
_SECRET_FOLDERS = frozenset({".ssh", ".gnupg"})
_SECRET_PLACES = (
    "/.aws/credentials",
    "/.docker/config.json",
    "/.kube/config",
    "/.config/gh/hosts.yml",
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----")
_LONGEST_PEM = 1024 * 1024


def is_secret_file(relative_path: str) -> bool:
    """Judges by the name alone. Where the file is at hand, ask `holds_private_key` as well."""
    path = relative_path.lower()
    *folders, name = path.split("/")
    if name in _EXAMPLE_NAMES or name.endswith(_EXAMPLE_ENDINGS):
        return False
    return (
        name in _SECRET_NAMES
        or name.startswith(".env.")
        or name.endswith(_SECRET_ENDINGS)
        or not _SECRET_FOLDERS.isdisjoint(folders)
        or f"/{path}".endswith(_SECRET_PLACES)
    )


def secret_text(data: bytes) -> str:
    """A file that may hold secrets, as redaction sees all text: without NULs.

    UTF-16 that no BOM announces, such as a line that PowerShell added, is full of them.
    """
    return decode(data).replace("\0", "")


def holds_private_key(file: str | Path) -> bool:
    """True for a `.pem` file with a private key. Others hold certificates, which projects need."""
    if not os.fspath(file).lower().endswith(".pem") or not Path(file).is_file():
        return False
    with Path(file).open("rb") as pem:
        return _PRIVATE_KEY.search(secret_text(pem.read(_LONGEST_PEM))) is not None
