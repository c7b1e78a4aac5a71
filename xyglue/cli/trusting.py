"""Trusting what a project brings of its own."""

import click

from xyglue.cli.terminal import say
from xyglue_core.home import data_folder
from xyglue_core.trust.record import trust_of


@click.command()
@click.argument("folder")
@click.option("--revoke", is_flag=True, help="Stop trusting the folder.")
def trust(folder: str, revoke: bool) -> None:
    """Trust FOLDER's present xyglue.toml, .xyglue/playbooks and .mcp.json. Read them first."""
    record = trust_of(data_folder(), folder)
    if revoke:
        was_trusted = record.revoke()
        say(f"{record.folder} {'is no longer' if was_trusted else 'was not'} trusted.")
        return
    files = record.grant()
    say(f"Trusted in {record.folder}, until any of them changes:")
    for name in files:
        say(f"  {name}")
