"""Reads a file that a person wrote for XYGLUE: settings, a Brief, a playbook, guidance, a goal."""

from xyglue_core.errors import InputError
from xyglue_core.text import decode


def written_text(content: bytes, name: object) -> str:
    """The same text whatever its BOM and line ends, or an InputError that starts with `name`."""
    try:
        text = decode(content, "strict")
    except UnicodeDecodeError as error:
        line = decode(content[: len(content) - len(error.object) + error.start]).count("\n") + 1
        raise InputError(f"{name} is not UTF-8 text (line {line}). Save it as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{name} is not UTF-8 text (it holds NULs). Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
