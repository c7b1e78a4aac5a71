"""The geometry of the charts. Templates draw them as SVG, since pages allow no inline styles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xyglue_apps.learning.models import Validation
from xyglue_apps.learning.promotion import QUALITY_BAR, SETBACKS, PathOutcome

_MARKED = {"promoted", "demoted", "reset"}
_ROOM_FOR_A_LABEL = 66


@dataclass(frozen=True)
class Point:
    entry: Validation
    x: float
    # None for what has no quality: a person's action, or a path that never reached its checks.
    y: float | None
    mark: str
    label: str


def mark_of(entry: Validation) -> str:
    if entry.what == PathOutcome.PROVEN:
        return "passed"
    return "failed" if entry.what in SETBACKS else "skipped" if entry.run_id else "needs-you"


class QualityChart:
    """Oldest first. The scale gives 0.9 to 1 a third of the height, so the bar stands clear."""

    left, right, top, bottom, unscored = 64, 984, 34, 184, 210

    def __init__(self, entries: Sequence[Validation]) -> None:
        self.bar = self._y(QUALITY_BAR)
        self.ticks = [(f"{value:g}", self._y(value)) for value in (0, 0.5, 0.9, 1)]
        self.points: list[Point] = []
        step, labelled_at = (self.right - self.left) / max(len(entries), 1), -1e9
        self.radius = round(max(min(6, step / 2), 2), 1)
        for number, entry in enumerate(entries):
            x, label = round(self.left + step * (number + 0.5), 1), ""
            if entry.effect in _MARKED and x - labelled_at >= _ROOM_FOR_A_LABEL:
                label, labelled_at = entry.effect, x
            y = None if entry.quality is None else self._y(entry.quality)
            self.points.append(Point(entry, x, y, mark_of(entry), label))

    @property
    def line(self) -> str:
        return " ".join(f"{p.x},{p.y}" for p in self.points if p.y is not None)

    @property
    def turns(self) -> list[Point]:
        return [point for point in self.points if point.entry.effect in _MARKED]

    def _y(self, quality: float) -> float:
        share = quality / 0.9 * 2 / 3 if quality <= 0.9 else 2 / 3 + (quality - 0.9) / 0.1 / 3
        return round(self.bottom - share * (self.bottom - self.top), 1)


@dataclass(frozen=True)
class Column:
    day: str
    value: float
    x: float
    y: float
    height: float


class DailyChart:
    """A column for each day that has a figure. `most` is what the top line stands for."""

    left, right, top, bottom = 60, 516, 14, 144

    def __init__(self, days: Sequence[Mapping[str, Any]], key: str, most: float = 0) -> None:
        self.most = most or max(day[key] or 0 for day in days)
        self.first, self.last = days[0]["day"], days[-1]["day"]
        step = (self.right - self.left) / len(days)
        self.width = round(step * 0.72, 1)
        self.columns = []
        for number, day in enumerate(days):
            if self.most and day["runs"] and day[key] is not None:
                height = round(max(day[key] / self.most * (self.bottom - self.top), 2), 1)
                x = round(self.left + step * number, 1)
                self.columns.append(Column(day["day"], day[key], x, self.bottom - height, height))
