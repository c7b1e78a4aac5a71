"""A timeline's groups and rows, found by name and timed by the run's clock."""

from functools import cached_property

from runs.events import BASELINE
from runs.journal.reading import brief_of
from runs.models import Run
from runs.web.presenters.timeline.clock import Clock
from runs.web.presenters.timeline.nodes import (
    Group,
    Mark,
    Node,
    Note,
    Root,
    Row,
    Span,
)
from xyglue_core.brief.model import Brief

THINKING = "thinking"


class Tree:
    def __init__(self, run: Run) -> None:
        self.root = Root()
        self.clock = Clock()
        self.groups: dict[str, Group] = {}
        self.rows: dict[tuple[str, ...], Row] = {}
        self.is_proof = run.is_proof
        # The number of each path's latest heal.
        self.heals: dict[str, int] = {}
        self._run = run

    @cached_property
    def brief(self) -> Brief:
        """First read when something runs, and by then the Brief can no longer change."""
        return brief_of(self._run) or Brief()

    def group(self, name: str) -> Group:
        if name not in self.groups:
            # A proof of a given change runs its baseline beside the change.
            if not self.is_proof or BASELINE not in self.groups:
                self.end_preparation()
            titles = {THINKING: "Thinking", BASELINE: "Checks on the untouched copy"}
            if self.is_proof and name != THINKING:
                titles = {name: "On the old code" if name == BASELINE else "On the new code"}
            group = Group(name=name, title=titles.get(name, f"Path {name}"))
            self.groups[name] = self.root.add(group)
            self.start(group)
        return self.groups[name]

    def retire(self, name: str) -> None:
        """The group stays on the page, and what comes under its name gets a new one."""
        if group := self.groups.pop(name, None):
            self.stop_within(group)
        self.rows = {place: row for place, row in self.rows.items() if place[0] != name}

    def row(self, path: str, kind: str, name: str) -> Row:
        if (path, kind, name) not in self.rows:
            row = Row(title=name, kind="check" if kind == "check" else "")
            self.rows[path, kind, name] = self.group(path).add(row)
        return self.rows[path, kind, name]

    def place_of(self, event: object) -> Node:
        """The event's step if it names one, else its path, else what is going on."""
        path, step = getattr(event, "path", ""), getattr(event, "step", "")
        going = [group for group in self.groups.values() if group.mark == "running"]
        group = self.groups.get(path, going[-1] if going else self.root)
        return self.rows.get((path, "step", step), group)

    def start(self, row: Row) -> None:
        if row.is_paused and row.mark == "running":
            row.set(is_paused=False)
            return
        row.end_span(self.clock.seconds, "stopped")
        row.set(mark="running", seconds=None, spans=[*row.spans, Span(self.clock.seconds)])

    def explain_repeat(self, row: Row, path: str, how: str = "") -> None:
        """Call it before a start. One that carries on after a question repeats nothing."""
        if not row.spans or (row.is_paused and row.mark == "running"):
            return
        why = ""
        if row.mark == "running":
            why = ", since the process that ran it had stopped"
        elif path in self.heals:
            why = f", after heal {self.heals[path]}"
        elif path == BASELINE:
            why = ", to take the baseline anew"
        self.stop_within(row)
        row.add(Note(text=f"Attempt {len(row.spans) + 1}{how}{why}."))

    def finish(self, row: Row, mark: Mark) -> None:
        now = self.clock.seconds
        row.end_span(now, mark)
        row.set(mark=mark, seconds=now - row.spans[-1].start if row.spans else None)
        self.stop_within(row)

    def stop_within(self, node: Node) -> None:
        for inner in node.descendants():
            if isinstance(inner, Row) and inner.mark in ("waiting", "running"):
                inner.end_span(self.clock.seconds, "stopped")
                inner.set(mark="skipped" if inner.mark == "waiting" else "stopped")

    def worst_in(self, group: str) -> Mark:
        marks = [row.mark for place, row in self.rows.items() if place[0] == group]
        return "failed" if "failed" in marks else "passed"

    def end_preparation(self) -> None:
        for name in (THINKING, BASELINE):
            if (group := self.groups.get(name)) and group.mark == "running":
                self.finish(group, "passed" if name == THINKING else "expected")
