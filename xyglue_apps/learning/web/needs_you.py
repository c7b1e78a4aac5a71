"""Proposed entries of memory wait for a person."""

from django.urls import reverse

from xyglue_apps.learning.memory.entries import proposed


def entries(most: int) -> list[dict[str, str]]:
    """One line for them all, so that they never crowd out a run that waits."""
    waiting = list(proposed().values_list("text", flat=True))
    if not (waiting and most):
        return []
    others = len(waiting) - 1
    note = f"Proposed, with {others} more" if others else "Proposed. It counts once you accept it"
    return [
        {"title": waiting[0], "note": note, "badge": "Memory to review", "url": reverse("memory")}
    ]
