"""From the graded runs to the figures of each model and strategy."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from pydantic import computed_field

from xyglue_core.evaluation.intervals import Interval, of_a_mean, of_a_share, sign_test
from xyglue_core.proof.wording import counted
from xyglue_core.result_model import ResultModel

_SIGNIFICANT = 0.05


class GradedRun(ResultModel):
    """One run on one task. `verified` is its own claim, and `solved` what the real tests say."""

    commit: str
    model: str
    strategy: str
    solved: bool
    verified: bool
    why_unsolved: str | None
    paths_attempted: list[str]
    model_calls: int
    cost_usd: float | None
    seconds: float
    has_diff: bool
    run_id: str
    # Its data folder, within the evaluation's.
    folder: str

    @computed_field  # type: ignore[prop-decorator]
    @property
    def falsely_verified(self) -> bool:
        return self.verified and not self.solved

    @property
    def outcome(self) -> str:
        return "solved" if self.solved else "falsely verified" if self.verified else "unsolved"


class Score(ResultModel):
    """Cost and time are means for one task. Intervals are at 95%; a count's is of its share."""

    model: str
    strategy: str
    tasks: int
    solved: int
    solved_interval: Interval
    verified: int
    falsely_verified: int
    falsely_verified_interval: Interval
    cost_usd: float | None
    cost_interval: Interval | None
    seconds: float
    seconds_interval: Interval | None


class StrategyComparison(ResultModel):
    """Two strategies of one model, on the same tasks. `wins` only the first solved."""

    model: str
    strategy: str
    against: str
    wins: int
    losses: int
    p_value: float

    def describe(self) -> str:
        first, second = self.strategy, self.against
        if not (self.wins or self.losses):
            return f"{first} and {second} solved the same tasks."
        verdict = (
            "which is more than chance" if self.p_value < _SIGNIFICANT else "which may be chance"
        )
        chance = f"p = {self.p_value:.2g}" if self.p_value >= 0.001 else "p < 0.001"
        return (
            f"{first} against {second}: {counted(self.wins, 'task')} won and {self.losses} lost, "
            f"{verdict} ({chance})."
        )


def scores_of(trials: Sequence[GradedRun]) -> list[Score]:
    return [_score(own) for own in _by_arm(trials).values()]


def contrasts_in(trials: Sequence[GradedRun]) -> list[StrategyComparison]:
    solved = {arm: {t.commit for t in own if t.solved} for arm, own in _by_arm(trials).items()}
    contrasts = []
    for first, second in combinations(solved, 2):
        if first[0] == second[0]:
            wins, losses = len(solved[first] - solved[second]), len(solved[second] - solved[first])
            contrasts.append(
                StrategyComparison(
                    model=first[0],
                    strategy=first[1],
                    against=second[1],
                    wins=wins,
                    losses=losses,
                    p_value=sign_test(wins, losses),
                )
            )
    return contrasts


def _by_arm(trials: Sequence[GradedRun]) -> dict[tuple[str, str], list[GradedRun]]:
    arms = defaultdict(list)
    for trial in trials:
        arms[trial.model, trial.strategy].append(trial)
    return arms


def _score(trials: Sequence[GradedRun]) -> Score:
    solved, false = sum(t.solved for t in trials), sum(t.falsely_verified for t in trials)
    costs = [trial.cost_usd for trial in trials if trial.cost_usd is not None]
    is_priced, seconds = len(costs) == len(trials), [trial.seconds for trial in trials]
    return Score(
        model=trials[0].model,
        strategy=trials[0].strategy,
        tasks=len(trials),
        solved=solved,
        solved_interval=of_a_share(solved, len(trials)),
        verified=sum(trial.verified for trial in trials),
        falsely_verified=false,
        falsely_verified_interval=of_a_share(false, len(trials)),
        cost_usd=fmean(costs) if is_priced else None,
        cost_interval=of_a_mean(costs) if is_priced else None,
        seconds=fmean(seconds),
        seconds_interval=of_a_mean(seconds),
    )
