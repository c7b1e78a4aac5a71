"""Folds a run's events into groups, rows and logs. Pages and the live stream draw the same tree.

To show a new type of event, register a function for it with `@show.register`. Until then it
appears as a line that names it.
"""

from functools import cached_property, singledispatch

from runs import events
from runs.events import BASELINE
from runs.journal.reading import brief_of, events_of
from runs.lifecycle import FINAL, IDLE, State, Status
from runs.models import Run
from runs.web.presenters import heals
from runs.web.presenters.calls import CHECK_WORDS, CallView
from runs.web.presenters.clock import Clock
from runs.web.presenters.graph import MOST_STEPS, graph_of
from runs.web.presenters.nodes import Group, LogNode, Mark, Node, Note, PlanNode, Root, Row, Span
from runs.web.presenters.revisions import wishes_of
from xyglue_core.brief.model import Brief

THINKING = "thinking"
_EVENTS_A_READ = 500
_JOBS = {
    "scout": "maps how the job is usually done",
    "physicist": "sorts physics from habit, and writes the checks",
    "architect": "draws the paths",
}
_PLANNED = {
    "pending": ("waiting", "to do"),
    "in_progress": ("expected", "begun"),
    "completed": ("passed", "done"),
}
_ANSWERS = {"allow": "Allowed {} once", "allow-all": "Allowed {} for this run", "deny": "Denied {}"}


class Timeline:
    def __init__(self, run: Run) -> None:
        self.root = Root()
        self.seq = 0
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

    def read_to(self, seq: int) -> None:
        while self.seq < seq:
            batch = events_of(self._run.pk, self.seq, limit=min(_EVENTS_A_READ, seq - self.seq))
            for event in batch:
                self.clock.advance_to(event.at)
                show(event, self)
            self.seq = batch[-1].seq if batch else seq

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


@singledispatch
def show(event: events.Event, timeline: Timeline) -> None:
    timeline.place_of(event).add(Note(text=event.type.replace("_", " ").capitalize()))


@show.register
def _(event: events.MessageAdded, timeline: Timeline) -> None:
    """Its text and its calls have events of their own."""


@show.register
def _(event: events.StateChanged, timeline: Timeline) -> None:
    timeline.clock.is_running = event.state not in IDLE
    if event.state == State.REFLECTING and timeline.is_proof:
        for name, group in timeline.groups.items():
            timeline.finish(group, "expected" if name == BASELINE else timeline.worst_in(name))
    if event.state == State.WAITING_APPROVAL:
        for row in timeline.rows.values():
            row.is_paused = row.mark == "running"
    if event.state in FINAL:
        timeline.stop_within(timeline.root)
    if event.state == State.CANCELLED:
        timeline.root.add(Note(text="Cancelled."))


@show.register
def _(event: events.Notice, timeline: Timeline) -> None:
    timeline.place_of(event).add(Note(text=event.text, tone="warn"))


@show.register
def _(event: events.Output, timeline: Timeline) -> None:
    row = timeline.row(THINKING if event.of == "thinking" else event.path, event.of, event.name)
    calls = [c for c in row.children[-1:] if isinstance(c, Row) and c.mark == "running"]
    (calls[0] if calls and calls[0].takes_output else row).write(event.text)


@show.register
def _(event: events.ThinkingStarted, timeline: Timeline) -> None:
    row = timeline.row(THINKING, "thinking", event.role)
    row.set(title=event.name, remark=_JOBS[event.role])
    timeline.explain_repeat(row, THINKING)
    timeline.start(row)


@show.register
def _(event: events.ThinkingFinished, timeline: Timeline) -> None:
    timeline.finish(timeline.row(THINKING, "thinking", event.role), "passed")


@show.register
def _(event: events.BriefReady, timeline: Timeline) -> None:
    timeline.end_preparation()


@show.register
def _(event: events.RethinkAsked, timeline: Timeline) -> None:
    said = wishes_of(event)
    timeline.root.add(Note(text=" ".join([f"A new Brief was asked for by {event.by}.", *said])))
    timeline.retire(THINKING)


@show.register
def _(event: events.BriefEdited, timeline: Timeline) -> None:
    what = (
        f"Revision {event.restores} was brought back" if event.restores else "The Brief was edited"
    )
    timeline.root.add(Note(text=f"{what} by {event.by}: revision {event.revision}."))


@show.register
def _(event: events.Approved, timeline: Timeline) -> None:
    alone = "" if event.fall_through else " alone"
    what = "A comparison of every path was" if event.compare else f"Path {event.path}{alone}"
    timeline.root.add(Note(text=f"{what} approved by {event.by}."))


@show.register
def _(event: events.PathStarted, timeline: Timeline) -> None:
    path = timeline.brief.path(event.path)
    group = timeline.group(path.id)
    is_new = not group.letter
    group.set(letter=path.id, title=path.label or f"Path {path.id}", remark=event.worker)
    for step in (step for layer in path.layers() for step in layer):
        row = timeline.row(path.id, "step", step.id)
        row.set(
            title=step.label or step.id,
            call=CallView(step.tool, step.params),
            step=(path.id, step.id),
        )
    for check in timeline.brief.checks:
        timeline.row(path.id, "check", check.name).set(call=_call_of(check.run))
    if is_new and 1 < len(path.steps) <= MOST_STEPS:
        rows = {step.id: timeline.row(path.id, "step", step.id) for step in path.steps}
        group.add(graph_of(path, rows))


