"""An evaluation, as it is stored and shown."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, computed_field

from xyglue_core.config import EngineConfig
from xyglue_core.evaluation.report import (
    GradedRun,
    Score,
    StrategyComparison,
    contrasts_in,
    scores_of,
)
from xyglue_core.hand_written import AnyCase, HandWritten, Name, Names
from xyglue_core.limits import DEFAULT_EVALUATION_TASKS, MAX_EVALUATION_TASKS
from xyglue_core.proof.wording import counted
from xyglue_core.result_model import ResultModel

Strategy = Literal["paths", "retries", "single"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
Status = Literal["searching", "ready", "running", "stopped", "finished"]


def _in_the_usual_order(given: list[Strategy]) -> list[Strategy]:
    return [strategy for strategy in STRATEGIES if strategy in given or not given]


def _a_command(suite: str) -> str:
    if suite.lower() == "false" or "\0" in suite:
        raise ValueError("should be a shell command, since the tests are what grades a result")
    return suite


class EvaluationOptions(HandWritten):
    """What was asked for. Asking for the same again carries an unfinished evaluation on."""

    folder: str
    limit: Annotated[int, Field(ge=1, le=MAX_EVALUATION_TASKS)] = DEFAULT_EVALUATION_TASKS
    suite: Annotated[Name, AfterValidator(_a_command)] | None = None
    keep: Names = []
    models: Names = []
    strategies: Annotated[
        list[Annotated[Strategy, AnyCase]],
        BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
        AfterValidator(_in_the_usual_order),
    ] = list(STRATEGIES)
    # For each run, its thinking included.
    budget: float = 0
    max_turns: int = 0
    sandboxed: bool = True


class Task(ResultModel):
    """`tests` fail on the parent and pass on the commit, whose message is the `goal`."""

    commit: str
    parent: str
    goal: str
    tests: list[str]

    @property
    def subject(self) -> str:
        return self.goal.partition("\n")[0]


class Search(ResultModel):
    head: str
    tasks: list[Task] = []
    # Each commit that was tried and is no task, with why.
    passed_over: dict[str, str] = {}
    unrunnable: int = 0
    # Set when the search has ended.
    summary: str = ""

    @property
    def tried(self) -> int:
        return len(self.tasks) + len(self.passed_over)


class Evaluation(ResultModel):
    id: str
    created_at: datetime
    terms: EvaluationOptions
    search: Search
    # As they were at the start, so that a resumed evaluation stays even. The key is never stored.
    settings: EngineConfig
    status: Status = "searching"
    # The last line of progress.
    activity: str = ""
    error: str | None = None
    trials: list[GradedRun] = []
    # Tasks that no longer held when their turn came, with why.
    dropped: dict[str, str] = {}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def tasks(self) -> list[Task]:
        return [task for task in self.search.tasks if task.commit not in self.dropped]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def max_cost_usd(self) -> float | None:
        """Of the runs still to come. None if an installed agent spends what XYGLUE cannot see."""
        if any("acp:" in model for _, model, _ in self.due()):
            return None
        return round(len(list(self.due())) * self.terms.budget, 6)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def cost_usd(self) -> float | None:
        """Of the runs that have ended."""
        costs = [trial.cost_usd for trial in self.trials if trial.cost_usd is not None]
        return sum(costs) if len(costs) == len(self.trials) else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def results(self) -> list[Score]:
        return scores_of(self._comparable())

    @computed_field  # type: ignore[prop-decorator]
    @property
    def contrasts(self) -> list[StrategyComparison]:
        return contrasts_in(self._comparable())

    @property
    def arms(self) -> list[tuple[str, Strategy]]:
        return [(model, each) for model in self.terms.models for each in self.terms.strategies]

    @property
    def runs(self) -> int:
        return len(self.tasks) * len(self.arms)

    def due(self) -> Iterator[tuple[Task, str, Strategy]]:
        """Task by task, so that the arms have had the same tasks whenever it is stopped."""
        done = {(trial.commit, trial.model, trial.strategy) for trial in self.trials}
        for task in self.tasks:
            yield from ((task, *arm) for arm in self.arms if (task.commit, *arm) not in done)

    def describe_ceiling(self) -> str:
        terms, left = self.terms, len(list(self.due()))
        runs = counted(left, "run") + (" still to do" if left < self.runs else "")
        each = f"{runs}, each with ${terms.budget:g} and {counted(terms.max_turns, 'model turn')}"
        if self.max_cost_usd is None:
            return f"{each}. The most it can spend is unknown: an installed agent pays its own way."
        return (
            f"{each}. The most it can spend is ${self.max_cost_usd:,.2f}, plus the one reply that "
            "takes a run past its budget."
        )

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"settings": True, "search": {"tasks"}})

    def _comparable(self) -> list[GradedRun]:
        """Those of the tasks that every arm has had."""
        whole = {task.commit for task in self.tasks} - {task.commit for task, _, _ in self.due()}
        return [trial for trial in self.trials if trial.commit in whole]
