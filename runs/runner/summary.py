"""The sentences and figures with which a path or a run ends."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from runs.events import StepFinished
from runs.models import Attempt
from runs.runner.path_run import PathRun
from xyglue_core.proof.model import Proof
from xyglue_core.proof.wording import counted, error_in, some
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


def of_broken(proof: Proof, path_run: PathRun) -> str:
    """Its reasons, and what only the user can do about them."""
    from runs.runner.failures import failed_commands

    advice = (each.failure.advice for each in failed_commands(path_run, path_run.path.id))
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
        f"{'Paths' if len(letters) > 1 else 'Path'} {', '.join(letters)}: {error}"
        for error, letters in letters_by_error.items()
    )


def figures_of(path_run: PathRun, passed: bool) -> dict[str, Any]:
    """The fields of a finished attempt, by which paths are compared."""
    changes = path_run.context.workspace.changes(path_run.attempt.tree)
    return {
        "output": _of_success(path_run, changes) if passed else "",
        "worker": _who_worked(path_run) or ("" if passed else path_run.attempt.worker),
        "seconds": path_run.history.seconds,
        "usage": path_run.context.history.usages()[path_run.path.id].model_dump(mode="json"),
        "files_changed": len(changes),
        "additions": sum(change.additions for change in changes),
        "deletions": sum(change.deletions for change in changes),
    }


def _who_worked(path_run: PathRun) -> str:
    """After a failover or a replay, that is not who was chosen."""
    transcripts = list(path_run.context.history.transcripts.items())
    own = (messages for name, messages in transcripts if name.startswith(f"{path_run.path.id}/"))
    replies = (m for messages in own for m in messages if m["usage"]["model_calls"])
    return ", ".join(dict.fromkeys(filter(None, (reply["model"] for reply in replies))))


def _of_success(path_run: PathRun, changes: Sequence[FileChange]) -> str:
    """What the steps that answer said; else the last step's answer, or a count of what changed."""
    context = path_run.context
    said = (
        path_run.history.finished[step.id].output for step in path_run.path.steps if step.answers
    )
    if answers := "\n\n".join(filter(None, map(str.strip, said))):
        return answers
    last = path_run.history.as_healed(path_run.path.layers()[-1][-1])
    answer = path_run.history.finished[last.id].output.strip()
    speaks = last.is_for_an_agent or not context.runtime.toolbox.is_built_in(last.tool)
    if answer and (speaks or not changes):
        return answer
    if not changes:
        return "No files changed."
    added, removed = sum(c.additions for c in changes), sum(c.deletions for c in changes)
    return f"{counted(len(changes), 'file')} changed (+{added} −{removed})."
