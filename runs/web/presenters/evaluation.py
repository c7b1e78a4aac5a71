"""What an evaluation's page shows."""

from pathlib import Path
from typing import Any

from runs.web.presenters.badge import Badge
from xyglue_core.evaluation.model import Evaluation, Task
from xyglue_core.evaluation.report import Score
from xyglue_core.evaluation.wording import HEADINGS, Figure, dollars, figures_of
from xyglue_core.proof.baselines import digest

_BADGES = {
    "searching": ("Finding tasks", "running"),
    "ready": ("Ready to start", "needs-you"),
    "running": ("Running", "running"),
    "stopped": ("Stopped", "stopped"),
    "finished": ("Finished", "passed"),
}
_MARKS = {"solved": "passed", "falsely verified": "unverified", "unsolved": "failed"}
_MEANINGS = (
    "The commit's tests pass, and no other breaks.",
    "The run said verified, and the real tests disagree.",
    "The mean, with the thinking.",
    "The mean, without the grading.",
)


def badge_of(evaluation: Evaluation) -> Badge:
    if evaluation.status == "finished" and not evaluation.tasks:
        return Badge("finished", "No tasks", "skipped")
    return Badge(evaluation.status, *_BADGES[evaluation.status])


def page_of(evaluation: Evaluation) -> dict[str, Any]:
    scores = evaluation.results
    return {
        "evaluation": evaluation,
        "name": Path(evaluation.terms.folder).name,
        "badge": badge_of(evaluation),
        "is_running": evaluation.status in ("searching", "running"),
        "spent": dollars(evaluation.cost_usd),
        "compared": scores[0].tasks if scores else 0,
        "panels": _panels(scores),
        "rows": [(task, _cells(evaluation, task)) for task in evaluation.tasks],
        "version": digest(evaluation.status, evaluation.activity, len(evaluation.trials))[:16],
    }


def _panels(scores: list[Score]) -> list[dict[str, Any]]:
    """One for each measure. Shares are drawn against 100%, and the rest against the largest."""
    panels = []
    for place, figures in enumerate(zip(*map(figures_of, scores), strict=True)):
        ends = [figure.interval[1] if figure.interval else figure.value or 0 for figure in figures]
        full = 1.0 if place < 2 else max(ends) or 1.0
        bars = [_bar(score, figure, full) for score, figure in zip(scores, figures, strict=True)]
        panels.append({"heading": HEADINGS[place], "meaning": _MEANINGS[place], "bars": bars})
    return panels


def _bar(score: Score, figure: Figure, full: float) -> dict[str, Any]:
    def at(value: float) -> str:
        return f"{value / full:.2%}"

    return {
        "model": score.model,
        "strategy": score.strategy,
        "figure": figure,
        "length": at(figure.value or 0),
        "ends": [at(end) for end in figure.interval or ()],
    }


def _cells(evaluation: Evaluation, task: Task) -> list[dict[str, Any]]:
    return [
        {"trial": trial, "number": number, "mark": _MARKS[trial.outcome]}
        for number, trial in enumerate(evaluation.trials)
        if trial.commit == task.commit
    ]
