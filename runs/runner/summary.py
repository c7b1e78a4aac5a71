"""The sentences and figures with which a path or a run ends."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from runs.events import StepFinished
from runs.models import Attempt
from runs.runner.lane import Lane
from xyglue_core.proof.model import Proof
from xyglue_core.proof.wording import error_in, some
from xyglue_core.workspace.changes import FileChange


def of_failed_step(failure: StepFinished) -> str:
    from healing.failure import failure_of

    error = (failure.error or "no reason was given").strip()
    quoted = error_in(failure.output)
    advice = failure_of(failure.error or "", failure.output, failure.metadata).advice
    # XYGLUE's own notes on a command stand in brackets at the end of its output.
    is_new = quoted.strip("[]") not in f"{error}{advice}"
    evidence = f" It said: {quoted}" if is_new else ""
    return f"Step '{failure.step}' failed: {error}{evidence}" + (f"\n{advice}" if advice else "")


def of_broken(proof: Proof, lane: Lane) -> str:
    """Its reasons, and what only the user can do about them."""
    from runs.runner.heals import trouble

    advice = (each.failure.advice for each in trouble.of_commands(lane, lane.path.id))
    return "\n".join(dict.fromkeys(filter(None, [*proof.reasons, *advice])))


def why_it_fell_short(attempt: Attempt) -> str:
    """For the agent of a later path."""
    changed = attempt.proof["to_confirm"] if attempt.proof else ()
    return attempt.error or (f"It rewrote, lost or failed {some(changed)}." if changed else "")


def of_failed_run(attempts: Sequence[Attempt]) -> str:
    letters_by_error = defaultdict(list)
    for attempt in attempts:
        letters_by_error[attempt.error].append(attempt.path)
    return "\n".join(
        f"Path{'s' * (len(letters) > 1)} {', '.join(letters)}: {error}"
        for error, letters in letters_by_error.items()
    )


def figures_of(lane: Lane, passed: bool) -> dict[str, Any]:
    """The fields of a finished attempt, by which paths are compared."""
    changes = lane.context.workspace.changes(lane.attempt.tree)
    return {
        "output": _of_success(lane, changes) if passed else "",
        "worker": _who_worked(lane) or ("" if passed else lane.attempt.worker),
        "seconds": lane.history.seconds,
        "usage": lane.context.history.usages()[lane.path.id].model_dump(mode="json"),
        "files_changed": len(changes),
        "additions": sum(change.additions for change in changes),
        "deletions": sum(change.deletions for change in changes),
    }


def _who_worked(lane: Lane) -> str:
    """After a failover or a replay, that is not who was chosen."""
    transcripts = list(lane.context.history.transcripts.items())
    own = (messages for name, messages in transcripts if name.startswith(f"{lane.path.id}/"))
    replies = (m for messages in own for m in messages if m["usage"]["model_calls"])
    return ", ".join(dict.fromkeys(filter(None, (reply["model"] for reply in replies))))


def _of_success(lane: Lane, changes: Sequence[FileChange]) -> str:
    """What the steps that answer said; else the last step's answer, or a count of what changed."""
    context = lane.context
    said = (lane.history.finished[step.id].output for step in lane.path.steps if step.answers)
    if answers := "\n\n".join(filter(None, map(str.strip, said))):
        return answers
    last = lane.history.as_healed(lane.path.layers()[-1][-1])
    answer = lane.history.finished[last.id].output.strip()
    speaks = last.is_for_an_agent or not context.host.toolbox.is_built_in(last.tool)
    if answer and (speaks or not changes):
        return answer
    if not changes:
        return "No files changed."
    added, removed = sum(c.additions for c in changes), sum(c.deletions for c in changes)
    return f"{len(changes)} file{'s' * (len(changes) != 1)} changed (+{added} −{removed})."
