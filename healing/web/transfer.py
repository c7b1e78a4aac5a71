"""The library's files, in the shapes that django-import-export asks for."""

from typing import Any

from import_export.formats.base_formats import Format
from import_export.resources import ModelResource
from import_export.widgets import Widget
from tablib import Dataset  # type: ignore[import-untyped,unused-ignore]

from healing.library.files import COLUMNS, FileFormat, dump_patterns, parse_patterns, row_of
from healing.library.seeding import ensure_seeded
from healing.models import Pattern

# A row that leaves one of these out leaves it as it is.
_STATUS_FIELDS = {"status", "confidence"}


class _PatternFormat(Format):  # type: ignore[misc]
    form: FileFormat

    def __init__(self, encoding: str | None = None) -> None:
        self.encoding = encoding

    def get_title(self) -> str:
        return self.form

    get_extension = get_title

    def can_import(self) -> bool:
        return True

    can_export = can_import

    def create_dataset(self, content: bytes) -> Dataset:
        rows = (
            row_of(entry) | dict.fromkeys(_STATUS_FIELDS - entry.model_fields_set)
            for entry in parse_patterns(content, self.form)
        )
        return Dataset(*(list(row.values()) for row in rows), headers=list(COLUMNS))

    def export_data(self, dataset: Dataset, **_: Any) -> bytes:
        rows = [dict(zip(dataset.headers, row, strict=True)) for row in dataset]
        return dump_patterns(rows, self.form).encode()


class PatternYaml(_PatternFormat):
    form = "yaml"


class PatternJson(_PatternFormat):
    form = "json"


class PatternCsv(_PatternFormat):
    form = "csv"


class _AsItIs(Widget):  # type: ignore[misc]
    def render(self, value: Any, *_: Any, **__: Any) -> Any:
        return value


class PatternResource(ModelResource):  # type: ignore[misc]
    class Meta:
        model = Pattern
        fields = COLUMNS
        import_id_fields = ["key"]
        use_transactions = True
        skip_unchanged = True

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for field in self.fields.values():
            field.widget = _AsItIs()

    def before_import(self, dataset: Dataset, **kwargs: Any) -> None:
        ensure_seeded()

    def import_instance(self, pattern: Pattern, row: dict[str, Any], **kwargs: Any) -> None:
        """A file cannot approve a fix: not by claiming to be a seed, nor by an old approval."""
        if pattern.pk:
            row["origin"] = pattern.origin
            if any(row[name] != getattr(pattern, name) for name in ("fix", "match", "project")):
                pattern.approved_by = ""
        elif row["origin"] == Pattern.Origin.SEEDED:
            row["origin"] = Pattern.Origin.CUSTOM
        for name in COLUMNS:
            if row[name] is not None:
                setattr(pattern, name, row[name])
