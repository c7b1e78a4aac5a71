"""The Brief, for reading in a terminal."""

import json
import shutil
import textwrap
from itertools import groupby
from typing import Any

from runs.run_object import RunResult
from xyglue.cli.terminal import say
from xyglue_core.brief.model import Brief, Path, Step
from xyglue_core.environment.levels import network_label

_COLOURS = {"A": "magenta", "B": "blue", "C": "yellow"}
# A longer run of written files folds into one entry, so that the commands stand out.
_MOST_WRITES_LISTED = 3
_OUTPUT_LINES = 6


def print_brief(result: RunResult) -> None:
    brief = result.brief
    _heading(f"Brief: {' '.join(result.goal.split())[:200]}")
    if brief.template:
        _wrapped(f"{brief.template.describe()} You can have it think afresh.", fg="green")
    for (form, note), voices in groupby(brief.voices, lambda voice: (voice.form, voice.note)):
        manner = "model-driven" if form == "model" else "rule-based"
        _wrapped(f"{', '.join(voice.name for voice in voices)}: {manner}. {note}", dim=True)
    if brief.benchmark.summary:
        _heading("The usual way")
        _wrapped(brief.benchmark.summary)
    if brief.findings.cause:
        _heading("The cause")
        _wrapped(brief.findings.cause)
    for kind, title in (("physics", "Physics (cannot change)"), ("habit", "Habits (can change)")):
        constraints = [c for c in brief.constraints if c.kind == kind]
        _list(title, [f"{c.name}: {c.reason}".rstrip(": ") for c in constraints])
    _print_checks(brief)
    _list(
        "Protected (! releases)" if any(p[0] == "!" for p in brief.protect) else "Protected",
        brief.protect,
    )
    _list("Secret files, left out of the copy", brief.left_out)
    for path in brief.paths:
        _print_path(brief, path)
    if unseen := brief.not_reproduced:
        _list("The bug could not be reproduced. What was tried", unseen.tried, fg="yellow")
        _heading("What is missing (answer with a remark, and it thinks again)")
        _wrapped(unseen.question, fg="yellow")
    if brief.baseline:
        _heading(f"At best: {brief.baseline.best_grade}")
        _wrapped(brief.baseline.reason)
    no_sandbox = ["There is no sandbox: commands run with your own rights."]
    _list("Before you approve", [*brief.notes, *no_sandbox * (not result.sandboxed)], fg="yellow")
    # Last, so that the choice is on the screen when the prompt asks for it.
    if len(brief.paths) > 1:
        _print_choice(brief)
    if brief.recommendation:
        _heading(f"Recommended: {brief.recommended_path}")
        _wrapped(brief.recommendation)


def _print_checks(brief: Brief) -> None:
    if brief.checks:
        _heading("Checks")
    for check, seen in brief.checks_as_seen:
        facts = [check.source, *["optional"] * (not check.required), *["held out"] * check.held_out]
        if check.network:
            facts.append(network_label(check.network))
        _wrapped(f"- {check.name} ({', '.join(facts)})" + (f": {seen.describe()}" if seen else ""))
        _command(check.run)
        if seen and seen.status != "passed":
            lines = [line for line in seen.output.splitlines() if line.strip()][-_OUTPUT_LINES:]
            for line in lines:
                say(f"     │ {line[:200]}", dim=True)
    if brief.suite_commands:
        _heading("The suite, which must be no worse")
    for command, counts in brief.suite_as_seen:
        _command(command)
        if counts:
            _wrapped(counts.describe(), indent=7)


def _print_choice(brief: Brief) -> None:
    _heading("At a glance")
    for path in brief.paths:
        facts = [f"{path.risk} risk"] * bool(path.risk)
        if path.confidence is not None:
            facts.append(f"{path.confidence:.0%} confidence")
        facts += [f"breaks {_count(len(path.breaks), 'habit')}"] * bool(path.breaks)
        facts.append(_count(len(path.steps), "step"))
        facts += ["network"] * any(step.network for step in path.steps)
        _wrapped(f"{path.id}  {path.label or f'Path {path.id}'}", fg=_COLOURS[path.id], bold=True)
        _wrapped(" · ".join(facts), indent=5)


def _count(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"


def _print_path(brief: Brief, path: Path) -> None:
    facts = [f"{path.risk} risk"] * bool(path.risk)
    facts += [path.past.describe(path.id)] if path.past else []
    facts += ["recommended"] * (path.id == brief.recommended_path)
    title = f"Path {path.id}  {path.label}" + (f"  ({', '.join(facts)})" if facts else "")
    _heading(title, fg=_COLOURS[path.id])
    if path.summary:
        _wrapped(path.summary)
    if path.breaks:
        _wrapped(f"Breaks: {'; '.join(path.breaks)}", dim=True)
    for only_writes, run in groupby(enumerate(path.steps, 1), lambda pair: _only_writes(pair[1])):
        steps = dict(run)
        if only_writes and len(steps) > _MOST_WRITES_LISTED:
            _wrapped(f"{min(steps)}-{max(steps)}. Write {len(steps)} files")
            _wrapped(", ".join(str(s.params["path"]) for s in steps.values()), indent=5, dim=True)
        else:
            for number, step in steps.items():
                _print_step(number, step)


def _only_writes(step: Step) -> bool:
    return step.tool == "write_file" and not step.fallback and not step.network


def _print_step(number: int, step: Step) -> None:
    title = f"{number}. {step.label or step.id}"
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
    rest = first + "  " * text.startswith("- ")
    indents: dict[str, Any] = {"initial_indent": first, "subsequent_indent": rest}
    say(textwrap.fill(text.strip(), width, break_on_hyphens=False, **indents), **style)
