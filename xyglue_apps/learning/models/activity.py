"""The record of who did what."""

from django.db import models
from django.utils import timezone


class Action(models.Model):
    """Something that was done to a run, a schedule, a memory or the like. It outlives that."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    # An account, a user of the machine or of Telegram, an agent or a schedule.
    by = models.TextField()
    what = models.TextField()
    detail = models.TextField(blank=True)
    kind = models.CharField(max_length=20)
    key = models.TextField(blank=True)
    # What its subject was called at the time.
    name = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.what} {self.kind} {self.key}"
