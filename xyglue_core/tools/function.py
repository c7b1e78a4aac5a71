"""Making a Tool of a typed function."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_type_hints, overload

from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model

from xyglue_core.errors import InputError, ToolError, describe_invalid
from xyglue_core.tools.base import Tool, ToolResult
from xyglue_core.tools.watchdog import in_own_thread


class FunctionTool(Tool):
    """A function as a Tool. Calling it calls the function."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function = function
        self._name = name
        self._signature = inspect.signature(function).parameters
        try:
            hints = get_type_hints(function, include_extras=True)
            # Numbered fields with aliases, since a model cannot have one named `json` or `_id`.
            fields: dict[str, Any] = {
                f"field_{n}": _field(parameter, hints.get(parameter.name, Any))
                for n, parameter in enumerate(self._signature.values())
            }
            self._arguments = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
            self.parameters = self._arguments.model_json_schema()
        except (NameError, TypeError, PydanticUserError) as error:
            reason = str(error).splitlines()[0]
            raise InputError(f"'{name}' cannot be made a tool: {reason}") from None

    @property
    def name(self) -> str:
        return self._name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    async def execute(self, params: dict[str, Any]) -> ToolResult:
        try:
            parsed = self._arguments.model_validate(params)
        except ValidationError as error:
            problems = describe_invalid(error)
            raise ToolError(f"Wrong parameters for '{self.name}': {problems}") from None
        arguments = {name: getattr(parsed, f"field_{n}") for n, name in enumerate(self._signature)}
        if inspect.iscoroutinefunction(self._function):
            returned = self._function(**arguments)
        else:
            returned = await in_own_thread(self._function, **arguments)
        if inspect.isawaitable(returned):
            returned = await returned
        return returned if isinstance(returned, ToolResult) else ToolResult.ok(returned)


def _field(parameter: inspect.Parameter, hint: Any) -> tuple[Any, Any]:
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        raise TypeError(f"its parameter '{parameter}' cannot be passed by name.")
    default = ... if parameter.default is parameter.empty else parameter.default
    return Annotated[hint, Field(alias=parameter.name)], default


@overload
def tool(function: Callable[..., Any], /) -> FunctionTool: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    timeout: float | None = None,
    idempotent: bool | None = None,
    writes_files: bool = True,
) -> Callable[[Callable[..., Any]], FunctionTool]: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    timeout: float | None = None,
    idempotent: bool | None = None,
    writes_files: bool = True,
) -> FunctionTool | Callable[[Callable[..., Any]], FunctionTool]:
    """Make a Tool of a function, from its name, docstring and type hints.

    What it returns is the output, unless it is a ToolResult. A plain `def` runs in a thread.
    """

    def decorate(function: Callable[..., Any]) -> FunctionTool:
        if not inspect.isroutine(function):
            raise InputError(
                f"@tool goes on a function, not on {function!r:.60}. For a name: @tool(name=...)."
            )
        made = FunctionTool(function, name or function.__name__)
        made.description = description or inspect.getdoc(function) or ""
        made.timeout, made.idempotent, made.writes_files = timeout, idempotent, writes_files
        return made

    return decorate if function is None else decorate(function)
