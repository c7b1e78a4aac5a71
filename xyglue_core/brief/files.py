"""Brief files, in and out."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

import yaml
from pydantic import ValidationError

from xyglue_core.brief.markdown import brief_as_markdown
from xyglue_core.brief.model import Brief, is_built_in_tool
from xyglue_core.errors import InputError, describe_invalid
from xyglue_core.limits import MAX_BRIEF_BYTES
from xyglue_core.text import decode
from xyglue_core.written_files import written_text
from xyglue_core.yaml_files import TEXT_TAG, dump_yaml, parse_yaml

BriefFormat = Literal["yaml", "json"]
ExportFormat = Literal["yaml", "json", "markdown"]

# `run: true` is a shell command and `content: 1.10` is four characters, whatever YAML thinks.
_TEXT_KEYS = {
    *("id", "name", "label", "goal", "summary", "reason", "run", "needs", "protect", "files"),
    *("suite", "physics"),
    *("command", "path", "content", "old_text", "new_text", "pattern", "base", "instruction"),
}
_HELD_OUT = re.compile(r"held[ _-]+out", re.IGNORECASE)


def read_brief(path: Path) -> Brief:
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(MAX_BRIEF_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"The Brief file {str(path)!r:.200} cannot be read: {reason}.") from None
    return parse_brief(content, path.name)


def has_held_out_checks(path: Path) -> bool:
    """Whether this is a Brief file that no working copy should hold."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_BRIEF_BYTES:
            return False
        content = path.read_bytes()
        checks = parse_brief(content, path.name).checks if _HELD_OUT.search(decode(content)) else []
    except (OSError, InputError):
        return False
    return any(check.held_out for check in checks)


def parse_brief(content: bytes, name: str) -> Brief:
    """A Brief from YAML, or from JSON when `name` ends in .json."""
    _refuse_oversized(len(content), name)
    if not name.lower().endswith(".json"):
        return _validate(parse_yaml(content, name, keep_text_as_written), name)
    text = written_text(content, name)
    try:
        data = json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: not valid JSON: {error}.") from None
    return _validate(data, name)


def brief_from_data(data: Mapping[str, Any]) -> Brief:
    try:
        size = len(json.dumps(dict(data), ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The Brief holds something that is not plain data: {error}.") from None
    _refuse_oversized(size, "The Brief")
    return _validate(dict(data), "The Brief")


def dump_brief(brief: Brief, form: ExportFormat = "yaml") -> str:
    """The text of a Brief file that reads back as the same Brief, or Markdown for a reader."""
    if form not in get_args(ExportFormat):
        raise InputError(f"The format should be yaml, json or markdown, not {form!r:.40}.")
    if form == "markdown":
        return brief_as_markdown(brief)
    content = brief.model_dump(mode="json", exclude_defaults=True, exclude={"baseline"})
    data = {"version": brief.version} | content
    if form == "json":
        return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
    return dump_yaml(data)


def _refuse_oversized(size: int, name: str) -> None:
    if size > MAX_BRIEF_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BRIEF_BYTES // 2**20} MB.")


def _validate(data: Any, name: str) -> Brief:
    if not isinstance(data, dict):
        raise InputError(f"{name} is not a Brief: it should be a mapping with a `paths` list.")
    try:
        brief = Brief.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{name} is not valid: {describe_invalid(error)}") from None
    if not brief.paths:
        raise InputError(f"{name} has no paths. It needs one to three, under `paths`.")
    return brief


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"{key!r:.60} is given twice")
        data[key] = value
    return data


def keep_text_as_written(node: yaml.Node, is_text: bool = False) -> None:
    if isinstance(node, yaml.ScalarNode):
        if is_text and node.value:
            node.tag = TEXT_TAG
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            keep_text_as_written(item, is_text)
    else:
        fields = {str(key.value).strip().lower(): value for key, value in node.value}
        if "tool" in fields and not is_built_in_tool(str(fields["tool"].value)):
            # The parameters of a user's own tool keep their YAML types.
            fields.pop("params", None)
        for key, value in fields.items():
            keep_text_as_written(value, is_text or key in _TEXT_KEYS)
