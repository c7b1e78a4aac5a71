"""What is remembered, and what a person has had forgotten."""

from typing import Any

from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone


class Memory(models.Model):
    """Change one through `memory.entries`, which checks it and records who did."""

    scope = models.CharField(max_length=8)
    # The run's id or the agent's name. The profile is the data folder, so it needs none.
    owner = models.CharField(max_length=200, blank=True)
    # Narrows it to work in this folder and those below.
    folder = models.TextField(blank=True)
    text = models.TextField()
    # Of all the above, so that nothing is kept twice.
    key = models.CharField(max_length=32, unique=True)
    accepted = models.BooleanField(default=False)

    # The run that proposed it, and on what grounds.
    source_run = models.CharField(max_length=32, blank=True)
    reason = models.TextField(blank=True)
    added_by = models.TextField()
    accepted_by = models.TextField(blank=True)
    edited_by = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["accepted", "scope", "owner"], name="memory_of")]

    def __str__(self) -> str:
        return f"Memory {self.pk}"

    @property
    def place(self) -> str:
        whose = {"run": f"run {self.owner[:8]}", "agent": f"agent {self.owner}"}
        if self.scope == "run" and "/" in self.owner:
            return f"session {self.owner.rsplit(' ', 1)[0]}"
        return whose.get(self.scope, "profile")


@receiver(post_delete, sender="conversations.Conversation")
def _forget_with_the_session(instance: Any, **_: Any) -> None:
    Memory.objects.filter(scope="run", owner=instance.memory_scope).delete()


class Forgotten(models.Model):
    """An entry that a person deleted or reworded, without its text: it is not proposed again."""

    key = models.CharField(primary_key=True, max_length=32)
    by = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Deleted by {self.by}"
