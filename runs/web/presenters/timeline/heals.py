"""A heal's row in the timeline: the error, its class, the fix, what changed and the outcome."""

from dataclasses import dataclass

from runs import events
from runs.journal.history import heal_step_id
from runs.web.presenters.timeline.nodes import Mark, Node, Note, Row
from runs.web.presenters.timeline.tree import Tree

_OUTCOMES: dict[str, tuple[Mark, str]] = {
    "worked": ("passed", "It worked."),
    "cleared": ("expected", "It was not enough."),
    "failed": ("failed", "It did not work."),
    "declined": ("skipped", "It was not permitted."),
}


@dataclass(eq=False, kw_only=True)
class HealRow(Row):
    @property
    def is_open(self) -> bool:
        """One that did not help folds away, or a few would bury the step's own output."""
        return self.mark != "failed"


@dataclass(eq=False, kw_only=True)
class HealFacts(Node):
    template = "healing/heal.html"

    heal: events.HealStarted


def started(event: events.HealStarted, timeline: Tree) -> None:
    target = timeline.row(event.path, event.of, event.name)
    row = target.add(HealRow(title=f"Heal {event.number}", kind="heal", remark=event.pattern_name))
    # Its calls and its output then find the row as they would a step's.
    timeline.rows[event.path, "step", heal_step_id(event.number)] = row
    target.set(was_healed=True)
    timeline.heals[event.path] = event.number
    row.add(HealFacts(heal=event))
    timeline.start(row)


def applied(event: events.HealApplied, timeline: Tree) -> None:
    row = timeline.row(event.path, "step", heal_step_id(event.number))
    if event.files:
        row.add(Note(text=f"Changed {', '.join(event.files)}."))
    if event.command:
        row.add(Note(text="The step's command is now:", tone="warn"))
        row.write(event.command)
    timeline.finish(row, "expected")


def finished(event: events.HealFinished, timeline: Tree) -> None:
    row = timeline.row(event.path, "step", heal_step_id(event.number))
    mark, verdict = _OUTCOMES[event.outcome]
    timeline.stop_within(row)
    row.add(
        Note(text=f"{verdict} {event.detail}".strip(), tone="bad" if mark == "failed" else "plain")
    )
    row.set(mark=mark, remark=" · ".join(filter(None, [row.remark, verdict.rstrip(".")])))


def baseline_retaken(event: events.BaselineRetaken, timeline: Tree) -> None:
    text = "The baseline was taken again with the same fixes, so that healing earns no proof."
    timeline.group(event.path).add(Note(text=text))
