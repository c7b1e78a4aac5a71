"""Schedules, and the assistant's history. Runs are known by id alone, so both outlive them."""

from django.db import models
from django.db.models import Q
from django.utils import timezone as clock


class Schedule(models.Model):
    """Change one through `schedules.managing`, which keeps `next_at` true."""

    goal = models.TextField()
    template = models.PositiveBigIntegerField(null=True)
    cron = models.TextField()
    timezone = models.TextField()
    # The keywords of `start_run`, and its `ending`.
    options = models.JSONField(default=dict)
    # Null while it is paused.
    next_at = models.DateTimeField(null=True, db_index=True)
    # The clock's reading when `next_at` was worked out.
    reckoned_at = models.DateTimeField(default=clock.now)
    created_by = models.TextField()
    changed_by = models.TextField(blank=True)
    created_at = models.DateTimeField(default=clock.now)

    def __str__(self) -> str:
        return f"Schedule {self.pk}"


class Firing(models.Model):
    """One time that a schedule started a run, or could not."""

    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="firings")
    # Null when a person asked for it.
    due_at = models.DateTimeField(null=True)
    fired_at = models.DateTimeField(default=clock.now)
    by = models.TextField(blank=True)
    run_id = models.CharField(max_length=32, blank=True, db_index=True)
    error = models.TextField(blank=True)
    # The branch or pull request that is still to be made of its run.
    ending = models.CharField(max_length=12, blank=True, default="")
    # Later times that started nothing, because its run had not ended or its error came again.
    skipped = models.PositiveIntegerField(default=0)
    dismissed = models.BooleanField(default=False)
    # The assistant has taken note of it.
    announced = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["schedule", "due_at"], name="one_firing")]
        indexes = [
            models.Index(fields=["id"], name="firing_undismissed", condition=Q(dismissed=False)),
            models.Index(fields=["id"], name="firing_unannounced", condition=Q(announced=False)),
            models.Index(fields=["id"], name="firing_to_end", condition=~Q(ending="")),
        ]

    def __str__(self) -> str:
        return f"Firing {self.pk} of schedule {self.schedule_id}"


class HistoryLine(models.Model):
    """An entry of the assistant's one history. Add one with `assistant.history.add`."""

    class Kind(models.TextChoices):
        PERSON = "person"
        MODEL = "model"
        # XYGLUE's own words: to whoever gave a command, and to everyone.
        REPLY = "reply"
        NOTICE = "notice"

    kind = models.CharField(max_length=8, choices=Kind)
    text = models.TextField()
    # What is there to be looked up, such as a Brief's commands.
    details = models.TextField(blank=True)
    reply_to = models.PositiveBigIntegerField(null=True)
    channel = models.CharField(max_length=20, blank=True)
    # Which of the channel's chats it came from, or answers.
    address = models.TextField(blank=True)
    by = models.TextField(blank=True)
    at = models.DateTimeField(default=clock.now)
    # Names what it tells of, or the message that it came in, so that neither is taken twice.
    key = models.CharField(max_length=100, null=True, unique=True)  # noqa: DJ001

    run_id = models.CharField(max_length=32, blank=True, db_index=True)
    # What of the run it shows: a Brief's revision, a question, a pause or the result.
    about = models.CharField(max_length=80, blank=True)
    buttons = models.JSONField(default=list)
    # Its buttons still mean something.
    is_open = models.BooleanField(default=False)
    # The process that owes it an answer.
    owner = models.CharField(max_length=32, blank=True)

    class Meta:
        db_table = "away_line"
        indexes = [
            models.Index(fields=["id"], name="line_open", condition=Q(is_open=True)),
            models.Index(fields=["id"], name="line_unanswered", condition=~Q(owner="")),
        ]

    def __str__(self) -> str:
        return f"Line {self.pk}"


class Followed(models.Model):
    """A run whose result the assistant has yet to report."""

    run_id = models.CharField(primary_key=True, max_length=32)

    def __str__(self) -> str:
        return self.run_id[:8]


class Bookmark(models.Model):
    """How far one reader of the history has got: a chat, or the model."""

    name = models.CharField(primary_key=True, max_length=100)
    created_at = models.DateTimeField(default=clock.now)
    after = models.PositiveBigIntegerField(default=0)
    # Of the next line, where it takes several messages.
    parts_sent = models.PositiveIntegerField(default=0)
    # For each line whose buttons are showing, the chat's own id of that message.
    showing = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.name


class JobLock(models.Model):
    """A job that one process at a time does, until it lets go or dies."""

    name = models.CharField(primary_key=True, max_length=100)
    owner = models.CharField(max_length=32, blank=True)
    # What its owner wants a person to know, by subject.
    problems = models.JSONField(default=dict)

    class Meta:
        db_table = "away_duty"

    def __str__(self) -> str:
        return self.name
