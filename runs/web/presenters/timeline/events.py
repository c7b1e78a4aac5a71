"""What each type of event adds to the timeline.

To show a new type of event, register a function for it with `@show.register`. Until then it
appears as a line that names it.
"""

from functools import singledispatch

from runs import events
from runs.events import BASELINE
from runs.lifecycle import FINAL, IDLE, State, Status
from runs.web.presenters.calls import CHECK_WORDS, CallView
from runs.web.presenters.revisions import wishes_of
from runs.web.presenters.timeline import heals
from runs.web.presenters.timeline.graph import MOST_STEPS, graph_of
from runs.web.presenters.timeline.nodes import (
    LogNode,
    Mark,
    Note,
    PlanNode,
    Row,
)
from runs.web.presenters.timeline.tree import THINKING, Tree
from xyglue_core.proof.wording import counted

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


@singledispatch
def show(event: events.Event, timeline: Tree) -> None:
    timeline.place_of(event).add(Note(text=event.type.replace("_", " ").capitalize()))


@show.register
def _(event: events.MessageAdded, timeline: Tree) -> None:
    """Its text and its calls have events of their own."""


@show.register
def _(event: events.StateChanged, timeline: Tree) -> None:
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
def _(event: events.Notice, timeline: Tree) -> None:
    timeline.place_of(event).add(Note(text=event.text, tone="warn"))


@show.register
def _(event: events.Output, timeline: Tree) -> None:
    row = timeline.row(THINKING if event.of == "thinking" else event.path, event.of, event.name)
    calls = [c for c in row.children[-1:] if isinstance(c, Row) and c.mark == "running"]
    (calls[0] if calls and calls[0].takes_output else row).write(event.text)


@show.register
def _(event: events.ThinkingStarted, timeline: Tree) -> None:
    row = timeline.row(THINKING, "thinking", event.role)
    row.set(title=event.name, remark=_JOBS[event.role])
    timeline.explain_repeat(row, THINKING)
    timeline.start(row)


@show.register
def _(event: events.ThinkingFinished, timeline: Tree) -> None:
    timeline.finish(timeline.row(THINKING, "thinking", event.role), "passed")


@show.register
def _(event: events.BriefReady, timeline: Tree) -> None:
    timeline.end_preparation()


@show.register
def _(event: events.RethinkAsked, timeline: Tree) -> None:
    said = wishes_of(event)
    timeline.root.add(Note(text=" ".join([f"A new Brief was asked for by {event.by}.", *said])))
    timeline.retire(THINKING)


@show.register
def _(event: events.BriefEdited, timeline: Tree) -> None:
    what = (
        f"Revision {event.restores} was brought back" if event.restores else "The Brief was edited"
    )
    timeline.root.add(Note(text=f"{what} by {event.by}: revision {event.revision}."))


@show.register
def _(event: events.Approved, timeline: Tree) -> None:
    alone = "" if event.fall_through else " alone"
    what = "A comparison of every path was" if event.compare else f"Path {event.path}{alone}"
    timeline.root.add(Note(text=f"{what} approved by {event.by}."))


@show.register
def _(event: events.PathStarted, timeline: Tree) -> None:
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
def _(event: events.PathFinished, timeline: Tree) -> None:
    group = timeline.group(event.path)
    marks: dict[Status, Mark] = {Status.SUCCESS: "passed", Status.FAILED: "failed"}
    timeline.finish(group, marks.get(event.status, "stopped"))
    if event.error:
        group.add(Note(text=event.error, tone="bad"))


@show.register
def _(event: events.StepStarted, timeline: Tree) -> None:
    row = timeline.row(event.path, "step", event.step)
    other_tool = f", with {event.tool}" if row.call and row.call.tool != event.tool else ""
    timeline.explain_repeat(row, event.path, other_tool)
    timeline.start(row)


@show.register
def _(event: events.StepFinished, timeline: Tree) -> None:
    row = timeline.row(event.path, "step", event.step)
    _conclude(timeline, row, event)
    row.set(seconds=event.seconds, has_change=bool(event.checkpoint))


@show.register
def _(event: events.CallStarted, timeline: Tree) -> None:
    call = CallView(event.tool, event.params)
    row = Row(title=event.tool, kind="call", call=call, remark=call.subject)
    row.takes_output = not event.by
    timeline.row(event.path, "step", event.step).add(row)
    timeline.rows[event.path, "call", event.step, event.call] = row
    timeline.start(row)


@show.register
def _(event: events.CallFinished, timeline: Tree) -> None:
    if row := timeline.rows.get((event.path, "call", event.step, event.call)):
        _conclude(timeline, row, event)


@show.register
def _(event: events.PlanUpdated, timeline: Tree) -> None:
    row = timeline.row(event.path, "step", event.step)
    plan = next((node for node in row.children if isinstance(node, PlanNode)), None) or row.add(
        PlanNode()
    )
    plan.set(entries=[(entry["text"], *_PLANNED[entry["status"]]) for entry in event.entries])


@show.register
def _(event: events.CheckStarted, timeline: Tree) -> None:
    row = timeline.row(event.path, "check", event.name)
    # This group may have begun before approval.
    if event.path == BASELINE and not timeline.groups.keys() - {THINKING, BASELINE}:
        timeline.groups[BASELINE].set(mark="running")
    timeline.explain_repeat(row, event.path)
    commands = {check.name: check.run for check in timeline.brief.checks}
    row.set(call=_call_of(event.command or commands.get(event.name, "")), remark="")
    timeline.start(row)


@show.register
def _(event: events.CheckFinished, timeline: Tree) -> None:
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
def _(event: events.ProofProgressed, timeline: Tree) -> None:
    timeline.group(event.path).add(Note(text=event.text))


@show.register
def _(event: events.PermissionAsked, timeline: Tree) -> None:
    """The question stands at the top of the page, and its answer gets a line."""


@show.register
def _(event: events.PermissionAnswered, timeline: Tree) -> None:
    text = f"{_ANSWERS[event.decision].format(event.tool)}, by {event.by}"
    timeline.place_of(event).add(
        Note(text=f"{text}: {event.reason}" if event.reason else f"{text}.")
    )


@show.register
def _(event: events.Applied, timeline: Tree) -> None:
    files = counted(event.files, "file")
    timeline.root.add(Note(text=f"Applied to {event.to} by {event.by}: {files} changed."))


@show.register
def _(event: events.Undone, timeline: Tree) -> None:
    timeline.root.add(Note(text=f"Taken back from {event.to} by {event.by}."))


@show.register
def _(event: events.Delivered, timeline: Tree) -> None:
    where = event.pull_request or f"the branch {event.branch}"
    timeline.root.add(Note(text=f"Commit {event.commit[:8]} is on {where}, by {event.by}."))


show.register(events.HealStarted, heals.started)
show.register(events.HealApplied, heals.applied)
show.register(events.HealFinished, heals.finished)
show.register(events.BaselineRetaken, heals.baseline_retaken)


def _call_of(command: str) -> CallView:
    return CallView("shell_exec", {"command": command})


def _conclude(timeline: Tree, row: Row, event: events.StepFinished | events.CallFinished) -> None:
    # What was streamed is not said twice.
    if event.output and not (row.children and isinstance(row.children[-1], LogNode)):
        row.write(event.output)
    if event.error:
        row.add(Note(text=event.error, tone="bad"))
    timeline.finish(row, "passed" if event.success else "failed")
