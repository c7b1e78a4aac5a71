"""Carrying out one permitted call."""

import asyncio
import json
from typing import Any

from pydantic_core import to_jsonable_python

from xyglue_core.errors import XyglueError
from xyglue_core.telemetry import span
from xyglue_core.text import decode
from xyglue_core.time_limit import TimeLimit
from xyglue_core.tools.base import Tool, ToolResult
from xyglue_core.tools.builtin.http import retry_after
from xyglue_core.tools.context import ToolContext, current_context
from xyglue_core.tools.schema import check_params
from xyglue_core.tools.watchdog import Blocked, Watchdog

# A command's own timeout must strike first, because that one keeps the partial output.
_COMMAND_GRACE_SECONDS = 5.0


async def execute(tool: Tool, params: dict[str, Any], context: ToolContext) -> ToolResult:
    """Call the tool. Every failure comes back as a result; only cancellation is raised.

    The result's `output` is text, its `metadata` is JSON, and a failure always has an `error`.
    """
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool.name}
    with span(f"execute_tool {tool.name}", {**attributes}) as describe:
        result = await _result_of(tool, params, context)
        if not result.success:
            describe({"error.type": str(result.metadata.get("exception", "failed"))})
        return result


async def _result_of(tool: Tool, params: dict[str, Any], context: ToolContext) -> ToolResult:
    grace = _COMMAND_GRACE_SECONDS if tool.reach == "command" else 0.0
    limit = TimeLimit(context.timeout + grace)
    watchdog: Watchdog[ToolResult] | None = None
    token = current_context.set(context)
    try:
        check_params(tool, params)
        if tool.reach == "program":  # It may open any file of the copy.
            await context.shell.fill()
        async with limit:
            returned = await (watchdog := Watchdog(tool.execute(dict(params)), limit))
        result = _normalised(tool, returned)
    except Blocked as blocked:
        if blocked.args[0] is not watchdog:
            raise
        return ToolResult.fail(
            f"'{tool.name}' blocked the event loop for longer than its {context.timeout:g} "
            "seconds. Move blocking work to `asyncio.to_thread`, or into a plain `def` tool."
        )
    except asyncio.CancelledError as error:
        task = asyncio.current_task()
        if task is None or task.cancelling():
            raise
        result = _from_exception(error)
    except (Exception, SystemExit) as error:
        result = _from_exception(error)
    finally:
        current_context.reset(token)
    if limit.ran_out:
        return ToolResult.fail(
            f"'{tool.name}' timed out after {context.timeout:g} seconds.",
            output=result.output,
            retryable=True,
            timed_out=True,
            exception="TimeoutError",
        )
    return result


def _normalised(tool: Tool, returned: object) -> ToolResult:
    if not isinstance(returned, ToolResult):
        raise TypeError(f"'{tool.name}' returned {returned!r:.60}, not a ToolResult.")
    error = None if returned.error is None else str(returned.error)
    if not returned.success and not error:
        error = f"'{tool.name}' failed and gave no reason."
    return ToolResult(
        bool(returned.success),
        _as_text(returned.output),
        error,
        bool(returned.retryable),
        _jsonable(dict(returned.metadata)) if returned.metadata else {},
    )


def _as_text(output: object) -> str:
    if isinstance(output, str):
        return output
    if isinstance(output, bytes):
        return decode(output)
    return "" if output is None else json.dumps(_jsonable(output), ensure_ascii=False)


def _jsonable(value: object) -> Any:
    return to_jsonable_python(value, fallback=str, bytes_mode="base64", inf_nan_mode="null")


def _from_exception(error: BaseException) -> ToolResult:
    """Keeps what healing goes by, as subprocess and the common HTTP clients spell it."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    name = type(error).__name__
    facts: dict[str, Any] = {"exception": name}
    response = getattr(error, "response", error)

    code = error.code if isinstance(error, SystemExit) else getattr(error, "returncode", None)
    if isinstance(code, int):
        facts["exit_code"] = code
    status = getattr(response, "status_code", None) or getattr(response, "status", None)
    if isinstance(status, int):
        facts["status"] = status
    headers = getattr(response, "headers", None)
    if headers is not None and hasattr(headers, "get"):
        facts |= retry_after(headers.get("Retry-After"))
    if isinstance(error, TimeoutError):
        facts["timed_out"] = True

    message = str(error)
    if not (isinstance(error, XyglueError) and message):
        message = f"{name}: {message}" if message else name
    retryable = getattr(error, "retryable", isinstance(error, TimeoutError | ConnectionError))
    return ToolResult.fail(message, retryable=retryable is True, **facts)
