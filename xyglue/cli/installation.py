"""Commands about this installation."""

import json
from dataclasses import asdict

import click

from runs.doctor import examine
from xyglue.cli.options import json_option
from xyglue.cli.terminal import say
from xyglue_core.config import load_config
from xyglue_core.home import data_folder
from xyglue_site.tokens import api_token


@click.command()
def token() -> None:
    """Print the owner's API token."""
    click.echo(api_token())


@click.command()
@json_option
def doctor(as_json: bool) -> int:
    """Show the model, agents, sandbox and git, and how to fix what is missing."""
    findings = examine(load_config(data_folder()))
    if as_json:
        click.echo(json.dumps([asdict(finding) for finding in findings], indent=2))
    else:
        for finding in findings:
            mark, colour = (
                ("✓", "green") if finding.ok else ("!", "red" if finding.is_red else "yellow")
            )
            say(f"{mark} {finding.name}: {finding.detail}", fg=colour)
            for line in finding.remedy.splitlines():
                say(f"  {line}")
        say(f"Data folder: {data_folder()}")
    return int(any(finding.essential and not finding.ok for finding in findings))
