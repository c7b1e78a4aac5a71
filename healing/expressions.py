"""Every expression that a person or a model wrote runs on RE2, in time linear in the text."""

from functools import lru_cache
from typing import Any

import re2

from xyglue_core.text import decode


@lru_cache(maxsize=1024)
def compiled(expression: str) -> Any:
    """Ignores case, and `^` and `$` match at each line. Raises ValueError with the reason."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?im){expression}", options)
    except re2.error as error:
        reason = error.args[0]
        reason = decode(reason) if isinstance(reason, bytes) else reason
        raise ValueError(
            f"is not a valid expression: {reason.replace('(?im)', '', 1)}. "
            "The syntax is RE2's, which has no backreferences or lookaround"
        ) from None


def captures(expression: str, text: str) -> dict[str, str] | None:
    """The named groups of the first match, or None if there is no match."""
    found = compiled(expression).search(text.encode(errors="replace").decode())
    return {name: value for name, value in found.groupdict().items() if value} if found else None
