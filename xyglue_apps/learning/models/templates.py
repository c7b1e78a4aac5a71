"""Templates, with their history and their recorded calls."""

from dataclasses import asdict

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from xyglue_apps.learning.promotion import FEWEST_RUNS, PromotionState, TemplateStatus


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
        default=TemplateStatus.CANDIDATE.value,
        choices=[(status.value, status.label) for status in TemplateStatus],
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
                    ~Q(
                        status__in=[
                            TemplateStatus.NEEDS_REVIEW.value,
                            TemplateStatus.PROMOTED.value,
                        ]
                    )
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
    def promotion(self) -> PromotionState:
        return PromotionState(
            TemplateStatus(self.status),
            self.streak,
            self.needed,
            self.model_checked,
            self.promoted_by,
        )

    @promotion.setter
    def promotion(self, promotion: PromotionState) -> None:
        for name, value in asdict(promotion).items():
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
