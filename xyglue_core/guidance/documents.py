"""Finds and reads the Markdown files of guidance, never leaving their folder."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from xyglue_core.errors import InputError, ToolError, did_you_mean
from xyglue_core.prompt_text import clip
from xyglue_core.secret_files import holds_private_key
from xyglue_core.tools.paths import resolve_inside
from xyglue_core.written_files import written_text
from xyglue_core.yaml_files import parse_yaml

MOST_CHARACTERS = 24_000
_MOST_BYTES = 2**20
_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^[ \t]*(?:---|\.\.\.)[ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class Document:
    fields: dict[str, str]
    body: str


@dataclass(frozen=True)
class Documents:
    """Every method that reads raises an InputError which names the file."""

    folder: Path
    redact: Callable[[str], str]

    def names_in(self, place: str) -> list[str]:
        """Nothing where `place` is not a folder."""
        real = self._resolve(place)
        try:
            return sorted(entry.name for entry in real.iterdir() if entry.name.isprintable())
        except OSError:
            return []

    def find(self, place: str, name: str) -> str | None:
        """The path of `name` in `place`, in whichever case it was saved."""
        names = [found for found in self.names_in(place) if found.lower() == name.lower()]
        return Path(place, name if name in names else names[0]).as_posix() if names else None

    def text(self, path: str) -> str:
        # Redacted before it is shortened, since half of a secret would not be recognised.
        return clip(self._whole(path), MOST_CHARACTERS).strip()

    def document(self, path: str, keys: tuple[str, ...]) -> Document:
        """Of the front matter, `keys` are kept. Other tools have keys of their own."""
        text, fields = self._whole(path), {}
        if opening := _OPENING.match(text):
            closing = _CLOSING.search(text, opening.end())
            if closing is None:
                raise InputError(f"{path}: the front matter has no closing line of three dashes.")
            # Blank lines stand in for the opening, so that an error names the right line.
            matter = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
            text, fields = text[closing.end() :], _fields(path, matter, keys)
        return Document(fields, clip(text, MOST_CHARACTERS).strip())

    def _whole(self, path: str) -> str:
        file = self._resolve(path)
        try:
            if not file.is_file():
                raise InputError(f"{path} is not a file.")
            if holds_private_key(file):
                raise InputError(f"{path} is a secret file.")
            if file.stat().st_size > _MOST_BYTES:
                raise InputError(f"{path} is over {_MOST_BYTES // 2**20} MB.")
            content = file.read_bytes()
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None
        return self.redact(written_text(content, path))

    def _resolve(self, path: str) -> Path:
        try:
            return resolve_inside(self.folder, path)
        except ToolError:
            raise InputError(f"{path:.200} leads out of the folder, or to a secret file.") from None


def _fields(path: str, matter: str, keys: tuple[str, ...]) -> dict[str, str]:
    try:
        data = parse_yaml(matter.encode(), path) or {}
    except InputError as error:
        hint = (
            " Put a value that holds a colon in quotes." if "mapping values" in str(error) else ""
        )
        raise InputError(f"{error}{hint}") from None
    if not isinstance(data, dict):
        raise InputError(f"{path}: the front matter should be lines such as `{keys[0]}: ...`.")
    fields = {}
    for written, value in data.items():
        key = str(written).strip().lower()
        if key not in keys:
            if sorted(key.rstrip("s")) in map(sorted, keys):
                raise InputError(f"{path}: '{key}' is not a known name.{did_you_mean(key, keys)}")
        elif isinstance(value, list | dict):
            raise InputError(f"{path}: `{key}` should be one line of text.")
        elif value is not None:
            fields[key] = " ".join(str(value).replace("\0", "").split())
    return fields
