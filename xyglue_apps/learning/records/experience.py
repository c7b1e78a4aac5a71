"""How similar goals went, and what that does to a Brief."""

from dataclasses import dataclass
from typing import Literal

from xyglue_apps.learning.models import Tally
from xyglue_apps.learning.records.tracker import plan_subjects
from xyglue_core.brief.model import Brief, PastRecord, Path

# The Architect's own confidence weighs as much as this many runs of the same goal.
_PRIOR_RUNS = 2
# A whole domain is weak evidence on one goal: a run counts half, and all of them at most this.
_MOST_DOMAIN_RUNS = 2
_MARGIN = 0.05


@dataclass(frozen=True)
class Experience:
    among: Literal["goal", "domain"]
    # Wins and tries, by letter.
    paths: dict[str, tuple[int, int]]


def experience_of(brief: Brief) -> Experience:
    """Of the very plans that it holds, under whichever letters they ran."""
    subjects = {path.id: plan_subjects(brief, path) for path in brief.paths}

    def tallied(topic: str) -> dict[str, tuple[int, int]]:
        wanted = {letter: own[topic] for letter, own in subjects.items()}
        rows = Tally.objects.filter(topic=topic, subject__in=wanted.values())
        found = {tally.subject: (tally.wins, tally.runs) for tally in rows}
        return {letter: found[subject] for letter, subject in wanted.items() if subject in found}

    same_goal = tallied("goal plan")
    if same_goal or brief.domain == Brief().domain:
        return Experience("goal", same_goal)
    return Experience("domain", tallied("domain plan"))


def informed(brief: Brief, experience: Experience) -> Brief:
    """The Brief with each path's record, and its confidences and recommendation moved by it."""
    if not experience.paths.keys() & {path.id for path in brief.paths}:
        return brief
    paths = [_with_record(path, brief, experience) for path in brief.paths]
    brief = brief.model_copy(update={"paths": paths})
    if brief.template or brief.recommended_path is None:
        return brief
    advised = brief.path(brief.recommended_path)
    best = max(paths, key=lambda path: path.confidence or 0)
    has_won = best.past and best.past.won
    has_lost = advised.past and advised.past.won < advised.past.tried
    if not (has_won or has_lost) or (best.confidence or 0) < (advised.confidence or 0) + _MARGIN:
        return brief
    records = "; ".join(path.past.describe(path.id) for path in (best, advised) if path.past)
    reason = f"The record favours {best.id} over {advised.id}: {records}."
    return brief.model_copy(update={"recommended_path": best.id, "recommendation": reason})


def _with_record(path: Path, brief: Brief, experience: Experience) -> Path:
    prior = path.confidence
    if prior is None:
        prior = 0.65 if path.id == brief.recommended_path else 0.5
    if path.id not in experience.paths:
        return path.model_copy(update={"confidence": prior})
    won, tried = experience.paths[path.id]
    weight = tried if experience.among == "goal" else min(tried / 2, _MOST_DOMAIN_RUNS)
    confidence = (prior * _PRIOR_RUNS + won / tried * weight) / (_PRIOR_RUNS + weight)
    past = PastRecord(won=won, tried=tried, among=experience.among, prior=prior)
    return path.model_copy(update={"confidence": round(confidence, 2), "past": past})
