"""Serving other coding agents over MCP."""

import click

from xyglue.cli.terminal import has_a_person, say
from xyglue.engine import Engine
from xyglue.mcp_server.server import McpSettings, build_server
from xyglue_core.config import load_section
from xyglue_core.home import data_folder
from xyglue_site.startup import open_database


@click.command()
def mcp() -> None:
    """Let another coding agent ask for Briefs and follow runs, as an MCP server on stdio."""
    settings = load_section(data_folder(), "mcp", McpSettings)
    engine = Engine()
    open_database()
    if has_a_person():
        entry = '{"mcpServers": {"xyglue": {"command": "xyglue", "args": ["mcp"]}}}'
        say(f"Waiting for an MCP client on standard input. Give your agent:\n  {entry}", err=True)
    build_server(engine, settings).run()
