"""Small Briefs, and the real command line, for tests of whole runs."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

XYGLUE = [sys.executable, "-m", "xyglue"]


def sh(command, id=None, **more):
    return {"id": id, "tool": "shell_exec", "params": {"command": command}, **more}


def write(path, content, id=None, **more):
    return {"id": id, "tool": "write_file", "params": {"path": path, "content": content}, **more}


def call(tool, id=None, params=None, **more):
    return {"id": id, "tool": tool, "params": params or {}, **more}


def agent(instruction="Do it.", id=None, **more):
    return call("agent", id, {"instruction": instruction}, **more)


def brief(*paths, checks=(), source="user", **more):
    """Each path is a list of steps; those with no id are numbered s1, s2, and so on."""
    return {
        "checks": [{"name": c, "run": c} if isinstance(c, str) else c for c in checks],
        "paths": [
            {
                "id": letter,
                "source": source,
                "steps": [step | {"id": step["id"] or f"s{n}"} for n, step in enumerate(steps, 1)],
            }
            for letter, steps in zip("ABC", paths, strict=False)
        ],
        **more,
    }


async def run_auto(engine, *paths, checks=(), source="user", goal="Do the job", **options):
    given = brief(*paths, checks=checks, source=source)
    return await engine.run(goal, brief=given, mode="auto", **options)


async def events_of(engine, result, *types):
    return [e async for e in engine.events(result) if not types or e.type in types]


async def until_output(engine, run, text):
    seen = ""
    async for event in engine.events(run):
        seen += event.text if event.type == "output" else ""
        if text in seen:
            return seen
    raise AssertionError(f"The run ended without printing {text!r}: {await engine.result(run)}")


async def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.02)


def wait_until_released():
    """Blocks until no other process holds a run. PostgreSQL notices a death a moment after it."""
    from runs.journal.owners import is_alive, is_this_process
    from runs.models import Run

    rows = Run.objects.values_list("owner", "applying")
    owners = {name for owner, applying in rows for name in (owner, (applying or {}).get("owner"))}
    deadline = time.monotonic() + 30
    while any(is_alive(owner) and not is_this_process(owner) for owner in owners if owner):
        assert time.monotonic() < deadline, "a process still holds its run"
        time.sleep(0.01)


async def until_released():
    from runs.journal.thread import in_database

    await in_database(wait_until_released)


def is_running(marker):
    """Whether any process has this text in its command line."""
    return marker in subprocess.check_output(["ps", "-Aww", "-o", "args"], text=True)


def xyglue(*arguments, cwd=None, **env):
    # `python -m` would import a stray file of a shared folder such as /tmp.
    with tempfile.TemporaryDirectory() as empty:
        return subprocess.run(
            [*XYGLUE, *map(str, arguments)],
            cwd=cwd or empty,
            env=os.environ | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )


def brief_file(folder, *paths, **more):
    file = Path(folder) / "brief.json"
    file.write_text(json.dumps(brief(*paths, **more)))
    return file


def files_in(folder):
    def read(file):
        # Closing the database's files in this process would drop SQLite's locks, and corrupt it.
        is_a_database = ".sqlite3" in file.name
        return subprocess.check_output(["cat", file]) if is_a_database else file.read_bytes()

    return {
        str(file.relative_to(folder)): read(file)
        for file in Path(folder).rglob("*")
        if file.is_file()
    }
