"""A path's steps, laid out as a graph: a column for each layer, and a line for each need."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from runs.web.presenters.timeline.nodes import Node, Row
from xyglue_core.brief.model import Path

MOST_STEPS = 120
_WIDTH, _HEIGHT = 168, 28
_ACROSS, _DOWN = _WIDTH + 36, _HEIGHT + 8
_MARGIN = 4


class StepBox(NamedTuple):
    row: Row
    x: int
    y: int


@dataclass(eq=False, kw_only=True)
class Graph(Node):
    template = "runs/timeline/graph.html"

    boxes: list[StepBox]
    lines: list[str]
    width: int
    height: int

    @property
    def is_open(self) -> bool:
        """A mere chain says no more than the list below it, and a tall graph would hide that."""
        return _DOWN + 2 * _MARGIN < self.height <= 5 * _DOWN


def graph_of(path: Path, rows: Mapping[str, Row]) -> Graph:
    layers = path.layers()
    tallest = max(map(len, layers))
    boxes = {
        step.id: StepBox(
            rows[step.id],
            _MARGIN + column * _ACROSS,
            _MARGIN + place * _DOWN + (tallest - len(layer)) * _DOWN // 2,
        )
        for column, layer in enumerate(layers)
        for place, step in enumerate(layer)
    }
    before = {step.id: [previous.id] for previous, step in pairwise(path.steps)}
    lines = [
        _line(boxes[need], boxes[step.id])
        for step in path.steps
        for need in (before.get(step.id, []) if step.needs is None else step.needs)
    ]
    return Graph(
        boxes=list(boxes.values()),
        lines=lines,
        width=(len(layers) - 1) * _ACROSS + _WIDTH + 2 * _MARGIN,
        height=(tallest - 1) * _DOWN + _HEIGHT + 2 * _MARGIN,
    )


def _line(source: StepBox, target: StepBox) -> str:
    start, left, right = source.x + _WIDTH, source.y + _HEIGHT // 2, target.y + _HEIGHT // 2
    middle = (start + target.x) // 2
    return f"M{start} {left}C{middle} {left} {middle} {right} {target.x} {right}"
