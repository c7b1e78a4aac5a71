"""How patterns enter the library, rise, fall and leave it. The database settles every race."""

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from healing.models import Pattern, PatternUse
from healing.pattern import PatternSpec

SEEDED_CONFIDENCE = 0.8
NEW_CONFIDENCE = 0.5
RISE = 0.03
FALL = 2 * RISE
WEAK_BELOW = 0.2


@transaction.atomic
def record_use(key: str, run_id: str, heal: int, *, worked: bool) -> None:
    """Move the pattern's confidence, once for a heal however often this is called."""
    pattern = Pattern.objects.select_for_update().filter(key=key).first()
    if pattern is None or PatternUse.objects.filter(run_id=run_id, heal=heal).exists():
        return
    before = pattern.confidence
    pattern.confidence = round(min(1, max(0, before + (RISE if worked else -FALL))), 4)
    if worked:
        pattern.successes += 1
    else:
        pattern.failures += 1
    pattern.last_used_at = timezone.now()
    if not worked and pattern.confidence < WEAK_BELOW:
        if pattern.origin == Pattern.Origin.LEARNED:
            pattern.delete()
            return
        pattern.status = Pattern.Status.DISABLED
    pattern.save()
    pattern.uses.create(
        run_id=run_id,
        heal=heal,
        worked=worked,
        confidence_before=before,
        confidence=pattern.confidence,
    )


@transaction.atomic
def add_learned(
    spec: PatternSpec, *, example: str, run_id: str, supervised: bool, most: int
) -> None:
    """A pattern that is known already keeps its status, so one that is off stays off."""
    _, is_new = Pattern.objects.get_or_create(
        key=spec.key,
        defaults={
            **spec.definition(),
            "project": spec.project,
            "origin": Pattern.Origin.LEARNED,
            "status": Pattern.Status.PENDING if supervised else Pattern.Status.ACTIVE,
            "confidence": NEW_CONFIDENCE,
            "example": example,
            "learned_in_run": run_id,
        },
    )
    if is_new and (excess := Pattern.objects.count() - most) > 0:
        learned = Pattern.objects.filter(origin=Pattern.Origin.LEARNED)
        # Those that nobody approved go first, then the weakest, then the longest unused.
        ranked = learned.order_by("confidence", F("last_used_at").asc(nulls_first=True), "id")
        weakest = sorted(ranked.values_list("pk", "approved_by"), key=lambda row: bool(row[1]))
        learned.filter(pk__in=[pk for pk, _ in weakest[:excess]]).delete()
