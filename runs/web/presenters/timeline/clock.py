"""A run's working time, which stands still while the run waits for a person."""

from datetime import datetime

from django.utils import timezone

from runs.lifecycle import Status


class Clock:
    def __init__(self) -> None:
        self.seconds = 0.0
        self.is_running = True
        self._read_at: datetime | None = None

    def advance_to(self, moment: datetime | None) -> None:
        self.seconds = self._at(moment)
        self._read_at = moment or self._read_at

    def now(self, status: str) -> float:
        """A process that dies leaves no event, so only the run's status tells of it."""
        return self.seconds if status == Status.INTERRUPTED else self._at(timezone.now())

    def _at(self, moment: datetime | None) -> float:
        if not (self.is_running and moment and self._read_at):
            return self.seconds
        return round(self.seconds + max((moment - self._read_at).total_seconds(), 0), 4)