@show.register
def _(event: events.PathFinished, timeline: Timeline) -> None:
    group = timeline.group(event.path)
    marks: dict[Status, Mark] = {Status.SUCCESS: "passed", Status.FAILED: "failed"}
    timeline.finish(group, marks.get(event.status, "stopped"))
    if event.error:
        group.add(Note(text=event.error, tone="bad"))


@show.register
def _(event: events.StepStarted, timeline: Timeline) -> None:
    row = timeline.row(event.path, "step", event.step)
    other_tool = f", with {event.tool}" if row.call and row.call.tool != event.tool else ""
    timeline.explain_repeat(row, event.path, other_tool)
    timeline.start(row)


@show.register
def _(event: events.StepFinished, timeline: Timeline) -> None:
    row = timeline.row(event.path, "step", event.step)
    _conclude(timeline, row, event)
    row.set(seconds=event.seconds, has_change=bool(event.checkpoint))


@show.register
def _(event: events.CallStarted, timeline: Timeline) -> None:
    call = CallView(event.tool, event.params)
    row = Row(title=event.tool, kind="call", call=call, remark=call.subject)
    row.takes_output = not event.by
    timeline.row(event.path, "step", event.step).add(row)
    timeline.rows[event.path, "call", event.step, event.call] = row
    timeline.start(row)


@show.register
def _(event: events.CallFinished, timeline: Timeline) -> None:
    if row := timeline.rows.get((event.path, "call", event.step, event.call)):
        _conclude(timeline, row, event)


@show.register
def _(event: events.PlanUpdated, timeline: Timeline) -> None:
    row = timeline.row(event.path, "step", event.step)
    plan = next((node for node in row.children if isinstance(node, PlanNode)), None) or row.add(
        PlanNode()
    )
    plan.set(entries=[(entry["text"], *_PLANNED[entry["status"]]) for entry in event.entries])


@show.register
def _(event: events.CheckStarted, timeline: Timeline) -> None:
    row = timeline.row(event.path, "check", event.name)
    # This group may have begun before approval.
    if event.path == BASELINE and not timeline.groups.keys() - {THINKING, BASELINE}:
        timeline.groups[BASELINE].set(mark="running")
    timeline.explain_repeat(row, event.path)
    commands = {check.name: check.run for check in timeline.brief.checks}
    row.set(call=_call_of(event.command or commands.get(event.name, "")), remark="")
    timeline.start(row)


@show.register
def _(event: events.CheckFinished, timeline: Timeline) -> None:
    row = timeline.row(event.path, "check", event.name)
    remark = CHECK_WORDS.get(event.status, "")
    mark: Mark = "passed" if event.status == "passed" else "failed"
    if event.path == BASELINE:
        # A failure here is no fault: it is what gives a later pass its meaning.
        remark = remark or ("already passes" if mark == "passed" else "fails before the work")
        mark = "expected" if mark == "failed" else mark
    row.end_span(timeline.clock.seconds, mark)
    row.set(mark=mark, remark=remark, seconds=event.seconds)
    if event.path == BASELINE:
        marks = [row.mark for place, row in timeline.rows.items() if place[0] == BASELINE]
        passing = f"{marks.count('passed')} of {len(marks)} passed before the work"
        timeline.group(BASELINE).set(remark=passing)


@show.register
def _(event: events.ProofProgressed, timeline: Timeline) -> None:
    timeline.group(event.path).add(Note(text=event.text))


@show.register
def _(event: events.PermissionAsked, timeline: Timeline) -> None:
    """The question stands at the top of the page, and its answer gets a line."""


@show.register
def _(event: events.PermissionAnswered, timeline: Timeline) -> None:
    text = f"{_ANSWERS[event.decision].format(event.tool)}, by {event.by}"
    timeline.place_of(event).add(
        Note(text=f"{text}: {event.reason}" if event.reason else f"{text}.")
    )


@show.register
def _(event: events.Applied, timeline: Timeline) -> None:
    files = f"{event.files} file{'s' * (event.files != 1)}"
    timeline.root.add(Note(text=f"Applied to {event.to} by {event.by}: {files} changed."))


@show.register
def _(event: events.Undone, timeline: Timeline) -> None:
    timeline.root.add(Note(text=f"Taken back from {event.to} by {event.by}."))


@show.register
def _(event: events.Delivered, timeline: Timeline) -> None:
    where = event.pull_request or f"the branch {event.branch}"
    timeline.root.add(Note(text=f"Commit {event.commit[:8]} is on {where}, by {event.by}."))


show.register(events.HealStarted, heals.started)
show.register(events.HealApplied, heals.applied)
show.register(events.HealFinished, heals.finished)
show.register(events.BaselineRetaken, heals.baseline_retaken)


def _call_of(command: str) -> CallView:
    return CallView("shell_exec", {"command": command})


def _conclude(
    timeline: Timeline, row: Row, event: events.StepFinished | events.CallFinished
) -> None:
    # What was streamed is not said twice.
    if event.output and not (row.children and isinstance(row.children[-1], LogNode)):
        row.write(event.output)
    if event.error:
        row.add(Note(text=event.error, tone="bad"))
    timeline.finish(row, "passed" if event.success else "failed")
