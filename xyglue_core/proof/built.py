"""Notices a change to compiled code whose tests would load what was built from the old code."""

import re
from collections.abc import Iterable, Sequence

from xyglue_core.brief.model import Check
from xyglue_core.trust.settings import FILE
from xyglue_core.workspace.files import printable
from xyglue_core.workspace.patch import Patch

_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".f90")
_EXTENSION = re.compile(r".*(\.(cpython-[\w-]+|abi3)\.so|\.node)")
_BUILDS = re.compile(r"\b(c?make|just|build\w*|rebuild|maturin|meson|install|sync|uv run)\b")


def why_not_rebuilt(
    patch: Patch, code_files: Iterable[str], commands: Sequence[Check]
) -> str | None:
    sources = sorted(path for path in code_files if path.endswith(_SOURCES))
    if not sources or any(_BUILDS.search(command.run) for command in commands):
        return None
    files = (*patch.project_files, *patch.workspace.origin().provided)
    built = (path for path in files if _EXTENSION.fullmatch(path) and path not in patch.edits)
    if extension := next(built, None):
        return (
            f"The change edits {printable(sources[0])}, but nothing builds {printable(extension)} "
            f"anew, so the tests ran the old code. Build it in the suite, or as `setup` in {FILE}."
        )
    return None
