"""What a spec takes for granted about a project's files."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from xyglue_apps.learning.template_specs.spec import TemplateSpec
from xyglue_core.brief.model import Brief
from xyglue_core.errors import ToolError
from xyglue_core.tools.paths import resolve_inside

ABSENT = ""
_PRESENT = "present"
_FILE_NAME = re.compile(r"[\w./-]+")
_MOST_NAMES = 2_000


def file_digest(folder: Path, name: str) -> str:
    try:
        file = resolve_inside(folder, name)
        if not file.is_file():
            return ABSENT
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:32]
    except (ToolError, OSError):
        return ABSENT


def files_named_in(texts: Iterable[str], folder: Path) -> dict[str, str]:
    """The digest of each of the folder's files that these commands or instructions name."""
    top = {entry.name for entry in folder.iterdir()}
    words = dict.fromkeys(
        word.rstrip(".").removeprefix("./") for text in texts for word in _FILE_NAME.findall(text)
    )
    names = [word for word in words if word.partition("/")[0] in top][:_MOST_NAMES]
    return {name: found for name in names if (found := file_digest(folder, name))}


def files_assumed(spec: TemplateSpec, folder: Path) -> dict[str, str]:
    """The files that a spec names, as they were in the project where it worked."""
    texts = [text for c in spec.brief.checks for text in (c.run, *c.files.values())]
    for step in spec.path.steps:
        texts += [str(step.params.get(key, "")) for key in ("command", "instruction")]
    edited = [str(step.params["path"]) for step in spec.path.steps if "path" in step.params]
    names = [*edited, *(name for name, _ in _whole_files(spec.brief))]
    found = {name: digest for name in names if (digest := file_digest(folder, name))}
    # Code names a module without its ending: `from shop import total` needs shop.py, or shop/.
    words = {word for text in texts for word in re.findall(r"\w+", text)}
    modules = {entry.name: _PRESENT for entry in folder.iterdir() if entry.stem in words}
    return modules | files_named_in(texts, folder) | found


def suits(brief: Brief, assumed: Mapping[str, str], folder: Path) -> bool:
    """Whether the project has those files, and no step would write over one it has never seen."""
    return all((folder / name).exists() for name in assumed) and all(
        file_digest(folder, name) in (ABSENT, assumed.get(name), written)
        for name, written in _whole_files(brief)
    )


def _whole_files(brief: Brief) -> Iterator[tuple[str, str]]:
    for path in brief.paths:
        for step in path.steps:
            if step.tool == "write_file":
                content = str(step.params.get("content")).encode(errors="replace")
                yield str(step.params.get("path")), hashlib.sha256(content).hexdigest()[:32]
