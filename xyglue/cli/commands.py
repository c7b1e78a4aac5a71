"""The list of commands. Each is imported when it is run, so none pays for another's imports."""

import sys
from collections.abc import Iterator, Mapping
from importlib import import_module

import click

from xyglue.cli.loading import without_collecting
from xyglue_site.startup import load_django

# Each command's module, and its line in `xyglue --help`.
_COMMANDS = {
    "run": ("running", "Think about a goal, and run the path that you approve."),
    "approve": ("running", "Approve a path of a waiting Brief, and run it."),
    "rethink": ("running", "Replace a waiting Brief with a new one."),
    "answer": ("running", "Answer a run's permission question, and go on."),
    "resume": ("running", "Carry on a run that was interrupted or paused."),
    "cancel": ("running", "Stop a run, in whichever process it is."),
    "apply": ("applying", "Take a result into a folder, a branch or a pull request."),
    "amend": ("applying", "Send a run's diff back with comments, or drop parts of it."),
    "prove": ("proving", "Show by experiment what a change does."),
    "evaluate": ("evaluating", "Measure models and strategies on a repository's commits."),
    "show": ("reading", "Show a run's Brief or its result."),
    "diff": ("reading", "Print a run's result as a patch."),
    "export": ("reading", "Print a run's Brief as a Brief file or as Markdown."),
    "list": ("listing", "List the newest runs."),
    "search": ("listing", "Find runs by their words."),
    "serve": ("serving", "Start the dashboard and the API."),
    "token": ("installation", "Print the owner's API token."),
    "doctor": ("installation", "Show what this machine has, and how to fix what is missing."),
    "delete": ("housekeeping", "Delete a run that has ended, with its files."),
    "prune": ("housekeeping", "Remove the working copies of old runs."),
    "trust": ("trusting", "Trust a project's own settings, playbooks and MCP servers."),
    "sessions": ("sessions", "List, search and read agents' sessions."),
    "memory": ("remembering", "Read and change what is remembered."),
    "mcp": ("mcp", "Serve another coding agent over MCP."),
    "review": ("reviewing", "Review a branch's commits, or a run's diff."),
    "schedule": ("scheduling", "Run a goal or a template on a cron schedule."),
    "chat": ("chat", "Talk to the assistant."),
    "user": ("team", "Manage the accounts of a team."),
    "worker": ("serving", "Carry on the runs that servers queue."),
    "backup": ("storage", "Write the database and the data folder to a file."),
    "restore": ("storage", "Fill a new installation from a backup."),
    "move-database": ("storage", "Move the SQLite database to PostgreSQL."),
}
_FUNCTIONS = {"list": "list_runs", "move-database": "move_database"}
# Only these commands pay for loading the web stack, whose tables hold the accounts.
_WITH_ACCOUNTS = {"serve", "user", "backup", "restore", "move-database"}


class _LazyCommands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        module, _ = _COMMANDS[name]
        with without_collecting():
            load_django("web" if name in _WITH_ACCOUNTS else "base")
            loaded = import_module(f"xyglue.cli.{module}")
            if "xyglue.engine" in sys.modules:
                # The Engine is about to load it, and would do so with the collector on.
                import_module("runs.service")
        command: click.Command = getattr(loaded, _FUNCTIONS.get(name, name))
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)


class _LazyGroup(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in sorted(_COMMANDS.items())])


@click.group(
    cls=_LazyGroup,
    commands=_LazyCommands(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="xyglue", message="%(version)s")
def xyglue() -> None:
    """Think first: three paths to a goal, run on a private copy and proven by checks.

    RUN is a run's id, a unique prefix of it, or `last` for the newest.

    The exit status is 0 for success or a Brief that waits, 1 for a failure or a conflict, 2 for bad
    input, 3 when a run stopped for a person with nobody to ask, and 130 when interrupted.
    """
