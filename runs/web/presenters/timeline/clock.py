"""A run's working time, which stands still while the run waits for a person."""

from datetime import datetime

from django.utils import timezone


class Clock:
    def __init__(self) -> None:
        self.seconds = 0.0
        self.is_running = True
        self._read_at: datetime | None = None

    def advance_to(self, moment: datetime | None) -> None:
        self.seconds = self._at(moment)
        self._read_at = moment or self._read_at

    @property
    def now(self) -> float:
        return self._at(timezone.now())

    def _at(self, moment: datetime | None) -> float:
        if not (self.is_running and moment and self._read_at):
            return self.seconds
        return round(self.seconds + max((moment - self._read_at).total_seconds(), 0), 4)
