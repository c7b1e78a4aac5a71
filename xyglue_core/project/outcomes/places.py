"""Names files in a way that is the same in every copy."""

import os
import re
from pathlib import Path

from xyglue_core.project.outcomes.report import OWN_FILES


class Places:
    def __init__(self, folder: Path, own_files: Path | None) -> None:
        self._folder, self._own_files = folder.resolve(), own_files and own_files.resolve()
        self._names = {
            spelling: name
            for place, name in ((folder, "."), (own_files, OWN_FILES))
            if place
            for path in (place.absolute(), place.resolve())
            for spelling in (str(path), path.as_uri())
        }

    def neutral(self, text: str) -> str:
        """The text without the location of the copy, and with nothing that JSON cannot hold."""
        for spelling in sorted(self._names, key=len, reverse=True):
            if spelling in text:
                name = self._names[spelling]
                text = text.replace(f"{spelling}/", "" if name == "." else f"{name}/")
                text = re.sub(rf"{re.escape(spelling)}(?![\w-])", name, text)
        return text.replace("\0", r"\x00").encode(errors="backslashreplace").decode()

    def file(self, path: str) -> str:
        return self.neutral(os.path.normpath(path))

    def path(self, file: str) -> str:
        """Undoes `file`."""
        if self._own_files and file.startswith(OWN_FILES):
            return file.replace(OWN_FILES, str(self._own_files), 1)
        return str(self._folder / file)
