import json

import pytest

from thinking.model.progress import AnswerProgress

ANSWER = {"summary": 'A "café" {x}', "count": 12, "paths": [{"label": "One", "why": "Hidden"}]}


def shown(text, size):
    pieces = []
    progress = AnswerProgress(pieces.append)
    for start in range(0, len(text), size):
        progress.take(text[start : start + size])
    return "".join(pieces)


@pytest.mark.parametrize("size", [1, 3, 7, 1000])
def test_prose_is_shown_whole_and_json_as_its_headlines(size):
    answer, headlines = json.dumps(ANSWER, indent=1), 'A "café" {x}\nOne\n'
    text = f"I look {{here}}.\n{answer}\nAgain.\n{answer}"
    assert shown(text, size) == f"I look {{here}}.\n{headlines}\nAgain.\n{headlines}"


def test_a_headline_is_shown_before_the_answer_ends():
    assert shown('{"name": "First", "label": "Seco', 4) == "First\n"


@pytest.mark.parametrize("size", [1, 1000])
def test_prose_that_starts_with_a_brace_is_still_prose(size):
    assert shown("{a, b} is a set.\n", size) == "{a, b} is a set.\n"
