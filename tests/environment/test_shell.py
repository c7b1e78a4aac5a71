import asyncio
import fcntl
import shlex
import subprocess
import sys
import time
import tracemalloc

import pytest

from xyglue_core.environment import output
from xyglue_core.errors import InputError, SetupError

# The child holds a lock for as long as it lives, which shows across process namespaces too.
CHILD = """
import fcntl, os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if sys.argv[1:]:
    os.setsid()
lock = open("alive", "w")
fcntl.flock(lock, fcntl.LOCK_EX)
os.write(1, b"started\\n")
open("ready", "w").close()
time.sleep(60)
"""
START_CHILD = f"python3 -Sc {shlex.quote(CHILD)}"
UNTIL_READY = "until [ -e ready ]; do sleep 0.01; done"


async def child_dies(folder):
    with (folder / "alive").open() as lock:
        for _ in range(500):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            except BlockingIOError:
                await asyncio.sleep(0.01)
    return False


async def child_is_ready(folder):
    async with asyncio.timeout(30):
        while not (folder / "ready").exists():
            await asyncio.sleep(0.01)


async def test_output_is_merged_in_order_with_the_exit_code(shell):
    result = await shell.run("echo one; echo two >&2; pwd; exit 7", timeout=30)
    assert (result.exit_code, result.ok, result.timed_out) == (7, False, False)
    assert result.output == f"one\ntwo\n{shell.folder}\n"


async def test_output_arrives_while_the_command_runs(shell):
    result = await shell.run(
        f"echo waiting; {UNTIL_READY}",
        timeout=30,
        on_output=lambda text: (shell.folder / "ready").touch(),
    )
    assert result.ok


async def test_a_signal_gives_the_shells_usual_exit_code(shell):
    assert (await shell.run("kill -9 $$", timeout=30)).exit_code == 137


async def test_a_timeout_kills_children_and_keeps_partial_output(shell):
    def hold_the_clock(text):
        """Blocks the event loop, so that a slow machine cannot time out before the child is up."""
        for _ in range(3000):
            if (shell.folder / "ready").exists():
                return
            time.sleep(0.01)

    command = f"echo first; {START_CHILD} & wait"
    result = await shell.run(command, timeout=1, on_output=hold_the_clock)
    assert (result.timed_out, result.exit_code, result.ok) == (True, None, False)
    assert result.output == "first\nstarted\n"
    assert await child_dies(shell.folder)


async def test_cancelling_kills_children_after_streaming_their_output(shell):
    seen = []
    task = asyncio.create_task(
        shell.run(f"{START_CHILD} & wait", timeout=60, on_output=seen.append)
    )
    await child_is_ready(shell.folder)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert "".join(seen) == "started\n"
    assert await child_dies(shell.folder)


@pytest.mark.parametrize("how", ["", "daemon"])
async def test_background_children_end_with_the_command(shell, how):
    if how and sys.platform != "linux":
        pytest.skip("only Linux can find a process that left its group")
    result = await shell.run(f"{START_CHILD} {how} & {UNTIL_READY}", timeout=30)
    assert result.ok
    assert await child_dies(shell.folder)


async def test_commands_die_when_xyglue_is_killed(shell):
    program = (
        "import asyncio, sys; from pathlib import Path\n"
        "from xyglue_core.environment.environment import Environment\n"
        "from xyglue_core.environment.sandbox import sandbox_for\n"
        f"sandbox = sandbox_for({'auto' if shell.sandbox else 'off'!r})\n"
        f"shell = Environment(Path(sys.argv[1]), Path(sys.argv[2]), sandbox)\n"
        "asyncio.run(shell.run(sys.argv[3], timeout=60))"
    )
    arguments = [shell.folder, shell.home, f"{START_CHILD} & wait"]
    with subprocess.Popen([sys.executable, "-c", program, *arguments]) as xyglue:
        try:
            await child_is_ready(shell.folder)
        finally:
            xyglue.kill()
    assert await child_dies(shell.folder)


async def test_an_error_in_the_listener_stops_the_command(shell):
    def listener(text):
        raise LookupError(text)

    with pytest.raises(LookupError, match="started"):
        await shell.run(f"{START_CHILD} & wait", timeout=60, on_output=listener)
    assert await child_dies(shell.folder)


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("git init -q && git commit --allow-empty", "editor"),
        ("echo url=https://git.invalid | git credential fill", "terminal prompts disabled"),
        ("python3 -Sc 'input()'", "EOFError"),
        ("read answer </dev/tty", "/dev/tty"),
    ],
)
async def test_editors_and_prompts_fail_at_once(shell, command, complaint):
    result = await shell.run(command, timeout=30)
    assert not result.ok and not result.timed_out
    assert complaint in result.output


async def test_git_commits_and_pages_with_no_set_up(shell):
    command = "git init -q && git commit -q --allow-empty -m first && git -p log --format=%s"
    assert (await shell.run(command, timeout=30)).output == "first\n"


async def test_a_very_long_command_works(shell):
    text = "naïve $HOME `x` line\n" * 50_000
    result = await shell.run(f"cat >long.txt <<'END'\n{text}END\nexit 4", timeout=30)
    assert result.exit_code == 4
    assert (shell.folder / "long.txt").read_text() == text


async def test_long_output_keeps_whole_lines_at_both_ends_and_saves_the_rest(shell):
    result = await shell.run("seq 100000 199999", timeout=30)
    lines = result.output.splitlines()
    [note] = [line for line in lines if len(line) != 6]
    assert (lines[0], lines[-1]) == ("100000", "199999")
    assert len(result.output) < 31_000
    assert f"The whole output is in {result.saved_output}" in note
    assert result.saved_output.read_text() == "".join(f"{n}\n" for n in range(100000, 200000))


async def test_memory_and_the_saved_file_stay_bounded(shell, monkeypatch):
    monkeypatch.setattr(output, "MAX_SAVED_BYTES", 500_000)
    tracemalloc.start()
    try:
        result = await shell.run("yes abcdefghij | head -c 40000000", timeout=60)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4_000_000
    assert "The start of the output" in result.output
    assert result.saved_output.stat().st_size <= 500_000
    assert set(result.saved_output.read_text().splitlines()) == {"abcdefghij"}


async def test_endless_output_still_times_out(shell):
    assert (await shell.run("yes", timeout=0.1)).timed_out


def test_characters_survive_chunk_borders_and_bad_bytes_are_replaced(tmp_path):
    kept = output.OutputBuffer(tmp_path)
    for byte in "é日".encode() + b"\xff":
        kept.feed(bytes([byte]))
    assert kept.text() == "é日\ufffd"


@pytest.mark.parametrize("separator", ["\n", " ", '","'])
def test_cutting_never_splits_a_token(separator):
    token = "T" + "k" * 38 + "N"
    text = separator.join([token] * 10)
    for most in range(120):
        for part in (output.head_of(text, most), output.tail_of(text, most)):
            assert len(part) <= most
            assert "k" not in part.replace(token, "")
            assert token in part or most < 45


async def test_a_nul_or_a_missing_copy_is_named(shell):
    with pytest.raises(InputError, match="NUL"):
        await shell.run("echo \0", timeout=30)
    shell.folder.rmdir()
    with pytest.raises(SetupError, match="no longer exists"):
        await shell.run("true", timeout=30)
