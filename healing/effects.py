"""Whether a failed call may already have done something that no rollback takes back."""

import re
from collections.abc import Mapping
from typing import Any

from healing.detector.diagnosis import Category
from healing.expressions import captures
from healing.failure import Failure
from xyglue_core.environment.access import Network
from xyglue_core.shell import simple_commands
from xyglue_core.tools.base import Tool

_READING_METHODS = ("GET", "HEAD", "OPTIONS")
_NEVER_DELIVERED = ("ConnectError", "ConnectTimeout", "ConnectionRefusedError", "gaierror")
_CUT_OFF = ("ConnectionResetError", "ConnectionAbortedError", "BrokenPipeError")
_TURNED_AWAY = (408, 423, 429, 503)
_REFUSED = r"connection refused|\b503\b|service unavailable|name or service not known"
_NOT_STARTED = (126, 127)

_LOCAL = {"cd", "echo", "printf", "cat", "mkdir", "test", "[", "true", "export", "set", "sleep"}
_LOCAL |= {"grep", "head", "tail", "tee", "tar", "unzip", "jq", "cp", "mv", "ls", "chmod"}
_FETCHES = re.compile(
    r"(python[\d.]* -m |uv )?(pip[\d.]* (install|download)|venv|ensurepip)\b"
    r"|(uv|poetry|pdm|pipenv|bundle|composer) (sync|add|lock|install)\b"
    r"|(npm|pnpm|yarn|bun) (install|i|ci|add)\b|git (clone|fetch|pull|ls-remote)\b"
    r"|cargo (fetch|add)\b|go (get|mod)\b"
)
_SENDS = re.compile(r"--(data|form|json|upload|request|post|method|body|config)|-[a-zA-Z]*[dFTXK]")


def only_fetches(command: str) -> bool:
    """True if every part of the command is known to send nothing but requests to read."""
    commands = simple_commands(command)
    return bool(commands) and "$(" not in command and all(map(_only_fetches, commands))


def _only_fetches(words: list[str]) -> bool:
    program = words[0].rpartition("/")[2]
    if program in ("curl", "wget"):
        return not any(map(_SENDS.match, words[1:]))
    return words[0] in _LOCAL or bool(_FETCHES.match(" ".join([program, *words[1:]])))


def is_repeatable(tool: Tool, params: Mapping[str, Any], network: Network) -> bool:
    """Whether making the call twice does no more than making it once, given a rollback."""
    if tool.name == "http_request":
        return str(params.get("method", "GET")).upper() in _READING_METHODS
    if tool.idempotent is not None:
        return tool.idempotent
    if tool.reach == "command":
        return not network or only_fetches(str(params.get("command", "")))
    return tool.reach == "files"


def may_outlive_timeout(tool: Tool) -> bool:
    """A thread or another server cannot be stopped, so a retry could run beside the first call."""
    return tool.reach not in ("files", "command") and tool.name != "http_request"


def had_no_effect(tool: Tool, params: Mapping[str, Any], failure: Failure) -> bool:
    """Whether the failure itself shows that the call achieved nothing."""
    facts = failure.facts
    if failure.timed_out or facts.get("exception") in _CUT_OFF:
        return False
    if tool.reach == "command":
        # An earlier part of a longer command may have gone through.
        commands = simple_commands(str(params.get("command", "")))
        if len(commands) != 1:
            return False
        program = commands[0][0]
        if facts.get("exit_code") in _NOT_STARTED:
            return f" {program}: " in failure.evidence and program not in ("bash", "sh", "make")
        return program == "curl" and _was_turned_away(failure)
    never_delivered = facts.get("undelivered") or facts.get("exception") in _NEVER_DELIVERED
    if never_delivered or facts.get("status") in _TURNED_AWAY:
        return True
    # A program's own tool knows what it did, and `retryable` is its word that it can be repeated.
    return tool.reach == "program" and (failure.retryable or _was_turned_away(failure))


def _was_turned_away(failure: Failure) -> bool:
    refused = captures(rf"{_REFUSED}|curl: \([67]\)", failure.evidence) is not None
    return refused or failure.category in (Category.RATE_LIMIT, Category.LOCKED)
