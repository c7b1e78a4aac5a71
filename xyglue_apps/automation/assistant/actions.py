"""What both a person's commands and the model's tools do. A run begun here stops at its Brief."""

from runs.models import Run
from runs.search.query import search
from runs.service import RunService
from runs.web.presenters.badge import badge_of
from xyglue_apps.automation.assistant.history import Post
from xyglue_apps.automation.assistant.settings import assistant_config
from xyglue_apps.automation.assistant.wording import one_line
from xyglue_apps.automation.schedules.managing import create_schedule
from xyglue_apps.automation.schedules.schedule_object import all_schedules, object_of

AGENT = "assistant"
_RUNS_LISTED = 10


def start_run(goal: str, folder: str | None, *, by: str) -> Post:
    folder = folder or assistant_config().folder
    run = RunService(by).start(goal, folder=folder, mode="semi")
    return Post(
        f"Started run {run} in {run.folder or 'an empty folder'}. Its Brief will follow.", run=run
    )


def add_schedule(
    goal: str, cron: str, folder: str | None, *, by: str, mode: str, timezone: str | None = None
) -> Post:
    config = assistant_config()
    schedule = create_schedule(
        by=by,
        goal=goal,
        cron=cron,
        folder=folder or config.folder,
        timezone=timezone or config.timezone,
        mode=mode,
    )
    return Post(object_of(schedule).describe())


def list_runs(words: str = "") -> str:
    newest = Run.objects.order_by("-created_at")[:_RUNS_LISTED]
    lines = [
        f"{run}  {badge_of(run).label}: {one_line(run.goal, 80)}"
        for run in (search(words, _RUNS_LISTED) if words.strip() else newest)
    ]
    return "\n".join(lines) or ("No run has those words." if words.strip() else "No runs yet.")


def list_schedules() -> str:
    return "\n".join(each.describe() for each in all_schedules()) or "No schedules yet."
