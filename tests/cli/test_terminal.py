import click
import pytest

from runs.events import Notice, StepFinished
from xyglue.cli.progress import ProgressPrinter


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_no_color_turns_colours_off(monkeypatch, capsys, no_color, is_coloured):
    monkeypatch.setenv("NO_COLOR", no_color)
    events = [Notice(text="Look"), StepFinished(path="A", step="work", success=True, seconds=0)]
    with click.Context(click.Command("run"), color=True):
        for event in events:
            ProgressPrinter().show(event)
    lines = capsys.readouterr().out.splitlines()
    assert ["\x1b[3" in line for line in lines] == [is_coloured] * 2
