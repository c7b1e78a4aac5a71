"""A run as a message: its Brief, its question or its result. Plain text, for any channel."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from runs.lifecycle import Status
from runs.models import Run
from runs.result import result_of
from runs.run_object import RunResult, WaitingFor
from xyglue_apps.automation.assistant.history import Button, Post
from xyglue_apps.automation.models import Firing
from xyglue_core.brief.model import ToolUse
from xyglue_core.brief.outline import NO_SANDBOX, BriefOutline, PathOutline
from xyglue_core.environment.access import Network
from xyglue_core.environment.levels import describe_network

# Enough of a run's id to stay unique, and few enough for Telegram's 64 bytes to a button.
_ID_IN_A_BUTTON = 12
_LONGEST_SECTION = 3500
_LONGEST_OUTPUT = 1500


def about(run: Run) -> str:
    """Names what the run has for a person just now. Buttons last while this stays the same."""
    match run.waiting_for:
        case {"kind": "brief"}:
            return f"brief:{run.revision}"
        case {"kind": "permission", "id": question}:
            return f"permission:{question}"
        case {"kind": kind}:
            return f"{kind}:{run.epoch}"
    return "" if not run.is_finished else "applied" if run.applied_to else "result"


def post_of(run: Run) -> Post:
    result, reference = result_of(run), run.pk[:_ID_IN_A_BUTTON]
    lines, details, buttons = [result.headline()], "", []
    kind = result.waiting_for.kind if result.waiting_for else None
    if kind == "brief":
        outline = BriefOutline(result.brief)
        lines, details = [*_brief(result, outline)], _steps_and_checks(run, outline)
        revision = result.brief.revision
        for letter in (each.path.id for each in outline.paths):
            buttons += [Button(letter, f"/approve {reference} {letter} {revision}", "approve")]
        buttons += [Button("Reject", f"/reject {reference} {revision}", "approve")]
    elif result.waiting_for and kind == "permission":
        lines += [_section(run, _call(result.waiting_for.params or {}))]
        buttons = _answers(reference, result.waiting_for)
    elif kind or result.status == Status.INTERRUPTED:
        buttons = [Button("Resume", f"/resume {reference}", "approve")]
    elif result.status == Status.CANCELLED and result.error:
        lines = [result.error]
    elif result.status == Status.SUCCESS:
        lines += _outcome(result)
        if result.verified and result.folder and not result.applied:
            buttons = [Button("Apply", f"/apply {reference}", "apply")]
    text = "\n".join([*_heading(run), "", *lines])
    return Post(text, details, run, about(run), buttons)


def one_line(text: str, most: int = 200) -> str:
    return clipped(" ".join(text.split()), most)


def clipped(text: str, most: int, mark: str = "…") -> str:
    """Cut between words where it can, since half of a secret would escape redaction."""
    if len(text) <= most:
        return text
    kept = text[:most]
    return (kept.rsplit(None, 1)[0] if len(kept.split()) > 1 else kept) + mark


def _heading(run: Run) -> Iterator[str]:
    schedule = Firing.objects.filter(run_id=run.pk).values_list("schedule", flat=True).first()
    origin = f" (schedule {schedule})" if schedule else ""
    yield f"Run {run}{origin}: {one_line(run.goal, 400)}"
    if run.folder:
        yield f"In {run.folder}"


def _brief(result: RunResult, outline: BriefOutline) -> Iterator[str]:
    brief = result.brief
    yield f"The Brief, revision {brief.revision}, waits for approval."
    if brief.template:
        yield brief.template.describe()
    for each in outline.paths:
        path, facts = each.path, ", ".join(filter(None, [each.risk, each.advice]))
        yield f"\n{path.id}: {one_line(each.title)}" + (f" ({facts})" if facts else "")
        if path.summary:
            yield one_line(path.summary, 400)
    names = one_line("; ".join(check.name for check in brief.checks), 600)
    yield f"\nChecks: {names}" if names else "\nIt has no checks, so nothing can verify it."
    yield from (f"Note: {one_line(note, 400)}" for note in brief.notes[:8])
    if not result.sandboxed:
        yield NO_SANDBOX
    if len(brief.paths) > 1:
        yield "A path that fails falls through to the next."


def _steps_and_checks(run: Run, outline: BriefOutline) -> str:
    """Approval covers these commands, so they are sent too."""
    checks = [f"$ {c.run.strip()}{_extras(c.network, c.files)}" for c, _ in outline.checks]
    sections = [["Checks", *checks]] if checks else []
    sections += [[*_steps(each)] for each in outline.paths]
    title = f"What run {run} would do, at revision {outline.brief.revision}:"
    return "\n\n".join([title, *(_section(run, lines) for lines in sections)])


def _steps(outline: PathOutline) -> Iterator[str]:
    yield f"Path {outline.path.id}"
    for group in outline.groups(fewest_folded=1):
        if group[0].only_writes:
            yield f"- writes {', '.join(str(step.params.get('path')) for _, step in group)}"
            continue
        step = group[0].step
        yield f"- {_step(step)}{_extras(step.network, step.files)}"
        if step.fallback:
            yield f"  if that fails: {_step(step.fallback)}"


def _step(step: ToolUse) -> str:
    if step.tool == "shell_exec":
        return f"$ {str(step.params.get('command')).strip()}"
    if step.tool in ("write_file", "edit_file"):
        return f"{step.tool} {step.params.get('path')}"
    return f"{step.tool}, {'; '.join(_call(step.params))}"


def _extras(network: Network, files: Mapping[str, str]) -> str:
    extras = [f"uses {describe_network(network)}"] if network else []
    if files:
        extras.append(f"with {', '.join(files)}")
    return f"  [{'; '.join(extras)}]" if extras else ""


def _call(params: Mapping[str, Any]) -> Iterator[str]:
    for name, value in params.items():
        yield f"{name}: {value if isinstance(value, str) else json.dumps(value)}"


def _section(run: Run, lines: Iterable[str]) -> str:
    mark = f"\n… This is cut short. Read the rest on the dashboard, or with `xyglue show {run}`."
    return clipped("\n".join(lines), _LONGEST_SECTION, mark)


def _answers(reference: str, question: WaitingFor) -> list[Button]:
    labels = {"allow": "Allow", "allow-all": "Allow all", "deny": "Deny"}
    return [
        Button(label, f"/answer {reference} {decision} {question.id}", "approve")
        for decision, label in labels.items()
    ]


def _outcome(result: RunResult) -> Iterator[str]:
    for attempt in result.attempts:
        if attempt.error:
            yield f"Path {attempt.path} failed: {one_line(attempt.error, 300)}"
    if result.output:
        yield clipped(result.output.strip(), _LONGEST_OUTPUT)
    won = next(attempt for attempt in result.attempts if attempt.path == result.path_used)
    if result.applied:
        yield f"Applied to {result.applied_to}."
    elif won.files_changed:
        yield f"Nothing is applied yet. /diff {result.id[:8]} shows the changes."
        if not result.folder:
            yield f"/apply {result.id[:8]} --folder DIR puts them in a folder."
