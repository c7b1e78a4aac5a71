from xyglue_core.brief.model import Brief
from xyglue_core.brief.outline import BriefOutline


def step(name, tool="write_file", **more):
    return {"id": name, "tool": tool, "params": {}, **more}


def outline_of(*steps):
    return BriefOutline(Brief.model_validate({"paths": [{"id": "A", "steps": steps}]})).paths[0]


def test_paths_come_by_letter_and_say_which_habits_they_break():
    paths = [{"id": "B", "steps": [step("a")]}, {"id": "A", "steps": [step("a")], "breaks": "make"}]
    habit = {"name": "Make", "kind": "habit"}
    outline = BriefOutline(Brief.model_validate({"paths": paths, "constraints": [habit]}))

    assert [(each.title, each.then) for each in outline.paths] == [
        ("Path A", ["B"]),
        ("Path B", []),
    ]
    assert outline.habits[0].broken_by == [("A", True), ("B", False)]
    assert outline.physics == []


def test_steps_are_numbered_in_running_order():
    outline = outline_of(step("late", needs=["early"]), step("early", needs=[]))
    assert [(each.number, each.title) for each in outline.steps] == [(1, "early"), (2, "late")]


def test_only_a_long_row_of_plain_writes_folds():
    online = step("online", network="packages")
    outline = outline_of(*map(step, "abcd"), online, *map(step, "efg"), step("h", "http_request"))

    assert [len(group) for group in outline.groups()] == [4, 1, 1, 1, 1, 1]
    assert [len(group) for group in outline.groups(fewest_folded=1)] == [4, 1, 3, 1]
    assert outline.network_steps == 2
