"""A Brief as one Markdown document, for a colleague or another coding agent to work from.

Whatever a user, a project or a model wrote is escaped or fenced, so it can add no structure.
"""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from xyglue_core.brief.model import AGENT_TOOL, Brief, Check, Step, ToolUse, visible
from xyglue_core.brief.outline import BriefOutline, PathOutline
from xyglue_core.environment.levels import describe_network

_LONGEST_TITLE = 80
# An underscore inside a word marks nothing. `://`, `www.` and `@` would make a link on some sites.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|~#$@]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
# These could rewrite a terminal, or make text read in another order than it runs.
_UNSEEN = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def brief_as_markdown(brief: Brief) -> str:
    outline = BriefOutline(brief)
    blocks = [
        *_opening(brief),
        *_findings(brief),
        *_benchmark(brief),
        *_constraints(outline),
        *_checks(brief),
        *_paths(outline),
        *_files(outline),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _opening(brief: Brief) -> Iterator[str]:
    goal = " ".join(brief.goal.split())
    cut = len(goal) > _LONGEST_TITLE
    yield f"# Brief: {_text(goal[:_LONGEST_TITLE])}{'…' if cut else ''}" if goal else "# Brief"
    yield (
        "This is a plan, not a result. Take one path, keep to what cannot change, and judge the "
        "work by the checks. If a path fails, undo it before you try the next."
    )
    yield from _section("Goal", _fenced(brief.goal) if goal else "")
    authors = (f"{v.name} ({v.form}{f': {v.note}' if v.note else ''})" for v in brief.voices)
    yield _facts(
        {
            "Domain": brief.domain,
            "Playbook": brief.playbook or "",
            "Template": brief.template.describe() if brief.template else "",
            "Written by": ", ".join(authors),
            "Secret files, left out": ", ".join(brief.left_out),
        }
    )
    yield from _section("Before you start", _bullets(map(_text, brief.notes)))


def _findings(brief: Brief) -> Iterator[str]:
    found = brief.findings
    where = f"Where to look: {', '.join(found.files)}" if found.files else ""
    facts = filter(None, [found.cause and f"The cause: {found.cause}", where, *found.facts])
    yield from _section("What was found", _bullets(map(_text, facts)))
    if unseen := brief.not_reproduced:
        lines = [*unseen.tried, f"What is missing: {unseen.question}"]
        yield from _section("The bug could not be reproduced", _bullets(map(_text, lines)))


def _benchmark(brief: Brief) -> Iterator[str]:
    usual = brief.benchmark
    yield from _section(
        "How it is usually done",
        _text(usual.summary),
        "\n".join(f"{number}. {_text(step)}" for number, step in enumerate(usual.sequence, 1)),
        _facts({"Tools": ", ".join(usual.tools), "It assumes": "; ".join(usual.assumptions)}),
    )
    yield from _section("Ideas from other fields", _bullets(map(_text, usual.ideas)))


def _constraints(outline: BriefOutline) -> Iterator[str]:
    kinds = {"What cannot change": outline.physics, "What is only habit": outline.habits}
    for title, constraints in kinds.items():
        items = (
            _text(f"{each.name.rstrip('.')}. {each.reason}")
            + "".join(f"\n  - Instead: {_text(other)}" for other in each.alternatives)
            for each, _ in constraints
        )
        yield from _section(title, _bullets(items))


def _checks(brief: Brief) -> Iterator[str]:
    yield "## Checks"
    yield (
        "Run these from the top of the project, before and after the work. It is proven only if "
        "every required check passes, and one of them failed before."
        if brief.checks
        else "There are none, so only the project's own tests can prove the work."
    )
    if any(check.held_out for check in brief.checks):
        yield "Held-out checks test the same on other inputs, and are left out of this document."
    for check in visible(brief.checks):
        yield f"### {_text(check.name)}"
        yield _about_check(check)
        yield _fenced(check.run, "sh")
    if brief.suite_commands:
        yield "## The suite"
        yield "No test of these that passes before the work may fail or be lost after it."
        yield _fenced("\n".join(brief.suite_commands), "sh")
    if brief.protect:
        yield "## Protected files"
        yield "Change or delete no existing file that matches these patterns (gitignore syntax)."
        yield _fenced("\n".join(brief.protect))


def _about_check(check: Check) -> str:
    facts = ["Required" if check.required else "Optional", f"from the {check.source}"]
    if check.network:
        facts.append(f"needs {_text(describe_network(check.network))}")
    facts += [f"at most {check.timeout:g} s"] if check.timeout else []
    files = ", ".join(map(_text, check.files))
    where = f" It needs `$XYGLUE_CHECKS` to name a folder that holds {files}, from Files below."
    return f"{', '.join(facts)}.{where if files else ''}"


def _paths(outline: BriefOutline) -> Iterator[str]:
    brief = outline.brief
    if brief.recommended_path:
        yield "## Recommendation"
        yield f"Path {brief.recommended_path}. {_text(brief.recommendation)}".rstrip()
    for each in outline.paths:
        path = each.path
        yield f"## Path {path.id}{f': {_text(path.label)}' if path.label else ''}"
        yield _text(path.summary)
        yield _about_path(each)
        for line in each.steps:
            step, number = line.step, line.number
            yield f"### {path.id}{number}. {_text(line.title)}"
            yield from _call(step, f"{path.id}{number}")
            if step.network:
                yield f"It needs {_text(describe_network(step.network))}."
            if step.fallback:
                yield "If that fails:"
                yield from _call(step.fallback, None)


def _about_path(outline: PathOutline) -> str:
    path = outline.path
    return _facts(
        {
            "Risk": path.risk or "",
            "Record": outline.record,
            "Breaks": "; ".join(path.breaks),
            "Source": path.source if path.source in ("project", "model", "import") else "",
        }
    )


def _call(use: ToolUse, number: str | None) -> Iterator[str]:
    """`number` is that of a step whose files stand at the end."""
    params = dict(use.params)
    if number and _written(use):
        yield f"Write {_text(str(params['path']))}, from Files below."
        return
    key, language = {"shell_exec": ("command", "sh"), AGENT_TOOL: ("instruction", "text")}.get(
        use.tool, ("", "")
    )
    if isinstance(params.get(key), str):
        yield _fenced(str(params.pop(key)), language)
    else:
        yield f"Call the tool {_text(use.tool)}."
    if params:
        yield _fenced(json.dumps(params, indent=2, ensure_ascii=False), "json")
    if files := ", ".join(map(_text, _helpers(use))):
        yield f"It needs `$XYGLUE_FILES` to name a folder that holds {files}, from Files below."


def _written(use: ToolUse) -> dict[str, str]:
    path, content = use.params.get("path"), use.params.get("content")
    if use.tool == "write_file" and isinstance(path, str) and isinstance(content, str):
        return {path: content}
    return {}


def _helpers(use: ToolUse) -> dict[str, str]:
    return use.files if isinstance(use, Step) else {}


def _files(outline: BriefOutline) -> Iterator[str]:
    """Last, so that the plan can be read without them, and once each, though paths share many."""
    users: dict[tuple[str, str], list[str]] = {}
    for check in visible(outline.brief.checks):
        for file in check.files.items():
            users.setdefault(file, []).append("checks")
    for each in outline.paths:
        for number, step in each.steps:
            for file in (_written(step) | _helpers(step)).items():
                users.setdefault(file, []).append(f"{each.path.id}{number}")
    yield "## Files" if users else ""
    for (name, content), steps in users.items():
        yield f"### {_text(name)} (for {', '.join(dict.fromkeys(steps))})"
        ending = PurePosixPath(name).suffix[1:]
        yield _fenced(content, ending if ending.isascii() and ending.isalnum() else "text")


def _section(title: str, *blocks: str) -> list[str]:
    return [f"## {title}", *blocks] if any(blocks) else []


def _facts(facts: dict[str, str]) -> str:
    return _bullets(f"**{name}:** {_text(value)}" for name, value in facts.items() if value)


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _text(text: str) -> str:
    """One line that shows exactly these words."""
    escaped = _MARKUP.sub(r"\\\g<0>", _visible(" ".join(text.split())))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    body = _visible(text.replace("\r\n", "\n")).removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def _visible(text: str) -> str:
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)
