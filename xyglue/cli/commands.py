"""The list of commands."""

import click

from xyglue.cli import (
    applying,
    away,
    evaluating,
    learning,
    machine,
    mcp,
    proving,
    reading,
    remembering,
    reviewing,
    running,
    sessions,
    storage,
    team,
    trusting,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="xyglue", message="%(version)s")
def xyglue() -> None:
    """Think first: three paths to a goal, run on a private copy and proven by checks.

    RUN is a run's id, a unique prefix of it, or `last` for the newest.

    The exit status is 0 for success or a Brief that waits, 1 for a failure or a conflict, 2 for bad
    input, 3 when a run stopped for a person with nobody to ask, and 130 when interrupted.
    """


for module in (
    running,
    applying,
    proving,
    evaluating,
    reading,
    learning,
    machine,
    trusting,
    sessions,
    remembering,
    mcp,
    reviewing,
    away,
    team,
    storage,
):
    for command in module.COMMANDS:
        xyglue.add_command(command)
