"""All that waits for a person: runs, learned patterns, proven templates, and what apps add.

An installed app adds its own with a module `APP/web/needs_you.py`, whose `entries(most)` gives
at most that many dicts with the fields of `WaitingItem`. Plain values let any app do so, whichever
side of `runs` it lies on.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from django.apps import apps
from django.urls import reverse

from healing.models import Pattern
from runs.lifecycle import Status
from runs.models import Run
from runs.web.presenters.badge import Badge, badge_of
from xyglue_apps.learning.models import Template
from xyglue_apps.learning.promotion import TemplateStatus

MOST_OF_A_KIND = 50

Source = Callable[[int], Iterable[Mapping[str, str]]]


class ListedRun(NamedTuple):
    run: Run
    badge: Badge


class WaitingItem(NamedTuple):
    title: str
    note: str
    badge: str
    url: str


class Attention:
    def __init__(self) -> None:
        newest = Run.objects.defer("options").order_by("-created_at")
        # A run that looks busy may have lost its process. Those are read apart, so that a
        # crowd of them cannot hide a question.
        runs = [
            run
            for status in (Status.PENDING, Status.INTERRUPTED, Status.RUNNING, Status.QUEUED)
            for run in newest.filter(status=status)[: MOST_OF_A_KIND + 1]
        ]
        runs.sort(key=lambda run: run.created_at, reverse=True)
        waiting = [ListedRun(run, now) for run in runs if (now := badge_of(run)).needs_you]
        self.runs = waiting[:MOST_OF_A_KIND]
        self.has_more_runs = len(waiting) > MOST_OF_A_KIND
        patterns = Pattern.objects.filter(status=Pattern.Status.PENDING).order_by("-pk")
        self.patterns = list(patterns.values("key", "name")[:MOST_OF_A_KIND])
        templates = Template.objects.filter(status=TemplateStatus.NEEDS_REVIEW).order_by("-pk")
        self.templates = list(templates.values("pk", "goal", "streak")[:MOST_OF_A_KIND])
        self.added = [
            WaitingItem(**entry) for source in _sources() for entry in source(MOST_OF_A_KIND)
        ]

    @cached_property
    def others(self) -> list[WaitingItem]:
        """Everything but the runs."""
        others = list(self.added)
        for pattern in self.patterns:
            note = "A learned fix, which is not used until you approve it"
            url = reverse("pattern", args=[pattern["key"]])
            others.append(WaitingItem(pattern["name"], note, "Pattern to review", url))
        for template in self.templates:
            note = f"Verified {template['streak']} times in a row"
            url = reverse("template", args=[template["pk"]])
            others.append(WaitingItem(template["goal"], note, "Template to review", url))
        return others

    @property
    def count(self) -> int:
        return len(self.runs) + len(self.others)


@cache
def _sources() -> list[Source]:
    return [
        import_module(f"{app.name}.web.needs_you").entries
        for app in apps.get_app_configs()
        if Path(app.path, "web", "needs_you.py").exists()
    ]
