"""The journal's tables. Steps, checks and model turns are events; these rows sum them up."""

import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone

from runs.lifecycle import FINAL, State, Status
from xyglue_core.workspace.workspace import Workspace


def new_run_id() -> str:
    return uuid.uuid4().hex


class Run(models.Model):
    """Every commit rewrites this row, so large values live in the other tables."""

    id = models.CharField(primary_key=True, max_length=32, default=new_run_id)
    goal = models.TextField()
    folder = models.TextField(blank=True)
    # The id of the run whose result this one starts from.
    follows = models.CharField(max_length=32, blank=True)
    # It proves a change that it was given, and has no paths.
    is_proof = models.BooleanField(default=False)
    options = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    state = models.CharField(max_length=20, default=State.CREATED.value)
    status = models.CharField(max_length=12, default=Status.QUEUED.value)
    waiting_for = models.JSONField(null=True)
    revision = models.PositiveIntegerField(null=True)
    first_path = models.CharField(max_length=1, blank=True)
    approved_by = models.TextField(blank=True)
    sandboxed = models.BooleanField(null=True)

    path_used = models.CharField(max_length=1, blank=True)
    verified = models.BooleanField(default=False)
    # Of the proof that decided the run. Empty if there was none.
    grade = models.CharField(max_length=8, blank=True, default="")
    error = models.TextField(blank=True)
    usage = models.JSONField(default=dict)
    seconds_spent = models.FloatField(default=0)
    heal_count = models.PositiveIntegerField(default=0)
    template_status = models.CharField(max_length=12, blank=True)
    applied_to = models.TextField(blank=True)
    applied_path = models.CharField(max_length=1, blank=True, default="")
    # The latest branch or pull request that was made of its result.
    delivery = models.JSONField(null=True)
    # The process and the event of an apply or undo that is under way.
    applying = models.JSONField(null=True)
    pruned = models.BooleanField(default=False)

    # What a process must have to carry this run on: its own tools, its own policy.
    requires = models.JSONField(default=list)
    for_server = models.BooleanField(default=False)
    queued_at = models.DateTimeField(default=timezone.now)
    owner = models.CharField(max_length=32, blank=True)
    epoch = models.PositiveIntegerField(default=0)
    cancel_requested = models.BooleanField(default=False)
    # Who asked for that. It is no event, since only the run's owner can add one.
    cancelled_by = models.TextField(blank=True, default="")
    last_seq = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["-created_at"], name="run_newest"),
            models.Index(fields=["status", "-created_at"], name="run_status_newest"),
            models.Index(
                fields=["finished_at"], name="run_unpruned", condition=models.Q(pruned=False)
            ),
            models.Index(
                fields=["id"], name="run_applying", condition=models.Q(applying__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return self.short_id

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def is_finished(self) -> bool:
        return self.state in FINAL

    @property
    def has_a_result(self) -> bool:
        """A failed run has one where a path changed something."""
        if self.status == Status.FAILED:
            return self.attempts.filter(files_changed__gt=0).exists()
        return self.status == Status.SUCCESS

    @property
    def path_taken(self) -> str:
        """The path that the user has, in their folder or on a branch; else the one that won."""
        return self.applied_path or (self.delivery or {}).get("path") or self.path_used

    def waiting_for_brief(self, revision: int) -> dict[str, str]:
        return {"kind": "brief", "id": f"{self.short_id}-{revision}"}

    @property
    def workspace(self) -> Workspace:
        return Workspace(Path(settings.XYGLUE_HOME) / "runs" / self.id)


class BriefRevision(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="briefs", db_index=False)
    revision = models.PositiveIntegerField()
    content = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "revision"], name="one_revision")]

    def __str__(self) -> str:
        return f"Brief {self.revision} of {self.run_id}"


class Attempt(models.Model):
    """One path's try, on its own working copy."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="attempts", db_index=False)
    path = models.CharField(max_length=1)
    status = models.CharField(max_length=12, default=Status.RUNNING.value)
    error = models.TextField(blank=True)
    output = models.TextField(blank=True)
    # The checkpoint that the diff is taken from: after the steps, before the checks.
    tree = models.CharField(max_length=64, blank=True)
    proof = models.JSONField(null=True)
    verdict = models.JSONField(null=True)
    # The models and installed agents that worked on it; while it runs, the first that will.
    worker = models.TextField(blank=True, default="")
    # Set when the path ends. `seconds` is its own working time, without any wait for other paths.
    seconds = models.FloatField(default=0)
    usage = models.JSONField(default=dict)
    files_changed = models.PositiveIntegerField(default=0)
    additions = models.PositiveIntegerField(default=0)
    deletions = models.PositiveIntegerField(default=0)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        # In the order tried: a template's path goes first, whatever its letter.
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "path"], name="one_attempt")]

    def __str__(self) -> str:
        return f"Path {self.path} of {self.run_id}"

    @property
    def grade(self) -> str:
        return str(self.proof["grade"]) if self.proof else ""

    @property
    def verified(self) -> bool:
        return self.status == Status.SUCCESS and bool((self.verdict or {}).get("verified_by"))


class SearchEntry(models.Model):
    """A run's searchable text. Its migration adds each database's own full-text index."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="search_entry")
    goal = models.TextField()
    errors = models.TextField(default="")
    brief = models.TextField(default="")
    transcript = models.TextField(default="")

    def __str__(self) -> str:
        return f"Text of {self.run_id}"


class EventRecord(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveIntegerField()
    type = models.CharField(max_length=32)
    data = models.JSONField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "seq"], name="one_event")]

    def __str__(self) -> str:
        return f"Event {self.seq} of {self.run_id}"
