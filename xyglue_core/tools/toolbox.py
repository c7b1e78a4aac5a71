"""The tools that a run can call."""

import inspect
import re
from collections.abc import Iterable, Iterator
from typing import Any

from xyglue_core.brief.model import BUILT_IN_TOOLS, is_built_in_tool
from xyglue_core.errors import InputError, did_you_mean
from xyglue_core.tools.base import Tool
from xyglue_core.tools.builtin import commands, files, http, search
from xyglue_core.tools.schema import check_params, check_schema

# The agent loop carries these out itself.
RESERVED_NAMES = ("agent", "give_up")

# By name. The list itself is in the Brief's model, which must not load the tools.
_CLASSES = {
    str(kind.name): kind
    for module in (commands, files, http, search)
    for _, kind in inspect.getmembers(module, inspect.isclass)
    if issubclass(kind, Tool) and not inspect.isabstract(kind)
}
# What every model provider accepts.
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


class Toolbox:
    """The built-in tools, then the registered ones in order."""

    def __init__(self, tools: Iterable[Tool] = ()) -> None:
        self._tools: dict[str, Tool] = {name: _CLASSES[name]() for name in BUILT_IN_TOOLS}
        for tool in tools:
            self.register(tool)

    def register(self, tool: Tool) -> None:
        """Add a tool. It replaces one registered earlier under the same name."""
        _check_interface(tool)
        if is_built_in_tool(tool.name) or tool.name in RESERVED_NAMES:
            raise InputError(f"'{tool.name}' is the name of a built-in tool. Choose another.")
        check_schema(tool)
        self._tools[tool.name] = tool

    def get(self, name: str) -> Tool:
        if name in self._tools:
            return self._tools[name]
        hint = did_you_mean(name, list(self._tools)) or f" The tools are: {', '.join(self._tools)}."
        raise InputError(f"There is no tool named '{name:.80}'.{hint}")

    def is_built_in(self, name: str) -> bool:
        return name in BUILT_IN_TOOLS

    def is_registered(self, name: str) -> bool:
        """Whether the tool is a program's own, which no other process has."""
        return name in self._tools and name not in BUILT_IN_TOOLS

    def check_params(self, name: str, params: dict[str, Any]) -> None:
        check_params(self.get(name), params)

    def __contains__(self, name: object) -> bool:
        return name in self._tools

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())


def _check_interface(tool: object) -> None:
    if isinstance(tool, type) and issubclass(tool, Tool):
        raise InputError(f"Register an instance, {tool.__name__}(), not the class.")
    if not isinstance(tool, Tool):
        raise InputError(
            f"{tool!r:.80} is not a Tool. Subclass Tool, or decorate a function with @tool."
        )
    if inspect.ismethod(tool.name):
        raise InputError(f"{type(tool).__name__}.name needs @property above it.")
    if not (isinstance(tool.name, str) and _NAME.fullmatch(tool.name)):
        raise InputError(
            f"{tool.name!r:.80} cannot be a tool's name. Use up to 64 letters, digits, "
            "underscores and hyphens, starting with a letter."
        )
    if not inspect.iscoroutinefunction(inspect.unwrap(tool.execute)) and not (
        inspect.iscoroutinefunction(tool.execute)
    ):
        raise InputError(f"The execute method of the tool '{tool.name}' must be `async def`.")
    if not isinstance(tool.description, str):
        raise InputError(f"The description of the tool '{tool.name}' must be text.")
    if tool.timeout is not None and not (
        isinstance(tool.timeout, int | float) and tool.timeout > 0
    ):
        raise InputError(f"The timeout of the tool '{tool.name}' must be seconds, above zero.")
