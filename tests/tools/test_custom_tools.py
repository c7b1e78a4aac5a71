import asyncio
import json
import subprocess
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Annotated, Literal
from urllib.error import HTTPError

import pytest
from pydantic import BaseModel, Field

from xyglue_core.errors import InputError, StateError, ToolError
from xyglue_core.tools.base import Tool, ToolResult
from xyglue_core.tools.context import tool_context
from xyglue_core.tools.executor import execute
from xyglue_core.tools.function import tool
from xyglue_core.tools.mock import MockTool
from xyglue_core.tools.toolbox import Toolbox


def custom(**members):
    async def done(self, params):
        return ToolResult.ok("done")

    return type("Custom", (Tool,), {"name": "custom", "execute": done, **members})()


def test_built_ins_say_how_far_they_reach():
    traits = {each.name: (each.reach, each.writes_files, each.idempotent) for each in Toolbox()}
    readers = ["read_file", "list_dir", "find_files", "grep", "git_diff_branch"]
    assert traits == {
        **dict.fromkeys(readers, ("files", False, True)),
        **dict.fromkeys(["write_file", "edit_file"], ("files", True, True)),
        "shell_exec": ("command", True, None),
        "http_request": ("network", False, False),
    }


def test_a_registered_tool_is_found_and_a_typo_gets_a_hint():
    mine = custom()
    toolbox = Toolbox([mine])
    assert "custom" in toolbox and toolbox.get("custom") is mine and "custom" not in Toolbox()
    assert toolbox.is_built_in("grep") and not toolbox.is_built_in("custom")
    with pytest.raises(InputError, match="Did you mean 'read_file'"):
        toolbox.get("readfile")


@pytest.mark.parametrize(
    ("candidate", "reason"),
    [
        (print, "not a Tool"),
        (MockTool, "instance"),
        *((custom(name=name), "built-in") for name in ("grep", "agent", "give_up")),
        *((custom(name=name), "cannot be") for name in ("", "my tool", "a\n", "x" * 65, None)),
        (custom(name=lambda self: "x"), "@property"),
        (custom(execute=lambda self, params: None), "async def"),
        (custom(timeout=0), "timeout"),
        (custom(parameters={"path": "string"}), "JSON Schema"),
        (custom(parameters={"type": "object", "properties": {"a": {"type": "str"}}}), "a.type"),
        (custom(parameters={"type": "object", "default": {1}}), "JSON Schema"),
    ],
)
def test_a_tool_that_cannot_work_is_refused(candidate, reason):
    with pytest.raises(InputError, match=reason):
        Toolbox([candidate])


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"path": "a"}, "'content' is missing"),
        ({"path": "a", "contents": ""}, "'contents' is not a parameter. Did you mean 'content'"),
        ({"path": 3, "content": ""}, "'path' should be of type string, not 3"),
        ({"path": "", "content": ""}, "'path':"),
        (["a"], "mapping"),
    ],
)
def test_wrong_parameters_are_named(params, reason):
    with pytest.raises(InputError, match=reason):
        Toolbox().check_params("write_file", params)


async def test_a_tool_is_not_called_with_wrong_parameters(context):
    mock = MockTool()
    mock.parameters = {"type": "object", "required": ["city"]}
    assert "'city' is missing" in (await execute(mock, {}, context)).error
    assert mock.calls == []


@pytest.mark.parametrize(
    ("raised", "error", "retryable", "facts"),
    [
        (ToolError("Try later.", retryable=True), "Try later.", True, {}),
        (KeyError("id"), "KeyError: 'id'", False, {}),
        (SystemExit(2), "SystemExit: 2", False, {"exit_code": 2}),
        (asyncio.CancelledError(), "CancelledError", False, {}),
        (TimeoutError(), "TimeoutError", True, {"timed_out": True}),
        (subprocess.CalledProcessError(4, "make"), "make", False, {"exit_code": 4}),
        (
            HTTPError("", 429, "Slow", {"Retry-After": "Thu, 01 Jan 2015 00:00:00 GMT"}, None),
            "Slow",
            False,
            {"status": 429, "retry_after": 0},
        ),
    ],
)
async def test_an_exception_becomes_a_failed_result(context, raised, error, retryable, facts):
    result = await execute(MockTool(results=[raised]), {}, context)
    assert (result.success, result.retryable) == (False, retryable)
    assert error in result.error
    assert result.metadata == {"exception": type(raised).__name__, **facts}


async def test_returning_something_else_is_a_failure(context):
    async def forgetful(self, params):
        return "done"

    assert "not a ToolResult" in (await execute(custom(execute=forgetful), {}, context)).error


async def test_a_timeout_fails_the_call_even_if_the_tool_swallows_it(context):
    async def stubborn(self, params):
        try:
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            return ToolResult.ok()

    for slow in (MockTool(delay=60), custom(execute=stubborn)):
        result = await execute(
            slow, {}, replace(context, shell=context.shell.allowing(False, 0.01))
        )
        assert not result.success and result.metadata["timed_out"]


async def test_cancelling_the_run_is_not_swallowed(context):
    task = asyncio.create_task(execute(MockTool(delay=60), {}, context))
    await asyncio.sleep(0)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def test_a_mock_follows_its_script_and_results_come_back_storable(context):
    last = ToolResult(False, metadata={"file": Path("a")})
    mock = MockTool(results=[{"é": date(2020, 1, 2)}, None, last])
    results = [await execute(mock, {"n": n}, context) for n in range(4)]
    assert [result.output for result in results] == ['{"é": "2020-01-02"}', "", "", ""]
    assert results[3].metadata == {"file": "a"} and "no reason" in results[3].error
    assert mock.calls == [{"n": n} for n in range(4)]


class Book(BaseModel):
    title: str


async def test_a_typed_function_gets_a_schema_and_real_values(context):
    @tool
    def lend(book: Book, due: date, json: Annotated[int, Field(description="Copies.", gt=0)] = 1):
        """Lend a book."""
        return [book.title, due.year, json, tool_context().folder.name]

    Toolbox([lend])
    assert (lend.name, lend.description) == ("lend", "Lend a book.")
    assert lend.parameters["required"] == ["book", "due"]
    assert lend.parameters["properties"]["json"]["description"] == "Copies."
    result = await execute(lend, {"book": {"title": "Emma"}, "due": "2030-01-02"}, context)
    assert json.loads(result.output) == ["Emma", 2030, 1, "copy"]
    assert "due:" in (await execute(lend, {"book": {"title": "E"}, "due": "soon"}, context)).error
    with pytest.raises(StateError):
        tool_context()


async def test_the_decorator_takes_options_and_async_functions(context):
    @tool(name="pick", timeout=3, writes_files=False)
    async def choose(side: Literal["left", "right"]):
        return ToolResult.fail(f"{side} is shut")

    assert (choose.name, choose.timeout, choose.writes_files) == ("pick", 3, False)
    assert (await execute(choose, {"side": "left"}, context)).error == "left is shut"
    assert (await choose("right")).error == "right is shut"


def test_a_function_that_cannot_take_json_is_refused():
    def connect(process: subprocess.Popen): ...

    for unfit in (connect, lambda *args: None, "name"):
        with pytest.raises(InputError):
            tool(unfit)


def test_importing_the_tools_loads_no_heavy_library():
    program = (
        "import sys, xyglue_core.tools.executor, xyglue_core.tools.toolbox as t; t.Toolbox()\n"
        "print({'jsonschema', 'httpx2', 'dotenv'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
