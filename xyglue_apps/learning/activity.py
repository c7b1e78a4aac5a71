"""Notes what was done, where it is done, so that every way of asking for it leaves one entry."""

from django.utils.text import Truncator

from xyglue_apps.learning.models import Action

_LONGEST_NAME = 80


def record(by: str, what: str, kind: str, key: object, name: str, detail: str = "") -> None:
    """Call it in the change's own transaction, or after it: a refusal must leave no entry."""
    Action.objects.create(
        by=by, what=what, detail=detail[:500], kind=kind, key=str(key), name=shortened(name)
    )


def shortened(name: str) -> str:
    return Truncator(" ".join(name[:2000].split())).chars(_LONGEST_NAME)
