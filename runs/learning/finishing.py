"""Hands a run that has just ended to the learning app, inside the transaction that ends it."""

from dataclasses import replace
from functools import cached_property

from runs import events as e
from runs.journal.history import RunHistory
from runs.journal.reading import brief_of, event_of, events_of
from runs.learning.healed import fixes_of, heals_in, path_as_run
from runs.learning.identity import playbook_edition, stack_of
from runs.learning.recording import recording_of
from runs.learning.reflection import reflect_on
from runs.lifecycle import Status
from runs.models import Attempt, Run
from runs.options import RunOptions
from runs.verdict import Verdict
from xyglue_apps.learning.finished import FinishedRun, PathTrial
from xyglue_apps.learning.intake import take_in
from xyglue_apps.learning.library.matching import is_known
from xyglue_apps.learning.library.storage import patterns_of
from xyglue_apps.learning.memory.entries import listed
from xyglue_apps.learning.promotion import PathOutcome, outcome_of_success
from xyglue_apps.learning.template_specs.files import files_assumed
from xyglue_apps.learning.template_specs.spec import TemplateSpec
from xyglue_core.brief.model import Brief
from xyglue_core.models.messages import Usage
from xyglue_core.redaction import Redactor

_NOT_NEEDED = ["output", "check_finished", "thinking_finished", "message_added"]


def learn_from(run: Run) -> None:
    finished = _Ending(run).as_values()
    reflect_on(run, finished.brief)
    if template_status := take_in(finished):
        Run.objects.filter(pk=run.pk).update(template_status=template_status)
        run.template_status = template_status


def _quality_of(attempt: Attempt, verdict: Verdict) -> float | None:
    """Where the project's own tests verified it, there was no check to fall short on."""
    return 1.0 if attempt.verified and not verdict.checks else verdict.quality


