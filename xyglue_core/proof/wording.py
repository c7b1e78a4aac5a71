"""Small parts of the sentences in a proof."""

import re
from collections.abc import Iterable

from xyglue_core.project.outcomes.text import without_escapes

_LONGEST_ERROR = 300
# The surest first. A runner's last line is usually a count, or advice on where the log is.
_ERRORS = (
    r"E {2,}(\S.*)",
    r"((?:[\w.]+\.)?\w*(?:Error|Exception)\b(?: \[\w+\])?(?::.*)?)",
    r"((?:error|fatal|panic)(?:\[\w+\])?: .*|assertion .*failed.*|\S+\.\w+:\d+:(?:\d+:)? .*)",
    r"((?:ERROR:|ERR_PNPM_\w+|\[(?:[A-Z][a-z]+){2,}\]:|\[ERROR\])\s+\S.*)",
)
_NOISE = re.compile(r"npm (error|ERR!)|make(\[\d+\])?: (\*\*\*|Leaving)|[=\-─⎯\s]*$|Node\.js v\d")


def some(names: Iterable[str], most: int = 3) -> str:
    """A few of the names, for a sentence."""
    every = [name if len(name) <= 160 else f"{name[:160]}…" for name in dict.fromkeys(names)]
    rest = len(every) - most
    return ", ".join(every[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def error_in(output: str) -> str:
    """The one line that says what went wrong."""
    lines = [line.strip() for line in without_escapes(output).splitlines()]
    for pattern in _ERRORS:
        errors = [found[1] for line in lines if (found := re.fullmatch(pattern, line[:2000]))]
        if errors:
            # Of a Python traceback's chained errors, the last is the one that ended the program.
            is_traceback = pattern == _ERRORS[1] and "Traceback (most recent" in output
            return errors[-1 if is_traceback else 0][:_LONGEST_ERROR]
    telling = [line for line in lines if not _NOISE.match(line)] or list(filter(None, lines))
    return telling[-1][-_LONGEST_ERROR:] if telling else ""
