"""Goes back through the history until it has enough tasks."""

from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from xyglue_core.evaluation.commits import Commit, commits_in, message_of
from xyglue_core.evaluation.examining import EvaluatedProject, Examination, NotATask, NothingRuns
from xyglue_core.evaluation.model import Search, Task
from xyglue_core.limits import MAX_GOAL_CHARACTERS
from xyglue_core.proof.wording import counted
from xyglue_core.workspace.files import remove

_MOST_TRIED = 100
_MORE_TRIED_FOR_EACH_TASK = 10
# Further back, today's dependencies only fit less.
_MOST_IN_A_ROW_THAT_DO_NOT_RUN = 10
_ADVICE = (
    "Commands have no network here, so install the project's dependencies first. --suite names "
    "another test command, and --keep an ignored file that the tests need."
)


async def find_tasks(
    project: EvaluatedProject, search: Search, limit: int, root: Path, tell: Callable[[str], None]
) -> None:
    """Carries `search` on from where it stands. It can be stored whenever `tell` is called."""
    most = _MOST_TRIED + _MORE_TRIED_FOR_EACH_TASK * limit
    commits = (c for c in commits_in(project.repository, search.head) if c.changes_code)
    ending, in_a_row = f"The history has no more.{project.repository.advice_if_shallow()}", 0
    try:
        for commit in islice(commits, search.tried, None):
            if len(search.tasks) >= limit:
                break
            if search.tried >= most:
                ending = "The search goes no further back than that."
                break
            goal = project.redactor.text(message_of(project.repository, commit.id))
            tell(f"Trying {commit.id[:8]} {_subject(goal)}")
            try:
                task = await _task_of(project, commit, goal, root)
                search.tasks.append(task)
                outcome = f"task {len(search.tasks)}, {counted(len(task.tests), 'test')}"
                in_a_row = 0
            except NotATask as why:
                outcome = search.passed_over[commit.id] = str(why)
                if isinstance(why, NothingRuns):
                    search.unrunnable += 1
                    in_a_row += 1
                else:
                    in_a_row = 0
            tell(f"  {outcome}")
            if in_a_row >= _MOST_IN_A_ROW_THAT_DO_NOT_RUN:
                ending = f"It stopped after {in_a_row} in a row whose tests do not run."
                break
    finally:
        remove(root)
    search.summary = _summary(search, ending if len(search.tasks) < limit else "")
    tell(search.summary)


async def _task_of(project: EvaluatedProject, commit: Commit, goal: str, root: Path) -> Task:
    if not any(map(str.isalnum, goal)) or len(goal) > MAX_GOAL_CHARACTERS:
        raise NotATask("its message cannot be a goal")
    examination = await Examination.of(project, commit.parent, commit.id, root)
    tests = sorted(test.id for test in examination.gained)
    return Task(commit=commit.id, parent=commit.parent, goal=goal, tests=tests)


def _subject(goal: str) -> str:
    subject = goal.partition("\n")[0]
    return subject if len(subject) <= 80 else f"{subject[:79]}…"


def _summary(search: Search, ending: str) -> str:
    found, tried = counted(len(search.tasks), "task"), counted(search.tried, "commit")
    sentences = [f"Tried {tried}, and found {found}.", ending]
    if not search.tasks and search.passed_over:
        ((usual, _),) = Counter(search.passed_over.values()).most_common(1)
        sentences.append(f"The most usual reason: {usual.rstrip('.')}.")
    if ending and search.unrunnable:
        sentences.append(f"The tests of {search.unrunnable} did not run. {_ADVICE}")
    return " ".join(filter(None, sentences))
