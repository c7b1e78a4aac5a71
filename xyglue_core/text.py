"""The one place where bytes become text. Playbooks' scripts import it too."""

import webencodings


def decode(data: bytes, errors: str = "replace") -> str:
    """UTF-8, or the UTF-16 that a BOM announces. The BOM goes, and line ends stay as they are."""
    text: str = webencodings.decode(data, webencodings.UTF8, errors)[0]
    return text


def encoding_of(data: bytes) -> str:
    """The codec that `decode` reads it with, for writing a file back as it was saved."""
    name: str = webencodings.decode(data[:2], webencodings.UTF8)[1].codec_info.name
    return name
