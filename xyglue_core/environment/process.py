"""Running one program so that nothing it starts outlives it, or outlives XYGLUE."""

import asyncio
import os
import signal
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from xyglue_core.environment.usage import Watch
from xyglue_core.leftovers import at_work, note_process_group
from xyglue_core.time_limit import TimeLimit

# The supervisor leads a new session. Its standard input is a pipe that only XYGLUE can write to,
# so the watchdog's `read` returns when XYGLUE closes it or dies. `sweep` finds children that left
# the process group by a mark in their environment. It runs outside the sandbox, so it must not
# look for programs on the command's PATH.
SUPERVISOR = """
mark=$1; shift
sweep() {
    [ -n "$mark" ] && [ -r /proc/self/environ ] || return
    for _ in 1 2 3 4 5; do
        found=$(command -p grep -lsF "XYGLUE_COMMAND=$mark" /proc/[0-9]*/environ)
        [ -n "$found" ] || return
        for file in $found; do file=${file#/proc/}; kill -s KILL "${file%/*}"; done
    done
}
trap : HUP INT TERM
exec 3<&0 </dev/null
(trap '' HUP INT TERM; read -r _ <&3; kill -s STOP $$; sweep; kill -s KILL 0) >/dev/null 2>&1 &
XYGLUE_COMMAND=$mark "$@" 3<&- 5>&-
status=$?
exec >/dev/null 2>&1
sweep
kill -s KILL $!
wait
exit $status
"""
# The shell can name only ten descriptors, so the lock comes in as its standard error.
_HOLDING_THE_LOCK = "exec 5>&2 2>&1" + SUPERVISOR
_CHUNK_BYTES = 64 * 1024
# A pipe holds at most 1 MB. More than that after the end comes from a process that got away.
_CHUNKS_IN_A_PIPE = 16
_WATCHDOG_SECONDS = 2.0


async def run_process(
    arguments: Sequence[str],
    *,
    folder: Path,
    environment: Mapping[str, str],
    timeout: float,
    contained: bool,
    watch: Watch,
    on_data: Callable[[bytes], None],
) -> int | None:
    """The exit code (128 + N after signal N), or None when time or one of the limits ran out.

    `contained` says that the program has a process namespace, which its children cannot leave.
    An exception from `on_data` stops the program and is raised here.
    """
    loop = asyncio.get_running_loop()
    broken: asyncio.Future[None] = loop.create_future()
    with ExitStack() as ours:
        lock = ours.enter_context(at_work())
        with ExitStack() as theirs:
            output, their_output = os.pipe()
            ours.callback(os.close, output)
            theirs.callback(os.close, their_output)
            their_lifeline, held = os.pipe()
            lifeline = ours.enter_context(os.fdopen(held, "wb"))
            theirs.callback(os.close, their_lifeline)
            process = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", watch.backstop + _HOLDING_THE_LOCK),
                *("sh", "" if contained else uuid.uuid4().hex),
                *arguments,
                cwd=folder,
                env=environment,
                stdin=their_lifeline,
                stdout=their_output,
                stderr=lock,
                start_new_session=True,
            )
        watch.start(process.pid)
        ours.callback(watch.stop)
        note_process_group(lock, process.pid)
        # From here the lock is the command's alone, so that killing the command frees it.
        lock.close()

        def read() -> bool:
            try:
                if not broken.done() and (data := os.read(output, _CHUNK_BYTES)):
                    on_data(data)
                    return True
            except BlockingIOError:
                return False
            except Exception as error:
                broken.set_exception(error)
            loop.remove_reader(output)
            return False

        os.set_blocking(output, False)
        loop.add_reader(output, read)
        ended = asyncio.ensure_future(process.wait())
        either: list[asyncio.Future[Any]] = [ended, broken, watch.breach]
        try:
            with suppress(TimeoutError):
                async with TimeLimit(timeout):
                    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            code = process.returncode
        finally:
            loop.remove_reader(output)
            try:
                if not ended.done():
                    lifeline.close()
                    await asyncio.wait([ended], timeout=_WATCHDOG_SECONDS)
            finally:
                # macOS answers "not permitted" for a group that holds only zombies.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                for _ in range(_CHUNKS_IN_A_PIPE):
                    if not read():
                        break
    if broken.done():
        broken.result()
    return 128 - code if code is not None and code < 0 else code
