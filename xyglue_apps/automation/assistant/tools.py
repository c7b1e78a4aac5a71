"""The model's tools. None approves, answers or applies: those are a person's alone."""

from collections.abc import Callable

from runs.journal.reading import find_run
from xyglue_apps.automation.assistant import actions, history
from xyglue_apps.automation.assistant.history import Post
from xyglue_apps.automation.assistant.settings import Tier
from xyglue_apps.automation.assistant.wording import post_of
from xyglue_apps.automation.background import on_a_thread
from xyglue_apps.automation.models import HistoryLine
from xyglue_core.errors import ToolError, XyglueError
from xyglue_core.tools.base import Tool
from xyglue_core.tools.function import tool

# The tier that a tool takes, where `read` is not enough.
NEEDS: dict[str, Tier] = {"start_run": "start", "add_schedule": "start", "remember": "start"}
# Each run thinks on a budget of its own, which the message's budget does not bound.
MOST_STARTS = 5


def tools_for(asked: HistoryLine, zone: str | None) -> list[Tool]:
    starts, by = 0, f"the assistant, for {asked.by}"

    async def attempt(work: Callable[[], str]) -> str:
        try:
            return await on_a_thread(work)
        except XyglueError as error:
            raise ToolError(str(error)) from None

    async def in_the_open(act: Callable[[], Post]) -> str:
        """What was really done is told in XYGLUE's own words, whatever the model goes on to say."""

        def work() -> str:
            history.tell(asked, post := act())
            return f"The user has been shown:\n{post.text}"

        return await attempt(work)

    async def start(act: Callable[[], Post]) -> str:
        nonlocal starts
        if (starts := starts + 1) > MOST_STARTS:
            raise ToolError(f"One message can start at most {MOST_STARTS} runs and schedules.")
        return await in_the_open(act)

    @tool(writes_files=False)
    async def list_runs(words: str = "") -> str:
        """The newest runs, or those whose goal, Brief, errors or transcript hold these words."""
        return await attempt(lambda: actions.list_runs(words))

    @tool(writes_files=False)
    async def read_run(run: str) -> str:
        """Where a run stands: its Brief and steps, its question, or its result."""

        def work() -> str:
            post = post_of(find_run(run))
            return f"{post.text}\n\n{post.details}".strip()

        return await attempt(work)

    @tool(writes_files=False)
    async def send_run(run: str) -> str:
        """Send the user a run's Brief, question or result again, with its buttons."""
        return await in_the_open(lambda: post_of(find_run(run)))

    @tool(writes_files=False)
    async def start_run(goal: str, folder: str = "") -> str:
        """Start a run. The user is sent its Brief to approve. `folder` is an absolute path."""
        return await start(lambda: actions.start_run(goal, folder, by=by))

    @tool(writes_files=False)
    async def list_schedules() -> str:
        """Every schedule, with its next time and how it last went."""
        return await attempt(actions.list_schedules)

    @tool(writes_files=False)
    async def add_schedule(goal: str, cron: str, folder: str = "", timezone: str = "") -> str:
        """Run a goal regularly; each run stops at its Brief. `cron` has five fields.

        Give `timezone`, such as Europe/Berlin, only if the user names one.
        """
        return await start(
            lambda: actions.add_schedule(
                goal, cron, folder, by=by, mode="semi", timezone=timezone or zone
            )
        )

    return [list_runs, read_run, send_run, start_run, list_schedules, add_schedule]
