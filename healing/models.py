"""The pattern library's tables. Every start imports this, so the fixes are imported on use."""

from typing import TYPE_CHECKING

from django.db import models
from django.utils import timezone
from pydantic import ValidationError

from xyglue_core.errors import describe_invalid

if TYPE_CHECKING:
    from healing.pattern import ExportedPattern


class Pattern(models.Model):
    class Status(models.TextChoices):
        ACTIVE = "active"
        PENDING = "pending", "Awaiting approval"
        DISABLED = "disabled", "Switched off"

    class Origin(models.TextChoices):
        SEEDED = "seeded"
        LEARNED = "learned"
        CUSTOM = "custom"

    key = models.SlugField(max_length=80, unique=True)
    name = models.CharField(max_length=200)
    category = models.CharField(max_length=32, blank=True)
    match = models.TextField(blank=True)
    fix = models.JSONField()
    project = models.TextField(blank=True)

    origin = models.CharField(max_length=8, choices=Origin, default=Origin.CUSTOM)
    status = models.CharField(max_length=8, choices=Status, default=Status.ACTIVE)
    approved_by = models.TextField(blank=True)
    confidence = models.FloatField(default=0.5)
    successes = models.PositiveIntegerField(default=0)
    failures = models.PositiveIntegerField(default=0)

    # The seed as it was last shipped, which tells a person's edits from what an upgrade may change.
    shipped = models.JSONField(null=True, editable=False)
    example = models.TextField(blank=True)
    learned_in_run = models.CharField(max_length=32, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def is_vouched(self) -> bool:
        """A person approved its fix, or it is still the one that was shipped."""
        return bool(self.approved_by or (self.shipped and self.shipped["fix"] == self.fix))

    @property
    def fault(self) -> str:
        """Why it cannot be used, as when another version of XYGLUE wrote it."""
        try:
            self.entry()
        except ValidationError as error:
            return describe_invalid(error)
        return ""

    @property
    def what_it_does(self) -> str:
        return self.fault or self.entry().fix.describe()

    def entry(self) -> "ExportedPattern":
        from healing.pattern import ExportedPattern

        return ExportedPattern.model_validate(
            {name: getattr(self, name) for name in ExportedPattern.model_fields}
        )


class PatternUse(models.Model):
    """A point in a pattern's history. It has no run where a person set the confidence."""

    pattern = models.ForeignKey(Pattern, models.CASCADE, related_name="uses")
    run_id = models.CharField(max_length=32, blank=True)
    heal = models.PositiveIntegerField(null=True)
    worked = models.BooleanField(null=True)
    confidence_before = models.FloatField()
    confidence = models.FloatField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run_id", "heal"], name="one_use_a_heal")]

    def __str__(self) -> str:
        return f"Use of pattern {self.pattern_id} in {self.run_id or 'no run'}"
