"""Turns a file that a person saved into text."""

import webencodings


def decode(data: bytes, errors: str = "replace") -> str:
    """UTF-8, or the UTF-16 that a BOM announces. The BOM goes, and line ends stay as they are."""
    text: str = webencodings.decode(data, webencodings.UTF8, errors)[0]
    return text
