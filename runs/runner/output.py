"""Turns a stream of text into `Output` events."""

import asyncio
from typing import Literal, Self

from runs.events import Output
from runs.runner.journal import JournalWriter

MOST_CHARACTERS = 16_000_000
GATHER_SECONDS = 0.005


class OutputStream:
    """Redacts across chunks, gathers small ones, and stops storing an endless stream."""

    def __init__(
        self,
        journal: JournalWriter,
        of: Literal["thinking", "step", "check"],
        name: str,
        path: str = "",
    ) -> None:
        self._journal = journal
        self._of, self._name, self._path = of, name, path
        self._redaction = journal.redactor.stream()
        self._gathered: list[str] = []
        self._timer: asyncio.TimerHandle | None = None
        self._room = MOST_CHARACTERS
        self._loop = asyncio.get_running_loop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._room > 0:
            self._gathered.append(self._redaction.flush())
        self._room = 0
        self._record()

    def __call__(self, text: str) -> None:
        if asyncio._get_running_loop() is not self._loop:
            # A synchronous tool calls from its own thread.
            self._loop.call_soon_threadsafe(self, text)
        elif self._room > 0:
            self._room -= len(text)
            self._gathered.append(self._redaction.feed(text))
            if self._room <= 0:
                self._gathered.append(f"\n[Output past {MOST_CHARACTERS:,} characters is not kept]")
            self._timer = self._timer or self._loop.call_later(GATHER_SECONDS, self._record)

    def _record(self) -> None:
        if self._timer:
            self._timer.cancel()
        text, self._gathered, self._timer = "".join(self._gathered), [], None
        if text:
            self._journal.note(Output(of=self._of, name=self._name, path=self._path, text=text))
