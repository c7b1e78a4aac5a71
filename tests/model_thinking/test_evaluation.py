"""The evaluation's mechanics. The model is played, so the figures say nothing of a real one."""

import asyncio

import pytest

from benchmarks.evaluation import main, table
from benchmarks.evaluation.arms import ARMS, THINKING, Score
from benchmarks.evaluation.task import load_tasks, write_files
from tests.model_server import Failure, use
from tests.model_thinking.answers import analysis, check, design, survey

pytestmark = pytest.mark.long

TASKS = {task.name: task for task in load_tasks()}
ONE_TASK = ["--task", "split-money", "--allow-no-sandbox"]


@pytest.fixture
def model(model, monkeypatch):
    """Each run is a new process, and this SDK loads in a third of the other's time."""
    for name, value in model.env("openai", "gpt-4o").items():
        monkeypatch.setenv(name, value)
    return model


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
async def test_a_hidden_check_fails_at_the_start_and_passes_on_the_solution(task, tmp_path):
    start = write_files(task.files, tmp_path / "start")
    solved = write_files(task.files | task.solution, tmp_path / "solved")
    verdicts = (task.is_solved_in(folder, None) for folder in (start, solved))
    assert await asyncio.gather(*verdicts) == [False, True]


def test_the_arms_share_a_brief_and_are_scored_by_the_hidden_check(model, capsys):
    task = TASKS["split-money"]
    weak = check(run="python3 -c 'import money; assert sum(money.split(1, [1, 1])) == 1'", files=[])
    right = use("write_file", path="money.py", content=task.solution["money.py"])
    wrong = use("write_file", path="money.py", content="def split(cents, _):\n    return [cents]\n")
    stop = use("give_up", reason="Stuck.")
    thinking = [survey(), analysis(checks=[weak]), design()]
    model.play([*thinking, stop, right, "Done.", stop, stop, wrong, "Done."])
    main(ONE_TASK)

    rows = [line.split() for line in capsys.readouterr().out.splitlines()[-3:]]
    assert [row[-4:-1] for row in rows[:2]] == [["1/1", "0", "3"], ["0/1", "1", "4"]]
    assert rows[2][-2] == "3" and all(float(row[-1].removeprefix("$")) > 0 for row in rows)
    a, b, c = (path["label"] for path in design()["paths"])
    openings = [request.texts[0] for request in model.requests[3:] if request.turn == 0]
    assert [opening.splitlines()[-1] for opening in openings] == [a, b, c, c, c]
    assert all("total keeps its signature" in opening for opening in openings)
    assert not any("[34, 33, 33]" in str(request.body) for request in model.requests)


def test_a_refused_key_ends_the_evaluation_with_no_figures(model, capsys):
    model.play(lambda _: Failure(401, "authentication_error"))
    with pytest.raises(SystemExit, match="cannot go on"):
        main(ONE_TASK)
    assert "solved" not in capsys.readouterr().out


def test_it_needs_a_model():
    with pytest.raises(SystemExit, match="needs a model"):
        main([])


def test_one_unknown_price_makes_a_total_unknown():
    results = [dict.fromkeys((*ARMS, THINKING), Score(1, cost)) for cost in (0.5, None)]
    assert "$" not in table(results) and "unknown" in table(results)
