"""What an evaluation and the process of one of its runs say to each other, a line of JSON each."""

from pathlib import Path

from pydantic import BaseModel

from xyglue_core.config import EngineConfig
from xyglue_core.evaluation.model import Strategy


class Job(BaseModel):
    """It names neither the commit nor its tests."""

    goal: str
    folder: Path
    suite: str | None
    model: str
    strategy: Strategy
    settings: EngineConfig
    api_key: str | None
    hidden: list[Path]


class RunOutcome(BaseModel):
    run_id: str
    # The checkpoint of the result, if the run has one.
    tree: str | None
    error: str
    verified: bool
    paths_attempted: list[str]
    model_calls: int
    cost_usd: float | None
    seconds: float


class JobReport(BaseModel):
    progress: str = ""
    outcome: RunOutcome | None = None
    # Why the evaluation cannot go on for now. It says nothing of the model or the strategy.
    problem: str = ""
    # The run spent nothing and cannot be resumed.
    starts_over: bool = False
