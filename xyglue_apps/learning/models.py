"""Ground records, templates and memory. Runs are known by id alone, so history outlives them."""

from dataclasses import asdict
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from xyglue_apps.learning.library.promotion import FEWEST_RUNS, Standing, Status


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


class Template(models.Model):
    """Change one through `library`, which holds it to the rules."""

    goal = models.TextField()
    domain = models.TextField()
    stack = models.TextField(blank=True)
    path = models.CharField(max_length=1)
    label = models.TextField(blank=True)
    playbook = models.TextField(blank=True)
    shape = models.CharField(max_length=32, db_index=True)
    fingerprint = models.CharField(max_length=32, unique=True)
    exact = models.CharField(max_length=32)
    # A digest of the entries that were recalled when it worked.
    memory = models.CharField(max_length=32, blank=True, default="")
    values = models.JSONField(default=list)
    # The places in `values` that another word may fill.
    slots = models.JSONField(default=list)

    status = models.CharField(
        max_length=12,
        default=Status.CANDIDATE.value,
        choices=[(status.value, status.label) for status in Status],
    )
    streak = models.PositiveIntegerField(default=0)
    needed = models.PositiveIntegerField(default=3)
    model_checked = models.BooleanField(default=False)
    promoted_by = models.TextField(blank=True)
    setbacks_in_a_row = models.PositiveIntegerField(default=0)

    # Where it last worked, and what the run that made it took. Savings are counted from that.
    folder = models.TextField(blank=True)
    first_calls = models.PositiveIntegerField(default=0)
    first_cost_usd = models.FloatField(null=True)
    calls_saved = models.PositiveIntegerField(default=0)
    usd_saved = models.FloatField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    # The patterns whose fixes healing wrote into its steps: each key, with a digest of that fix.
    patterns = models.JSONField(default=dict)

    # Last, because SQLite reads a row from its start and these are large.
    files = models.JSONField(default=dict)
    brief = models.JSONField()

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="promoted_only_when_proven",
                condition=Q(needed__gte=FEWEST_RUNS)
                & (
                    ~Q(status__in=[Status.NEEDS_REVIEW.value, Status.PROMOTED.value])
                    | Q(streak__gte=F("needed"))
                ),
            )
        ]

    def __str__(self) -> str:
        return f"Template {self.pk}"

    def get_absolute_url(self) -> str:
        from django.urls import reverse

        return reverse("template", args=[self.pk])

    @property
    def standing(self) -> Standing:
        return Standing(
            Status(self.status), self.streak, self.needed, self.model_checked, self.promoted_by
        )

    @standing.setter
    def standing(self, standing: Standing) -> None:
        for name, value in asdict(standing).items():
            setattr(self, name, value)
        self.updated_at = timezone.now()

    @property
    def slot_words(self) -> list[str]:
        return [self.values[slot] for slot in self.slots]


class Validation(models.Model):
    """An entry of a template's history: a run's try of its path, or what a person did."""

    template = models.ForeignKey(Template, models.CASCADE, related_name="history")
    run_id = models.CharField(max_length=32, blank=True, db_index=True)
    run_deleted = models.BooleanField(default=False)
    by = models.TextField(blank=True)
    # A run's `Outcome`, or the person's action.
    what = models.CharField(max_length=12)
    # What that did to the template: advanced, needs_review, promoted, reset, demoted or nothing.
    effect = models.CharField(max_length=12, blank=True)
    quality = models.FloatField(null=True)
    streak = models.PositiveIntegerField(default=0)
    detail = models.TextField(blank=True)
    model_calls = models.PositiveIntegerField(default=0)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["template", "run_id"], condition=~Q(run_id=""), name="a_run_counts_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.what} ({self.run_id[:8] or self.by})"

    @property
    def description(self) -> str:
        words = {"proven": "verified", "low_score": "under the bar", "outage": "no model to ask"}
        return words.get(self.what, self.what).capitalize()


class Recording(models.Model):
    """The calls of a template's `agent` steps, for one project and one set of slot values."""

    template = models.ForeignKey(Template, models.CASCADE, related_name="recordings")
    place = models.CharField(max_length=32)
    start_tree = models.CharField(max_length=64)
    steps = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["template", "place"], name="one_recording")]

    def __str__(self) -> str:
        return f"Recording of template {self.template_id}"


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
