"""What a person does to patterns, and what the runner reads."""

import hashlib
import json
from collections.abc import Mapping

from django.db import transaction
from django.db.models import QuerySet

from healing.choosing import KnownPattern
from healing.library.confidence import NEW_CONFIDENCE, SEEDED_CONFIDENCE
from healing.library.seeding import ensure_seeded
from healing.models import Pattern


def library() -> QuerySet[Pattern]:
    ensure_seeded()
    return Pattern.objects.order_by("id")


def known_patterns() -> list[KnownPattern]:
    known = []
    for pattern in library():
        try:
            known.append(KnownPattern(pattern.entry(), pattern.is_vouched))
        except ValueError:
            # Written by another version of XYGLUE. Its page says what is wrong with it.
            continue
    return known


def fix_digest(fix: object) -> str:
    return hashlib.sha256(json.dumps(fix, sort_keys=True).encode()).hexdigest()[:32]


def withdrawn_fix(fixes: Mapping[str, str]) -> str:
    """Names the first of these fixes that healing would no longer apply, and says why."""
    patterns = library().in_bulk(fixes, field_name="key") if fixes else {}
    for key, digest in fixes.items():
        if key not in patterns:
            why = "is not in the library"
        elif patterns[key].status != Pattern.Status.ACTIVE:
            why = f"is {patterns[key].get_status_display().lower()}"
        elif digest not in ("", fix_digest(patterns[key].fix)):
            why = "has another fix now"
        else:
            continue
        return f"a fix from the pattern {key}, which {why}"
    return ""


def approve(patterns: QuerySet[Pattern], by: str) -> int:
    """Switch them on, and approve their fixes."""
    return patterns.update(status=Pattern.Status.ACTIVE, approved_by=by)


def disable(patterns: QuerySet[Pattern]) -> int:
    return patterns.update(status=Pattern.Status.DISABLED)


@transaction.atomic
def reset(patterns: QuerySet[Pattern]) -> int:
    """Put confidence and counts back to the start, and a seed back to what was shipped."""
    chosen = list(patterns.select_for_update())
    for pattern in chosen:
        start = SEEDED_CONFIDENCE if pattern.shipped else NEW_CONFIDENCE
        as_shipped = {**pattern.shipped, "status": Pattern.Status.ACTIVE} if pattern.shipped else {}
        Pattern.objects.filter(pk=pattern.pk).update(
            confidence=start, successes=0, failures=0, **as_shipped
        )
        pattern.uses.create(confidence_before=pattern.confidence, confidence=start)
    return len(chosen)
