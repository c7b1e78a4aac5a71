"""The Brief, for reading in a terminal."""

import json
import shutil
import textwrap
from itertools import groupby
from typing import Any

from runs.run_object import RunResult
from xyglue.cli.terminal import say
from xyglue_core.brief.outline import NO_SANDBOX, BriefOutline, PathOutline, StepOutline
from xyglue_core.environment.levels import network_label
from xyglue_core.proof.wording import counted

_COLOURS = {"A": "magenta", "B": "blue", "C": "yellow"}
_OUTPUT_LINES = 6


def print_brief(result: RunResult) -> None:
    brief, outline = result.brief, BriefOutline(result.brief)
    _heading(f"Brief: {' '.join(result.goal.split())[:200]}")
    if brief.template:
        _wrapped(f"{brief.template.describe()} You can have it think afresh.", fg="green")
    for (form, note), authors in groupby(brief.voices, lambda author: (author.form, author.note)):
        manner = "model-driven" if form == "model" else "rule-based"
        _wrapped(f"{', '.join(author.name for author in authors)}: {manner}. {note}", dim=True)
    if brief.benchmark.summary:
        _heading("The usual way")
        _wrapped(brief.benchmark.summary)
    if brief.findings.cause:
        _heading("The cause")
        _wrapped(brief.findings.cause)
    kinds = {"Physics (cannot change)": outline.physics, "Habits (can change)": outline.habits}
    for title, constraints in kinds.items():
        _list(title, [f"{c.name}: {c.reason}".rstrip(": ") for c, _ in constraints])
    _print_checks(outline)
    _list(
        "Protected (! releases)" if any(p[0] == "!" for p in brief.protect) else "Protected",
        brief.protect,
    )
    _list("Secret files, left out of the copy", brief.left_out)
    for each in outline.paths:
        _print_path(each)
    if unseen := brief.not_reproduced:
        _list("The bug could not be reproduced. What was tried", unseen.tried, fg="yellow")
        _heading("What is missing (answer with a remark, and it thinks again)")
        _wrapped(unseen.question, fg="yellow")
    if brief.baseline:
        _heading(f"At best: {brief.baseline.best_grade}")
        _wrapped(brief.baseline.reason)
    notes = brief.notes if result.sandboxed else [*brief.notes, NO_SANDBOX]
    _list("Before you approve", notes, fg="yellow")
    # Last, so that the choice is on the screen when the prompt asks for it.
    if len(brief.paths) > 1:
        _print_choice(outline)
    if brief.recommendation:
        _heading(f"Recommended: {brief.recommended_path}")
        _wrapped(brief.recommendation)


def _print_checks(outline: BriefOutline) -> None:
    if outline.checks:
        _heading("Checks")
    for check, seen in outline.checks:
        facts: list[str] = [check.source]
        if not check.required:
            facts.append("optional")
        if check.held_out:
            facts.append("held out")
        if check.network:
            facts.append(network_label(check.network))
        _wrapped(f"- {check.name} ({', '.join(facts)})" + (f": {seen.describe()}" if seen else ""))
        _command(check.run)
        if seen and seen.status != "passed":
            lines = [line for line in seen.output.splitlines() if line.strip()][-_OUTPUT_LINES:]
            for line in lines:
                say(f"     │ {line[:200]}", dim=True)
    if outline.suite:
        _heading("The suite, which must be no worse")
    for command, counts in outline.suite:
        _command(command)
        if counts:
            _wrapped(counts.describe(), indent=7)


def _print_choice(outline: BriefOutline) -> None:
    _heading("At a glance")
    for each in outline.paths:
        path = each.path
        facts = [
            each.risk,
            "" if path.confidence is None else f"{path.confidence:.0%} confidence",
            f"breaks {counted(len(path.breaks), 'habit')}" if path.breaks else "",
            counted(len(path.steps), "step"),
            "network" if any(step.network for step in path.steps) else "",
        ]
        _wrapped(f"{path.id}  {each.title}", fg=_COLOURS[path.id], bold=True)
        _wrapped(" · ".join(filter(None, facts)), indent=5)


def _print_path(outline: PathOutline) -> None:
    path = outline.path
    facts = ", ".join(filter(None, [outline.risk, outline.record, outline.advice]))
    title = f"Path {path.id}  {path.label}" + (f"  ({facts})" if facts else "")
    _heading(title, fg=_COLOURS[path.id])
    if path.summary:
        _wrapped(path.summary)
    if path.breaks:
        _wrapped(f"Breaks: {'; '.join(path.breaks)}", dim=True)
    for group in outline.groups():
        if len(group) == 1:
            _print_step(group[0])
        else:
            _wrapped(f"{group[0].number}-{group[-1].number}. Write {len(group)} files")
            _wrapped(", ".join(str(step.params["path"]) for _, step in group), indent=5, dim=True)


def _print_step(line: StepOutline) -> None:
    step, title = line.step, f"{line.number}. {line.title}"
    if step.network:
        title += f" ({network_label(step.network)})"
    is_about_a_file = step.tool in ("write_file", "edit_file")
    _wrapped(f"{title}: {step.tool} {step.params['path']}" if is_about_a_file else title)
    if step.tool == "shell_exec":
        _command(str(step.params["command"]))
    elif step.tool == "agent":
        role = f" as {step.role}" if step.role else ""
        _wrapped(f"agent{role}: {step.params['instruction']}", indent=5, dim=True)
    elif not is_about_a_file:
        _wrapped(f"{step.tool} {json.dumps(step.params, ensure_ascii=False)}", indent=5, dim=True)
    if step.files:
        _wrapped(f"with its own files: {', '.join(step.files)}", indent=5, dim=True)
    if step.fallback:
        params = json.dumps(step.fallback.params, ensure_ascii=False)
        _wrapped(f"if that fails: {step.fallback.tool} {params}", indent=5, dim=True)


def _heading(text: str, **style: Any) -> None:
    say(f"\n{text}", bold=True, **style)


def _list(title: str, items: list[str], **style: Any) -> None:
    if items:
        _heading(title)
    for item in items:
        _wrapped(f"- {item}", **style)


def _command(command: str) -> None:
    say(textwrap.indent(f"$ {command.strip()}", "     "), fg="cyan")


def _wrapped(text: str, indent: int = 2, **style: Any) -> None:
    width = max(40, min(shutil.get_terminal_size().columns, 100))
    first = " " * indent
    rest = f"{first}  " if text.startswith("- ") else first
    indents: dict[str, Any] = {"initial_indent": first, "subsequent_indent": rest}
    say(textwrap.fill(text.strip(), width, break_on_hyphens=False, **indents), **style)
