"""Finds the templates that could serve a goal, best first."""

from collections.abc import Sequence
from dataclasses import dataclass

from xyglue_apps.learning.library.storage import memory_key, spec_of
from xyglue_apps.learning.models import Template
from xyglue_apps.learning.promotion import SET_ASIDE, TemplateStatus
from xyglue_apps.learning.template_specs.goals import read_goal
from xyglue_apps.learning.template_specs.spec import TemplateSpec
from xyglue_core.brief.model import TemplateUse

# One setback may be bad luck. After two in a row the goal is thought about again.
MOST_SETBACKS = 2
_MOST_OFFERS = 5


@dataclass(frozen=True)
class TemplateMatch:
    use: TemplateUse
    spec: TemplateSpec
    fingerprint: str
    files: dict[str, str]
    patterns: dict[str, str]


def is_known(goal: str) -> bool:
    return Template.objects.filter(shape=read_goal(goal).shape).exists()


def offers_for(
    goal: str, stack: str, path: str | None = None, memory: Sequence[str] | None = None
) -> list[TemplateMatch]:
    """`path` is the letter that the person asked to start on, whose template comes first.

    With `memory`, only those that were proven under those very entries are offered.
    """
    wanted = read_goal(goal)
    under = {} if memory is None else {"memory": memory_key(memory)}
    rows = (
        Template.objects.filter(shape=wanted.shape, stack=stack, **under)
        .filter(setbacks_in_a_row__lt=MOST_SETBACKS)
        .exclude(status__in=SET_ASIDE)
        .values_list("pk", "values", "slots", "path", "status", "streak")
    )
    ranks = {
        pk: (letter == path, status == TemplateStatus.PROMOTED, streak, pk)
        for pk, values, slots, letter, status, streak in rows
        if all(slot in slots or value == wanted.values[slot] for slot, value in enumerate(values))
    }
    best = sorted(ranks, key=ranks.__getitem__, reverse=True)[:_MOST_OFFERS]
    templates = Template.objects.in_bulk(best)
    return [_offer(templates[pk], wanted.values) for pk in best if pk in templates]


def _offer(template: Template, values: tuple[str, ...]) -> TemplateMatch:
    spec = spec_of(template)
    use = TemplateUse(
        id=template.pk,
        path=spec.path.id,
        promoted=template.status == TemplateStatus.PROMOTED,
        vouched=template.status == TemplateStatus.PROMOTED and bool(template.promoted_by),
        streak=template.streak,
        needed=template.needed,
        filled=spec.swaps_for(values),
    )
    return TemplateMatch(use, spec, template.fingerprint, template.files, template.patterns)
