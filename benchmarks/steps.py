"""The cost of one durable step that does nothing, against LangGraph's SQLite checkpointer.

Both run chains of 20 and of 220 steps at synchronous=FULL on the same disk, in alternating rounds.
A step's cost is the difference over 200, so it includes what it adds before and after the chain.
"""

import asyncio
import sqlite3
import statistics
import time
import uuid
from collections.abc import Callable
from itertools import pairwise
from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph

from benchmarks._projects import Nothing, chain
from xyglue import Engine
from xyglue_core.home import data_folder

SHORT, LONG = 20, 220
ROUNDS = 25


class State(TypedDict):
    count: int


def per_step(run: Callable[[int], None]) -> float:
    seconds = []
    for steps in (SHORT, LONG):
        began = time.perf_counter()
        run(steps)
        seconds.append(time.perf_counter() - began)
    return (seconds[1] - seconds[0]) / (LONG - SHORT)


def run_xyglue(steps: int) -> None:
    engine = Engine()
    engine.register_tool(Nothing())
    assert asyncio.run(engine.run("Chain", brief=chain(steps), mode="auto")).status == "success"


def run_langgraph(steps: int) -> None:
    def nothing(state: State) -> State:
        return state

    graph, names = StateGraph(State), [f"s{number}" for number in range(steps)]
    for name in names:
        graph.add_node(name, nothing)
    for before, after in pairwise([START, *names, END]):
        graph.add_edge(before, after)
    database = sqlite3.connect(data_folder() / "langgraph.sqlite3", check_same_thread=False)
    database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
    config = {"configurable": {"thread_id": uuid.uuid4().hex}, "recursion_limit": steps + 1}
    graph.compile(SqliteSaver(database)).invoke({"count": 0}, config, durability="sync")
    database.close()


def main() -> None:
    rounds = [(per_step(run_xyglue), per_step(run_langgraph)) for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(seconds) for seconds in zip(*rounds, strict=True))
    print(f"XYGLUE {ours * 1000:.2f} ms a step, LangGraph {theirs * 1000:.2f} ms")
    print(f"ratio {ours / theirs:.2f} (target 0.50 or less)")
