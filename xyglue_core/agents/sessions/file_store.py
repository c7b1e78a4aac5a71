"""Transcripts as files: `AGENT/SESSION.jsonl`, with a heading line and then a line a message."""

import asyncio
import codecs
import json
import os
import re
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from xyglue_core.agents.sessions.locks import locked, to_the_end
from xyglue_core.agents.sessions.store import SessionInfo, SessionKey, SessionStore, matching
from xyglue_core.errors import SetupError, StateError, describe_invalid
from xyglue_core.models.messages import Message, digest_of


class _Heading(BaseModel):
    version: Literal[1] = 1
    agent: str
    session: str


class FileStore(SessionStore):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.address = str(folder)

    def hold(self, key: SessionKey) -> AbstractAsyncContextManager[object]:
        return locked(self._file(key).with_suffix(".lock"))

    async def load(self, key: SessionKey) -> list[Message]:
        return (await asyncio.to_thread(_read, self._file(key)))[1]

    async def append(self, key: SessionKey, place: int, message: Message) -> None:
        heading = [] if place else [_Heading(agent=key.agent, session=key.name).model_dump_json()]
        lines = [*heading, message.model_dump_json()]
        await to_the_end(lambda: _add(self._file(key), lines, afresh=not place))

    async def delete(self, key: SessionKey) -> None:
        with _explaining(self._file(key)):
            self._file(key).unlink(missing_ok=True)

    async def find(self, agent: str, text: str, limit: int) -> list[SessionInfo]:
        def sessions() -> Iterator[tuple[SessionKey, datetime, list[Message]]]:
            for file in (self.folder / _file_name(agent)).glob("*.jsonl"):
                heading, messages = _read(file)
                if heading:
                    # A file that was copied or renamed is the session of its new name.
                    name = heading.session if "~" in file.stem else file.stem
                    updated = datetime.fromtimestamp(file.stat().st_mtime, UTC)
                    yield SessionKey(agent, name), updated, messages

        return await asyncio.to_thread(matching, sessions(), text, limit)

    def _file(self, key: SessionKey) -> Path:
        return self.folder / _file_name(key.agent) / f"{_file_name(key.name)}.jsonl"


def _file_name(name: str) -> str:
    """Never a path, and distinct for each name even where the disk ignores case."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:100]
    return name if name == plain else f"{plain.strip('-')}~{digest_of(name)}"


@contextmanager
def _explaining(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(f"The transcript {file} cannot be used: {error.strerror}.") from None


def _read(file: Path) -> tuple[_Heading | None, list[Message]]:
    with _explaining(file):
        data = file.read_bytes() if file.exists() else b""
    heading, messages = None, []
    lines = data[: _sound_length(data)].removeprefix(codecs.BOM_UTF8).splitlines()
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and heading:
                messages.append(Message.model_validate_json(line))
            elif line.strip():
                heading = _Heading.model_validate_json(line)
        except ValidationError as error:
            raise StateError(f"{file}, line {number}: {describe_invalid(error)}") from None
    return heading, messages


def _sound_length(data: bytes) -> int:
    """All of it, but for a last line that a crash cut short."""
    start = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    try:
        json.loads(data[start:])
    except ValueError:
        return start
    return len(data)


def _add(file: Path, lines: list[str], *, afresh: bool) -> None:
    def privately(path: str, flags: int) -> int:
        return os.open(path, flags, 0o600)

    with _explaining(file), open(file, "w+b" if afresh else "r+b", opener=privately) as opened:
        if not afresh:
            opened.seek(-1, os.SEEK_END)
            if opened.read() != b"\n":
                opened.seek(0)
                data = opened.read()
                opened.seek(opened.truncate(end := _sound_length(data)))
                opened.write(b"" if data[:end].endswith(b"\n") else b"\n")
        opened.write("".join(f"{line}\n" for line in lines).encode())
        opened.flush()
        os.fsync(opened.fileno())
