"""Commands for backups, and for moving a database."""

from pathlib import Path

import click

from xyglue.cli.terminal import say
from xyglue_core.credentials_file import stored_keys
from xyglue_core.proof.wording import counted
from xyglue_site.storage.backup import back_up
from xyglue_site.storage.backup import restore as restore_backup
from xyglue_site.storage.moving import move_to_postgres


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
def backup(file: Path) -> None:
    """Write the database and the data folder to FILE, a .tar.gz. Runs may go on meanwhile."""
    back_up(file)
    say(f"Wrote {file}. It holds your API token and settings, so keep it private.")
    if stored_keys():
        say("The keys and addresses that were entered in Settings are left out.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill a new installation, on either database, from a backup."""
    count, set_aside = restore_backup(file)
    for path in set_aside:
        say(f"Set aside: {path}")
    say(f"Restored {counted(count, 'run')}.")


@click.command()
def move_database() -> None:
    """Move the data folder's SQLite database to the PostgreSQL at XYGLUE_DATABASE_URL."""
    count = move_to_postgres()
    say(f"Moved {counted(count, 'run')}. Keep XYGLUE_DATABASE_URL set from now on.")
