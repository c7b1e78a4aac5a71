"""What `protect` means: gitignore patterns, with braces, in which an exact path is itself."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import bracex

from xyglue_core.brief.model import Brief
from xyglue_core.errors import InputError
from xyglue_core.proof.wording import some
from xyglue_core.workspace.files import printable
from xyglue_core.workspace.patch import Patch
from xyglue_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_MOST_EXPANSIONS = 1_000
_IDLE = "matches no file, so it protects nothing."


class Protection:
    """Raises InputError for a line that is no pattern. Lines are relative to the `package`."""

    def __init__(self, lines: Sequence[str], package: str = "") -> None:
        self._spec = protect_spec(lines, package) if lines else None

    def protects(self, path: str) -> bool:
        return self._spec is not None and self._spec.match_file(printable(path))

    def releases(self, path: str) -> bool:
        """Whether a `!` line names the file, which says that the goal is to change it."""
        return self._spec is not None and self._spec.check_file(printable(path)).include is False


def idle_patterns(protect: Sequence[str], workspace: Workspace) -> list[str]:
    """A sentence for each line that matches none of the project's files."""
    guards = [line for line in protect if not line.startswith("!")]
    files = list(map(printable, workspace.files(workspace.start_tree))) if guards else []
    specs = {line: protect_spec([line], workspace.origin().package) for line in guards}
    idle = (line for line in guards if not any(map(specs[line].match_file, files)))
    return [f"The pattern {line} {_IDLE}" for line in idle]


def with_idle_patterns(brief: Brief, workspace: Workspace) -> Brief:
    others = [note for note in brief.notes if not note.endswith(_IDLE)]
    return brief.model_copy(update={"notes": [*others, *idle_patterns(brief.protect, workspace)]})


def protected_changes(protect: Sequence[str], patch: Patch) -> dict[str, list[str]]:
    """A sentence for each way in which protected files were touched, with those files."""
    protection, found = Protection(protect, patch.package), {}
    touched = patch.touched if protect else {}
    for status, verb in (("modified", "changes"), ("deleted", "deletes")):
        paths = [printable(p) for p in touched if touched[p] == status and protection.protects(p)]
        if paths:
            noun = "files" if len(paths) > 1 else "file"
            found[f"It {verb} the protected {noun} {some(paths, most=5)}."] = paths
    return found


def protect_spec(lines: Iterable[str], package: str = "") -> "GitIgnoreSpec":
    try:
        forms = (form for line in lines for form in _readings(line))
        return gitignore_spec([_from_the_root(form, package) for form in forms])
    except (ValueError, re.error, bracex.ExpansionLimitException) as error:
        raise InputError(f"protect takes gitignore patterns. {error}.") from error


def gitignore_spec(lines: Iterable[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(lines)


def _from_the_root(form: str, package: str) -> str:
    sign, pattern = ("!", form[1:]) if form.startswith("!") else ("", form)
    if not package or not pattern.strip() or form.startswith("#"):
        return form
    is_anchored = "/" in pattern.rstrip().removesuffix("/")
    folder = re.sub(r"([\\*?\[\]])", r"\\\1", package)
    path = posixpath.normpath(f"/{folder}/{pattern if is_anchored else '**/' + pattern}")
    return sign + path + ("/" if pattern.endswith("/") else "")


def _readings(line: str) -> Iterator[str]:
    # People write `./tests`, which git would match with nothing.
    if line.startswith(("./", "!./")):
        line = line.replace("./", "/", 1)
    expanded = bracex.expand(line, keep_escapes=True, limit=_MOST_EXPANSIONS)
    for form in dict.fromkeys([line, *expanded]):
        # `app/[id]/page.tsx` is a set of letters to git, and a real path in many projects.
        literal = re.sub(r"(?<!\\)([\[\]])", r"\\\1", form)
        yield literal
        if literal != form and _is_pattern(form):
            yield form


def _is_pattern(form: str) -> bool:
    """`[user-id]` is no set of letters, since its range runs backwards. Nor is `[[...slug]]`."""
    if "[[" in form:
        return False
    try:
        gitignore_spec([form])
    except (ValueError, re.error):
        return False
    return True
