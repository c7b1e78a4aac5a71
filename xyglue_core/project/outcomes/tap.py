"""Reads printed TAP, for runners that cannot be watched from inside."""

import re
from collections import Counter
from dataclasses import replace

from xyglue_core.project.outcomes.records import add
from xyglue_core.project.outcomes.report import Case, Outcome
from xyglue_core.project.outcomes.text import shortened

_RESULT = re.compile(r"(not )?ok(?: +\d+)?(?: +-)?(?: +(.*))?")
_SCRIPT = re.compile(r"[^\s:]+\.[cm]?[jt]sx?")


def read_tap(lines: list[str]) -> dict[str, Case]:
    if not any(re.match(r"TAP version \d+$|1\.\.\d+", line) for line in lines):
        return {}
    # tape names each test in a comment, and then lists its assertions.
    is_tape = any(re.fullmatch(r"# pass  \d+", line) for line in lines)
    tests: dict[str, Case] = {}
    details: dict[str, list[str]] = {}
    seen: Counter[str] = Counter()
    parents: dict[int, str] = {}
    name, heading = "", ""
    block: int | None = None  # the indent of the YAML that follows a result
    for line in lines:
        text = line.lstrip()
        indent = len(line) - len(text)
        if block is not None and (not text or indent >= block):
            if (indent, text) == (block, "..."):
                block = None
            else:
                details[name].append(line[block:])
            continue
        block = None
        if text == "---" and name and indent:
            block = indent
        elif text.startswith("# Subtest: "):
            parents[indent] = text.removeprefix("# Subtest: ")
        elif is_tape and line.startswith("# "):
            heading = line[2:]
        elif found := _RESULT.fullmatch(text):
            title, *remarks = re.split(r"(?:^| )# *", found[2] or "", maxsplit=1)
            outcome: Outcome = "failed" if found[1] else "passed"
            if remarks and re.match(r"skip|todo", remarks[0], re.IGNORECASE):
                outcome = "skipped"
            if heading:
                name = heading
                details.setdefault(name, []).extend([text] if outcome == "failed" else [])
                add(tests, name, Case(outcome, title=name))
                continue
            above = [parents[level] for level in sorted(parents) if level < indent]
            name = " > ".join([*above, title or "unnamed"])
            seen[name] += 1
            if seen[name] > 1:
                name += f" #{seen[name]}"
            details[name] = []
            if not _SCRIPT.fullmatch(name):
                tests[name] = Case(outcome, title=title)
            elif outcome == "failed":  # a file that lists no tests is not one itself
                tests[name] = Case("unloaded", file=name)
    return {
        name: replace(case, output=shortened("\n".join(details[name]))) if case.failing else case
        for name, case in tests.items()
    }
