from datetime import UTC, datetime

import pytest

from xyglue_core.config import EngineConfig
from xyglue_core.evaluation.intervals import of_a_mean, of_a_share, sign_test
from xyglue_core.evaluation.model import Evaluation, EvaluationOptions, Search, Task
from xyglue_core.evaluation.report import GradedRun
from xyglue_core.evaluation.wording import figures_of


def evaluation_of(outcomes, tasks, models=("a:m",), cost=0.5):
    """For each strategy a letter for each task: solved, falsely verified or unsolved."""
    trials = [
        GradedRun(
            commit=f"{number:040}",
            model=models[0],
            strategy=strategy,
            solved=letters[number] == "s",
            verified=letters[number] in "sf",
            why_unsolved=None,
            paths_attempted=["A"],
            model_calls=1,
            cost_usd=cost,
            seconds=10 + number,
            has_diff=False,
            run_id="",
            folder="",
        )
        for number in range(tasks)
        for strategy, letters in outcomes.items()
        if number < len(letters)
    ]
    listed = [Task(commit=f"{n:040}", parent="", goal="Goal", tests=[]) for n in range(tasks)]
    return Evaluation(
        id="0",
        created_at=datetime.now(UTC),
        terms=EvaluationOptions(
            folder="/", models=list(models), strategies=list(outcomes), budget=2
        ),
        search=Search(head="", tasks=listed),
        settings=EngineConfig(),
        trials=trials,
    )


@pytest.mark.parametrize(
    ("count", "among", "expected"),
    [
        (0, 10, (0, 0.2775)),
        (5, 10, (0.2366, 0.7634)),
        (1, 1, (0.2065, 1)),
        (81, 263, (0.2553, 0.3662)),
    ],
)
def test_a_shares_interval_is_wilsons(count, among, expected):
    assert of_a_share(count, among) == pytest.approx(expected, abs=1e-4)


def test_a_means_interval_is_students():
    assert of_a_mean([3]) is None
    assert of_a_mean([1, 2, 3]) == pytest.approx((0, 4.484), abs=1e-3)
    assert of_a_mean(range(1, 22)) == pytest.approx((8.176, 13.824), abs=1e-3)


def test_the_sign_test_is_exact_and_two_sided():
    assert [sign_test(*each) for each in [(0, 0), (3, 3), (6, 0), (1, 9)]] == [
        1,
        1,
        1 / 32,
        11 / 512,
    ]


def test_arms_are_compared_only_on_the_tasks_that_all_have_had():
    evaluation = evaluation_of({"paths": "ssfs", "single": "suu"}, tasks=5)
    scores = [(s.strategy, s.tasks, s.solved, s.falsely_verified) for s in evaluation.results]
    assert scores == [("paths", 3, 2, 1), ("single", 3, 1, 0)]
    assert (evaluation.cost_usd, evaluation.max_cost_usd) == (3.5, 6)
    assert "3 runs still to do" in evaluation.describe_ceiling()
    assert "which may be chance" in evaluation.contrasts[0].describe()
    clear = evaluation_of({"paths": "ssssss", "single": "uuuuuu"}, tasks=6)
    assert "more than chance (p = 0.031)" in clear.contrasts[0].describe()


def test_an_unknown_cost_is_never_zero():
    evaluation = evaluation_of({"single": "ss"}, tasks=3, models=["acp:claude"], cost=None)
    evaluation.trials[0].cost_usd = 0.25
    report = evaluation.to_dict()
    assert report["cost_usd"] is report["max_cost_usd"] is report["results"][0]["cost_usd"] is None
    assert figures_of(evaluation.results[0])[2].text == "unknown"
    assert "unknown" in evaluation.describe_ceiling()
