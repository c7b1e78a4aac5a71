"""Template files, in and out. Proof does not travel: an imported template starts with none."""

import json
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Annotated, Any

from django.db import transaction
from pydantic import Field, ValidationError, field_validator

from xyglue_apps.learning.library.curation import check_spec, slot_places
from xyglue_apps.learning.library.storage import fields_of
from xyglue_apps.learning.models import Template, Validation
from xyglue_apps.learning.promotion import SET_ASIDE, TemplateStatus
from xyglue_apps.learning.template_specs.spec import TemplateSpec
from xyglue_core.brief.files import BriefFormat, keep_text_as_written, without_repeats
from xyglue_core.brief.model import Brief, OwnFiles, PathId
from xyglue_core.errors import InputError, describe_invalid
from xyglue_core.hand_written import AnyCase, HandWritten, Name, Names
from xyglue_core.written_files import written_text
from xyglue_core.yaml_files import dump_yaml, parse_yaml


class ExportedTemplate(HandWritten):
    path: PathId = "A"
    stack: str = ""
    # Unset, those are open that need no proof.
    slots: Names | None = None
    playbook: str = ""
    # What keeps a template out of use travels with it.
    status: Annotated[str, AnyCase] = ""
    setbacks: Annotated[int, Field(ge=0, lt=2**31)] = 0
    files: OwnFiles = {}
    patterns: dict[Name, str] = {}
    brief: Brief

    @field_validator("status")
    @classmethod
    def _is_no_proof(cls, status: str) -> str:
        if status not in ("", TemplateStatus.CANDIDATE, *SET_ASIDE):
            raise ValueError("should be candidate, rejected or retired: a file carries no proof")
        return status

    @field_validator("files")
    @classmethod
    def _can_be_names(cls, files: dict[str, str]) -> dict[str, str]:
        for name in files:
            if len(name) > 1_000 or any(len(part.encode()) > 255 for part in name.split("/")):
                raise ValueError(f"{name!r:.60} is too long to be a file's name")
        return files

    @property
    def spec(self) -> TemplateSpec:
        """Nobody here has read these steps, so they cannot pass for the user's or a playbook's."""
        content = self.brief.model_dump()
        # Slots and promotion depend on whether a check is a model's, or the project's own tests.
        for parts, kept in (("paths", {"model"}), ("checks", {"model", "project"})):
            for part in content[parts]:
                part["source"] = part["source"] if part["source"] in kept else "import"
        brief = Brief.model_validate(content)
        return TemplateSpec(brief, self.path, self.stack.strip(), self.playbook.strip())


class TemplateFile(HandWritten):
    version: int = 1
    templates: list[ExportedTemplate]

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != 1:
            raise ValueError(f"this XYGLUE reads version 1, not {version}")
        return version


def entry_of(template: Template) -> dict[str, Any]:
    return {
        "path": template.path,
        "stack": template.stack,
        "slots": template.slot_words,
        "playbook": template.playbook,
        "status": template.status if template.status in SET_ASIDE else "",
        "setbacks": template.setbacks_in_a_row,
        "files": {name: found for name, found in template.files.items() if _is_relative(name)},
        "patterns": template.patterns,
        "brief": template.brief,
    }


def _is_relative(name: str) -> bool:
    """A model may have named a file by its place in one run's copy, which means nothing here."""
    path = PurePosixPath(name)
    return not path.is_absolute() and ".." not in path.parts


def dump_templates(entries: Iterable[Mapping[str, Any]], form: BriefFormat = "yaml") -> str:
    written = [{k: v for k, v in entry.items() if v or k == "slots"} for entry in entries]
    data = {"version": 1, "templates": written}
    if form == "json":
        return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
    return dump_yaml(data)


def parse_templates(
    content: bytes, form: BriefFormat, name: str = "The file"
) -> list[ExportedTemplate]:
    try:
        if form == "json":
            data = json.loads(written_text(content, name), object_pairs_hook=without_repeats)
        else:
            data = parse_yaml(content, name, keep_text_as_written)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: not valid JSON: {error}.") from None
    if not isinstance(data, dict):
        raise InputError(f"{name} should be a mapping with a `templates` list.")
    try:
        entries = TemplateFile.model_validate(data).templates
    except ValidationError as error:
        raise InputError(f"{name} is not valid: {describe_invalid(error)}") from None
    for number, entry in enumerate(entries):
        try:
            template_from(entry)
        except InputError as error:
            raise InputError(f"{name} is not valid: templates[{number}]: {error}") from None
    return entries


def template_from(entry: ExportedTemplate) -> Template:
    """Not yet saved."""
    spec = entry.spec
    check_spec(spec)
    slots = spec.evident_slots if entry.slots is None else slot_places(spec, entry.slots)
    return Template(
        **fields_of(spec) | {"slots": slots},
        status=entry.status or TemplateStatus.CANDIDATE,
        setbacks_in_a_row=entry.setbacks,
        files=entry.files,
        patterns=entry.patterns,
    )


def is_in_the_library(template: Template) -> bool:
    return Template.objects.filter(fingerprint=template.fingerprint).exists()


@transaction.atomic
def add_imported(template: Template, *, by: str) -> bool:
    """False if the library has it already, in which case that one is left as it is."""
    if is_in_the_library(template):
        return False
    template.save()
    Validation.objects.create(template=template, what="imported", by=by)
    return True
