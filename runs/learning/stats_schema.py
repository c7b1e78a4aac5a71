"""The shape of `engine.stats`, as the API describes it."""

from datetime import date

from pydantic import BaseModel, Field


class Wins(BaseModel):
    won: int = Field(description="Verified successes.")
    tried: int


class WorkerStats(Wins):
    mean_model_calls: float
    mean_cost_usd: float | None = Field(description="Of the tries whose cost is known.")


class Amounts(BaseModel):
    runs: int
    heals: int
    healed_runs: int
    healed_successes: int
    heal_rate: float | None = Field(description="Of the healed runs, the share that succeeded.")
    model_calls: int
    cost_usd: float = Field(description="Without the unpriced runs.")
    unpriced_runs: int
    calls_saved: int
    usd_saved: float


class DayStats(Amounts):
    day: date
    wins: int


class RunTotals(Amounts):
    success: int
    failed: int
    cancelled: int
    verified: int
    by_path: dict[str, Wins]
    by_domain: dict[str, dict[str, Wins]] = Field(description="By domain, and then by path.")
    by_worker: dict[str, WorkerStats]
    habits_broken: dict[str, Wins]
    by_day: list[DayStats]


class Stats(BaseModel):
    ground: RunTotals
    templates: dict[str, int] = Field(description="`total`, and the counts by status.")
    patterns: dict[str, int] = Field(description="`total`, and the counts by status and origin.")
