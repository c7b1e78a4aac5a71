"""The options that say what a change is held to, which `run` and `prove` share."""

import click

check_option = click.option(
    "--check",
    "checks",
    metavar="COMMAND",
    multiple=True,
    help="A command that must pass after the change.",
)
protect_option = click.option(
    "--protect", metavar="GLOB", multiple=True, help="Files that may not be changed."
)
suite_option = click.option(
    "--suite", metavar="COMMAND|false", help="The project's test command. Default: detected."
)
