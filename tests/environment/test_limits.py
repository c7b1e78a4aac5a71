"""Each command here takes a small, fixed amount, against a limit that is smaller still."""

import asyncio
from dataclasses import replace

import pytest

from xyglue_core.config import EngineConfig
from xyglue_core.environment import usage
from xyglue_core.errors import InputError

HOLDS_80_MB = "python3 -Sc 'import time; held = b\"a\" * 80_000_000; time.sleep(60)'"
WRITES_8_MB = "head -c 8000000 /dev/urandom"


def within(shell, **limits):
    return replace(shell, settings=EngineConfig().changed(**limits).for_commands, timeout=30)


@pytest.mark.parametrize(
    ("setting", "limit", "command", "named"),
    [
        ("max_memory", "50MB", HOLDS_80_MB, "50MB of memory"),
        ("max_memory", "120MB", f"{HOLDS_80_MB} & setsid {HOLDS_80_MB} & wait", "120MB"),
        ("max_processes", 12, "for n in $(seq 20); do sleep 60 & done; wait", "12 processes"),
        ("max_disk", "2MB", f"{WRITES_8_MB} >big; sleep 60", "2MB to disk"),
        ("max_disk", "2MB", f"exec 3>~/big; rm ~/big; {WRITES_8_MB} >&3; sleep 60", "2MB"),
    ],
)
async def test_a_command_is_stopped_with_its_limit_named_and_others_carry_on(
    shell, setting, limit, command, named
):
    shell = within(shell, **{setting: limit})
    (other := shell.folder.parent / "other").mkdir()
    beside = replace(shell, folder=other, home=other / "home")
    stopped, spared = await asyncio.gather(shell.run(command), beside.run("sleep 0.4"))
    assert spared.ok and not (stopped.ok or stopped.timed_out)
    assert named in stopped.over_limit and f"`{setting}`" in stopped.over_limit
    assert stopped.over_limit in stopped.output


async def test_the_sandboxs_tmp_counts_though_it_is_in_memory(sandbox):
    result = await within(sandbox, max_disk="2MB").run(f"{WRITES_8_MB} >/tmp/big; sleep 60")
    assert "`max_disk`" in result.over_limit


async def test_a_command_that_ends_before_it_is_looked_at_still_fails(shell, monkeypatch):
    # The real figure moves with everything else on the machine.
    monkeypatch.setattr(
        usage, "_free_space", lambda _: {0: 10**9 if (shell.folder / "big").exists() else 10**10}
    )
    result = await within(shell, max_disk="2MB").run(f"{WRITES_8_MB} >big")
    assert not result.ok and "`max_disk`" in result.over_limit


async def test_a_nearly_full_disk_is_not_filled(shell, monkeypatch):
    big = shell.folder / "big"
    monkeypatch.setattr(
        usage, "_free_space", lambda _: {0: 8_500_000 - (big.stat().st_size if big.exists() else 0)}
    )
    result = await within(shell).run(f"{WRITES_8_MB} >big; sleep 60")
    assert "free disk space" in result.over_limit


async def test_shared_memory_and_old_or_rewritten_files_do_not_count(shell):
    (shell.folder / "old").write_bytes(bytes(8_000_000))
    await asyncio.sleep(0.05)
    forks = 'import os, time; held = b"a" * 40_000_000; os.fork(); os.fork(); time.sleep(1.2)'
    command = f"for n in 1 2 3 4 5; do head -c 1000000 old >new; done; python3 -Sc '{forks}'"
    assert (await within(shell, max_memory="120MB", max_disk="2MB").run(command)).ok


@pytest.mark.parametrize(
    "setting",
    [
        {"max_memory": 512},
        {"max_disk": "lots"},
        {"readable_folders": "here"},
        {"allowed_hosts": "*"},
    ],
)
def test_a_setting_that_cannot_be_meant_is_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        EngineConfig().changed(**setting)
