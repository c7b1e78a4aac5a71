"""Reads a run's events into its timeline, as far as it is asked to."""

from runs.journal.reading import events_of
from runs.web.presenters.timeline.events import show
from runs.web.presenters.timeline.tree import Tree

_EVENTS_A_READ = 500


class Timeline(Tree):
    # The number of the last event that it shows.
    seq = 0

    def read_to(self, seq: int) -> None:
        while self.seq < seq:
            batch = events_of(self._run.pk, self.seq, limit=min(_EVENTS_A_READ, seq - self.seq))
            for event in batch:
                self.clock.advance_to(event.at)
                show(event, self)
            self.seq = batch[-1].seq if batch else seq
