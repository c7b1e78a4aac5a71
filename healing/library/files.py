"""Libraries as files: YAML, JSON and CSV. A file is checked whole before anything is stored."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import ValidationError

from healing.fixes.kinds import as_word
from healing.pattern import ExportedPattern
from xyglue_core.brief.files import without_repeats
from xyglue_core.errors import InputError, describe_invalid
from xyglue_core.written_files import written_text
from xyglue_core.yaml_files import dump_yaml, parse_yaml

FileFormat = Literal["yaml", "json", "csv"]
COLUMNS = ("key", "name", "category", "match", "fix", "project", "status", "origin", "confidence")

_MOST_BYTES = 2 * 1024 * 1024
_SEPARATORS = ",;\t|"
# A spreadsheet would take a cell that starts with one of these for a formula.
_FORMULA = ("=", "+", "-", "@")


def row_of(entry: ExportedPattern) -> dict[str, Any]:
    values = dict(entry) | entry.definition()
    return {name: values[name] for name in COLUMNS}


def dump_patterns(rows: Sequence[dict[str, Any]], form: FileFormat) -> str:
    if form != "csv":
        data = {"version": 1, "patterns": list(rows)}
        return dump_yaml(data) if form == "yaml" else json.dumps(data, indent=2, ensure_ascii=False)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["version", *COLUMNS])
    for row in rows:
        cells = [
            json.dumps(row[n], ensure_ascii=False) if n == "fix" else str(row[n]) for n in COLUMNS
        ]
        writer.writerow([1, *(f"'{c}" if c.lstrip("'").startswith(_FORMULA) else c for c in cells)])
    return text.getvalue()


def parse_patterns(content: bytes, form: FileFormat) -> list[ExportedPattern]:
    """Raises InputError, naming the first bad row."""
    if len(content) > _MOST_BYTES:
        raise InputError("The file is larger than the limit of 2 MB.")
    entries: dict[str, ExportedPattern] = {}
    for number, row in _csv_rows(content) if form == "csv" else _listed_rows(content, form):
        try:
            entry = ExportedPattern.model_validate(row)
        except ValidationError as error:
            key = f" ({row['key']!s:.80})" if isinstance(row, dict) and row.get("key") else ""
            raise InputError(f"Row {number}{key}: {describe_invalid(error)}") from None
        if entries.setdefault(entry.key, entry) is not entry:
            raise InputError(f"Row {number}: the key '{entry.key}' is in an earlier row too.")
    if not entries:
        raise InputError("The file holds no patterns.")
    return list(entries.values())


def _check_version(version: object, place: str) -> None:
    if str(version).strip() not in ("1", "1.0", "", "None"):
        raise InputError(f"{place}: `version` should be 1, not {str(version)!r:.30}.")


def _listed_rows(content: bytes, form: FileFormat) -> Iterator[tuple[int, Any]]:
    try:
        if form == "json":
            data = json.loads(written_text(content, "The file"), object_pairs_hook=without_repeats)
        else:
            data = parse_yaml(content, "The file")
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"The file is not valid JSON: {error}.") from None
    if isinstance(data, dict):
        data = {as_word(name): value for name, value in data.items()}
        _check_version(data.get("version"), "The file")
        data = data.get("patterns")
    if not isinstance(data, list):
        raise InputError("The file should hold a list under `patterns`.")
    return enumerate(data, 1)


def _csv_rows(content: bytes) -> Iterator[tuple[int, Any]]:
    """Rows are numbered as a spreadsheet numbers them."""
    try:
        header, rows = _table(written_text(content, "The file"))
        for number, cells in rows:
            if any(map(str.strip, cells)):
                yield number, _csv_row(number, header, cells)
    except csv.Error as error:
        raise InputError(f"The file is not valid CSV: {error}.") from None


def _table(text: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header is the first row that names `key` and `fix`, and it shows the separator."""
    for separator in _SEPARATORS:
        lines = io.StringIO(text, newline="")
        rows = enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1)
        for _, cells in rows:
            header = [as_word(cell) for cell in cells]
            if {"key", "fix"} <= set(header):
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise InputError(f"The column '{twice[0]}' is there twice.")
                return header, rows
    raise InputError("The file has no header row with the columns `key` and `fix`.")


def _csv_row(number: int, header: list[str], cells: list[str]) -> dict[str, Any]:
    if any(map(str.strip, cells[len(header) :])):
        raise InputError(f"Row {number} has more cells than the header has columns.")
    row: dict[str, Any] = {}
    for name, cell in zip(header, map(str.strip, cells), strict=False):
        if name and cell:
            row[name] = cell.removeprefix("'") if cell.lstrip("'").startswith(_FORMULA) else cell
    _check_version(row.pop("version", 1), f"Row {number}")
    if "confidence" in row:
        # It is at most 1, so a comma can only be a decimal one.
        row["confidence"] = row["confidence"].replace(",", ".")
    if "fix" in row:
        row["fix"] = parse_yaml(row["fix"].encode(), f"Row {number}: the fix")
    return row
