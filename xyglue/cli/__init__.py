"""The `xyglue` command."""

import sys

import click

from xyglue.cli.loading import without_collecting
from xyglue.cli.terminal import say
from xyglue_core.errors import ConflictError, InputError, StateError, XyglueError, without_secrets

BAD_INPUT = 2


def main() -> None:
    with without_collecting():
        from runs.journal.thread import reconnecting
        from xyglue.cli.commands import xyglue

    try:
        with reconnecting():
            sys.exit(xyglue.main(prog_name="xyglue", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _stop(without_secrets(error.format_message()), BAD_INPUT)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)
    except XyglueError as error:
        refused = isinstance(error, InputError | StateError) and not isinstance(
            error, ConflictError
        )
        _stop(str(error), BAD_INPUT if refused else 1)


def _stop(message: str, status: int) -> None:
    say(f"xyglue: {message}", err=True)
    sys.exit(status)
