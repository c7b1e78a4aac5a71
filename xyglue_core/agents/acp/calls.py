"""A tool call that an installed agent makes by itself, put in the terms of XYGLUE's own tools."""

import difflib
import json
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from xyglue_core.prompt_text import clip
from xyglue_core.redaction import MARKER
from xyglue_core.tools.base import ToolResult

SERVER = "xyglue"

_TOOLS = {
    "execute": "shell_exec",
    "edit": "edit_file",
    "delete": "write_file",
    "move": "write_file",
    "read": "read_file",
    "search": "grep",
    "fetch": "http_request",
}
_PATHS = ("file_path", "filePath", "notebook_path", "path", "dir_path")
_OF_THE_SERVER = re.compile(rf"(mcp[\W_]+)?{SERVER}[\W_]+\w+|\w+ \({SERVER} MCP Server\)")
# XYGLUE never reads a sign-in, so it knows one that a command prints only by its shape. No model is
# sent this output, so a wrong guess does no harm.
_TOKEN_IN_JSON = re.compile(
    r'(?i)("(?:(?:access|refresh|id)_?(?:token)?|\w{0,40}key)":\s*")[^"\s]{20,}'
)
_MOST_CHARACTERS = 30_000


@dataclass
class AgentCall:
    """`fields` are the protocol's. Each update replaces only those that it holds."""

    id: str
    folder: Path
    fields: dict[str, Any] = field(default_factory=dict)
    printed: str = ""
    refusal: str = ""

    def update(self, fields: dict[str, Any]) -> None:
        # The last update of an edit often holds a mere "done" in place of the diff.
        diffs = self._content("diff")
        self.fields |= fields
        # Codex sends what a command prints in this way alone.
        if isinstance(printed := fields.get("field_meta", {}).get("terminal_output_delta"), dict):
            self.printed = clip(f"{self.printed}{printed.get('data', '')}", _MOST_CHARACTERS)
        if diffs and not self._content("diff"):
            self.fields["content"] = [*diffs, *self.fields.get("content", [])]

    @property
    def has_ended(self) -> bool:
        return self.fields.get("status") in ("completed", "failed")

    @property
    def is_described(self) -> bool:
        """A call is announced while the model is still writing its input."""
        return self.has_ended or self.fields.get("status") == "in_progress"

    @property
    def may_write(self) -> bool:
        return self._kind not in ("read", "search", "think", "fetch")

    @property
    def is_xyglues(self) -> bool:
        """Whether it calls a tool that XYGLUE serves, and so is permitted there."""
        named = self._input.get("server") == SERVER or _OF_THE_SERVER.fullmatch(self._name)
        return bool(named) and (self._kind == "other" or "server" in self._input)

    @property
    def shown(self) -> tuple[str, dict[str, Any]]:
        tool, params = _TOOLS.get(self._kind), self.as_calls()[0][1]
        if tool == "shell_exec":
            return tool, params
        if tool and (paths := self._paths):
            pattern = {k: v for k, v in self._input.items() if k == "pattern"}
            return tool, pattern | {"path": ", ".join(paths)}
        name = self.fields.get("name") or tool or self._kind
        return str(name)[:100], {"reason": self._title} | _clipped(self._input)

    @property
    def result(self) -> ToolResult:
        if self.refusal:
            return ToolResult.fail(self.refusal)
        said = [block["content"].get("text", "") for block in self._content("content")]
        output = "\n".join(filter(None, [*map(self._diff, self._content("diff")), *said]))
        output = output or self.printed or _text_of(self.fields.get("raw_output"))
        output = clip(_TOKEN_IN_JSON.sub(rf"\1{MARKER}", output), _MOST_CHARACTERS)
        if self.fields.get("status") == "completed":
            return ToolResult.ok(output)
        return ToolResult.fail("The call failed.", output=output)

    def as_calls(self) -> list[tuple[str, dict[str, Any]]]:
        """What the policy is asked about. What is of no known kind counts as a command."""
        tool = _TOOLS.get(self._kind, "shell_exec")
        if tool == "http_request":
            return [(tool, {"url": str(self._input.get("url") or self._title)})]
        if tool != "shell_exec" and self._paths:
            diffs = {self._relative(d["path"]): d for d in self._content("diff")}
            return [self._on_file(tool, path, diffs.get(path)) for path in self._paths]
        if tool in ("read_file", "grep"):
            return [(tool, {"path": "."})]
        command = self._input.get("command") or self._input.get("cmd") or self._title
        words = map(str, command) if isinstance(command, list) else None
        return [("shell_exec", {"command": shlex.join(words) if words else str(command)})]

    def _on_file(
        self, tool: str, path: str, diff: dict[str, Any] | None
    ) -> tuple[str, dict[str, Any]]:
        if diff is None:
            return tool, {"path": path}
        if diff.get("old_text"):
            return tool, {"path": path, "old_text": diff["old_text"], "new_text": diff["new_text"]}
        return "write_file", {"path": path, "content": diff["new_text"]}

    @property
    def _kind(self) -> str:
        return str(self.fields.get("kind", "other"))

    @property
    def _title(self) -> str:
        return str(self.fields.get("title", ""))

    @property
    def _name(self) -> str:
        return str(self.fields.get("name") or self._title)

    @property
    def _input(self) -> dict[str, Any]:
        given = self.fields.get("raw_input")
        return given if isinstance(given, dict) else {}

    @property
    def _paths(self) -> list[str]:
        named = [place["path"] for place in (*self._content("diff"), *self._locations)]
        named += [self._input[key] for key in _PATHS if isinstance(self._input.get(key), str)]
        return list(dict.fromkeys(map(self._relative, named)))

    @property
    def _locations(self) -> list[dict[str, Any]]:
        return list(self.fields.get("locations", []))

    def _content(self, kind: str) -> list[dict[str, Any]]:
        return [block for block in self.fields.get("content", []) if block["type"] == kind]

    def _relative(self, path: str) -> str:
        return "." if path == str(self.folder) else path.removeprefix(f"{self.folder}/")

    def _diff(self, block: dict[str, Any]) -> str:
        name = self._relative(block["path"])
        old, new = (clip(block.get(k) or "", 200_000) for k in ("old_text", "new_text"))
        lines = difflib.unified_diff(old.splitlines(), new.splitlines(), name, name, lineterm="")
        return "\n".join(lines)


def _text_of(output: Any) -> str:
    if isinstance(output, dict):
        output = next((output[k] for k in ("formatted_output", "output") if k in output), output)
    if not output or isinstance(output, str):
        return output or ""
    return json.dumps(output, ensure_ascii=False)


def _clipped(given: dict[str, Any]) -> dict[str, Any]:
    return {name: clip(_text_of(value), _MOST_CHARACTERS) for name, value in given.items()}
