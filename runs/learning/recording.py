"""Reads out of the journal what a model did in each `agent` step of a path that worked."""

import pathlib
from collections.abc import Mapping

from runs import events as e
from runs.journal.history import PathHistory
from runs.learning.healed import PathAsRun
from xyglue_apps.learning.template_specs.recording import (
    RecordedCall,
    RecordedStep,
    files_behind,
    output_digest,
)
from xyglue_apps.learning.template_specs.spec import digest
from xyglue_core.brief.model import Path, Step
from xyglue_core.guidance.folder import Guidance
from xyglue_core.redaction import Redactor


def recording_of(
    as_run: PathAsRun, history: PathHistory, folder: pathlib.Path, run_id: str
) -> dict[str, RecordedStep]:
    """Nothing if redaction altered a call, since that is not the call that was made."""
    recording = {}
    for step in as_run.path.steps:
        if not step.is_for_an_agent:
            continue
        done = history.finished.get(step.id)
        made = (call for call in history.calls.values() if call.step in as_run.worked_as[step.id])
        if (done and "agent" in done.metadata) or any(call.by for call in made):
            # An installed agent's tools are its own, so XYGLUE cannot make its calls again.
            continue
        calls = [
            RecordedCall(
                tool=started.tool,
                params=started.params,
                success=finished.success,
                saw=output_digest(finished.output, run_id),
                files=files_behind(started.params, folder),
            )
            for name in as_run.worked_as[step.id]
            for started in _calls_that_stood(name, history)
            if (finished := history.calls_finished.get(started.call))
            and not (finished.error or "").startswith("Denied")
        ]
        if Redactor.holds_marker([call.params for call in calls]):
            return {}
        recording[step.id] = RecordedStep(
            told=inputs_digest(as_run.path, step, history.finished, run_id),
            guided=guidance_digest(step, folder),
            calls=calls,
            answer=done.output if done else "",
        )
    return recording


def steps_before(path: Path, step: Step) -> list[Step]:
    ordered = [other for layer in path.layers() for other in layer]
    return ordered[: next((n for n, other in enumerate(ordered) if other.id == step.id), 0)]


def inputs_digest(
    path: Path, step: Step, finished: Mapping[str, e.StepFinished], run_id: str
) -> str:
    earlier = [
        output_digest(finished[other.id].output, run_id)
        for other in steps_before(path, step)
        if not other.is_for_an_agent and other.id in finished
    ]
    return digest(earlier)


def guidance_digest(step: Step, folder: pathlib.Path) -> str:
    """A skill's own text is left out: the call that read it shows whether that has changed."""
    guidance = Guidance(folder)
    role = guidance.role(step.role).instructions if step.role else ""
    return digest(
        [guidance.agents_md, [[s.name, s.description] for s in guidance.skills.values()], role]
    )


def _calls_that_stood(step: str, history: PathHistory) -> list[e.CallStarted]:
    """Those of the step's last conversation. An earlier one failed, and was rolled back."""
    calls = [call for call in history.calls.values() if call.step == step]
    last = calls[-1].call.rpartition("/")[0] if calls else ""
    return [call for call in calls if call.call.rpartition("/")[0] == last]
