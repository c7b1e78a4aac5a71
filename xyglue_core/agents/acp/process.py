"""An agent's process, as a stream of the protocol's messages. It ends with the block."""

import asyncio
import json
import os
import shlex
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeGuard

from xyglue_core.environment.environment import Environment, Setup
from xyglue_core.environment.output import tail_of
from xyglue_core.environment.process import run_process
from xyglue_core.text import decode

_LONGEST_MESSAGE_BYTES = 32 * 1024 * 1024
# A banner or a stray warning is passed over.
_MOST_NOISE_BYTES = 64 * 1024
_COMPLAINT_CHARACTERS = 1_500
# Time to save its conversation, once its input has ended.
_EXIT_SECONDS = 1.0


def _is_message(value: Any) -> TypeGuard[dict[str, Any]]:
    """Codex's own server leaves `jsonrpc` out of its answers."""
    return isinstance(value, dict) and (
        "jsonrpc" in value or value.keys() in ({"id", "result"}, {"id", "error"})
    )


class Process:
    """The protocol library's `Transport`. Its own answers noise, and takes lines of any length."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.WriteTransport, setup: Setup
    ) -> None:
        self._reader, self._writer = reader, writer
        self._errors = b""
        self._noise = 0
        self.refusals = setup.notes
        # Why no more messages will come, as the end of a sentence.
        self.ending = ""

    async def send(self, message: dict[str, Any]) -> None:
        if self._writer.is_closing():
            raise ConnectionError("The agent's input is closed.")
        self._writer.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        try:
            while line := await self._reader.readline():
                with suppress(ValueError, RecursionError):
                    if _is_message(message := json.loads(line)):
                        return message
                self.note_errors(line)
                self._noise += len(line)
                if self._noise > _MOST_NOISE_BYTES:
                    self.ending = "wrote text that is not the Agent Client Protocol"
                    break
        except ValueError:
            self.ending = f"wrote a line of over {_LONGEST_MESSAGE_BYTES // 1024**2} MB"
        return None

    async def close(self) -> None:
        self._writer.close()

    def note_errors(self, data: bytes) -> None:
        self._errors = (self._errors + data)[-8 * _COMPLAINT_CHARACTERS :]

    @property
    def complaint(self) -> str:
        """The end of what it wrote outside the protocol."""
        return tail_of(decode(self._errors).strip(), _COMPLAINT_CHARACTERS)


@asynccontextmanager
async def started(
    command: Sequence[str],
    environment: Environment,
    variables: Mapping[str, str],
    scratch: Path,
    writable: Sequence[Path] = (),
) -> AsyncIterator[Process]:
    """It talks through named pipes in `scratch`, since its supervisor has the standard ones."""
    loop = asyncio.get_running_loop()
    pipes = [scratch / "input", scratch / "output"]
    async with AsyncExitStack() as stack:
        for pipe in pipes:
            os.mkfifo(pipe, 0o600)
        # Until the agent has opened its ends, these keep ours from being at their end already.
        held = [stack.enter_context(pipe.open("r+b", buffering=0)) for pipe in pipes]
        reader = asyncio.StreamReader(_LONGEST_MESSAGE_BYTES)
        reading, _ = await loop.connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), pipes[1].open("rb", buffering=0)
        )
        stack.callback(reading.close)
        writer, _ = await loop.connect_write_pipe(asyncio.Protocol, pipes[0].open("wb", 0))
        stack.callback(writer.close)
        setup = await stack.enter_async_context(
            environment.preparing("", writable=[scratch, *writable])
        )
        process = Process(reader, writer, setup)
        source, sink = (shlex.quote(str(pipe)) for pipe in pipes)

        async def run() -> None:
            try:
                code = await run_process(
                    [*setup.prefix, *setup.shell, f'exec "$@" <{source} >{sink}', "sh", *command],
                    folder=environment.folder,
                    environment=setup.variables | dict(variables),
                    timeout=float("inf"),
                    contained=bool(environment.sandbox and environment.sandbox.has_namespaces),
                    watch=setup.watch,
                    on_data=process.note_errors,
                )
                limit = await setup.watch.verdict()
                ending = f"was stopped. {limit.rstrip('.')}" if limit else f"exited with {code}"
            except OSError as error:
                ending = f"could not be started: {error}"
            process.ending = process.ending or ending
            held[1].close()

        running = asyncio.create_task(run())
        try:
            yield process
        finally:
            try:
                held[0].close()
                writer.close()
                await asyncio.wait([running], timeout=_EXIT_SECONDS)
            finally:
                running.cancel()
                await asyncio.wait([running])
