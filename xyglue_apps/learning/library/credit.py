"""What a finished run does to the library.

A run finds its template by what it ran, never by a name, so a Brief file earns exactly the credit
of its own steps and checks.
"""

from dataclasses import replace

from django.db.models import F, Q

from xyglue_apps.learning.finished import FinishedRun, PathTrial, Saving
from xyglue_apps.learning.library.storage import fields_of, place_of
from xyglue_apps.learning.models import Recording, Template, Validation
from xyglue_apps.learning.promotion import (
    SET_ASIDE,
    SETBACKS,
    PathOutcome,
    PromotionState,
    TemplateStatus,
)
from xyglue_apps.learning.template_specs.spec import TemplateSpec

_NEEDED_HEALING = "Its steps had to be changed by healing."


def credit(run: FinishedRun) -> str:
    """The run's `template_status`: validating, needs_review, promoted, reset or nothing."""
    # The winner goes last: of templates with equal proof, the newest is offered.
    trials = sorted(run.trials, key=lambda trial: trial.path == run.path_used)
    results = [_count(run, trial) for whole in trials for trial in _parts(whole)]
    # A healed path's new candidate is the news, unless a template lost its count over it.
    return "reset" if "reset" in results else next(filter(None, reversed(results)), "")


def count_saving(run: FinishedRun) -> Saving:
    used = run.brief.template
    if used is None or run.path_used != used.path:
        return Saving()
    template = Template.objects.filter(pk=used.id)
    first = template.values_list("first_calls", "first_cost_usd").first()
    if first is None:
        return Saving()
    calls = max(first[0] - run.model_calls, 0)
    usd = None if first[1] is None or run.cost_usd is None else max(first[1] - run.cost_usd, 0)
    template.update(calls_saved=F("calls_saved") + calls, usd_saved=F("usd_saved") + (usd or 0))
    return Saving(calls, usd)


def _parts(trial: PathTrial) -> list[PathTrial]:
    """A path that healing had to change failed as written. What worked is another spec."""
    if trial.healed_spec is None or trial.outcome != PathOutcome.PROVEN:
        return [trial]
    as_written = PathTrial(trial.path, PathOutcome.FAILED, error=_NEEDED_HEALING, spec=trial.spec)
    return [as_written, replace(trial, spec=trial.healed_spec)]


def _count(run: FinishedRun, trial: PathTrial) -> str:
    template = trial.spec and _template_for(run, trial, trial.spec)
    if not template or template.history.filter(run_id=run.id).exists():
        return ""
    before = template.promotion
    template.promotion = after = before.after_run(
        trial.outcome,
        needed=run.promote_after,
        supervised=run.supervised,
        model_checked=trial.model_checked,
    )
    counts = before.status not in SET_ASIDE and trial.outcome in (PathOutcome.PROVEN, *SETBACKS)
    if counts and trial.outcome == PathOutcome.PROVEN:
        _learn_from(run, trial, template)
    elif counts:
        template.setbacks_in_a_row += 1
    template.save()
    Validation.objects.create(
        template=template,
        run_id=run.id,
        what=trial.outcome,
        effect=_effect(before, after) if counts or after.streak < before.streak else "",
        quality=trial.quality,
        streak=after.streak,
        detail=trial.error,
        model_calls=run.model_calls,
        at=run.finished_at,
    )
    if not counts:
        return ""
    if trial.outcome in SETBACKS:
        return "reset"
    return "validating" if after.status == TemplateStatus.CANDIDATE else after.status.value


def _template_for(run: FinishedRun, trial: PathTrial, spec: TemplateSpec) -> Template | None:
    locked = Template.objects.select_for_update().defer("brief")
    same = Q(fingerprint=spec.fingerprint) | Q(shape=spec.goal.shape, exact=spec.exact)
    found = sorted(locked.filter(same), key=lambda t: t.fingerprint != spec.fingerprint)
    if found or trial.outcome != PathOutcome.PROVEN:
        return found[0] if found else None
    cost = run.cost_usd and max(run.cost_usd - trial.aside.known_cost_usd, 0)
    calls = max(run.model_calls - trial.aside.model_calls, 0)
    first = {"first_calls": calls, "first_cost_usd": cost, "files": trial.files}
    defaults = fields_of(spec) | first | {"patterns": trial.patterns}
    return locked.get_or_create(fingerprint=spec.fingerprint, defaults=defaults)[0]


def _learn_from(run: FinishedRun, trial: PathTrial, template: Template) -> None:
    assert trial.spec
    values = trial.spec.goal.values
    # The same spec has now worked for two values, which shows that the word is only a name.
    varied = {slot for slot, value in enumerate(values) if value != template.values[slot]}
    template.slots = sorted({*template.slots, *varied})
    template.setbacks_in_a_row = 0
    if template.playbook and trial.spec.playbook:
        # Another edition of the playbook wrote the very same steps, and only it can be offered.
        template.playbook, template.fingerprint = trial.spec.playbook, trial.spec.fingerprint
    if template.patterns and trial.patterns:
        # Healing arrived at the same steps by the fixes that the library has now.
        template.patterns = trial.patterns
    if not varied:
        template.folder, template.files = run.folder, trial.files
    if trial.recording:
        Recording.objects.update_or_create(
            template=template,
            place=place_of(run.project or run.folder, values),
            defaults={
                "start_tree": run.start_tree,
                "steps": {id: step.model_dump() for id, step in trial.recording.items()},
            },
        )


def _effect(before: PromotionState, after: PromotionState) -> str:
    if after.streak == 0:
        return "demoted" if before.status == TemplateStatus.PROMOTED else "reset"
    if after.status in (before.status, TemplateStatus.CANDIDATE):
        return "advanced"
    return after.status.value
