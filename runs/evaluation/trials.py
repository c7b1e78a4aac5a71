"""Gives each run a process and a data folder of its own, and grades what comes back.

So a run recalls nothing of the user's or of another run's, and teaches neither anything.
"""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path

from runs.evaluation import store
from runs.evaluation.messages import Job, JobReport, RunOutcome
from xyglue_core.agents.sessions.locks import to_the_end
from xyglue_core.credentials_file import CREDENTIALS_VARIABLE, credentials_file
from xyglue_core.errors import XyglueError
from xyglue_core.evaluation.examining import EvaluatedProject, Examination, NotATask
from xyglue_core.evaluation.model import Evaluation, Strategy, Task
from xyglue_core.evaluation.past import starting_folder
from xyglue_core.evaluation.report import GradedRun
from xyglue_core.home import data_folder
from xyglue_core.models.installed_agents import own_definitions
from xyglue_core.proof.wording import error_in
from xyglue_core.text import decode
from xyglue_core.workspace.files import explaining, remove
from xyglue_core.workspace.patch import Patch
from xyglue_core.workspace.workspace import Workspace

RESULT_DIFF = "result.diff"
_STOP_TIMEOUT_SECONDS = 15
_LONGEST_REPORT_BYTES = 16 * 2**20


async def run_trials(
    evaluation: Evaluation, project: EvaluatedProject, root: Path, tell: Callable[[str], None]
) -> None:
    """`root` is where each task is laid out in turn."""
    for task, due in groupby(list(evaluation.due()), key=lambda each: each[0]):
        number = evaluation.search.tasks.index(task) + 1
        tell(f"Task {number} of {len(evaluation.search.tasks)}: {task.commit[:8]} {task.subject}")
        try:
            # Anew, so that results are held to what the real commit does on the machine as it is.
            examination = await Examination.of(project, task.parent, task.commit, root)
        except NotATask as why:
            evaluation.dropped[task.commit] = str(why)
            tell(f"It is left out, since {why}.")
            continue
        start = await to_the_end(partial(starting_folder, examination.workspace))
        for _, model, strategy in due:
            # Numbers, since a run sees its own path and a commit's id could be looked up.
            name = f"{number}-{evaluation.arms.index((model, strategy)) + 1}"
            home = store.folder_of(evaluation.id) / "runs" / name
            lead = f"[{len(evaluation.trials) + 1}/{evaluation.runs}] {model}, {strategy}"
            job = _job(project, task, start, model, strategy)
            outcome = await _run(job, home, tell, lead)
            tell(f"{lead}: running the real tests")
            trial = await _graded(examination, task, job, outcome, home)
            evaluation.trials.append(trial)
            tell(f"{lead}: {trial.outcome}")
            await to_the_end(Workspace(home / "runs" / outcome.run_id).prune)


def _job(project: EvaluatedProject, task: Task, start: Path, model: str, strategy: Strategy) -> Job:
    repository = project.repository
    return Job(
        goal=task.goal,
        folder=start,
        suite=project.suite,
        model=model,
        strategy=strategy,
        settings=project.config,
        api_key=project.config.api_key,
        hidden=[repository.top, repository.common, *repository.object_folders(), data_folder()],
    )


async def _run(job: Job, home: Path, tell: Callable[[str], None], lead: str) -> RunOutcome:
    """The process stops when its input closes, so it does not outlive this one, even if killed."""
    packages = Path(__file__).parents[2]
    variables = {
        "XYGLUE_HOME": str(home),
        "XYGLUE_DATABASE_URL": "",
        CREDENTIALS_VARIABLE: str(credentials_file()),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(packages), os.environ.get("PYTHONPATH")])),
    }
    with explaining("start a run"):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "config.toml").write_text(own_definitions(), "utf-8")
        with (log := home / "errors.log").open("wb") as errors:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "xyglue._trial"),
                env=os.environ | variables,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
                limit=_LONGEST_REPORT_BYTES,
            )
    assert process.stdin and process.stdout
    last = JobReport()
    try:
        process.stdin.write(job.model_dump_json().encode() + b"\n")
        async for line in process.stdout:
            if (last := JobReport.model_validate_json(line)).progress:
                tell(f"{lead}: {last.progress}")
    finally:
        process.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), _STOP_TIMEOUT_SECONDS)
        if process.returncode is None:
            process.kill()
    if last.outcome:
        return last.outcome
    if last.starts_over:
        remove(home)
    raise XyglueError(
        last.problem
        or f"A run's process ended with status {process.returncode}. "
        f"{error_in(decode(log.read_bytes()))}".strip()
    )


async def _graded(
    examination: Examination, task: Task, job: Job, outcome: RunOutcome, home: Path
) -> GradedRun:
    """A run that failed hands nothing over, so it has solved nothing."""
    why_unsolved: str | None = f"The run failed. {outcome.error}"
    if outcome.tree:
        workspace = Workspace(home / "runs" / outcome.run_id)
        with explaining("keep a run's diff"):
            (home / RESULT_DIFF).write_bytes(await asyncio.to_thread(workspace.diff, outcome.tree))
        patch = await asyncio.to_thread(Patch, workspace, outcome.tree)
        why_unsolved = await examination.why_unsolved(patch)
    return GradedRun(
        commit=task.commit,
        model=job.model,
        strategy=job.strategy,
        solved=why_unsolved is None,
        why_unsolved=why_unsolved,
        has_diff=outcome.tree is not None,
        folder=f"runs/{home.name}",
        **outcome.model_dump(exclude={"tree", "error"}),
    )
