"""Fits template files to django-import-export, which gives the admin its preview and its forms."""

from collections.abc import Callable
from typing import IO, Any

import tablib  # type: ignore[import-untyped]
from django.template.defaultfilters import truncatechars
from import_export import fields, resources
from import_export.formats.base_formats import Format

from xyglue_apps.learning.library import exchange
from xyglue_apps.learning.library.storage import spec_of
from xyglue_apps.learning.models import Template
from xyglue_apps.learning.web.views import subject_of
from xyglue_core.brief.files import BriefFormat

_COLUMNS = list(exchange.ExportedTemplate.model_fields)


class TemplateYaml(Format):  # type: ignore[misc]
    form: BriefFormat = "yaml"

    def __init__(self, encoding: str | None = None) -> None:
        """The parser is given bytes, and reads their encoding itself."""

    def get_title(self) -> str:
        return self.form

    get_extension = get_title

    def get_content_type(self) -> str:
        return f"application/{self.form}"

    def can_import(self) -> bool:
        return True

    can_export = can_import

    def create_dataset(self, in_stream: bytes | IO[bytes]) -> tablib.Dataset:
        content = in_stream if isinstance(in_stream, bytes) else in_stream.read()
        entries = exchange.parse_templates(content, self.form)
        rows = [[getattr(entry, name) for name in _COLUMNS] for entry in entries]
        return tablib.Dataset(*rows, headers=_COLUMNS)

    def export_data(self, dataset: tablib.Dataset, **_: Any) -> bytes:
        rows = (dict(zip(_COLUMNS, row, strict=True)) for row in dataset)
        return exchange.dump_templates(rows, self.form).encode()


class TemplateJson(TemplateYaml):
    form: BriefFormat = "json"


class _Shown(fields.Field):  # type: ignore[misc]
    """A column of the preview, which reads fields and never a resource's `dehydrate_` methods."""

    def __init__(self, describe: Callable[[Template], str]) -> None:
        super().__init__(readonly=True)
        self._describe = describe

    def export(self, instance: Template, **_: Any) -> str:
        return self._describe(instance)


def _outline(template: Template) -> str:
    brief = spec_of(template).brief
    steps = (f"{p.id}: {step.tool} {subject_of(step)}" for p in brief.paths for step in p.steps)
    lines = [*steps, *(f"Check: {check.run}" for check in brief.checks)]
    return "\n".join(truncatechars(line, 120) for line in lines)


class TemplateResource(resources.ModelResource):  # type: ignore[misc]
    """Its fields are only what the preview shows. `exchange` decides what is stored."""

    goal = fields.Field("goal", readonly=True)
    path = fields.Field("path", readonly=True)
    stack = fields.Field("stack", readonly=True)
    status = _Shown(Template.get_status_display)
    slots = _Shown(lambda template: " ".join(template.slot_words))
    files = _Shown(lambda template: truncatechars(", ".join(template.files), 200))
    brief = _Shown(_outline)

    class Meta:
        model = Template
        fields = ("goal", "path", "stack", "status", "slots", "files", "brief")
        import_id_fields: list[str] = []
        use_transactions = True

    def export(self, queryset: Any = None, **_: Any) -> tablib.Dataset:
        entries = map(exchange.entry_of, Template.objects.all() if queryset is None else queryset)
        return tablib.Dataset(*([e[name] for name in _COLUMNS] for e in entries), headers=_COLUMNS)

    def get_or_init_instance(self, instance_loader: Any, row: Any) -> tuple[Template, bool]:
        return exchange.template_from(exchange.ExportedTemplate(**row)), True

    def skip_row(self, instance: Template, *_: Any, **__: Any) -> bool:
        return exchange.is_in_the_library(instance)

    def before_import(self, dataset: tablib.Dataset, **kwargs: Any) -> None:
        self._by = kwargs["user"].get_username()

    def do_instance_save(self, instance: Template, is_create: bool) -> None:
        exchange.add_imported(instance, by=self._by)

    def get_import_fields(self) -> list[Any]:
        return list(self.fields.values())
