"""What people do to templates. The pages, the admin and the API all call these."""

from collections.abc import Callable, Sequence

from django.db import transaction

from xyglue_apps.learning.library.storage import fields_of, spec_of
from xyglue_apps.learning.models import Template, Validation
from xyglue_apps.learning.promotion import PromotionState, TemplateStatus
from xyglue_apps.learning.template_specs.spec import TemplateSpec
from xyglue_core.brief.model import Brief
from xyglue_core.errors import InputError, NotFoundError, StateError
from xyglue_core.redaction import Redactor


def promote(template_id: int, *, by: str) -> Template:
    """Raises StateError unless the template has its verified runs."""
    return _change(template_id, "promoted", by, lambda promotion: promotion.promoted(by))


def reject(template_id: int, *, by: str) -> Template:
    return _change(template_id, "rejected", by, lambda s: s.set_aside(TemplateStatus.REJECTED))


def retire(template_id: int, *, by: str) -> Template:
    return _change(template_id, "retired", by, lambda s: s.set_aside(TemplateStatus.RETIRED))


def reinstate(template_id: int, *, by: str) -> Template:
    """Put a rejected or retired template back in use, with the verified runs that it had."""
    return _change(template_id, "reinstated", by, PromotionState.reinstated)


ACTIONS = {action.__name__: action for action in (promote, reject, retire, reinstate)}


@transaction.atomic
def edit(template_id: int, brief: Brief, slots: Sequence[str], *, by: str) -> Template:
    """Any change to what runs, or to which goals it serves, starts the proof again."""
    template = _locked(template_id)
    spec, places = edited_spec(template, brief, slots)
    before = _what_runs(template)
    if spec.path.steps != spec_of(template).path.steps:
        # The steps are now this person's, whichever pattern first wrote them.
        template.patterns = {}
    for name, value in (fields_of(spec) | {"slots": places}).items():
        setattr(template, name, value)
    effect = ""
    if _what_runs(template) != before:
        effect = "demoted" if template.status == TemplateStatus.PROMOTED else "reset"
        template.promotion, template.setbacks_in_a_row = template.promotion.reset(), 0
        template.recordings.all().delete()
    template.save()
    Validation.objects.create(
        template=template, what="edited", by=by, effect=effect, streak=template.streak
    )
    return template


def _what_runs(template: Template) -> list[object]:
    brief = spec_of(template).brief
    paths = [(path.id, path.source, path.steps) for path in brief.paths]
    return [template.exact, template.fingerprint, template.slots, paths, brief.checks]


def edited_spec(
    template: Template, brief: Brief, slots: Sequence[str]
) -> tuple[TemplateSpec, list[int]]:
    """What an edit would store, and the places of its slots. Raises InputError for a bad one."""
    spec = TemplateSpec(brief, template.path, template.stack)
    check_spec(spec)
    old = spec_of(template)
    if template.playbook and spec.exact == old.exact:
        spec = TemplateSpec(brief, template.path, template.stack, template.playbook)
    twin = Template.objects.filter(fingerprint=spec.fingerprint).exclude(pk=template.pk).first()
    if twin:
        raise InputError(f"{twin} already has these steps and checks for this goal.")
    return spec, slot_places(spec, slots)


def check_spec(spec: TemplateSpec) -> None:
    brief = spec.brief
    brief.path(spec.letter)
    if not brief.goal.strip():
        raise InputError("A template's Brief needs a `goal`.")
    if not any(check.required for check in brief.checks):
        raise InputError("A template needs a required check, or it could never be proven.")
    content = [brief.model_dump(mode="json"), spec.stack, spec.playbook]
    if Redactor.holds_marker(Redactor.for_run(None, ()).value(content)):
        raise InputError("A template cannot hold a secret, a redaction marker or a NUL.")


def slot_places(spec: TemplateSpec, words: Sequence[str]) -> list[int]:
    possible = {slot: spec.goal.values[slot].lower() for slot in spec.possible_slots}
    wanted = {word.strip().lower() for word in words}
    for word in sorted(wanted - set(possible.values())):
        raise InputError(
            f"{word!r:.60} cannot be a slot. A slot is one word of the goal, in quotes or after "
            "'for', 'named' or 'called', that both the steps and a required check use as data."
        )
    return [slot for slot, word in possible.items() if word in wanted]


@transaction.atomic
def _change(
    template_id: int, what: str, by: str, rule: Callable[[PromotionState], PromotionState]
) -> Template:
    template = _locked(template_id)
    try:
        template.promotion = rule(template.promotion)
    except StateError as error:
        raise StateError(f"{template} cannot be {what}. {error}") from None
    template.setbacks_in_a_row = 0
    template.save()
    Validation.objects.create(
        template=template,
        what=what,
        by=by,
        effect="promoted" if what == "promoted" else "",
        streak=template.streak,
    )
    return template


def _locked(template_id: int) -> Template:
    template = Template.objects.select_for_update().filter(pk=template_id).first()
    if template is None:
        raise NotFoundError(f"There is no template {template_id}.")
    return template
