"""The source text of the tests that a patch touches, which shows edits, moves and new names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from xyglue_core.project.outcomes.report import Case
from xyglue_core.workspace.files import is_within
from xyglue_core.workspace.patch import Patch

_DEFINITION = re.compile(
    r"""\b(?:def|fn|func|fun|void)\s+(\w+)\s*[(<\[]|^\s*[\w.]+\(\s*(['"`])(.+?)\2\s*,"""
)
_KEPT_IN_A_MOVE = 0.8

# A test's lines, without its name, blank lines or indentation.
Body = tuple[str, ...]


class Sources:
    def __init__(self, patch: Patch, paths: Iterable[str]) -> None:
        self._paths = set(paths)
        self._old, self._new = (_bodies(self._paths, read) for read in (patch.before, patch.after))

    def is_touched(self, case: Case) -> bool:
        """Whether the patch may have written the file that holds this test."""
        if case.file is None:
            return case.title in self._new
        return any(_lies_in(path, case) for path in self._paths)

    def is_edited(self, case: Case) -> bool:
        return _of(case, self._old) != _of(case, self._new)

    def is_old(self, case: Case) -> bool:
        """Whether the project had this test before, as it is now."""
        return not self.is_touched(case) or (
            bool(_of(case, self._old)) and not self.is_edited(case)
        )

    def is_the_same_test(self, gone: Case, new: Case) -> bool:
        """Under a new name, in another file or group, or with other parameters."""
        old_bodies, new_bodies = _of(gone, self._old), _of(new, self._new)
        if gone.title == new.title:
            stayed = gone.file == new.file and len(old_bodies) <= 1
            if stayed or not (old_bodies or new_bodies):
                return True
        return any(_is_kept(old, now) for old in old_bodies for now in new_bodies)


def _is_kept(old: Body, new: Body) -> bool:
    lines = set(old[1:] or old)
    return len(lines.intersection(new)) >= _KEPT_IN_A_MOVE * len(lines)


def _lies_in(path: str, case: Case) -> bool:
    return case.file in (None, ".") or is_within(path, {case.file})


def _of(case: Case, bodies: dict[str, list[tuple[str, Body]]]) -> list[Body]:
    return [body for path, body in bodies.get(case.title, ()) if _lies_in(path, case)]


def _bodies(
    paths: Iterable[str], read: Callable[[str], str | None]
) -> dict[str, list[tuple[str, Body]]]:
    bodies = defaultdict(list)
    for path in sorted(paths):
        for title, body in _definitions((read(path) or "").splitlines()):
            bodies[title].append((path, body))
    return bodies


def _definitions(lines: list[str]) -> Iterator[tuple[str, Body]]:
    """In any language, a definition goes on for as long as its lines are indented further."""
    depths = [len(line) - len(line.lstrip()) for line in lines]
    for start, line in enumerate(lines):
        if not (found := _DEFINITION.search(line[:500])):
            continue
        title = found[1] or found[3]
        body = [line.replace(title, "").strip()]
        for place in range(start + 1, len(lines)):
            text = lines[place].strip()
            if text and depths[place] <= depths[start] and not text.startswith(")"):
                break
            if re.search(r"\w", text):
                body.append(text)
        yield title, tuple(body)
