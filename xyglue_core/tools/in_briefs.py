"""Refuses a Brief whose steps could not be called, before any of them runs."""

from typing import Any

from xyglue_core.brief.model import AGENT_TOOL, Brief
from xyglue_core.errors import InputError
from xyglue_core.tools.toolbox import Toolbox


def check_tools(brief: Brief, toolbox: Toolbox) -> None:
    for path in brief.paths:
        for step in path.steps:
            try:
                _check_call(step.tool, step.params, toolbox)
                if step.fallback:
                    _check_call(step.fallback.tool, step.fallback.params, toolbox)
            except InputError as error:
                raise InputError(f"Path {path.id}, step '{step.id}': {error}") from None


def _check_call(tool: str, params: dict[str, Any], toolbox: Toolbox) -> None:
    if tool != AGENT_TOOL:
        toolbox.check_params(tool, params)
        return
    if params.keys() - {"role"} != {"instruction"} or not all(
        isinstance(value, str) and value.strip() for value in params.values()
    ):
        raise InputError(
            "the agent tool takes one parameter, `instruction`, with some text in it, and perhaps "
            "the name of a `role`."
        )
