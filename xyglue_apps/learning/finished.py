"""A finished run, as the plain values that are recorded of it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.utils import timezone

from xyglue_apps.learning.promotion import PathOutcome
from xyglue_apps.learning.template_specs.recording import RecordedStep
from xyglue_apps.learning.template_specs.spec import TemplateSpec
from xyglue_core.brief.model import Brief
from xyglue_core.models.messages import Usage


@dataclass(frozen=True)
class PathTrial:
    """One path's try."""

    path: str
    outcome: PathOutcome
    quality: float | None = None
    error: str = ""
    verified: bool = False
    # Only checks that a model wrote verified it.
    model_checked: bool = False
    # The path as it was approved; None where it may take no part in templates.
    spec: TemplateSpec | None = None
    # The path as it ran, where healing changed its steps.
    healed_spec: TemplateSpec | None = None
    # As in `Template.patterns`, for the path as it ran.
    patterns: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    recording: dict[str, RecordedStep] = field(default_factory=dict)
    # What the run spent on Briefs that were set aside and on paths that ran beside this one.
    aside: Usage = field(default_factory=Usage)
    # The models or installed agents that worked on it, and what they spent.
    worker: str = ""
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class FinishedRun:
    id: str
    goal: str
    status: str
    brief: Brief
    trials: list[PathTrial]
    folder: str = ""
    # What its recordings belong to, where that is not its folder.
    project: str = ""
    start_tree: str = ""
    verified: bool = False
    path_used: str = ""
    error: str = ""
    heal_count: int = 0
    heals: list[dict[str, Any]] = field(default_factory=list)
    seconds: float = 0
    model_calls: int = 0
    cost_usd: float | None = 0.0
    promote_after: int = 3
    supervised: bool = True
    finished_at: datetime = field(default_factory=timezone.now)


@dataclass(frozen=True)
class Saving:
    """Against the run that made the template. `usd` is None where a price is unknown."""

    calls: int = 0
    usd: float | None = 0.0
