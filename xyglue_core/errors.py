"""The errors that callers see. Each message is complete, so it can be shown as it is."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from xyglue_core.known_secrets import is_distinctive, is_secret_name
from xyglue_core.redaction import hide_secrets


class XyglueError(Exception):
    """The base of every error that XYGLUE raises on purpose."""


class _QuotesInput(XyglueError):
    """Its message reaches viewers, logs and tracebacks, so no secret stays in it."""

    def __init__(self, message: str = "") -> None:
        super().__init__(without_secrets(str(message)))


class InputError(_QuotesInput, ValueError):
    """The caller's input is wrong, and nothing was changed."""


class NotFoundError(InputError, LookupError):
    """No record has the given id."""


class StateError(XyglueError):
    """The request is well formed, but the present state forbids it."""


class ConflictError(StateError):
    """A result cannot be applied or undone without losing someone's work."""

    def __init__(self, message: str, files: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.files = list(files)


class SetupError(_QuotesInput):
    """The machine or the installation lacks something."""


class ToolError(XyglueError):
    """A tool raises this to fail its call with a plain message."""

    def __init__(self, message: str, *, retryable: bool = False) -> None:
        super().__init__(message)
        self.retryable = retryable


def did_you_mean(word: str, choices: Sequence[str]) -> str:
    """A sentence to append to an error, or nothing when no choice is close."""
    close = get_close_matches(word.lower(), choices, n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def without_secrets(message: str) -> str:
    return hide_secrets(message)


def quoted(value: Any, name: str = "", *, hidden: str = "the text that was given") -> str:
    """A wrong value, for an error. Only its kind is told unless it is plainly no secret.

    A secret that was put in the wrong place has no name or format to be known by. `hidden` are the
    words that stand in for such a text.
    """
    if isinstance(value, str):
        is_plain = len(value) <= 60 and not any(map(is_distinctive, value.split("/")))
        if is_plain and not is_secret_name(name):
            return repr(value)
        return hidden
    if value is None or isinstance(value, int | float):
        return f"{value!r:.60}"
    if isinstance(value, Mapping):
        return "a mapping"
    return "a list" if isinstance(value, list | tuple) else f"a {type(value).__name__} object"


def quoted_name(name: str) -> str:
    """To follow a noun, as in "There is no agent"."""
    return quoted(name, hidden="of that name")


def describe_invalid(error: ValidationError, most: int = 3) -> str:
    """Pydantic's report as one line that names each place, such as `paths[0].steps[2].tool`."""
    problems = []
    for problem in error.errors()[:most]:
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in problem["loc"])
        given = quoted(problem["input"], re.sub(r"\W", "_", place))
        match problem["type"]:
            case "missing":
                reason = "is missing"
            case "extra_forbidden":
                reason = "is not a known name"
            case "value_error":
                reason = problem["msg"].removeprefix("Value error, ")
            case "model_type" | "dict_type":
                reason = f"should be a mapping of names to values, not {given}"
            case _:
                reason = f"{problem['msg'].removeprefix('Input ')}, not {given}"
        problems.append(f"{place.lstrip('.')}: {reason}" if place else reason)
    unshown = error.error_count() - most
    return without_secrets("; ".join(problems) + (f" (and {unshown} more)" if unshown > 0 else ""))
