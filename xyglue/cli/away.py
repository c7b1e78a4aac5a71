"""Commands for schedules and the assistant."""

import click

from xyglue.cli.scheduling import schedule
from xyglue_site.startup import open_database


@click.command()
@click.option("--server", metavar="URL", help="Attach to this running server.")
def chat(server: str | None) -> None:
    """Talk to the assistant, which starts runs and schedules and brings you their Briefs."""
    from xyglue.cli.chat import Chat

    if server is not None:
        from xyglue_apps.automation.assistant.remote import RemoteChannel
        from xyglue_site.tokens import api_token

        Chat(RemoteChannel(server, api_token()), carries_runs=False).run()
        return

    from runs.worker import has_a_shared_queue, stop_worker
    from xyglue_apps.automation import background
    from xyglue_apps.automation.assistant.channel import Channel

    open_database()
    try:
        Chat(Channel("terminal"), carries_runs=not has_a_shared_queue()).run()
    finally:
        background.stop()
        stop_worker()


COMMANDS: list[click.Command] = [schedule, chat]
