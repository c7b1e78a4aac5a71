"""Reads what was recorded inside the runners: a file of JSON lines for each run of each.

A record has a `file`, a `test` (empty for the file itself) and an `outcome`, and may have the other
fields of a `Case`. A later record replaces an earlier one, and an outcome of null withdraws it.
`unfinished` marks one that was written beforehand, in case the process should end. `source` is the
file that holds the test, where that is not the one in its id.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from xyglue_core.project.outcomes.places import Places
from xyglue_core.project.outcomes.report import Case, EarlyExit, Outcome, Report
from xyglue_core.project.outcomes.text import shortened

_PRECEDENCE = get_args(Outcome)
_UNFINISHED = {
    "failed": "The process ended during this test.",
    "unloaded": "The process ended while this was being loaded.",
}


def read_records(reports: Path, places: Places, timed_out: bool) -> Report:
    report = Report()
    for file in sorted(reports.glob("*.jsonl")):
        latest: dict[tuple[str, str], dict[str, Any]] = {}
        for record in _records(file):
            with suppress(KeyError, TypeError):
                if "by" in record:
                    script = record["script"] and places.file(record["script"])
                    early_exit = EarlyExit(script, places.file(record["by"]))
                    if early_exit not in report.early_exits:
                        report.early_exits.append(early_exit)
                else:
                    latest[record["file"], record["test"]] = record
        for (path, test), record in latest.items():
            with suppress(KeyError, TypeError, AttributeError):
                if record["outcome"] in _PRECEDENCE:
                    name = places.file(path) + (f"::{places.neutral(test)}" if test else "")
                    add(report.tests, name, _case(record, places, timed_out))
    return report


def add(tests: dict[str, Case], name: str, case: Case) -> None:
    """One command can meet a test several times."""
    rivals = (tests.get(name, case), case)
    tests[name] = min(rivals, key=lambda rival: _PRECEDENCE.index(rival.outcome))


def _records(file: Path) -> Iterator[Any]:
    if file.is_file() and not file.is_symlink():
        with file.open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                # The last line of a process that was killed can be cut short.
                with suppress(ValueError):
                    yield json.loads(line)


def _case(record: dict[str, Any], places: Places, timed_out: bool) -> Case:
    outcome, output = record["outcome"], record.get("output") or ""
    if record.get("unfinished"):
        # A time limit falls on whichever test happens to be running.
        outcome, output = ("not_run", "") if timed_out else (outcome, _UNFINISHED[outcome])
    skipped_by = record.get("skipped_by")
    return Case(
        outcome,
        file=places.file(record.get("source") or record["file"]),
        title=places.neutral(record.get("title") or ""),
        output=output and shortened(places.neutral(output)),
        skipped_by=places.file(skipped_by) if skipped_by else None,
    )
