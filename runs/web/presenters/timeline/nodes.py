"""The tree that a timeline is drawn from. It remembers what changed since it was last drawn."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

from runs.web.presenters.calls import CallView
from runs.web.presenters.terminal import Piece, Terminal

N = TypeVar("N", bound="Node")

Mark = Literal["waiting", "running", "passed", "failed", "expected", "stopped", "skipped"]

KEPT_CHARACTERS = 100_000
KEPT_PIECES = 4_000


class NodeChange(NamedTuple):
    kind: Literal["add", "head", "text"]
    node: "Node"
    pieces: Sequence[Piece] = ()
    # Output came faster than it was drawn, and some before these pieces is left out.
    gap: bool = False


class Span(NamedTuple):
    """One try of a row, in seconds on the run's clock. It has no end while it lasts."""

    start: float
    end: float | None = None
    mark: Mark = "running"


@dataclass(eq=False, kw_only=True)
class Node:
    template: ClassVar[str]
    head_template: ClassVar[str]

    key: str = ""
    parent_key: str = ""
    children: list["Node"] = field(default_factory=list)
    root: "Root" = field(init=False, repr=False)

    def add(self, child: N) -> N:
        """Keys are counted, so the same events give the same keys in every process."""
        child.root, child.parent_key, child.key = self.root, self.key, f"n{next(self.root.keys)}"
        self.children.append(child)
        self.root.added[child.key] = child
        return child

    def set(self, **values: Any) -> None:
        self.__dict__.update(values)
        self.root.touched[self.key] = self

    def write(self, text: str) -> None:
        last = self.children[-1] if self.children else None
        (last if isinstance(last, LogNode) else self.add(LogNode())).append(text)

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.descendants()


class Root(Node):
    def __init__(self) -> None:
        super().__init__(key="timeline")
        self.root = self
        self.keys = count(1)
        self.added: dict[str, Node] = {}
        self.touched: dict[str, Node] = {}

    def take_changes(self) -> list[NodeChange]:
        """What brings a drawing up to date. A new node is drawn whole, with its children."""
        changes = [
            NodeChange("add", n) for n in self.added.values() if n.parent_key not in self.added
        ]
        for node in self.touched.values():
            change = node.take_change() if isinstance(node, LogNode) else NodeChange("head", node)
            if node.key not in self.added:
                changes.append(change)
        self.added, self.touched = {}, {}
        return changes


@dataclass(eq=False, kw_only=True)
class Row(Node):
    """An agent, a step, a tool call or a check."""

    template = "runs/timeline/row.html"
    head_template = "runs/timeline/row_head.html"

    title: str
    kind: str = ""
    call: CallView | None = None
    mark: Mark = "waiting"
    remark: str = ""
    seconds: float | None = None
    was_healed: bool = False
    # It was running when the run stopped for a person, so its next start is the same attempt.
    is_paused: bool = False
    spans: list[Span] = field(default_factory=list)
    # For a step of the Brief: its path and its id, and whether it has a change of its own to show.
    step: tuple[str, str] | None = None
    has_change: bool = False
    # Whether the step's output is this call's while it runs. An installed agent talks on meanwhile.
    takes_output: bool = True

    @property
    def is_open(self) -> bool:
        return self.was_healed or self.mark in ("running", "failed", "stopped")

    @property
    def spans_json(self) -> str:
        return json.dumps(self.spans)

    def end_span(self, end: float, mark: Mark) -> None:
        if self.spans and self.spans[-1].end is None:
            self.set(spans=[*self.spans[:-1], Span(self.spans[-1].start, end, mark)])


@dataclass(eq=False, kw_only=True)
class Group(Row):
    """The thinking, the baseline or a path."""

    template = "runs/timeline/group.html"

    name: str = ""
    letter: str = ""


@dataclass(eq=False, kw_only=True)
class Note(Node):
    template = "runs/timeline/note.html"

    text: str
    tone: Literal["plain", "warn", "bad"] = "plain"


@dataclass(eq=False, kw_only=True)
class PlanNode(Node):
    """An installed agent's plan, which is drawn anew each time that it changes."""

    template = "runs/timeline/plan.html"
    head_template = "runs/timeline/plan_head.html"

    # Each has its text, its mark and the word for that.
    entries: list[tuple[str, str, str]] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class LogNode(Node):
    """The end of a stream of output."""

    template = "runs/timeline/log.html"

    pieces: deque[Piece] = field(default_factory=deque)
    is_cut: bool = False
    _terminal: Terminal = field(default_factory=Terminal)
    _length: int = 0
    _undrawn: int = 0

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    def append(self, text: str) -> None:
        pieces = self._terminal.feed(text)
        added = sum(len(piece.text) for piece in pieces)
        self.pieces += pieces
        self.set(_length=self._length + added, _undrawn=self._undrawn + added)
        while self._length > KEPT_CHARACTERS or len(self.pieces) > KEPT_PIECES:
            classes, first = self.pieces.popleft()
            excess = self._length - KEPT_CHARACTERS
            if kept := first[excess:] if len(self.pieces) < KEPT_PIECES else "":
                self.pieces.appendleft(Piece(classes, kept))
            self._length -= len(first) - len(kept)
            self.is_cut = True

    def take_change(self) -> NodeChange:
        undrawn, self._undrawn, pieces = self._undrawn, 0, []
        for classes, text in reversed(self.pieces):
            if undrawn <= 0:
                break
            pieces.append(Piece(classes, text[-undrawn:]))
            undrawn -= len(text)
        return NodeChange("text", self, pieces[::-1], gap=undrawn > 0)
