"""Keeping long output in bounded memory, and cutting it without splitting a secret.

Redaction comes later and recognises only whole secrets, so every cut falls at a line end, or
within one enormous line at a character that tokens do not contain.
"""

import codecs
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from xyglue_core.environment.screen import Screen

HEAD_CHARACTERS = 10_000
TAIL_CHARACTERS = 20_000
MAX_SAVED_BYTES = 20 * 1024 * 1024

_SAVED_NAME = re.compile(r"output-\w+\.log")
_BREAKS = ("\n", "\r", " \t", '",')


def head_of(text: str, most: int) -> str:
    """The start of `text`, at most `most` characters."""
    if len(text) <= most:
        return text
    for marks in _BREAKS:
        if end := max(text.rfind(mark, 0, most) for mark in marks) + 1:
            return text[:end]
    return ""


def tail_of(text: str, most: int) -> str:
    """The end of `text`, at most `most` characters."""
    if len(text) <= most:
        return text
    for marks in _BREAKS:
        starts = [text.find(mark, len(text) - most - 1, -1) + 1 for mark in marks]
        if any(starts):
            return text[min(filter(None, starts)) :]
    return ""


def is_saved_output(home: Path, real_path: Path) -> bool:
    return real_path.parent == home and bool(_SAVED_NAME.fullmatch(real_path.name))


class OutputBuffer:
    """Takes bytes as they come. Past what is shown, they go to a file in `home`.

    With a `screen`, it keeps only what that shows. `on_text` gets everything.
    """

    def __init__(
        self, home: Path, on_text: Callable[[str], None] | None = None, screen: Screen | None = None
    ) -> None:
        self._screen = screen
        self.saved: Path | None = None
        self._home = home
        self._on_text = on_text
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._length = 0
        self._head = ""
        self._recent = ""
        self._file: BinaryIO | None = None
        self._unsaved = ""
        self._saved_whole = True

    def feed(self, data: bytes, *, final: bool = False) -> None:
        text = self._decoder.decode(data, final)
        self._keep(self._screen.feed(text, final=final) if self._screen else text)
        if text and self._on_text:
            self._on_text(text)

    def _keep(self, text: str) -> None:
        if not text:
            return
        was_long = self._is_long
        self._length += len(text)
        self._recent += text
        if self._is_long:
            if not was_long:
                self._head = head_of(self._recent, HEAD_CHARACTERS)
                self._open()
            self._save(text if was_long else self._recent)
            self._recent = self._recent[-TAIL_CHARACTERS - 1 :]

    def close(self) -> None:
        if self._file:
            file, self._file = self._file, None
            with suppress(OSError), file:
                file.write(self._unsaved.encode())

    def text(self) -> str:
        if not self._is_long:
            return self._recent
        tail = tail_of(self._recent, TAIL_CHARACTERS)
        note = f"{self._length - len(self._head) - len(tail):,} characters left out."
        if self.saved:
            part = "The whole output" if self._saved_whole else "The start of the output"
            note += f" {part} is in {self.saved} (use read_file or grep)."
        head = self._head.removesuffix("\n")
        return f"{head}\n[{note}]\n{tail}"

    @property
    def _is_long(self) -> bool:
        return self._length > HEAD_CHARACTERS + TAIL_CHARACTERS

    def _open(self) -> None:
        # Directly in `home` and newly made: a command could turn any subfolder into a link.
        with suppress(OSError):
            descriptor, name = tempfile.mkstemp(".log", "output-", self._home)
            self._file, self.saved = os.fdopen(descriptor, "wb"), Path(name)

    def _save(self, text: str) -> None:
        if self._file is None:
            return
        # An unfinished line waits, so that reaching the cap cannot leave half of it in the file.
        text = self._unsaved + text
        ready = head_of(text, len(text) - 1)
        if not ready and len(text) > MAX_SAVED_BYTES // 16:
            ready = text
        self._unsaved = text[len(ready) :]
        data = ready.encode()
        with suppress(OSError):
            if self._file.tell() + len(data) <= MAX_SAVED_BYTES:
                self._file.write(data)
                return
        self._unsaved, self._saved_whole = "", False
        self.close()
