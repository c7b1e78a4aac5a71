"""The time from a goal to a stored, rule-based Brief."""

import asyncio
import statistics
import subprocess
import sys
import time

from xyglue import Engine

GOAL = "a REST API for books (title, author, year) and reviews"


async def warm(times: int) -> list[float]:
    engine, seconds = Engine(), []
    for _ in range(times + 1):
        started = time.perf_counter()
        result = await engine.run(GOAL)
        seconds.append(time.perf_counter() - started)
        assert result.brief.playbook, result.brief.format()
    return seconds[1:]


def cold(*arguments: str) -> float:
    started = time.perf_counter()
    command = [sys.executable, *arguments]
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def main() -> None:
    run, peer = ("-m", "xyglue", "run", GOAL), ("-c", "from langgraph.graph import StateGraph")
    first = cold(*run)
    print(f"warm process: {statistics.median(asyncio.run(warm(30))) * 1000:.0f} ms (target 50)")
    rounds = [(cold(*run), cold(*peer)) for _ in range(11)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(f"cold `xyglue run`: {ours * 1000:.0f} ms (target 1000)")
    print(f"importing LangGraph: {theirs * 1000:.0f} ms; ratio {ours / theirs:.2f} (target 0.5)")
    print(f"the very first run, which creates the database: {first * 1000:.0f} ms")
