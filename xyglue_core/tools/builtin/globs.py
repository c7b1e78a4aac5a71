"""Globs as people and models write them."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from xyglue_core.errors import InputError, ToolError
from xyglue_core.proof.protection import protect_spec
from xyglue_core.tools.lookalikes import composed, difference, plain

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_MOST_COMPARED = 20_000
# What is seldom meant as it reads, and what to say if nothing matches it.
_MISTAKES = {
    r"[,|;]| \*": "Write alternatives in braces, as in '*.{ts,tsx}'.",
    r"^\^|\$$|^\.\*|\\\.": "It is a glob, such as '*.py', and not a regular expression.",
    r"\\\w": "Folders are separated by '/'.",
}


class Glob:
    """It reads as a line of `protect` does. A leading `!` takes every other file."""

    def __init__(self, written: str, folder: Path) -> None:
        self._written = written
        self._is_negated = written.startswith("!")
        self._line = written.removeprefix("!")
        if self._line.startswith(f"{folder}/"):
            self._line = self._line.removeprefix(str(folder))
        self._spec = self._read(composed(self._line))

    def matches(self, *names: str) -> bool:
        if self._is_negated and names[0].rpartition("/")[2] == self._written:
            return True
        return any(self._spec.match_file(composed(name)) for name in names) != self._is_negated

    def advice(self, names: Sequence[str]) -> Iterator[str]:
        """For a glob that matches none of these."""
        if self._is_negated:
            return
        if near := self._nearest(names):
            yield f"The nearest name is {near}.{difference(near, self._line)}"
        unbraced = re.sub(r"\{[^{}]*\}", "", self._line)
        yield from islice(
            (said for sign, said in _MISTAKES.items() if re.search(sign, unbraced)), 1
        )

    def _nearest(self, names: Sequence[str]) -> str | None:
        line = plain(self._line).lower().removeprefix("./").lstrip("/")
        last = line.rpartition("/")[2]
        loose = [(plain(name).lower(), name) for name in names]
        # In another case, then deeper down, then as part of a name or in another folder.
        for looser in (line, f"**/{line}", f"*{last}*" if last.strip("*") else ""):
            spec = self._read(looser)
            if found := next((name for low, name in loose if spec.match_file(low)), None):
                return found
        by_name = {low.rpartition("/")[2]: name for low, name in loose[:_MOST_COMPARED]}
        close = [] if "*" in last else get_close_matches(last, list(by_name), n=1, cutoff=0.8)
        return by_name[close[0]] if close else None

    def _read(self, line: str) -> "GitIgnoreSpec":
        # A shell's @(a|b) means what braces do, and neither # nor ! has a meaning here.
        line = re.sub(r"@\(([^()]*\|[^()]*)\)", lambda m: f"{{{m[1].replace('|', ',')}}}", line)
        line = re.sub(r"\{[^{}]*\}", lambda m: m[0].replace(", ", ","), line)
        try:
            return protect_spec([f"\\{line}" if line.startswith(("#", "!")) else line])
        except InputError as error:
            raise ToolError(f"'{self._written}' is not a valid glob: {error.__cause__}.") from None
