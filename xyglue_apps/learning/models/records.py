"""Ground records, and their running totals."""

from django.db import models
from django.utils import timezone


class GroundRecord(models.Model):
    """How one finished run went."""

    run_id = models.CharField(primary_key=True, max_length=32)
    goal = models.TextField()
    domain = models.TextField()
    status = models.CharField(max_length=12)
    verified = models.BooleanField(default=False)
    path_used = models.CharField(max_length=1, blank=True)
    error = models.TextField(blank=True)
    benchmark = models.JSONField(default=dict)
    constraints = models.JSONField(default=list)
    # For each path of the Brief: its outcome, quality, error, and the habits that it broke.
    paths = models.JSONField(default=list)
    heal_count = models.PositiveIntegerField(default=0)
    heals = models.JSONField(default=list)
    seconds = models.FloatField(default=0)
    model_calls = models.PositiveIntegerField(default=0)
    cost_usd = models.FloatField(null=True)
    calls_saved = models.PositiveIntegerField(default=0)
    usd_saved = models.FloatField(null=True)
    finished_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Record of run {self.run_id[:8]}"


class Tally(models.Model):
    """Running totals of the ground records, so that no page or Brief has to add them up."""

    topic = models.CharField(max_length=12)
    subject = models.CharField(max_length=200)
    # The subject as it was first spelt, where that is to be shown.
    label = models.CharField(max_length=200, blank=True)
    path = models.CharField(max_length=1, blank=True)
    runs = models.PositiveIntegerField(default=0)
    wins = models.PositiveIntegerField(default=0)
    heals = models.PositiveIntegerField(default=0)
    healed_runs = models.PositiveIntegerField(default=0)
    healed_successes = models.PositiveIntegerField(default=0)
    model_calls = models.PositiveIntegerField(default=0)
    cost_usd = models.FloatField(default=0)
    unpriced_runs = models.PositiveIntegerField(default=0)
    calls_saved = models.PositiveIntegerField(default=0)
    usd_saved = models.FloatField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["topic", "subject", "path"], name="one_tally")
        ]
        indexes = [models.Index(fields=["topic", "-wins"], name="tally_most_wins")]

    def __str__(self) -> str:
        return f"{self.topic} {self.subject} {self.path}".strip()
