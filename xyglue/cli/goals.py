"""How a command is given a goal."""

import os
import re
import sys
from pathlib import Path

import click

from thinking.goal import GivenGoal, text_in
from xyglue_core.errors import InputError

goal_file_option = click.option("--goal-file", metavar="FILE", help="Read the goal from this file.")


def given_goal(text: str | None, file: str | None) -> GivenGoal | None:
    """What to hand to the Engine, which reads a file and fetches an issue."""
    if text is not None and file is not None:
        raise InputError("Give a goal or --goal-file, not both.")
    if "-" in (text, file):
        return text_in(sys.stdin.buffer, "Standard input")
    if file is not None:
        return Path(file)
    # Reading it without being asked could send a file to a model, and its bare name is no goal.
    if text and re.fullmatch(r"\S*[./]\S+", text) and os.path.isfile(text):  # noqa: PTH113
        raise InputError(
            f"{text} is a file. To read the goal from it, give --goal-file {text}; "
            "otherwise say what should be done with it."
        )
    return text