class _Ending:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._options = RunOptions.model_validate(run.options)
        self._brief = brief_of(run) or Brief(goal=run.goal)
        if self._options.from_file:
            self._brief = self._brief.model_copy(update={"template": None})

    def as_values(self) -> FinishedRun:
        run, config = self._run, self._options.config
        trials = [self._trial(attempt) for attempt in run.attempts.all()]
        return FinishedRun(
            id=run.pk,
            goal=run.goal,
            status=str(run.status),
            brief=self._brief,
            trials=trials,
            folder=run.folder,
            project=run.folder,
            start_tree=run.workspace.start_tree if any(t.recording for t in trials) else "",
            verified=run.verified,
            path_used=run.path_used,
            error=run.error,
            heal_count=run.heal_count,
            heals=heals_in(self._history)
            if run.events.filter(type="heal_started").exists()
            else [],
            seconds=run.seconds_spent,
            model_calls=run.usage.get("model_calls", 0),
            cost_usd=run.usage.get("cost_usd", 0.0),
            promote_after=config.promote_after,
            supervised=config.learning == "supervised",
        )

    def _trial(self, attempt: Attempt) -> PathTrial:
        verdict = Verdict.model_validate(attempt.verdict or {"passed": False})
        sources = {check.source for check in verdict.checks if check.name in verdict.verified_by}
        trial = PathTrial(
            attempt.path,
            self._outcome(attempt, verdict),
            _quality_of(attempt, verdict),
            attempt.error,
            verified=attempt.verified,
            model_checked=sources == {"model"},
            worker=attempt.worker,
            usage=Usage.model_validate(attempt.usage),
        )
        proven = trial.outcome == PathOutcome.PROVEN
        if not (proven or is_known(self._brief.goal)) or not self._can_be_a_template:
            return trial
        folder = self._run.workspace.start_folder
        edition = (
            "" if self._options.from_file else playbook_edition(self._brief, attempt.path, folder)
        )
        spec = TemplateSpec(self._brief, attempt.path, self._stack, edition)
        trial = replace(trial, spec=spec)
        return self._with_what_worked(trial, spec) if proven else trial

    def _with_what_worked(self, trial: PathTrial, spec: TemplateSpec) -> PathTrial:
        history = self._history.paths[trial.path]
        as_run = path_as_run(spec.path, history)
        path = as_run.path
        if self._brief.template:
            trial = replace(trial, patterns=patterns_of(self._brief.template.id))
        if path != spec.path:
            if Redactor.holds_marker(path.model_dump(mode="json")):
                return replace(trial, spec=None)
            paths = [path if other.id == path.id else other for other in self._brief.paths]
            spec = TemplateSpec(
                self._brief.model_copy(update={"paths": paths}), path.id, self._stack
            )
            trial = replace(
                trial, healed_spec=spec, patterns=trial.patterns | fixes_of(as_run.heals)
            )
        folder = self._run.workspace.start_folder
        recording = recording_of(as_run, history, folder, self._run.pk)
        files = {} if spec.playbook else files_assumed(spec, folder)
        if path.source == "model":
            # A model's instruction is about the files that it then went to work on.
            calls = (call for step in recording.values() for call in step.calls)
            files = {n: d for call in calls for n, d in call.files.items() if d} | files
        if recording and self._had_a_later_note():
            recording = {}
        return replace(trial, files=files, recording=recording, aside=self._aside(trial.path))

    def _had_a_later_note(self) -> bool:
        """Work that followed this run's own memory must not be replayed in another run."""
        recalled = {entry.text for entry in self._brief.recalled}
        return any(entry.text not in recalled for entry in listed("run", self._run.pk, True))

    def _aside(self, letter: str) -> Usage:
        """What a plain run of this path would not have spent, so that no replay saves it."""
        rethink, compared = self._history.rethink, self._options.compare
        if not (compared or any(isinstance(event, e.RethinkAsked) for event in self._events)):
            return Usage()

        def is_aside(transcript: str) -> bool:
            spender = transcript.partition("/")[0]
            if spender == "thinking":
                # Thinking again puts the revision at the end of the name.
                last = transcript.rpartition("/")[2]
                return last != str(rethink.revision) if rethink else last.isdecimal()
            return compared and spender != letter

        messages = self._run.events.filter(type="message_added").order_by("seq")
        added = (m for m in map(event_of, messages) if isinstance(m, e.MessageAdded))
        usages = (Usage.model_validate(m.message["usage"]) for m in added if is_aside(m.transcript))
        return sum(usages, Usage())

    def _outcome(self, attempt: Attempt, verdict: Verdict) -> PathOutcome:
        if attempt.status == Status.SUCCESS:
            return outcome_of_success(attempt.verified, _quality_of(attempt, verdict))
        if attempt.status == Status.CANCELLED:
            return PathOutcome.CANCELLED
        return PathOutcome.OUTAGE if self._lacked_a_model(attempt.path) else PathOutcome.FAILED

    def _lacked_a_model(self, letter: str) -> bool:
        """Whether the provider, or a budget that other paths had a share of, is all that failed."""
        failures = []
        for event in self._events:
            if isinstance(event, e.StepFinished) and event.path == letter and not event.success:
                failures.append(event.metadata)
            elif isinstance(event, e.CheckStarted) and event.path == letter:
                return False
        shared_budget = self._options.compare or letter != self._run.first_path
        return bool(failures) and bool(
            {"provider_error", "no_model"} & failures[-1].keys()
            or (shared_budget and failures[-1].get("stopped") == "budget")
        )

    @cached_property
    def _events(self) -> list[e.Event]:
        return events_of(self._run.pk, without=_NOT_NEEDED)

    @cached_property
    def _history(self) -> RunHistory:
        return RunHistory(self._events)

    @cached_property
    def _can_be_a_template(self) -> bool:
        """What redaction altered is not what ran, and a folder that is gone has no stack."""
        intact = not Redactor.holds_marker(self._brief.model_dump(mode="json"))
        # A template would carry a project's playbook beyond the folder and files that were trusted.
        shareable = all(path.source != "project" for path in self._brief.paths)
        stands_alone = not self._run.follows
        return intact and shareable and stands_alone and self._run.workspace.start_folder.is_dir()

    @cached_property
    def _stack(self) -> str:
        return stack_of(self._run.workspace.start_folder)
