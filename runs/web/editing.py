"""The Brief editor's form, to and from the parts of a Brief file.

A row is known by its place in the Brief, or is new. What the form does not show is kept, and so
is every byte of a value that was left alone, though browsers rewrite line ends.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.http import QueryDict

from xyglue_core.brief.model import AGENT_TOOL, Check, Path, Step
from xyglue_core.errors import InputError

# The tools that a new step can call, and the parameter that its one box fills.
NEW_STEP_TOOLS = {"shell_exec": "command", AGENT_TOOL: "instruction"}


class TextBox(NamedTuple):
    name: str
    text: str
    is_json: bool = False


@dataclass
class FormRow:
    key: str
    name: str = ""
    tool: str = ""
    boxes: list[TextBox] = field(default_factory=list)
    level: str = "false"
    hosts: str = ""
    required: bool = True
    is_removed: bool = False
    original: Step | Check | None = None
    held_out: bool = False

    levels = (
        ("false", "No network"),
        ("packages", "Packages"),
        ("hosts", "Packages and hosts"),
        ("true", "Whole network"),
    )

    @property
    def network(self) -> str | list[str]:
        """As a Brief file would have it."""
        if self.level != "hosts":
            return self.level
        return ["packages", *self.hosts.replace(",", " ").split()]

    @property
    def is_blank(self) -> bool:
        return not (self.original or self.name or any(box.text.strip() for box in self.boxes))


def rows_of(parts: Sequence[Step | Check], typed: QueryDict | None = None) -> list[FormRow]:
    """The rows as the Brief has them or, given a posted form, as they were typed."""
    rows = {str(place): _row_of(str(place), part) for place, part in enumerate(parts)}
    if typed is None:
        return list(rows.values())
    keys = dict.fromkeys(typed.getlist("row"))
    known = (rows.get(key) or FormRow(key, boxes=[TextBox("", "")]) for key in keys)
    return [row for row in (_as_typed(row, typed) for row in known) if not row.is_blank]


def checks_from(rows: list[FormRow]) -> list[dict[str, Any]]:
    return [
        (row.original.model_dump(mode="json") if row.original else {})
        | {
            "name": row.name or " ".join(row.boxes[0].text.split())[:200],
            "run": row.boxes[0].text,
            "required": row.required,
            "held_out": row.held_out,
            "network": row.network,
        }
        for row in rows
        if not row.is_removed
    ]


def path_from(path: Path, rows: list[FormRow]) -> dict[str, Any]:
    steps, taken = [], {step.id for step in path.steps}
    for row in rows:
        if not row.is_removed:
            steps.append(_step_from(row, taken))
    kept = {step["id"] for step in steps}
    for step in steps:
        if step.get("needs"):
            step["needs"] = _needs_among(kept, step["needs"], path)
    return path.model_dump(mode="json") | {"steps": steps}


def _row_of(key: str, part: Step | Check) -> FormRow:
    level, hosts = str(part.network).lower(), ""
    if isinstance(part.network, list):
        level, hosts = "hosts", ", ".join(part.network)
    if isinstance(part, Check):
        boxes = [TextBox("run", part.run)]
        ticks = {"required": part.required, "held_out": part.held_out}
        return FormRow(key, part.name, "", boxes, level, hosts, original=part, **ticks)
    boxes = [
        TextBox(name, value)
        if isinstance(value, str)
        else TextBox(name, json.dumps(value), is_json=True)
        for name, value in part.params.items()
    ]
    return FormRow(key, part.label, part.tool, boxes, level, hosts, original=part)


def _as_typed(row: FormRow, typed: Mapping[str, Any]) -> FormRow:
    def text(name: str, was: str) -> str:
        now = _with_plain_line_ends(typed.get(f"{row.key}.{name}", was))
        if now == _with_plain_line_ends(was).replace("\0", "\ufffd"):
            return was
        return now.replace("\n", "\r\n") if "\r\n" in was else now

    row.name = text("name", row.name).strip()
    row.tool = row.tool if row.original else typed.get(f"{row.key}.tool", "")
    row.boxes = [box._replace(text=text(str(n), box.text)) for n, box in enumerate(row.boxes)]
    row.level, row.hosts = text("network", "false"), text("hosts", "")
    ticks = (f"{row.key}.{flag}" in typed for flag in ("required", "held_out", "remove"))
    row.required, row.held_out, row.is_removed = ticks
    return row


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _step_from(row: FormRow, taken: set[str]) -> dict[str, Any]:
    shown = {"label": row.name, "network": row.network}
    if row.original:
        params = {box.name: _value_of(box) for box in row.boxes}
        return row.original.model_dump(mode="json") | shown | {"params": params}
    if row.tool not in NEW_STEP_TOOLS:
        raise InputError("A new step is either a command or an instruction to the model.")
    if not row.boxes[0].text.strip():
        raise InputError(f"The new step {row.name!r:.80} has no {NEW_STEP_TOOLS[row.tool]}.")
    name = next(name for n in range(1, len(taken) + 2) if (name := f"added-{n}") not in taken)
    taken.add(name)
    params = {NEW_STEP_TOOLS[row.tool]: row.boxes[0].text}
    return shown | {"id": name, "tool": row.tool, "params": params}


def _value_of(box: TextBox) -> Any:
    try:
        return json.loads(box.text) if box.is_json else box.text
    except (ValueError, RecursionError) as error:
        raise InputError(f"The parameter '{box.name}' is not valid JSON: {error}.") from None


def _needs_among(kept: set[str], needs: list[str], path: Path) -> list[str]:
    """A step that needed a removed one needs what that one did."""
    ids = [step.id for step in path.steps]
    waits = {
        step.id: ids[max(place - 1, 0) : place] if step.needs is None else step.needs
        for place, step in enumerate(path.steps)
    }
    reached = list(needs)
    for need in reached:
        if need not in kept:
            reached += [earlier for earlier in waits[need] if earlier not in reached]
    return [need for need in reached if need in kept]
