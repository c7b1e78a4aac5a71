"""A `TemplateSpec` into a template's row, and out again."""

from collections.abc import Sequence
from typing import Any

from xyglue_apps.learning.models import Recording, Template
from xyglue_apps.learning.template_specs.recording import RecordedStep
from xyglue_apps.learning.template_specs.spec import TemplateSpec, digest
from xyglue_core.brief.model import Brief, Check


def spec_of(template: Template) -> TemplateSpec:
    brief = Brief.model_validate(template.brief)
    return TemplateSpec(brief, template.path, template.stack, template.playbook)


def users_checks(template: Template) -> list[Check]:
    """Those that a new run of it has to be given again."""
    return [check for check in spec_of(template).brief.checks if check.source == "user"]


def fields_of(spec: TemplateSpec) -> dict[str, Any]:
    """The columns that follow from a spec. What was true of one run only is left out."""
    paths = [path.without_its_record() for path in spec.brief.paths]
    of_one_run = {"template", "revision", "notes", "left_out", "recommended_path", "recommendation"}
    of_one_run |= {"findings", "not_reproduced", "baseline"}
    playbook = spec.brief.playbook if spec.playbook else None
    # A run adds the physics of its own memory, so no slot's word is ever swapped into an entry.
    constraints = [c for c in spec.brief.constraints if c.name not in spec.memory]
    kept = {"paths": paths, "playbook": playbook, "constraints": constraints}
    brief = spec.brief.model_copy(update=kept)
    return {
        "goal": brief.goal,
        "domain": brief.domain,
        "stack": spec.stack,
        "path": spec.letter,
        "label": spec.path.label,
        "playbook": spec.playbook,
        "shape": spec.goal.shape,
        "fingerprint": spec.fingerprint,
        "exact": spec.exact,
        "memory": memory_key(spec.memory),
        "values": list(spec.goal.values),
        "slots": spec.evident_slots,
        "brief": brief.model_dump(mode="json", exclude=of_one_run, exclude_defaults=True),
    }


def patterns_of(template_id: int) -> dict[str, str]:
    return Template.objects.filter(pk=template_id).values_list("patterns", flat=True).first() or {}


def memory_key(texts: Sequence[str]) -> str:
    return digest(sorted(texts)) if texts else ""


def place_of(folder: str, values: Sequence[str]) -> str:
    return digest([folder, list(values)])


def recording_for(
    template_id: int, folder: str, values: Sequence[str]
) -> tuple[str, dict[str, RecordedStep]]:
    """The start tree and steps recorded in this very project, while the template is promoted."""
    found = Recording.objects.filter(
        template_id=template_id, template__status="promoted", place=place_of(folder, values)
    ).first()
    if found is None:
        return "", {}
    return found.start_tree, {id: RecordedStep(**step) for id, step in found.steps.items()}
