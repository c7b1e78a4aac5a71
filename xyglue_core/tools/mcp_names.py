"""A server's tool is named SERVER__TOOL, in the characters that every model provider accepts."""

import hashlib
import re

SEPARATOR = "__"
_LONGEST_NAME = 64
_LONGEST_PREFIX = 32


def prefix_of(server: str) -> str:
    """It never holds the separator, so a tool's name shows which server it belongs to."""
    prefix = re.sub(r"[^A-Za-z0-9-]+", "_", server).strip("_-")
    return (prefix if prefix[:1].isalpha() else f"mcp_{prefix}")[:_LONGEST_PREFIX].rstrip("_")


def tool_name(prefix: str, tool: str, *, distinct: bool = False) -> str:
    """`distinct` tells apart tools whose names differ only in characters that are replaced."""
    name = prefix + SEPARATOR + re.sub(r"[^A-Za-z0-9_-]", "_", tool)
    if len(name) <= _LONGEST_NAME and not distinct:
        return name
    mark = hashlib.sha256(tool.encode(errors="replace")).hexdigest()[:6]
    return f"{name[: _LONGEST_NAME - len(mark) - 1]}_{mark}"


def server_of(name: str) -> str | None:
    prefix, found, _ = name.partition(SEPARATOR)
    return prefix if found else None
