"""A tool call, laid out for reading. Every parameter is shown: people approve what they see."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from xyglue_core.brief.model import ToolUse

CHECK_WORDS = {"timed_out": "timed out", "no_runner": "no test runner", "not_run": "not run"}

# The parameter that says most about a call, in order of preference.
_SUBJECTS = ("command", "url", "pattern", "path", "instruction", "base", "reason")
_LONGEST_SUBJECT = 200


@dataclass(frozen=True)
class CallView:
    tool: str
    params: Mapping[str, Any]

    @property
    def subject(self) -> str:
        name = next((name for name in _SUBJECTS if name in self.params), None)
        text = str(self.params[name]) if name else ""
        line = " ".join(text[:_LONGEST_SUBJECT].split())
        return f"{line}…" if len(text) > _LONGEST_SUBJECT else line

    @property
    def fields(self) -> list[tuple[str, str]]:
        return list(_flattened(self.params))


def call_view(use: ToolUse | None) -> CallView | None:
    return CallView(use.tool, use.params) if use else None


def _flattened(params: Mapping[str, Any], prefix: str = "") -> list[tuple[str, str]]:
    fields = []
    for name, value in params.items():
        if isinstance(value, Mapping) and value:
            fields += _flattened(value, f"{prefix}{name}: ")
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            fields.append((prefix + name, text))
    return fields
