"""A score's figures as text, the same in a terminal and on a page."""

from collections.abc import Callable
from typing import NamedTuple

from xyglue_core.evaluation.intervals import Interval
from xyglue_core.evaluation.report import Score

HEADINGS = ("Solved", "Falsely verified", "Cost per task", "Time per task")


class Figure(NamedTuple):
    """`value` is None where it is unknown."""

    value: float | None
    interval: Interval | None
    text: str
    interval_text: str


def figures_of(score: Score) -> list[Figure]:
    """One for each of HEADINGS."""
    return [
        _share(score.solved, score.tasks, score.solved_interval),
        _share(score.falsely_verified, score.tasks, score.falsely_verified_interval),
        _mean(score.cost_usd, score.cost_interval, dollars),
        _mean(score.seconds, score.seconds_interval, lambda seconds: f"{seconds:,.0f} s"),
    ]


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:,.2f}"


def _share(count: int, among: int, interval: Interval) -> Figure:
    low, high = interval
    return Figure(count / among, interval, f"{count}/{among}", f"{low * 100:.0f}–{high:.0%}")


def _mean(value: float | None, interval: Interval | None, word: Callable[[float], str]) -> Figure:
    if value is None:
        return Figure(None, None, "unknown", "")
    return Figure(value, interval, word(value), "–".join(map(word, interval or ())))
