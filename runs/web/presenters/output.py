"""All of a run's output, to download and to search. It is read in batches, however long."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel

from runs import events
from runs.journal.reading import events_of
from runs.models import Run
from runs.web.presenters.terminal import Terminal

MOST_MATCHES = 200
_EVENTS_A_READ = 100
_AROUND = 200
# A line that never ends is searched in parts of this size.
_LONGEST_LINE = 100_000


class OutputSource(NamedTuple):
    path: str
    of: str
    name: str

    def __str__(self) -> str:
        return f"{self.path} {self.of}: {self.name}".strip()


class Match(BaseModel):
    source: str
    line: int
    before: str
    text: str
    after: str


class Matches(BaseModel):
    items: list[Match]
    more: bool


def output_of(run: Run) -> Iterator[list[tuple[OutputSource, str]]]:
    """What the timeline's logs and errors hold, uncut and without colours, a batch at a time."""
    terminals: dict[OutputSource, Terminal] = defaultdict(Terminal)
    streamed: set[OutputSource] = set()
    never_streamed: set[str] = set()
    after = 0
    while batch := events_of(run.pk, after, limit=_EVENTS_A_READ, without=["message_added"]):
        after, texts = batch[-1].seq, []
        for event in batch:
            match event:
                case events.Output():
                    source, text = OutputSource(event.path, event.of, event.name), event.text
                    streamed.add(source)
                case events.CallStarted() if event.by:
                    never_streamed.add(event.call)
                    continue
                case events.CallFinished() if event.call in never_streamed:
                    source = OutputSource(event.path, "step", event.step)
                    text = "".join(f"{t.rstrip()}\n" for t in (event.output, event.error) if t)
                case events.StepStarted() | events.CallStarted():
                    streamed.discard(OutputSource(event.path, "step", event.step))
                    continue
                case events.StepFinished() | events.CallFinished():
                    source = OutputSource(event.path, "step", event.step)
                    said = ["" if source in streamed else event.output, event.error]
                    text = "".join(f"{part.rstrip()}\n" for part in said if part)
                case _:
                    continue
            if plain := "".join(piece.text for piece in terminals[source].feed(text)):
                texts.append((source, plain))
        yield texts


def log_of(run: Run) -> Iterator[str]:
    last = None
    for batch in output_of(run):
        parts = []
        for source, text in batch:
            parts.append(text if source == last else f"\n==> {source}\n{text}")
            last = source
        yield "".join(parts)


def search_output(run: Run, wanted: str) -> Matches:
    """The lines that hold `wanted`, in any case. It is text, never a pattern."""
    pattern = re.compile(re.escape(wanted), re.IGNORECASE)
    items: list[Match] = []
    for source, number, line in _lines_of(run) if wanted else ():
        if found := pattern.search(line):
            if len(items) == MOST_MATCHES:
                return Matches(items=items, more=True)
            before, after = line[: found.start()][-_AROUND:], line[found.end() :][:_AROUND]
            items.append(
                Match(source=str(source), line=number, before=before, text=found[0], after=after)
            )
    return Matches(items=items, more=False)


def _lines_of(run: Run) -> Iterator[tuple[OutputSource, int, str]]:
    unended: dict[OutputSource, str] = {}
    counts: Counter[OutputSource] = Counter()
    for batch in output_of(run):
        for source, text in batch:
            *lines, unended[source] = (unended.get(source, "") + text).split("\n")
            for line in lines:
                counts[source] += 1
                yield source, counts[source], line
            if len(unended[source]) > _LONGEST_LINE:
                yield source, counts[source] + 1, unended.pop(source)
    for source, line in unended.items():
        yield source, counts[source] + 1, line
