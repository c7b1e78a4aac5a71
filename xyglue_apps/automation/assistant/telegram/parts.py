"""Cuts a message to fit Telegram."""

import re
from collections.abc import Iterator

# Telegram allows 4,096 characters. Counting UTF-16 units, as its entities do, is never too few.
LONGEST_MESSAGE = 4096
# What an app would hide, or obey by reordering the command that is being approved.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f\u200b\u202a-\u202e\u2066-\u2069]")


def parts_of(text: str) -> Iterator[str]:
    """Cut at the end of a line where there is one. No part is blank, which would be refused."""
    text = _UNSEEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", text.replace("\r\n", "\n"))
    while text:
        units = text[:LONGEST_MESSAGE].encode("utf-16-le")[: 2 * LONGEST_MESSAGE]
        part = units.decode("utf-16-le", errors="ignore")
        if len(part) < len(text) and (end := part.rfind("\n")) > len(part) // 2:
            part = part[: end + 1]
        text = text[len(part) :]
        if part.strip():
            yield part
