"""The tool calls that a model made in an `agent` step, and what each of them relied on."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from xyglue_apps.learning.template_specs.files import file_digest, files_named_in
from xyglue_apps.learning.template_specs.spec import digest
from xyglue_core.prompt_text import clip

_DURATION = re.compile(r"\b\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds)\b")
_MOST_CALL_CHARACTERS = 8_000
_MOST_GUIDE_CHARACTERS = 40_000


class RecordedCall(BaseModel):
    tool: str
    params: dict[str, Any]
    success: bool
    # Of the output that the model went on from.
    saw: str
    # The files that the call names, as they were when the run began.
    files: dict[str, str]

    def describe(self) -> str:
        text = f"{self.tool} {json.dumps(self.params, ensure_ascii=False)}"
        return clip(text, _MOST_CALL_CHARACTERS) + ("" if self.success else " (it failed)")


class RecordedStep(BaseModel):
    # Of what the model was told at the start: the results of earlier steps.
    told: str
    # Of AGENTS.md, the list of skills, and the step's role.
    guided: str = ""
    calls: list[RecordedCall]
    answer: str

    def guide(self) -> str:
        lines = [f"{n}. {call.describe()}" for n, call in enumerate(self.calls, 1)]
        return clip("\n".join(lines), _MOST_GUIDE_CHARACTERS)


def output_digest(output: str, run_id: str) -> str:
    """Timings and the working copy's own path differ on every run, and mean nothing."""
    return digest(_DURATION.sub("", output.replace(run_id, "")))


def files_behind(params: Mapping[str, Any], folder: Path) -> dict[str, str]:
    named = files_named_in([str(params.get("command", ""))], folder)
    if isinstance(path := params.get("path"), str):
        named[path] = file_digest(folder, path)
    return named


def changed_file(call: RecordedCall, folder: Path) -> str | None:
    return next((n for n, was in call.files.items() if file_digest(folder, n) != was), None)
