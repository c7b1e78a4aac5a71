"""A run's events as lines of text."""

import click

from runs import events as e
from xyglue.cli.terminal import plain, say, styled

_PLANNED = {"pending": "[ ]", "in_progress": "[~]", "completed": "[x]"}
_SUBJECTS = ("command", "path", "pattern", "url")


class ProgressPrinter:
    def __init__(self) -> None:
        self._open_line: str | None = None
        self._running_paths: set[str] = set()

    def show(self, event: e.Event) -> None:
        path = getattr(event, "path", "")
        # Compared paths interleave, so each line then says whose it is.
        tag = path if path in self._running_paths and len(self._running_paths) > 1 else ""
        if isinstance(event, e.Output):
            self._output(event.text, tag)
        elif line := _line_for(event):
            self._close_line()
            click.echo(tag + line)
        if isinstance(event, e.PathStarted):
            self._running_paths.add(path)
        elif isinstance(event, e.PathFinished):
            self._running_paths.discard(path)

    def _close_line(self) -> None:
        if self._open_line is not None:
            say()
        self._open_line = None

    def _output(self, text: str, tag: str) -> None:
        if self._open_line != tag:
            self._close_line()
        pieces = []
        for line in plain(text).splitlines(keepends=True):
            pieces.append(f"{tag}    │ {line}" if self._open_line is None else line)
            self._open_line = None if line.endswith("\n") else tag
        click.secho("".join(pieces), nl=False, dim=True)


def _line_for(event: e.Event) -> str | None:
    match event:
        case e.ThinkingStarted():
            return styled(f"{event.name} is thinking", dim=True)
        case e.PathStarted():
            return styled(
                f"Path {event.path}" + (event.worker and f", by {event.worker}"), bold=True
            )
        case e.StepStarted() if event.tool in ("shell_exec", "agent") or event.attempt > 1:
            # An agent's step also starts again after each question, which is no new try.
            is_a_retry = event.attempt > 1 and event.tool != "agent"
            again = f" (try {event.attempt})" if is_a_retry else ""
            return styled(f"  ▸ {event.step}{again}")
        case e.StepFinished():
            error = f": {event.error}" if event.error else ""
            return _marked(event.success, f"{event.step} ({event.seconds:.1f} s){error}")
        case e.CallStarted():
            subject = next((event.params[key] for key in _SUBJECTS if key in event.params), "")
            return styled(f"    → {event.tool} {' '.join(str(subject).split())[:100]}")
        case e.PlanUpdated():
            lines = (f"    {_PLANNED[entry['status']]} {entry['text']}" for entry in event.entries)
            return styled("\n".join(lines), dim=True)
        case e.CheckStarted():
            when = "Baseline, before any change" if event.path == e.BASELINE else "  ▸ Check"
            return styled(f"{when}: {event.name}", bold=event.path == e.BASELINE)
        case e.CheckFinished():
            outcome = f"{event.name}: {event.status.replace('_', ' ')}"
            if event.path == e.BASELINE:
                return styled(f"  · {outcome}")
            return _marked(event.status == "passed", outcome)
        case e.ProofProgressed():
            return styled(f"  ▸ {event.text}", dim=True)
        case e.PathFinished() if event.status == "failed":
            return styled(f"  Path {event.path} failed.", fg="red")
        case e.HealStarted():
            source = event.pattern_name or f"diagnosed by the {event.by}"
            heal = f"  ↻ Heal {event.number} ({event.category}; {source}): {event.summary}"
            return styled(heal, fg="yellow")
        case e.HealApplied() if event.command:
            return styled(f"    The command is now: {event.command}", fg="yellow")
        case e.HealFinished():
            outcome = "was not enough" if event.outcome == "cleared" else event.outcome
            text = f"Heal {event.number} {outcome}. {event.detail}".strip()
            return _marked(event.outcome == "worked", text)
        case e.Notice():
            return styled(f"  ! {event.text}", fg="yellow")
    return None


def _marked(good: bool, text: str) -> str:
    return f"  {styled('✓', fg='green') if good else styled('✗', fg='red')} {plain(text)}"
