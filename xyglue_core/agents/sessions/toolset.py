"""The tools of an agent, which has none but those it is given."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, cast

from xyglue_core.errors import InputError
from xyglue_core.tools.base import Tool
from xyglue_core.tools.function import tool as tool_from
from xyglue_core.tools.toolbox import Toolbox

# A Tool, a typed function, or the name of a built-in tool.
ToolLike = Tool | Callable[..., Any] | str


def toolset(given: Iterable[ToolLike]) -> dict[str, Tool]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"tools should be a list, not {given!r:.60}.")
    built_in, tools = Toolbox(), {}
    for item in given:
        if isinstance(item, str):
            made = built_in.get(item)
        elif hasattr(item, "as_tool"):
            raise InputError("An agent becomes a tool with agent.as_tool(description).")
        else:
            made = tool_from(item) if inspect.isroutine(item) else cast(Tool, item)
            Toolbox([made])  # It refuses what is no tool, or has a name that it cannot have.
        if made.name in tools:
            raise InputError(f"Two of the tools are named '{made.name}'.")
        tools[made.name] = made
    return tools


def works_in_the_folder(tool: Tool) -> bool:
    return tool.reach in ("files", "command")
