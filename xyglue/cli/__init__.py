"""The `xyglue` command."""

import gc
import sys

import click

from xyglue.cli.terminal import say
from xyglue_core.errors import ConflictError, InputError, StateError, XyglueError, without_secrets

BAD_INPUT = 2
# Only these commands pay for loading the web stack, whose tables hold the accounts.
_WITH_ACCOUNTS = {"serve", "user", "backup", "restore", "move-database"}


def main() -> None:
    try:
        xyglue = _load()
        from runs.journal.thread import reconnecting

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


def _load() -> click.Group:
    # What imports make lives on: searching it for garbage only slows the start and the exit.
    gc.disable()
    try:
        from xyglue_site.startup import load_django

        load_django("web" if _WITH_ACCOUNTS.intersection(sys.argv[1:2]) else "base")
        from xyglue.cli.commands import xyglue

        return xyglue
    finally:
        gc.freeze()
        gc.enable()


def _stop(message: str, status: int) -> None:
    say(f"xyglue: {message}", err=True)
    sys.exit(status)
