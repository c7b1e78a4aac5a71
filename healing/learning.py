"""Turns a diagnosed fix that worked into a pattern for failures of the same shape."""

import hashlib
import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any

from healing.detector.diagnosis import Category
from healing.fixes.calls import RecordedFixCall, plain_value
from healing.pattern import PatternSpec

MOST_CALLS = 8

_LONGEST_LINE = 300
_FEWEST_LETTERS = 10
_VARYING = re.compile(
    r"(?P<fixed>\b(?:Errno|error|code|status|HTTP) \d+\b)"
    r"|(?P<url>\w+://[^\s'\"<>]+)"
    r"|(?P<path>(?<![\w/])(?:[\w.@+-]*/[\w.@+/-]*[\w/]|[\w@+-]+(?:\.[\w-]+)*\.[a-z][a-z0-9]{0,5}\b))"
    r"|(?P<hash>\b(?:0x[0-9a-f]+|(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{7,})\b)"
    r"|(?P<number>(?<![A-Za-z\d])\d+(?:\.\d+)*)"
)
_EXPRESSIONS = {
    "url": r"\w+://[^\s'\"<>]+",
    "path": r"[^\s'\"‘’`:,;()]*[^\s'\"‘’`:,;().]",
    "hash": r"\w+",
    "number": r"\d+(?:\.\d+)*",
}
_SOUNDS_WRONG = re.compile(r"(?i)error|fatal|fail|cannot|can't|not\b|missing|denied|invalid")
_OF_THE_CODE = (Category.CODE_ERROR, Category.CHECK_FAILED)


def generalise(evidence: str, folder: str) -> tuple[str, dict[str, str]] | None:
    """An expression for the deciding line, and what its groups held. None if it says too little."""
    line = _deciding_line(evidence, folder)
    parts, values, letters, end = [], dict[str, str](), 0, 0
    for found in _VARYING.finditer(line):
        if (kind := found.lastgroup or "fixed") == "fixed":
            continue
        literal, end = line[end : found.start()], found.end()
        letters += sum(map(str.isalpha, literal))
        name = f"{kind}{1 + sum(known.startswith(kind) for known in values)}"
        values[name] = found[0]
        parts += [_literally(literal), f"(?P<{name}>{_EXPRESSIONS[kind]})"]
    letters += sum(map(str.isalpha, line[end:]))
    return (
        ("".join([*parts, _literally(line[end:])]), values) if letters >= _FEWEST_LETTERS else None
    )


def from_rule(category: str, evidence: str, folder: str, fix: Any) -> PatternSpec | None:
    shape = generalise(evidence, folder)
    return _pattern(category, evidence, folder, shape[0], fix, "") if shape else None


def from_repair(
    category: str,
    evidence: str,
    folder: str,
    calls: Sequence[RecordedFixCall],
    replace: Mapping[str, str],
    *,
    project: str,
    of_check: bool,
) -> PatternSpec | None:
    """`calls` are the model's calls that changed something, and `replace` its edit of the step."""
    shape = generalise(evidence, folder)
    if shape is None or len(calls) > MOST_CALLS:
        return None
    expression, values = shape
    # Changes to a project's code, and whatever made its checks pass, mean nothing elsewhere.
    is_local = of_check or any(
        call.tool == "edit_file"
        or call.replaces
        or (call.tool == "write_file" and category in _OF_THE_CODE)
        for call in calls
    )

    def slotted(text: str) -> str:
        text = text.replace(f"{folder}/", "").replace(folder, ".")
        return text if is_local else _with_slots(text, values, folder)

    fix = {
        "kind": "calls",
        "calls": [
            {**dict(call), "params": {name: slotted(text) for name, text in call.params.items()}}
            for call in calls
        ],
        "replace": {slotted(old): slotted(new) for old, new in replace.items()},
    }
    return _pattern(category, evidence, folder, expression, fix, project if is_local else "")


def _pattern(
    category: str, evidence: str, folder: str, expression: str, fix: Any, project: str
) -> PatternSpec | None:
    content = {"category": category, "match": expression, "fix": fix, "project": project}
    key = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
    name = _VARYING.sub(
        lambda found: found["fixed"] or f"‹{found.lastgroup}›", _deciding_line(evidence, folder)
    )
    try:
        return PatternSpec.model_validate({"key": f"learned-{key}", "name": name[:120], **content})
    except ValueError:
        # It does nothing, or something that no fix may do.
        return None


def _deciding_line(evidence: str, folder: str) -> str:
    lines = [line.strip(" \t…") for line in evidence.replace(f"{folder}/", "").splitlines()]
    lines = [line for line in lines if not line.startswith(("Exit code ", "The command exited "))]
    line = next(filter(_SOUNDS_WRONG.search, lines), lines[-1] if lines else "")
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE].rpartition(" ")[0]


def _literally(text: str) -> str:
    return re.sub(r"\s+", r"\\s+", re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text))


def _with_slots(text: str, values: Mapping[str, str], folder: str) -> str:
    slots: dict[str, str] = {}
    for name, value in values.items():
        if plain_value(value, folder):
            value = value.removeprefix("./")
            slots.setdefault(value, f"<<{name}>>")
            if name.startswith("path") and (parent := posixpath.dirname(value)):
                slots.setdefault(parent, f"<<{name}.folder>>")
    if not slots:
        return text
    longest_first = "|".join(map(re.escape, sorted(slots, key=len, reverse=True)))
    # `2>&1` holds no number of the failure's.
    whole = rf"(?<![\w.&$])(?:{longest_first})(?![\w>])"
    return re.sub(whole, lambda found: slots[found[0]], text)
