"""The keywords that the Engine takes, and how its arguments are read."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from runs.run_object import RunResult
from thinking.goal import GivenGoal
from xyglue_core.brief.files import brief_from_data, read_brief
from xyglue_core.brief.model import Brief, Check
from xyglue_core.errors import InputError, did_you_mean
from xyglue_core.limits import MAX_DIFF_BYTES
from xyglue_core.mcp.config import McpConfig

RunReference = RunResult | str


PathName = str | os.PathLike[str]


class RunKeywords(TypedDict, total=False):
    folder: PathName | None
    checks: Sequence[str | Mapping[str, Any] | Check] | None
    protect: Sequence[str] | None
    suite: str | Literal[False] | None
    brief: PathName | Mapping[str, Any] | Brief | None
    path: str | None
    tools: Sequence[str] | None
    allow: Sequence[str] | None
    compare: bool
    workers: Mapping[str, str | Sequence[str]] | None
    follows: RunReference | None
    follows_path: str | None
    mcp_config: McpConfig | None
    # These override the engine's settings for one run.
    mode: str | None
    divergence: str | None
    learning: str | None
    model: str | Sequence[str] | None
    max_turns: int | None
    budget: float | None


class ProofKeywords(TypedDict, total=False):
    base: str | None
    # A diff's bytes or text, or the path of its file.
    diff: bytes | PathName | None
    folder: PathName
    checks: Sequence[str | Mapping[str, Any] | Check] | None
    protect: Sequence[str] | None
    suite: str | Literal[False] | None
    # What the change should do. A model writes checks for it from the old code alone.
    goal: GivenGoal | None
    model: str | Sequence[str] | None
    title: str
    # False for another agent's request, whose commands then meet the policy as a model's do.
    preapproved: bool


class ReviewKeywords(TypedDict, total=False):
    # Each has its `text`, and may have a `file`, a `line` and a `side` ("new" or "old").
    comments: Sequence[Mapping[str, Any]]
    # Each is FILE, or FILE:LINE for the hunk that holds that line.
    drop: Sequence[str]
    path: str | None
    model: str | Sequence[str] | None


class TaskKeywords(TypedDict, total=False):
    folder: PathName
    limit: int
    suite: str | None
    keep: Sequence[str]


class EvaluationKeywords(TaskKeywords, total=False):
    models: Sequence[str] | None
    strategies: Sequence[str] | None
    # For each run.
    budget: float | None
    max_turns: int | None
    allow_no_sandbox: bool
    fresh: bool


def refuse_unknown(options: Mapping[str, Any], known: frozenset[str], taker: str) -> None:
    for name in options.keys() - known:
        raise InputError(f"{taker} takes no keyword '{name}'.{did_you_mean(name, sorted(known))}")


def as_diff(given: bytes | PathName | None) -> dict[str, Any]:
    if given is None or isinstance(given, bytes):
        return {}
    if isinstance(given, str) and "\n" in given:
        return {"diff": given.encode(errors="surrogateescape")}
    try:
        with Path(given).expanduser().open("rb") as file:
            return {"diff": file.read(MAX_DIFF_BYTES + 1), "diff_name": Path(given).name}
    except (OSError, ValueError, TypeError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"The diff {str(given)!r:.200} cannot be read: {reason}.") from None


def as_brief(given: PathName | Mapping[str, Any] | Brief | None) -> Brief | None:
    if given is None:
        return None
    if isinstance(given, Brief):
        return brief_from_data(given.model_dump(mode="json"))
    if isinstance(given, Mapping):
        return brief_from_data(given)
    if isinstance(given, str | os.PathLike):
        return read_brief(Path(given))
    raise InputError(f"brief should be a file's path or a dict, not {type(given).__name__}.")


def id_of(result: RunReference) -> str:
    return result.id if isinstance(result, RunResult) else str(result)


def revision_seen(result: RunReference) -> int | None:
    """A result stands for the revision of the Brief that it holds; an id, for the latest."""
    return (result.brief.revision or None) if isinstance(result, RunResult) else None
